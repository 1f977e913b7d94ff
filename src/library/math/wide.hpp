// More double-word arithmetic on `DoubleWord` numbers, for results that must survive cancellation.
// None of it depends on whether a product is fused into a sum.
#pragma once

#include "library/math/arithmetic.hpp"

namespace knap::library::math {

template <class T>
DoubleWord<T> operator-(const DoubleWord<T>& a) {
  return {-a.high, -a.low};
}

/// `fast_two_sum` for terms in either order: Knuth's two-sum.
template <class T>
DoubleWord<T> two_sum(const Var<T>& a, const Var<T>& b) {
  const Var<T> high = a + b;
  const Var<T> b_share = high - a;
  return {high, (a - (high - b_share)) + (b - b_share)};
}

/// `wide_product`, but exact without `fma` too. The factors must be far from overflow.
template <class T>
DoubleWord<T> exact_product(const Var<T>& a, const Var<T>& b) {
  if (uses_fma()) return wide_product(a, b);
  // Dekker's product. Rounding leaves both halves short enough that every partial product is exact.
  const auto halves = [](const Var<T>& x) -> DoubleWord<T> {
    const Var<T> high = bit_cast<T>((bit_cast<Bits<T>>(x) + (low_half<T> / 2 + 1)) & ~low_half<T>);
    return {high, x - high};
  };
  const DoubleWord<T> x = halves(a);
  const DoubleWord<T> y = halves(b);
  const DoubleWord<T> most = fast_two_sum<T>(x.high * y.high, x.high * y.low + x.low * y.high);
  return fast_two_sum<T>(most.high, most.low + x.low * y.low);
}

/// The error is about epsilon squared times the larger term.
template <class T>
DoubleWord<T> operator+(const DoubleWord<T>& a, const DoubleWord<T>& b) {
  const DoubleWord<T> highs = two_sum(a.high, b.high);
  return fast_two_sum<T>(highs.high, highs.low + (a.low + b.low));
}

/// The error is about epsilon squared times the result, however much cancels.
template <class T>
DoubleWord<T> cancelling_sum(const DoubleWord<T>& a, const DoubleWord<T>& b) {
  const DoubleWord<T> highs = two_sum(a.high, b.high);
  const DoubleWord<T> lows = two_sum(a.low, b.low);
  const DoubleWord<T> most = fast_two_sum<T>(highs.high, highs.low + lows.high);
  return fast_two_sum<T>(most.high, most.low + lows.low);
}

/// For a divisor that is normal and has a normal reciprocal.
template <class T>
DoubleWord<T> wide_quotient(const DoubleWord<T>& a, const DoubleWord<T>& b) {
  const Var<T> inverse = reciprocal(b.high);
  const Var<T> first = wide_product(a.high, inverse).high;
  return fast_two_sum<T>(first,
                         mad(-first, b.low, residual(a.high, first, b.high) + a.low) * inverse);
}

/// A constant, from the sum of two doubles.
template <class T>
DoubleWord<T> wide_constant(double high, double low) {
  const auto first = static_cast<T>(high);
  return {first, static_cast<T>((high - first) + low)};
}

template <class T>
DoubleWord<T> wide_select(const Var<bool>& condition, const DoubleWord<T>& yes,
                          const DoubleWord<T>& no) {
  return {select(condition, yes.high, no.high), select(condition, yes.low, no.low)};
}

}  // namespace knap::library::math
