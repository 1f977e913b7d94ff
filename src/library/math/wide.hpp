// More double-word arithmetic on `Wide` numbers, for results that must survive cancellation. None
// of it depends on whether a product is fused into a sum.
#pragma once

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

template <class T>
Wide<T> operator-(const Wide<T>& a) {
  return {-a.high, -a.low};
}

/// `wide_sum` for terms in either order: Knuth's two-sum.
template <class T>
Wide<T> exact_sum(const Var<T>& a, const Var<T>& b) {
  const Var<T> high = a + b;
  const Var<T> b_share = high - a;
  return {high, (a - (high - b_share)) + (b - b_share)};
}

/// `wide_product`, but exact without `fma` too. The factors must be far from overflow.
template <class T>
Wide<T> exact_product(const Var<T>& a, const Var<T>& b) {
  if (uses_fma()) return wide_product(a, b);
  // Dekker's product. Rounding leaves both halves short enough that every partial product is exact.
  const auto halves = [](const Var<T>& x) -> Wide<T> {
    const Var<T> high = bit_cast<T>((bit_cast<Bits<T>>(x) + (low_half<T> / 2 + 1)) & ~low_half<T>);
    return {high, x - high};
  };
  const Wide<T> x = halves(a);
  const Wide<T> y = halves(b);
  const Wide<T> most = wide_sum<T>(x.high * y.high, x.high * y.low + x.low * y.high);
  return wide_sum<T>(most.high, most.low + x.low * y.low);
}

/// The error is about epsilon squared times the larger term.
template <class T>
Wide<T> operator+(const Wide<T>& a, const Wide<T>& b) {
  const Wide<T> highs = exact_sum(a.high, b.high);
  return wide_sum<T>(highs.high, highs.low + (a.low + b.low));
}

/// The error is about epsilon squared times the result, however much cancels.
template <class T>
Wide<T> cancelling_sum(const Wide<T>& a, const Wide<T>& b) {
  const Wide<T> highs = exact_sum(a.high, b.high);
  const Wide<T> lows = exact_sum(a.low, b.low);
  const Wide<T> most = wide_sum<T>(highs.high, highs.low + lows.high);
  return wide_sum<T>(most.high, most.low + lows.low);
}

/// For a divisor that is normal and has a normal reciprocal.
template <class T>
Wide<T> wide_quotient(const Wide<T>& a, const Wide<T>& b) {
  const Var<T> inverse = reciprocal(b.high);
  const Var<T> first = wide_product(a.high, inverse).high;
  return wide_sum<T>(first, mad(-first, b.low, residue(a.high, first, b.high) + a.low) * inverse);
}

/// A constant, from the sum of two doubles.
template <class T>
Wide<T> wide_constant(double high, double low) {
  const auto first = static_cast<T>(high);
  return {first, static_cast<T>((high - first) + low)};
}

template <class T>
Wide<T> wide_select(const Var<bool>& condition, const Wide<T>& yes, const Wide<T>& no) {
  return {select(condition, yes.high, no.high), select(condition, yes.low, no.low)};
}

}  // namespace knap::library::math
