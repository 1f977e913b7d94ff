// Records the primitive operations behind knap/math.hpp, on scalars and on vectors.
#pragma once

#include "knap/aggregates.hpp"

namespace knap::detail {

/// At least one of the types is a `Var`, so a call on host values alone never picks a kernel
/// function.
template <class... V>
concept AnySymbolic = (Symbolic<V> || ...);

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
    static_assert(Real<Held<A>>,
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

/// Applies a bit count to `value`, which is first zero-extended to at least 32 bits and ORed with
/// `extra_bits`.
template <ScalarOp Op, std::integral T>
Var<int> count_bits(const Var<T>& value, uint32_t extra_bits) {
  using Wide = Unsigned<std::max<size_t>(sizeof(T), 4)>;
  const Var<Wide> bits = Var<Wide>(Var<Unsigned<sizeof(T)>>(value)) | extra_bits;
  return Var<int>(Adopt(copy(apply(Op, scalar<Wide>, {ref_of(bits)}), Scalar::i32)));
}

}  // namespace knap::detail
