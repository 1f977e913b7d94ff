// Determinants, linear systems and Cholesky's factor, for host matrices and `Var`s alike.
#pragma once

#include <limits>

#include "knap/mat.hpp"

namespace knap::detail::either_side {

/// Scales the rows and columns of a badly scaled matrix by powers of two, which is exact, so that
/// the largest entry of each is near 1. Pivots can then be compared, and no product overflows.
template <class M>
class Equilibrated {
  static constexpr int n = rows_of<M>;
  using T = EntryOf<M>;
  using Exponent = VarIf<int, M>;
  static constexpr int of_zero = -100'000;

 public:
  explicit Equilibrated(const M& given) : matrix(given), is_scaled_(is_badly_scaled(given)) {
    when(is_scaled_, [&] {
      for (int r = 0; r < n; ++r)
        rows_[r] = scale_of([&](int c) { return exponent(matrix(r, c), 0); });
      for (int c = 0; c < n; ++c) cols_[c] = scale_column(matrix, c);
    });
  }

  /// Given the determinant of `matrix`, returns that of the original.
  EntryLike<M> unscaled(EntryLike<M> determinant) const {
    when(is_scaled_, [&] {
      determinant = ldexp(determinant, sum_over(n, [&](int i) { return rows_[i] + cols_[i]; }));
    });
    return determinant;
  }

  /// Solves the original system for `b`, given a function that solves the scaled one in place.
  template <class B>
  B solved(B b, auto solve_in_place) const {
    VarIf<Vec<int, cols_of<B>>, M> sizes{};
    when(is_scaled_, [&] {
      for (int c = 0; c < cols_of<B>; ++c) sizes[c] = scale_column(b, c);
    });
    solve_in_place(b);
    when(is_scaled_, [&] {
      b = mat_like<B>([&](int r, int c) { return ldexp(b(r, c), sizes[c] - cols_[r]); });
    });
    return b;
  }

  M matrix;

 private:
  static auto largest(auto f) {
    auto most = f(0);
    for (int i = 1; i < n; ++i) most = knap::max(most, f(i));
    return most;
  }

  /// A line of zeros is not scaled, which would take its derivatives out of range.
  static Exponent scale_of(auto exponent_at) {
    const Exponent most = largest(exponent_at);
    return knap::select(most == of_zero, 0, most);
  }

  static VarIf<bool, M> is_badly_scaled(const M& m) {
    constexpr T widest_ratio = 64;
    constexpr T safe = sizeof(T) == 4 ? 0x1p20 : 0x1p200;
    const auto in_row = [&](int r) { return largest([&](int c) { return abs(m(r, c)); }); };
    const auto in_col = [&](int c) { return largest([&](int r) { return abs(m(r, c)); }); };
    const EntryLike<M> most = largest(in_row);
    const EntryLike<M> least = -largest([&](int i) { return -knap::min(in_row(i), in_col(i)); });
    return least * widest_ratio < most || most > safe || most < 1 / safe;
  }

  /// The exponent of `x`, less `removed`.
  static Exponent exponent(const EntryLike<M>& x, const Exponent& removed) {
    Exponent power = 0;
    frexp(x, &power);
    return knap::select(x == 0, of_zero, power - removed);
  }

  /// Applies the rows' scales to a column, and then scales it to about 1. Returns that exponent.
  template <class B>
  Exponent scale_column(B& m, int c) const {
    const Exponent size = scale_of([&](int r) { return exponent(m(r, c), rows_[r]); });
    for (int r = 0; r < n; ++r) m(r, c) = ldexp(m(r, c), -rows_[r] - size);
    return size;
  }

  VarIf<bool, M> is_scaled_;
  VarIf<Vec<int, n>, M> rows_{};
  VarIf<Vec<int, n>, M> cols_{};
};

/// Gaussian elimination with partial pivoting, which makes `a` upper triangular and does the same
/// to `b`. Returns the sign of the permutation.
template <class M, class B>
EntryLike<M> eliminate(M& a, B& b) {
  EntryLike<M> sign = 1;
  for (int k = 0; k < rows_of<M>; ++k) {
    for (int r = k + 1; r < rows_of<M>; ++r) {
      const auto is_larger = abs(a(r, k)) > abs(a(k, k));
      for (int c = k; c < cols_of<M>; ++c) swap_if(is_larger, a(k, c), a(r, c));
      swap_if(is_larger, b[k], b[r]);
      sign = knap::select(is_larger, -sign, sign);
    }
    for (int r = k + 1; r < rows_of<M>; ++r) {
      const EntryLike<M> factor = knap::select(a(k, k) == 0, 0, a(r, k) / a(k, k));
      for (int c = k + 1; c < cols_of<M>; ++c) a(r, c) -= factor * a(k, c);
      b[r] -= factor * b[k];
    }
  }
  return sign;
}

/// Laplace's expansion of the minor that has the last rows and the given columns.
template <class M, size_t N>
EntryLike<M> expanded(const M& m, const std::array<int, N>& cols) {
  constexpr int row = rows_of<M> - static_cast<int>(N);
  if constexpr (N == 1) {
    return m(row, cols[0]);
  } else {
    return sum_over(N, [&](int k) -> EntryLike<M> {
      std::array<int, N - 1> others{};
      std::ranges::remove_copy(cols, others.begin(), cols[k]);
      const EntryLike<M> term = m(row, cols[k]) * expanded(m, others);
      return k % 2 == 0 ? term : EntryLike<M>(-term);
    });
  }
}

template <class M>
EntryLike<M> determinant_as_scaled(M m) {
  constexpr int n = rows_of<M>;
  if constexpr (n <= 4) {
    std::array<int, n> cols{};
    for (int c = 0; c < n; ++c) cols[c] = c;
    return expanded(m, cols);
  } else {
    VarIf<Mat<EntryOf<M>, n, 1>, M> unused;
    EntryLike<M> product = eliminate(m, unused);
    for (int i = 0; i < n; ++i) product *= m(i, i);
    return product;
  }
}

template <class M, class B>
B solve_system(const M& a, const B& b) {
  Equilibrated<M> scaled(a);
  M& u = scaled.matrix;
  return scaled.solved(b, [&](B& x) {
    eliminate(u, x);
    for (int r = rows_of<M> - 1; r >= 0; --r) {
      for (int k = r + 1; k < rows_of<M>; ++k) x[r] -= u(r, k) * x[k];
      x[r] /= u(r, r);
    }
  });
}

// Rounding can leave a pivot of a singular matrix on either side of zero. Raising it to one
// rounding error keeps the factor finite, and changes the product by no more than that error.
template <class M>
M cholesky_factor(const M& a) {
  using T = EntryOf<M>;
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  constexpr T tolerance = sizeof(T) == 4 ? 0x1p-10 : 0x1p-24;
  M lower;
  for (int c = 0; c < rows_of<M>; ++c) {
    for (int r = c; r < rows_of<M>; ++r) {
      EntryLike<M> rest = a(r, c);
      for (int k = 0; k < c; ++k) rest -= lower(r, k) * lower(c, k);
      if (r == c) {
        lower(c, c) =
            knap::select(rest >= -tolerance * a(c, c), sqrt(knap::max(rest, epsilon * a(c, c))),
                         std::numeric_limits<T>::quiet_NaN());
      } else {
        lower(r, c) = knap::select(rest == 0 && lower(c, c) == 0, 0, rest / lower(c, c));
      }
    }
  }
  return lower;
}

}  // namespace knap::detail::either_side
