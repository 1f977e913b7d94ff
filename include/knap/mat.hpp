// `Mat`, a small matrix, and its arithmetic. linalg.hpp includes this header, and has the rest.
//
// Every function takes host values, `Var`s or a mixture, and returns a `Var` if it is given one.
// Shapes and element types that do not match are compile errors.
#pragma once

#include "knap/detail/mat.hpp"
#include "knap/detail/printing.hpp"

namespace knap {

/// A matrix of numbers, stored row by row. `m(r, c)` is an entry and `m[r]` is a row, as a `Vec`.
/// Neither checks its index on the host.
template <detail::Number T, int Rows, int Cols>
class Mat {
  static_assert(Rows > 0 && Cols > 0, "knap: a matrix has at least one row and one column");

 public:
  /// Zeros.
  constexpr Mat() = default;

  /// Takes all the entries, row by row, as in `Mat2f{1, 2, 3, 4}`.
  template <detail::HostNumber... Entries>
    requires(sizeof...(Entries) > 0)
  constexpr explicit(sizeof...(Entries) == 1) Mat(Entries... entries) {
    static_assert(sizeof...(Entries) == size_t{Rows} * Cols,
                  "knap: a matrix takes one number for each entry; for a multiple of the identity, "
                  "write Mat3f::identity() * x");
    int i = 0;
    (((*this)(i / Cols, i % Cols) = static_cast<T>(entries), ++i), ...);
  }

  /// Takes the rows in braces, as in `Mat2f{{1, 2}, {3, 4}}`.
  template <size_t... Lengths>
    requires(sizeof...(Lengths) > 0)
  constexpr Mat(const T (&... rows)[Lengths]) {
    detail::check_rows<Rows, Cols, Lengths...>();
    int r = 0;
    ((rows_[r++] = detail::tabulated<Cols>([&row = rows](int c) { return row[c]; })), ...);
  }

  /// Ones on the diagonal, and zeros elsewhere.
  static constexpr Mat identity() {
    return detail::mat_like<Mat>([](int r, int c) { return static_cast<T>(r == c ? 1 : 0); });
  }

  /// One entry.
  constexpr T& operator()(int row, int col) { return rows_[row][col]; }
  constexpr const T& operator()(int row, int col) const { return rows_[row][col]; }
  /// A reference to one row.
  constexpr Vec<T, Cols>& operator[](int row) { return rows_[row]; }
  constexpr const Vec<T, Cols>& operator[](int row) const { return rows_[row]; }

  /// A copy of one row.
  constexpr Vec<T, Cols> row(int r) const { return rows_[r]; }
  /// A copy of one column.
  constexpr Vec<T, Rows> col(int c) const {
    return detail::tabulated<Rows>([&](int r) { return rows_[r][c]; });
  }

  /// Whether all the entries are equal.
  bool operator==(const Mat&) const = default;

  // For knap's own use.
  detail::PrintedArray knap_printed(detail::SourceLocation here) const {
    return {{.memory = nullptr, .rank = 2, .extents = {Rows, Cols}},
            detail::layout_of<T>(),
            this,
            here};
  }

 private:
  std::array<Vec<T, Cols>, Rows> rows_{};
};

/// The suffixes stand for `float` and `double`.
/// @{
using Mat2f = Mat<float, 2, 2>;
using Mat3f = Mat<float, 3, 3>;
using Mat4f = Mat<float, 4, 4>;
using Mat2d = Mat<double, 2, 2>;
using Mat3d = Mat<double, 3, 3>;
using Mat4d = Mat<double, 4, 4>;
/// @}

/// A matrix in a kernel, with the members of `Mat`. An index may be a `Var`. A host index that is
/// out of range throws during tracing.
template <class T, int Rows, int Cols>
class Var<Mat<T, Rows, Cols>>
    : public detail::Indexed<Vec<T, Cols>, Rows, detail::Elements<Vec<T, Cols>, Rows>> {
 public:
  KNAP_DETAIL_AGGREGATE(Mat<T, Rows, Cols>)

  /// Takes all the entries, row by row.
  template <detail::ScalarOperand... Rest>
    requires(sizeof...(Rest) > 0)
  Var(detail::Initializer<T> first, Rest... rest) : Var() {
    static_assert(1 + sizeof...(Rest) == size_t{Rows} * Cols,
                  "knap: a matrix takes one number for each entry");
    detail::assign_each(detail::scalars_of(*this),
                        detail::joined({first.scalars, detail::Initializer<T>(rest).scalars...}));
  }

  /// Takes the rows in braces.
  template <size_t... Lengths>
    requires(sizeof...(Lengths) > 1)
  Var(const detail::Initializer<T> (&... rows)[Lengths]) : Var() {
    detail::check_rows<Rows, Cols, Lengths...>();
    int r = 0;
    const auto assign_row = [&](const auto& row) {
      for (int c = 0; c < Cols; ++c) detail::assign((*this)(r, c).knap_ref(), row[c].scalars[0]);
      ++r;
    };
    (assign_row(rows), ...);
  }

  /// One entry.
  Var<T>& operator()(const auto& row, const auto& col, detail::Caller here = {}) {
    detail::at(here);
    return (*this)[row][col];
  }
  const Var<T>& operator()(const auto& row, const auto& col, detail::Caller here = {}) const {
    detail::at(here);
    return (*this)[row][col];
  }

  /// A copy of one row.
  Var<Vec<T, Cols>> row(const auto& r, detail::Caller here = {}) const {
    detail::at(here);
    return (*this)[r];
  }
  /// A copy of one column.
  Var<Vec<T, Rows>> col(const auto& c, detail::Caller here = {}) const {
    return detail::vec_from<T, Rows, Var>([&](int r) { return (*this)(r, c, here); });
  }

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars)
      : detail::Indexed<Vec<T, Cols>, Rows, detail::Elements<Vec<T, Cols>, Rows>>(scalars) {}
};

