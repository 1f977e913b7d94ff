// Eigenvalues and singular values by Jacobi's method, for host matrices and `Var`s alike. The
// vectors are products of plane rotations, and so are orthogonal whatever the matrix is. Every
// rotation comes from ratios of entries, so no square overflows or underflows.
#pragma once

#include <limits>

#include "knap/mat.hpp"

namespace knap::detail::either_side {

/// A rotation in the plane of the axes `p` and `q`.
template <class S>
struct Rotation {
  int p;
  int q;
  S cosine;
  S sine;

  void apply(auto& first, auto& second) const {
    const auto turned = cosine * first - sine * second;
    second = sine * first + cosine * second;
    first = turned;
  }
  void apply_to_rows(auto& m) const { apply(m[p], m[q]); }
  template <class M>
  void apply_to_columns(M& m) const {
    for (int r = 0; r < rows_of<M>; ++r) apply(m(r, p), m(r, q));
  }
};

/// The direction `(x, y)` with its larger coordinate scaled to 1. No direction becomes `(1, 0)`.
/// A `y` that could change no result becomes 0, since its square would be a slow denormal.
template <class S>
std::pair<S, S> direction_of(const S& x, const S& y) {
  constexpr Held<S> epsilon = std::numeric_limits<Held<S>>::epsilon();
  const S size = knap::max(abs(x), abs(y));
  const S slope = y / size;
  return {knap::select(size == 0, 1, x / size),
          knap::select(abs(slope) > epsilon * epsilon, slope, 0)};
}

template <class S>
Rotation<S> rotation_towards(int p, int q, const S& x, const S& y) {
  const S scale = 1 / sqrt(x * x + y * y);
  return {p, q, x * scale, y * scale};
}

/// Clears `a(p, q)` and `a(q, p)`, which must be equal, and returns the rotation that does so.
template <class M>
Rotation<EntryLike<M>> clear_pair(M& a, int p, int q) {
  using S = EntryLike<M>;
  const auto [x, y] = direction_of<S>((a(q, q) - a(p, p)) / 2, a(p, q));
  const S tangent = knap::select(x < 0, -y, y) / (abs(x) + sqrt(x * x + y * y));
  Rotation<S> rotation = rotation_towards<S>(p, q, 1, tangent);
  a(p, p) -= tangent * a(p, q);
  a(q, q) += tangent * a(p, q);
  a(p, q) = 0;
  a(q, p) = 0;
  for (int k = 0; k < rows_of<M>; ++k) {
    if (k == p || k == q) continue;
    rotation.apply(a(k, p), a(k, q));
    rotation.apply(a(p, k), a(q, k));
  }
  return rotation;
}

template <class M>
void each_pair(auto visit) {
  for (int p = 0; p < rows_of<M>; ++p) {
    for (int q = p + 1; q < rows_of<M>; ++q) visit(p, q);
  }
}

/// Calls `clear(p, q)` on every pair of axes until `a` is diagonal, and returns that diagonal.
template <class M>
ColumnLike<M> diagonalise(M& a, auto clear) {
  using T = EntryOf<M>;
  using S = EntryLike<M>;
  using Limits = std::numeric_limits<T>;
  constexpr int most_sweeps = 16;  // each sweep at least doubles the number of correct digits
  constexpr T shift = 0x1p40;

  // Only entries near the ends of the type's range need scaling. An infinity spoils every entry.
  S most = 0;
  S zero = 0;
  for (int r = 0; r < rows_of<M>; ++r) {
    for (int c = 0; c < cols_of<M>; ++c) {
      most = knap::max(most, abs(a(r, c)));
      zero += a(r, c) * 0;
    }
  }
  const S scale = zero + knap::select(most > Limits::max() / 256, T{1} / 256,
                                      knap::select(most < 1 / shift, shift, T{1}));
  a *= scale;

  if constexpr (rows_of<M> == 2) {
    clear(0, 1);
  } else {
    VarIf<int, M> sweeps = 0;
    const auto is_unfinished = [&] {
      VarIf<bool, M> matters = false;
      each_pair<M>([&](int p, int q) {
        const S negligible =
            knap::max(Limits::epsilon() / 2 * knap::max(abs(a(p, p)), abs(a(q, q))), Limits::min());
        matters |= knap::max(abs(a(p, q)), abs(a(q, p))) > negligible;
      });
      return matters && sweeps < most_sweeps;
    };
    repeat_while(is_unfinished, [&] {
      each_pair<M>(clear);
      sweeps += 1;
    });
  }
  return knap::diagonal(a) / scale;
}

/// Sorts `values`, and the columns of each matrix with them.
template <class V, class... M>
void sort_columns(auto comes_first, V& values, M&... matrices) {
  constexpr int n = vec_length<Held<V>>;
  for (int p = 0; p < n; ++p) {
    for (int q = p + 1; q < n; ++q) {
      const auto swaps = comes_first(values[q], values[p]);
      swap_if(swaps, values[p], values[q]);
      for (int r = 0; r < n; ++r) (swap_if(swaps, matrices(r, p), matrices(r, q)), ...);
    }
  }
}

/// `vectors` must start as the identity.
template <class M>
ColumnLike<M> eigenvalues(const M& m, M& vectors) {
  M a = symmetric_from_lower(m);
  ColumnLike<M> values =
      diagonalise(a, [&](int p, int q) { clear_pair(a, p, q).apply_to_columns(vectors); });
  sort_columns(std::less<>{}, values, vectors);
  return values;
}

/// The two-sided method, in which a first rotation makes each 2 by 2 block symmetric. `u` and `v`
/// must start as the identity.
template <class M>
ColumnLike<M> singular_values(M a, M& u, M& v) {
  using S = EntryLike<M>;
  ColumnLike<M> values = diagonalise(a, [&](int p, int q) {
    const auto [x, y] = direction_of<S>(a(p, p) + a(q, q), a(p, q) - a(q, p));
    const Rotation<S> left = rotation_towards<S>(p, q, x, y);
    left.apply_to_rows(a);
    left.apply_to_columns(u);
    const Rotation<S> both = clear_pair(a, p, q);
    both.apply_to_columns(u);
    both.apply_to_columns(v);
  });
  for (int c = 0; c < cols_of<M>; ++c) {
    for (int r = 0; r < rows_of<M>; ++r) u(r, c) = knap::select(values[c] < 0, -u(r, c), u(r, c));
    values[c] = abs(values[c]);
  }
  sort_columns(std::greater<>{}, values, u, v);
  return values;
}

}  // namespace knap::detail::either_side
