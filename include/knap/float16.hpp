// The 16-bit floats, which work on the host and in kernels. Both types have this interface:
//
// - The default value is zero. An integer or a wider float converts implicitly, and the other
//   16-bit type explicitly. Each conversion rounds once, to nearest even.
// - Conversion to `float` is implicit and exact. `std::bit_cast<uint16_t>` gives the bits.
// - The operators are `+ - * /`, their compound assignments, unary `+ -` and `== != < <= > >=`.
// - As in C++23, arithmetic with the same type or with an integer gives the 16-bit type. With any
//   other type, the 16-bit operand acts as a `float`.
// - `std::numeric_limits` is specialised.
#pragma once

#include "knap/detail/half.hpp"

namespace knap {

/// IEEE 754 binary16, with 11 bits of precision and a largest value of 65504.
using float16 = detail::Half<5>;
/// The upper 16 bits of a `float`, with 8 bits of precision and the same exponent range.
using bfloat16 = detail::Half<8>;

}  // namespace knap
