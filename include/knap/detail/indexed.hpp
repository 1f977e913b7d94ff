// The storage and indexing that the `Var`s of vectors and arrays share.
#pragma once

#include <array>
#include <utility>

#include "knap/detail/aggregate.hpp"

namespace knap::detail {

/// Stores `N` unnamed elements.
template <class T, int N>
struct Elements {
  explicit Elements(const Adopt& scalars)
      : elements_(adopt_each<T>(scalars, std::make_index_sequence<N>())) {}
  Var<T>& knap_at(int i) { return elements_[i]; }

 protected:
  std::array<Var<T>, N> elements_;
};

/// Stores the elements of a vector, which for 2 to 4 elements are named `x`, `y`, `z` and `w`.
template <class T, int N>
struct Components : Elements<T, N> {
  using Elements<T, N>::Elements;
};

template <class T>
struct Components<T, 2> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y}[i]; }
  Var<T> x, y;
};

template <class T>
struct Components<T, 3> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars), z(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y, &z}[i]; }
  Var<T> x, y, z;
};

template <class T>
struct Components<T, 4> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars), z(scalars), w(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y, &z, &w}[i]; }
  Var<T> x, y, z, w;
};

/// Adds `size()`, and indexing by a host integer or a `Var`, to `Elements` or `Components`.
template <class T, int N, class Storage>
struct Indexed : Storage {
  using Storage::Storage;

  Var<T>& operator[](FixedIndex<N> i) { return this->knap_at(i.value); }
  const Var<T>& operator[](FixedIndex<N> i) const { return unconst().knap_at(i.value); }
  Var<T>& operator[](SymbolicIndex i) { return pick(i.ref); }
  const Var<T>& operator[](SymbolicIndex i) const { return pick(i.ref); }
  static constexpr int size() { return N; }

  void knap_collect(Scalars& scalars) const {
    for (int i = 0; i < N; ++i) unconst().knap_at(i).knap_collect(scalars);
  }

 private:
  Indexed& unconst() const { return const_cast<Indexed&>(*this); }
  Var<T>& pick(ScalarRef index) const {
    Scalars whole;
    knap_collect(whole);
    return member_at<T>(whole, N, index);
  }
};

}  // namespace knap::detail