/// The sum of two matrices of one shape.
template <detail::MatOperand A, detail::MatOperand B>
constexpr auto operator+(A a, B b) {
  detail::check_sum<A, B>();
  return detail::mat_like<A, B>([&](int r, int c) { return a(r, c) + b(r, c); });
}
/// The matrix with each entry negated.
template <detail::MatOperand M>
constexpr M operator-(M m) {
  return detail::mat_like<M>([&](int r, int c) { return -m(r, c); });
}
/// The difference of two matrices of one shape.
template <detail::MatOperand A, detail::MatOperand B>
constexpr auto operator-(A a, B b) {
  detail::check_sum<A, B>();
  return detail::mat_like<A, B>([&](int r, int c) { return a(r, c) - b(r, c); });
}

/// A matrix times a number, which is first converted to the type of the entries.
template <detail::MatOperand M, detail::ScalarOperand S>
constexpr auto operator*(M m, S scale) {
  const auto factor = detail::as_entry<M>(scale);
  return detail::mat_like<M, S>([&](int r, int c) { return m(r, c) * factor; });
}
template <detail::ScalarOperand S, detail::MatOperand M>
constexpr auto operator*(S scale, M m) {
  return m * scale;
}
/// A matrix divided by a number, which is first converted to the type of the entries.
template <detail::MatOperand M, detail::ScalarOperand S>
constexpr auto operator/(M m, S scale) {
  const auto divisor = detail::as_entry<M>(scale);
  return detail::mat_like<M, S>([&](int r, int c) { return m(r, c) / divisor; });
}

/// The matrix product.
template <detail::MatOperand A, detail::MatOperand B>
constexpr auto operator*(A a, B b) {
  using namespace detail;
  check_product<EntryOf<A>, cols_of<A>, EntryOf<B>, rows_of<B>>();
  return mat_from<EntryOf<A>, rows_of<A>, cols_of<B>, A, B>(
      [&](int r, int c) { return sum_over(cols_of<A>, [&](int k) { return a(r, k) * b(k, c); }); });
}

/// The product with a column vector on the right, or a row vector on the left.
template <detail::MatOperand M, detail::VecOperand V>
constexpr auto operator*(M m, V v) {
  using namespace detail;
  check_product<EntryOf<M>, cols_of<M>, ComponentOf<V>, vec_length<Held<V>>>();
  return vec_from<EntryOf<M>, rows_of<M>, M, V>(
      [&](int r) { return sum_over(cols_of<M>, [&](int k) { return m(r, k) * v[k]; }); });
}
template <detail::VecOperand V, detail::MatOperand M>
constexpr auto operator*(V v, M m) {
  return transpose(m) * v;
}

#define KNAP_DETAIL_COMPOUND(op)                    \
  template <detail::MatOperand M, class Other>      \
  constexpr M& operator op##=(M & m, Other other) { \
    return m = m op other;                          \
  }
/// `m *= other` is `m = m * other`, and likewise for the others.
/// @{
KNAP_DETAIL_COMPOUND(+)
KNAP_DETAIL_COMPOUND(-)
KNAP_DETAIL_COMPOUND(*)
KNAP_DETAIL_COMPOUND(/)
/// @}
#undef KNAP_DETAIL_COMPOUND

/// The matrix whose rows are the columns of `m`.
template <detail::MatOperand M>
constexpr auto transpose(M m) {
  using namespace detail;
  return mat_from<EntryOf<M>, cols_of<M>, rows_of<M>, M>([&](int r, int c) { return m(c, r); });
}

/// The diagonal of a matrix, as a vector.
template <detail::MatOperand M>
constexpr auto diagonal(M m) {
  using namespace detail;
  return vec_from<EntryOf<M>, std::min(rows_of<M>, cols_of<M>), M>([&](int i) { return m(i, i); });
}

/// The square matrix with `v` on its diagonal, and zeros elsewhere.
template <detail::VecOperand V>
constexpr auto diagonal(V v) {
  constexpr int n = detail::vec_length<detail::Held<V>>;
  detail::VarIf<Mat<detail::ComponentOf<V>, n, n>, V> result;
  for (int i = 0; i < n; ++i) result(i, i) = v[i];
  return result;
}

/// The matrix whose entries are `a[r] * b[c]`.
template <detail::VecOperand A, detail::VecOperand B>
constexpr auto outer(A a, B b) {
  using namespace detail;
  check_product<ComponentOf<A>, 1, ComponentOf<B>, 1>();
  return mat_from<ComponentOf<A>, vec_length<Held<A>>, vec_length<Held<B>>, A, B>(
      [&](int r, int c) { return a[r] * b[c]; });
}

/// The sum of a square matrix's diagonal.
template <detail::MatOperand M>
constexpr detail::EntryLike<M> trace(M m) {
  static_assert(detail::rows_of<M> == detail::cols_of<M>, "knap: this takes a square matrix");
  return detail::sum_over(detail::rows_of<M>, [&](int i) { return m(i, i); });
}

// This only turns a mistake into advice.
template <detail::MatOperand M, detail::Operand S>
void operator+(M, S) KNAP_DETAIL_MISTAKE(
    "only a matrix can be added to a matrix; write Mat3f::identity() * x or diagonal(v)");

}  // namespace knap
