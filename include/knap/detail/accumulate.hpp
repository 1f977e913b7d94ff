// The type that a fold, a scan or a weighted histogram accumulates in. There is one rule, which
// applies to each component of a vector or a complex number:
// 1. The element is promoted: a small integer to `int`, a 16-bit float to `float`.
// 2. A first value joins it by C++'s usual conversions.
// 3. A wider destination widens it, but an integer stays an integer.
#pragma once

#include <complex>

#include "knap/detail/apply.hpp"

namespace knap::detail {

/// A type as the number in its components. Any other type is left alone by the rule.
template <class T>
struct Numeric {};
template <Number T>
struct Numeric<T> {
  using Component = T;
  template <class U>
  using With = U;
};
template <Number T, int N>
struct Numeric<Vec<T, N>> {
  using Component = T;
  template <class U>
  using With = Vec<U, N>;
};
template <std::floating_point T>
struct Numeric<std::complex<T>> {
  using Component = T;
  template <class U>
  using With = std::complex<U>;
};

/// `T`, with `Rule<its component, Other's>` as its component if both are numeric.
template <template <class, class> class Rule, class T, class Other>
struct ByComponent {
  using type = T;
};
template <template <class, class> class Rule, class T, class Other>
  requires requires {
    typename Numeric<T>::Component;
    typename Numeric<Other>::Component;
  }
struct ByComponent<Rule, T, Other> {
  using type = typename Numeric<T>::template With<
      Rule<typename Numeric<T>::Component, typename Numeric<Other>::Component>>;
};

template <class T>
using Promotion = std::conditional_t<HalfFloat<T>, float, decltype(+T{})>;

template <class T, class Start>
using UsualRule = decltype(Promotion<T>{} + Promotion<Start>{});

/// In a kernel, a host `double` does not widen a `float`.
template <class T, class Start>
using HostStartRule = std::conditional_t<Real<T>, Promotion<T>, UsualRule<T, Start>>;

template <class T, class>
using LongRule = std::conditional_t<std::integral<T> && sizeof(T) < 4, int64_t, Promotion<T>>;

template <class T, class Out>
using WiderInteger = std::conditional_t<
    (Real<Out> || sizeof(Out) == 8) && sizeof(T) < 8,
    std::conditional_t<std::unsigned_integral<T> && std::unsigned_integral<Out>, uint64_t, int64_t>,
    std::conditional_t<(sizeof(Out) > sizeof(T)), Promotion<T>, T>>;

template <class T, class Out>
using DestinationRule =
    std::conditional_t<std::integral<T>, WiderInteger<T, Out>,
                       std::conditional_t<std::same_as<Out, double>, double, T>>;

/// Steps 1 and 2.
template <class T, class Start = T>
using SumOf =
    typename ByComponent<UsualRule, typename ByComponent<UsualRule, T, T>::type, Held<Start>>::type;

/// The same in a kernel, from a host value or a `Var`.
template <class T, class Start>
using SumInKernel =
    typename std::conditional_t<Symbolic<Start>, ByComponent<UsualRule, T, Held<Start>>,
                                ByComponent<HostStartRule, T, Held<Start>>>::type;

/// Step 3.
template <class T, class Out>
using WidenedFor = typename ByComponent<DestinationRule, T, Out>::type;

/// The `sum` of a whole array, which for small integers would soon overflow an `int`.
template <class T>
using TotalOf = typename ByComponent<LongRule, T, T>::type;

/// What `reduce` gives: the element's own type if the first value has it.
template <class T, class Start>
using Reduced = std::conditional_t<std::same_as<T, Start>, T, SumOf<T, Start>>;

/// What it accumulates in for that, which is never a 16-bit float.
template <class T, class>
using ReduceRule = std::conditional_t<HalfFloat<T>, float, T>;
template <class T, class Start>
using ReducedIn = typename ByComponent<ReduceRule, Reduced<T, Start>, T>::type;

/// `static_cast`, which also converts a vector.
template <class T, class From>
constexpr T host_cast(const From& value) {
  if constexpr (vec_length<T> > 0 && vec_length<T> == vec_length<From>) {
    T result{};
    for (int i = 0; i < vec_length<T>; ++i)
      result[i] = static_cast<typename Numeric<T>::Component>(value[i]);
    return result;
  } else {
    return static_cast<T>(value);
  }
}

/// Whether `Op` is known to commute, and to give `start` when both operands are `start`.
template <class Op, class T>
constexpr bool may_repeat(const T& start) {
  if constexpr (Operand<T> && is_one_of<Op, std::plus, std::bit_xor>) {
    return start == T{};
  } else if constexpr (Number<T> && is_one_of<Op, std::multiplies>) {
    return start == T{1};
  } else {
    return Operand<T> && (std::same_as<Op, Least> || std::same_as<Op, Greatest> ||
                          is_one_of<Op, std::bit_and, std::bit_or>);
  }
}

}  // namespace knap::detail
