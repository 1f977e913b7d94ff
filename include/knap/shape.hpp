// The shapes of arrays and launches. These types check nothing: the call that uses a shape does.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "knap/detail/advice.hpp"
#include "knap/detail/source_location.hpp"

namespace knap {

namespace detail {

inline constexpr int max_rank = 8;
inline constexpr int max_launch_rank = 3;

/// A number for each dimension of an array. Those that are not given are 1.
struct Sizes : std::array<int64_t, max_rank> {
  constexpr Sizes(std::initializer_list<int64_t> given = {}) : array{1, 1, 1, 1, 1, 1, 1, 1} {
    for (size_t d = 0; const int64_t each : given) (*this)[d++] = each;
  }

  constexpr int64_t product() const {
    int64_t all = 1;
    for (const int64_t each : *this) all *= each;
    return all;
  }
};

}  // namespace detail

/// One to eight sizes, of any integer types. The last dimension varies fastest.
struct Extents {
  /// Takes one size for each dimension, as in `{rows, cols}`.
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= detail::max_rank)
  constexpr Extents(Sizes... each) : rank(sizeof...(Sizes)), sizes{static_cast<int64_t>(each)...} {}

  /// Takes the `shape()` of an array.
  template <size_t Rank>
    requires(Rank >= 1 && Rank <= detail::max_rank)
  constexpr Extents(const std::array<int64_t, Rank>& shape) : rank(Rank) {
    for (size_t d = 0; d < Rank; ++d) sizes[d] = shape[d];
  }

  /// The extent of dimension `d`.
  constexpr int64_t operator[](int d) const { return sizes[d]; }
  /// Whether the ranks and all the extents are equal.
  bool operator==(const Extents&) const = default;

  /// The number of dimensions.
  int rank;
  /// The extents. Dimensions past the rank hold 1.
  detail::Sizes sizes;
};

/// A launch of exactly this many independent work-items, as in `Items{n}` or `Items{rows, cols}`. A
/// launch has at most three dimensions.
struct Items {
  /// Takes one size for each dimension, or the `shape()` of an array.
  template <std::integral... Sizes>
  constexpr explicit Items(Sizes... sizes) : count(sizes...) {
    static_assert(sizeof...(Sizes) <= detail::max_launch_rank,
                  "knap: a launch has one to three dimensions; multiply the first ones together");
  }
  constexpr explicit Items(Extents extents) : count(extents) {}

  /// The number of work-items along each dimension.
  Extents count;
};

/// A launch of `count` whole work-groups of `size` work-items each, as in `Groups{n / 256, 256}`.
/// Both must have the same rank. knap adds no bounds guard.
struct Groups {
  /// Takes `count` and then `size`, as in `Groups{{rows / 16, cols / 16}, {16, 16}}`.
  constexpr Groups(Extents groups, Extents items) : count(groups), size(items) {}

  /// The number of work-groups along each dimension.
  Extents count;
  /// The number of work-items in a work-group, along each dimension.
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

/// The arguments of `permuted`.
template <int Rank, class... Dimensions>
constexpr auto permutation(Dimensions... order) {
  static_assert(sizeof...(order) == Rank, "knap: permuted takes one number for each dimension");
  return std::array{static_cast<int64_t>(order)...};
}

}  // namespace detail
}  // namespace knap
