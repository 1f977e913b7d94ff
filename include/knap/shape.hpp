// The shapes of arrays and launches. These types check nothing: the call that uses a shape does.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include "knap/detail/advice.hpp"
#include "knap/detail/source_location.hpp"

namespace knap {

/// One to three sizes, of any integer types. The last dimension varies fastest.
struct Extents {
  /// Takes one size for each dimension, as in `{rows, cols}`.
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3)
  constexpr Extents(Sizes... each) : rank(sizeof...(Sizes)) {
    int d = 0;
    ((sizes[d++] = static_cast<int64_t>(each)), ...);
  }

  /// The extent of dimension `d`.
  constexpr int64_t operator[](int d) const { return sizes[d]; }
  bool operator==(const Extents&) const = default;

  /// The number of dimensions.
  int rank;
  /// The extents. Dimensions past the rank hold 1.
  std::array<int64_t, 3> sizes{1, 1, 1};
};

/// A launch of exactly this many independent work-items, as in `Items{n}` or `Items{rows, cols}`.
struct Items {
  template <std::integral... Sizes>
  constexpr explicit Items(Sizes... sizes) : count(sizes...) {}
  constexpr explicit Items(Extents extents) : count(extents) {}

  Extents count;
};

/// A launch of `count` whole work-groups of `size` work-items each, as in `Groups{n / 256, 256}`.
/// Both must have the same rank. knap adds no bounds guard.
struct Groups {
  constexpr Groups(Extents groups, Extents items) : count(groups), size(items) {}

  Extents count;
  Extents size;
};

// Implementation. Nothing below this line is part of the interface.

namespace detail {

/// An `Items` or a `Groups`, together with the caller's line.
struct Shape {
  Shape(Items items, Caller at = {}) : count(items.count), here(at) {}
  Shape(Groups groups, Caller at = {})
      : grouped(true), count(groups.count), size(groups.size), here(at) {}

  template <std::integral T>
  Shape(T) KNAP_DETAIL_MISTAKE("a launch takes a shape; write Items{n} or Groups{count, size}");

  bool grouped = false;
  Extents count;
  Extents size{1};
  SourceLocation here;
};

/// A host integer together with the caller's line, for functions that cannot end in a `Caller`.
struct Size {
  template <std::integral T>
  Size(T size, Caller at = {}) : value(static_cast<int64_t>(size)), here(at) {}

  template <class V>
    requires requires(const V& v) { v.knap_ref(); }
  Size(const V&) KNAP_DETAIL_MISTAKE(
      "this number must be known during tracing; give a C++ integer, not a Var");

  int64_t value;
  SourceLocation here;
};

}  // namespace detail
}  // namespace knap
