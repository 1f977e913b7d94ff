#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "knap/detail/source_location.hpp"

namespace knap {

/// One to three sizes of any integer types. The last dimension varies fastest.
struct Extents {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3)
  constexpr Extents(Sizes... each) : rank(sizeof...(Sizes)) {
    int d = 0;
    ((sizes[d++] = static_cast<int64_t>(each)), ...);
  }

  /// The extent of dimension `d`.
  constexpr int64_t operator[](int d) const { return sizes[d]; }
  bool operator==(const Extents&) const = default;

  /// How many were given.
  int rank;
  /// Dimensions past the rank hold 1.
  std::array<int64_t, 3> sizes{1, 1, 1};
};

/// A launch of exactly this many independent items.
struct Items {
  template <std::integral... Sizes>
  constexpr explicit Items(Sizes... sizes) : count(sizes...) {}
  constexpr explicit Items(Extents extents) : count(extents) {}

  Extents count;
};

/// A launch of `count` whole groups, each of `size` items.
struct Groups {
  constexpr Groups(Extents groups, Extents items) : count(groups), size(items) {}

  Extents count;
  Extents size;
};

namespace detail {

/// Either form of launch, and the line that asked for it.
struct Shape {
  Shape(Items items, SourceLocation at = SourceLocation::current())
      : count(items.count), here(at) {}
  Shape(Groups groups, SourceLocation at = SourceLocation::current())
      : grouped(true), count(groups.count), size(groups.size), here(at) {}

  bool grouped = false;
  Extents count;
  Extents size{1};
  SourceLocation here;
};

/// A host size that notes the caller's line, for functions whose parameters end in a pack.
struct Size {
  template <std::integral T>
  Size(T size, SourceLocation at = SourceLocation::current())
      : value(static_cast<int64_t>(size)), here(at) {}

  int64_t value;
  SourceLocation here;
};

}  // namespace detail
}  // namespace knap
