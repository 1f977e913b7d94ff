// The accumulator type of a reduction, a scan or a weighted histogram. One rule gives that type,
// and applies to each component of a vector or a complex number:
// 1. The element type is promoted: a small integer to `int`, and a 16-bit float to `float`.
// 2. That type is combined with the type of the start value by C++'s usual conversions.
// 3. A wider destination widens the accumulator, but an integer accumulator stays an integer.
#pragma once

#include <complex>

#include "knap/detail/apply.hpp"

namespace knap::detail {

/// The type in which products of the number `T` are added up.
template <class T>
using ProductOf = std::conditional_t<HalfFloat<T>, float, decltype(T{} * T{})>;

/// For a number, a vector or a complex number: its `Component` type, and `With<U>`, the same kind
/// of type with `U` as the component. The rule leaves all other types unchanged.
template <class T>
struct NumericTraits {};
template <Number T>
struct NumericTraits<T> {
  using Component = T;
  template <class U>
  using With = U;
};
template <Number T, int N>
struct NumericTraits<Vec<T, N>> {
  using Component = T;
  template <class U>
  using With = Vec<U, N>;
};
template <std::floating_point T>
struct NumericTraits<std::complex<T>> {
  using Component = T;
  template <class U>
  using With = std::complex<U>;
};

/// `T` with its component replaced by `Rule<T's component, Other's component>`, if both are
/// numeric.
template <template <class, class> class Rule, class T, class Other>
struct ByComponent {
  using type = T;
};
template <template <class, class> class Rule, class T, class Other>
  requires requires {
    typename NumericTraits<T>::Component;
    typename NumericTraits<Other>::Component;
  }
struct ByComponent<Rule, T, Other> {
  using type = typename NumericTraits<T>::template With<
      Rule<typename NumericTraits<T>::Component, typename NumericTraits<Other>::Component>>;
};

/// Step 1 for one component.
template <class T>
using Promotion = std::conditional_t<HalfFloat<T>, float, decltype(+T{})>;

/// Steps 1 and 2 for one component.
template <class T, class Start>
using UsualRule = decltype(Promotion<T>{} + Promotion<Start>{});

/// In a kernel, a host `double` does not widen a `float`.
template <class T, class Start>
using HostStartRule = std::conditional_t<Real<T>, Promotion<T>, UsualRule<T, Start>>;

/// Like step 1, but a small integer becomes `int64_t`.
template <class T, class>
using SumRule = std::conditional_t<std::integral<T> && sizeof(T) < 4, int64_t, Promotion<T>>;

template <class T, class Out>
using WiderInteger = std::conditional_t<
    (Real<Out> || sizeof(Out) == 8) && sizeof(T) < 8,
    std::conditional_t<std::unsigned_integral<T> && std::unsigned_integral<Out>, uint64_t, int64_t>,
    std::conditional_t<(sizeof(Out) > sizeof(T)), Promotion<T>, T>>;

/// Step 3 for one component.
template <class T, class Out>
using DestinationRule =
    std::conditional_t<std::integral<T>, WiderInteger<T, Out>,
                       std::conditional_t<std::same_as<Out, double>, double, T>>;

/// The accumulator for elements of type `T` and a start value of type `Start`: steps 1 and 2.
template <class T, class Start = T>
using SumOf =
    typename ByComponent<UsualRule, typename ByComponent<UsualRule, T, T>::type, Held<Start>>::type;

/// `SumOf` inside a kernel, where `Start` is a host type or a `Var`.
template <class T, class Start>
using SumInKernel =
    typename std::conditional_t<Symbolic<Start>, ByComponent<UsualRule, T, Held<Start>>,
                                ByComponent<HostStartRule, T, Held<Start>>>::type;

/// The accumulator `T`, widened for a destination with elements of type `Out`: step 3.
template <class T, class Out>
using WidenedFor = typename ByComponent<DestinationRule, T, Out>::type;

/// The type of `sum`. Small integers accumulate in `int64_t`, because an `int` would soon overflow.
template <class T>
using TotalOf = typename ByComponent<SumRule, T, T>::type;

/// The type that `reduce` returns: `T` if the start value is a `T`, or else `SumOf<T, Start>`.
template <class T, class Start>
using ReductionOf = std::conditional_t<std::same_as<T, Start>, T, SumOf<T, Start>>;

template <class T, class>
using ReduceRule = std::conditional_t<HalfFloat<T>, float, T>;
/// The accumulator of `reduce`: its result type, except that a 16-bit float becomes `float`.
template <class T, class Start>
using ReductionAccumulator = typename ByComponent<ReduceRule, ReductionOf<T, Start>, T>::type;

/// A `static_cast` that also converts a vector, element by element.
template <class T, class From>
constexpr T host_cast(const From& value) {
  if constexpr (vec_length<T> > 0 && vec_length<T> == vec_length<From>) {
    T result{};
    for (int i = 0; i < vec_length<T>; ++i)
      result[i] = static_cast<typename NumericTraits<T>::Component>(value[i]);
    return result;
  } else {
    return static_cast<T>(value);
  }
}

/// Whether `Op` is known to be commutative with `op(start, start) == start`. A kernel may then use
/// `start` any number of times.
template <class Op, class T>
constexpr bool may_repeat(const T& start) {
  if constexpr (Operand<T> && is_one_of<Op, T, std::plus, std::bit_xor>) {
    return start == T{};
  } else if constexpr (Number<T> && is_one_of<Op, T, std::multiplies>) {
    return start == T{1};
  } else {
    return Operand<T> && (std::same_as<Op, MinOp> || std::same_as<Op, MaxOp> ||
                          is_one_of<Op, T, std::bit_and, std::bit_or>);
  }
}

}  // namespace knap::detail
