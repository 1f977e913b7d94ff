// The concepts and traits of matrices, and what lets one template serve both host values and
// `Var`s.
#pragma once

#include <cmath>

#include "knap/elementary.hpp"

namespace knap {
template <detail::Number T, int Rows, int Cols>
class Mat;
}

namespace knap::detail {

template <class T>
struct MatTraits {};
template <class T, int Rows, int Cols>
struct MatTraits<Mat<T, Rows, Cols>> {
  using Entry = T;
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
};

/// A `Mat`, as a `Var` or a host value.
template <class M>
concept MatOperand = requires { typename MatTraits<Held<M>>::Entry; };

template <MatOperand M>
using EntryOf = typename MatTraits<Held<M>>::Entry;
template <MatOperand M>
inline constexpr int rows_of = MatTraits<Held<M>>::rows;
template <MatOperand M>
inline constexpr int cols_of = MatTraits<Held<M>>::cols;
/// The element type of a vector.
template <VecOperand V>
using ComponentOf = std::remove_cvref_t<decltype(Held<V>{}[0])>;

/// An entry of `M`, and a column of `M`: `Var`s if `M` is one.
template <MatOperand M>
using EntryLike = VarIf<EntryOf<M>, M>;
template <MatOperand M>
using ColumnLike = VarIf<Vec<EntryOf<M>, rows_of<M>>, M>;

template <class T, int Rows, int Cols>
struct Members<Mat<T, Rows, Cols>> : IndexedMembers<Mat<T, Rows, Cols>, Rows> {};

template <int Rows, int Cols, size_t... Lengths>
constexpr void check_rows() {
  static_assert(sizeof...(Lengths) == Rows && ((Lengths == Cols) && ...),
                "knap: these rows do not have the matrix's shape");
}

template <class A, class B>
constexpr void check_sum() {
  static_assert(std::same_as<Held<A>, Held<B>>,
                "knap: these matrices have different shapes or element types");
}

template <class Left, int LeftCols, class Right, int RightRows>
constexpr void check_product() {
  static_assert(LeftCols == RightRows,
                "knap: a product needs as many columns on its left as rows on its right");
  static_assert(std::same_as<Left, Right>,
                "knap: the factors of this product have different element types");
}

/// A number in the type of the entries of `M`. It stays a host value if it is one.
template <class M, class S>
constexpr VarIf<EntryOf<M>, S> as_entry(const S& number) {
  check_conversion<EntryOf<M>, Held<S>>();
  return static_cast<VarIf<EntryOf<M>, S>>(number);
}

/// The matrix whose entries are `f(row, col)`. It is a `Var` if any of `Like` is.
template <class T, int Rows, int Cols, class... Like>
constexpr VarIf<Mat<T, Rows, Cols>, Like...> mat_from(auto f) {
  VarIf<Mat<T, Rows, Cols>, Like...> result;
  for (int r = 0; r < Rows; ++r) {
    for (int c = 0; c < Cols; ++c) result(r, c) = f(r, c);
  }
  return result;
}

/// The same with the type and shape of `M`.
template <class M, class... Like>
constexpr auto mat_like(auto f) {
  return mat_from<EntryOf<M>, rows_of<M>, cols_of<M>, M, Like...>(f);
}

/// The symmetric matrix that has the lower triangle of `m`.
template <class M>
constexpr M symmetric_from_lower(const M& m) {
  return mat_like<M>([&](int r, int c) { return m(std::max(r, c), std::min(r, c)); });
}

/// The vector whose elements are `f(i)`.
template <class T, int N, class... Like>
constexpr VarIf<Vec<T, N>, Like...> vec_from(auto f) {
  VarIf<Vec<T, N>, Like...> result{};
  for (int i = 0; i < N; ++i) result[i] = f(i);
  return result;
}

/// The sum of `f(0)` to `f(count - 1)`, in that order.
constexpr auto sum_over(int count, auto f) {
  auto total = f(0);
  for (int i = 1; i < count; ++i) total += f(i);
  return total;
}

/// A branch, on the host or on the device.
template <class Test>
void when(const Test& condition, auto body) {
  if constexpr (Symbolic<Test>) {
    knap::if_(condition, body);
  } else if (condition) {
    body();
  }
}

/// A loop, on the host or on the device.
void repeat_while(auto test, auto body) {
  if constexpr (Symbolic<decltype(test())>) {
    knap::while_(test, body);
  } else {
    while (test()) body();
  }
}

template <class Test, class V>
void swap_if(const Test& condition, V& a, V& b) {
  const V first = knap::select(condition, b, a);
  b = knap::select(condition, a, b);
  a = first;
}

/// Unqualified calls in this namespace reach the standard library for host values, and knap's own
/// functions for `Var`s.
namespace either_side {
using std::abs, std::frexp, std::ldexp, std::sqrt;
}

}  // namespace knap::detail
