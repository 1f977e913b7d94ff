// Each is a `log1p` of an expression that has no cancellation.
#pragma once

#include "library/math/logarithms.hpp"

namespace knap::library::math {

/// `log1p(rest)`, or `log(2 * x)` where `x` is so large that the square in `rest` could overflow.
template <class T>
Var<T> log1p_or_doubled(const Var<T>& x, const Var<T>& rest) {
  const Var<bool> is_large = x > two_to<T>(Limits<T>::digits);
  return log1p_of<T>(select(is_large, x, rest)) + select(is_large, std::numbers::ln2_v<T>, T{0});
}

template <class T>
Var<T> asinh_of(Var<T> x) {
  const Var<T> size = abs(x);
  const Var<T> rest = mad(size, size / (1 + sqrt(mad(size, size, 1))), size);
  return mul_sign(log1p_or_doubled(size, rest), x);
}

template <class T>
Var<T> acosh_of(Var<T> x) {
  const Var<T> excess = x - 1;
  return select(x < 1, not_a_number<T>,
                log1p_or_doubled<T>(x, excess + sqrt(mad(excess, excess, 2 * excess))));
}

template <class T>
Var<T> atanh_of(Var<T> x) {
  const Var<T> size = abs(x);
  const Var<T> twice = 2 * size;
  const Var<T> ratio = twice / (1 - size);
  const Var<T> regular = log1p_of<T>(select(size < 0.5, mad(ratio, size, twice), ratio)) * 0.5;
  return mul_sign<T>(select(size > 1, not_a_number<T>, select(size == 1, infinity<T>, regular)), x);
}

}  // namespace knap::library::math
