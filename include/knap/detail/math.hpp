// Records the primitive operations behind knap/math.hpp, on scalars and on vectors.
#pragma once

#include "knap/aggregates.hpp"
#include "knap/control.hpp"

namespace knap::detail {

/// The unsigned integer type of this size.
template <size_t Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, uint8_t,
    std::conditional_t<Bytes == 2, uint16_t, std::conditional_t<Bytes == 4, uint32_t, uint64_t>>>;

/// Applies a unary operation that takes only floats.
template <ScalarOp Op, class A>
auto float_function(const A& a, SourceLocation here) {
  at(here);
  if constexpr (VecOperand<A>) {
    return by_element([here](const auto& x) { return float_function<Op>(x, here); }, a);
  } else {
    static_assert(holds<Real<Held<A>>>,
                  "knap: this function takes a float or a double; write cast<float>(v)");
    return Var<Held<A>>(Adopt(apply(Op, scalar<Held<A>>, {ref_of(a)})));
  }
}

/// `min` or `max`. Two operands of the same type keep that type.
template <ScalarOp Op, class A, class B>
auto min_or_max(const A& a, const B& b, SourceLocation here) {
  at(here);
  if constexpr (VecOperand<A> || VecOperand<B>) {
    return by_element([here](const auto& x, const auto& y) { return min_or_max<Op>(x, y, here); },
                      a, b);
  } else {
    using T = typename SameOrCommon<A, B>::type;
    const ScalarRef promoted = apply(Op, scalar<decltype(+T{})>, {ref_of(a), ref_of(b)});
    return Result<T, A, B>(Adopt(copy(promoted, scalar<T>)));
  }
}

/// The same on the host, with the same treatment of NaNs and zeros.
template <bool IsMin, class A, class B>
constexpr auto host_min_or_max(const A& a, const B& b) {
  if constexpr (VecOperand<A> || VecOperand<B>) {
    return by_element([](auto x, auto y) { return host_min_or_max<IsMin>(x, y); }, a, b);
  } else {
    using T = typename SameOrCommon<A, B>::type;
    const auto x = static_cast<T>(a);
    const auto y = static_cast<T>(b);
    if constexpr (Real<T>) {
      if (x == y) return from_bits<T>(IsMin ? to_bits(x) | to_bits(y) : to_bits(x) & to_bits(y));
      if (x != x) return y;  // NOLINT(misc-redundant-expression): std::isnan is not constexpr
    }
    return (IsMin ? y < x : y > x) ? y : x;
  }
}

/// `exact`, with the derivative of `smooth`, which is the same function but for rounding.
ScalarRef with_slope_of(ScalarRef exact, ScalarRef smooth);

template <class A, class B, class T>
auto interpolate(const A& a, const B& b, const T& t) {
  if constexpr (VecOperand<A> || VecOperand<B> || VecOperand<T>) {
    return by_element([](const auto&... x) { return interpolate(x...); }, a, b, t);
  } else {
    using R = decltype(t * a + t * b);
    static_assert(holds<Real<Held<R>>>, "knap: lerp takes floats; write cast<float>(v)");
    const R smooth = R(R(a) + R(t) * (R(b) - R(a)));
    const auto exact = knap::select(t == 1, R(b), smooth);
    if constexpr (Symbolic<R>) {
      return R(Adopt(with_slope_of(ref_of(exact), ref_of(smooth))));
    } else {
      return exact;
    }
  }
}

/// Combines the elements of a vector as truth values.
template <class Combine, class V>
VarIf<bool, V> fold_truths(const V& vector) {
  VarIf<bool, V> result = vector[0];
  for (int i = 1; i < vec_length<Held<V>>; ++i)
    result = Combine{}(result, VarIf<bool, V>(vector[i]));
  return result;
}

/// Applies a bit count to `value`, which is first zero-extended to at least 32 bits and ORed with
/// `extra_bits`.
template <ScalarOp Op, std::integral T>
Var<int> count_bits(const Var<T>& value, uint32_t extra_bits) {
  using Wide = Unsigned<std::max<size_t>(sizeof(T), 4)>;
  const Var<Wide> bits = Var<Wide>(Var<Unsigned<sizeof(T)>>(value)) | extra_bits;
  return Var<int>(Adopt(copy(apply(Op, scalar<Wide>, {ref_of(bits)}), Scalar::i32)));
}

}  // namespace knap::detail
