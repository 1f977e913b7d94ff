// Calls the math functions of src/library/math, on scalars and on vectors.
#pragma once

#include "knap/detail/math_function.hpp"
#include "knap/math.hpp"

namespace knap::detail {

/// Records a call. The floating-point arguments must have `type`, which is f32 or f64.
Scalars call_math(MathFunction which, Scalar type, const Scalars& arguments);

/// The type in which a function of `T` is computed. 16-bit floats use f32.
template <class T>
inline constexpr Scalar computed_as = sizeof(T) == 8 ? Scalar::f64 : Scalar::f32;

/// Converts a result to `T`, which must be a floating-point type.
template <class T>
Var<T> as_real(ScalarRef result) {
  static_assert(holds<Real<T>>,
                "knap: this function takes a float or a double; write cast<float>(v)");
  return Var<T>(Adopt(copy(result, scalar<T>)));
}

/// Applies a function of one or two arguments, element by element for vectors.
template <class A, class... B>
auto elementary(MathFunction which, SourceLocation here, const A& a, const B&... b) {
  at(here);
  if constexpr ((VecOperand<A> || ... || VecOperand<B>)) {
    return by_element([=](const auto&... x) { return elementary(which, here, x...); }, a, b...);
  } else {
    using T = typename Common<A, std::tuple_element_t<0, std::tuple<B..., A>>>::type;
    constexpr Scalar type = computed_as<T>;
    return as_real<T>(call_math(which, type, {copy(ref_of(a), type), copy(ref_of(b), type)...})[0]);
  }
}

}  // namespace knap::detail
