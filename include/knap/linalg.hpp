// Linear algebra on small matrices and quaternions. `knap/knap.hpp` does not include this header.
//
// Every function takes host values or `Var`s, so one template can serve both sides. None throws,
// and a wrong shape or element type is a compile error. docs/math.md gives the accuracy.
#pragma once

#include "knap/detail/elimination.hpp"
#include "knap/detail/jacobi.hpp"
#include "knap/mat.hpp"
#include "knap/quat.hpp"

namespace knap {

// Square matrices. These take a square matrix of `float` or `double`, of any size.

/// The determinant. Up to 4 by 4, the entries may also be integers.
template <detail::MatOperand M>
detail::EntryLike<M> determinant(M m);

/// The `x` for which `a * x` is `b`, where `b` is a vector or a matrix. If `a` is singular, `x` has
/// infinities or NaNs, or else huge entries that come from rounding.
template <detail::MatOperand M, class B>
  requires detail::VecOperand<B> || detail::MatOperand<B>
detail::VarIf<detail::Held<B>, M, B> solve(M a, B b);

/// `solve` for the identity.
template <detail::MatOperand M>
M inverse(M m);

/// The lower triangular `l` for which `l * transpose(l)` is `m`. Reads only the lower triangle. `m`
/// may be singular. If it has a negative eigenvalue, the factor's last entry is NaN.
template <detail::MatOperand M>
M cholesky(M m);

// Decompositions. These take a 2 by 2 or 3 by 3 matrix of `float` or `double`. The results unpack,
// as in `auto [u, s, v] = svd(m)`. If an entry is infinite or NaN, the values are NaN.

/// `m` is `vectors * diagonal(values) * transpose(vectors)`.
template <class M>
struct Eigensystem {
  /// In ascending order.
  detail::ColumnLike<M> values;
  /// Orthonormal columns.
  M vectors;
};

/// The eigenvalues and eigenvectors of a symmetric matrix. Reads only the lower triangle.
template <detail::MatOperand M>
Eigensystem<M> eigen_symmetric(M m);

/// `m` is `u * diagonal(s) * transpose(v)`, where `u` and `v` are orthogonal.
template <class M>
struct Svd {
  /// The left singular vectors, as columns.
  M u;
  /// In descending order, and never negative.
  detail::ColumnLike<M> s;
  /// The right singular vectors, as columns.
  M v;
};

/// The singular value decomposition.
template <detail::MatOperand M>
Svd<M> svd(M m);

/// `m` is `r * s`.
template <class M>
struct Polar {
  /// Orthogonal: a rotation if the determinant of `m` is positive.
  M r;
  /// Symmetric, with no negative eigenvalue.
  M s;
};

/// The polar decomposition.
template <detail::MatOperand M>
Polar<M> polar(M m);

// Implementation. Nothing below this line is part of the interface.

namespace detail {

/// The derivatives of the steps of these algorithms would not be those of their results.
enum class MatrixRule : uint8_t { eliminated, eigensystem, svd, polar };
Scalars with_matrix_rule(MatrixRule rule, const Scalars& input, const Scalars& results);

template <class M, class... Results>
void attach_rule(MatrixRule rule, const M& input, Results&... results) {
  if constexpr (Symbolic<M>) {
    const Scalars all = joined({scalars_of(results)...});
    assign_each(all, with_matrix_rule(rule, scalars_of(input), all));
  }
}

/// These say whether to go on, so that a mistake gives no second error.
template <class M>
consteval bool check_square_of_floats() {
  static_assert(rows_of<M> == cols_of<M>, "knap: this takes a square matrix");
  static_assert(std::floating_point<EntryOf<M>>, "knap: this takes a matrix of floats or doubles");
  return rows_of<M> == cols_of<M> && std::floating_point<EntryOf<M>>;
}

template <class M>
consteval bool check_decomposable() {
  static_assert(rows_of<M> == 2 || rows_of<M> == 3, "knap: this takes a 2 by 2 or a 3 by 3 matrix");
  return check_square_of_floats<M>();
}

}  // namespace detail

template <detail::MatOperand M>
detail::EntryLike<M> determinant(M m) {
  using namespace detail;
  if constexpr (std::integral<EntryOf<M>> && rows_of<M> == cols_of<M> && rows_of<M> <= 4) {
    return either_side::determinant_as_scaled(m);
  } else if constexpr (check_square_of_floats<M>()) {
    const either_side::Equilibrated<M> scaled(m);
    EntryLike<M> result = scaled.unscaled(either_side::determinant_as_scaled(scaled.matrix));
    if constexpr (rows_of<M> > 4) attach_rule(MatrixRule::eliminated, result, result);
    return result;
  }
}

template <detail::MatOperand M, class B>
  requires detail::VecOperand<B> || detail::MatOperand<B>
detail::VarIf<detail::Held<B>, M, B> solve(M a, B b) {
  using namespace detail;
  if constexpr (VecOperand<B>) {
    const auto column =
        mat_from<ComponentOf<B>, vec_length<Held<B>>, 1, B>([&](int r, int) { return b[r]; });
    return knap::solve(a, column).col(0);
  } else {
    constexpr bool fits = rows_of<B> == rows_of<M> && std::same_as<EntryOf<B>, EntryOf<M>>;
    static_assert(
        fits, "knap: the right side of solve needs the matrix's number of rows and element type");
    if constexpr (check_square_of_floats<M>() && fits)
      return either_side::solve_system<VarIf<Held<M>, M, B>, VarIf<Held<B>, M, B>>(a, b);
  }
}

template <detail::MatOperand M>
M inverse(M m) {
  return knap::solve(m, detail::Held<M>::identity());
}

template <detail::MatOperand M>
M cholesky(M m) {
  if constexpr (detail::check_square_of_floats<M>()) return detail::either_side::cholesky_factor(m);
}

template <detail::MatOperand M>
Eigensystem<M> eigen_symmetric(M m) {
  Eigensystem<M> result{detail::ColumnLike<M>{}, detail::Held<M>::identity()};
  if constexpr (detail::check_decomposable<M>()) {
    result.values = detail::either_side::eigenvalues(m, result.vectors);
    detail::attach_rule(detail::MatrixRule::eigensystem, m, result.values, result.vectors);
  }
  return result;
}

template <detail::MatOperand M>
Svd<M> svd(M m) {
  Svd<M> result{detail::Held<M>::identity(), detail::ColumnLike<M>{}, detail::Held<M>::identity()};
  if constexpr (detail::check_decomposable<M>()) {
    result.s = detail::either_side::singular_values(m, result.u, result.v);
    detail::attach_rule(detail::MatrixRule::svd, m, result.s, result.u, result.v);
  }
  return result;
}

template <detail::MatOperand M>
Polar<M> polar(M m) {
  const Svd<M> parts = knap::svd(m);
  const M stretch = parts.v * knap::diagonal(parts.s) * knap::transpose(parts.v);
  Polar<M> result{parts.u * knap::transpose(parts.v), detail::symmetric_from_lower(stretch)};
  detail::attach_rule(detail::MatrixRule::polar, m, result.r, result.s);
  return result;
}

}  // namespace knap
