// Conversions, and the basic functions of <algorithm>, <cmath> and <bit>, for use in kernels.
// elementary.hpp has the other functions of <cmath>.
//
// An `Operand` is a number or a `Vec`, either as a `Var` or as a host value. Vectors are processed
// element by element, and a scalar operand applies to every element. A function that returns `auto`
// returns a `Var`. All throw an `Error` if they are called outside a kernel, except that `min`,
// `max`, `clamp`, `lerp`, `any` and `all` also take host values alone, and then return a host
// value.
#pragma once

#include <limits>

#include "knap/aggregates.hpp"
#include "knap/detail/math.hpp"

namespace knap {

// Conversions.

/// Converts to `Var<T>`, like `static_cast`. A float becomes an integer by truncating and
/// saturating, and NaN becomes 0. For a vector, `T` is the new element type or the new vector type.
template <class T, detail::Operand From>
  requires(!detail::Enum<T>)
auto cast(From value, detail::Caller here = {});

/// Converts an enum to a number, or an integer to an enum.
template <class T, class From>
  requires(detail::Enum<detail::Held<From>> && detail::Number<T>) ||
          (detail::Enum<T> && std::integral<detail::Held<From>>)
Var<T> cast(From value, detail::Caller here = {});

/// Reinterprets the bits as another type of the same size.
template <detail::Number T, detail::Number From>
Var<T> bit_cast(const Var<From>& value, detail::Caller here = {});

// Minimum and maximum. These ignore a NaN operand, and treat -0.0 as less than +0.0. Operands of
// one type keep that type, and other operands give the type of `a + b`. The overloads for a single
// `Var` type exist to be a better match than the standard library's.

/// The smaller of `a` and `b`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto min(A a, B b, detail::Caller here = {});
template <detail::Operand T>
Var<T> min(const Var<T>& a, const Var<T>& b, detail::Caller here = {});

/// The larger of `a` and `b`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto max(A a, B b, detail::Caller here = {});
template <detail::Operand T>
Var<T> max(const Var<T>& a, const Var<T>& b, detail::Caller here = {});

/// `min` and `max` of two host values, and `clamp` of three. The parameter packs make every other
/// function of these names a better match.
/// @{
template <detail::HostOperand A, detail::HostOperand... B>
  requires(sizeof...(B) == 1)
constexpr auto min(A a, B... b) {
  return detail::host_min_or_max<true>(a, b...);
}
template <detail::HostOperand A, detail::HostOperand... B>
  requires(sizeof...(B) == 1)
constexpr auto max(A a, B... b) {
  return detail::host_min_or_max<false>(a, b...);
}
template <detail::HostOperand V, detail::HostOperand... Bounds>
  requires(sizeof...(Bounds) == 2)
constexpr auto clamp(V value, Bounds... bounds) {
  const auto [low, high] = std::pair(bounds...);
  return knap::min(knap::max(value, low), high);
}
/// @}

/// The same as `min`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto fmin(A a, B b, detail::Caller here = {});
template <detail::Operand T>
Var<T> fmin(const Var<T>& a, const Var<T>& b, detail::Caller here = {});

/// The same as `max`.
template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto fmax(A a, B b, detail::Caller here = {});
template <detail::Operand T>
Var<T> fmax(const Var<T>& a, const Var<T>& b, detail::Caller here = {});

/// `min(max(value, low), high)`.
template <detail::Operand V, detail::Operand Low, detail::Operand High>
  requires detail::AnySymbolic<V, Low, High>
auto clamp(V value, Low low, High high, detail::Caller here = {});
template <detail::Operand T>
Var<T> clamp(const Var<T>& value, const Var<T>& low, const Var<T>& high, detail::Caller here = {});

/// The absolute value, after integer promotion. The lowest `int` or `int64_t` is returned
/// unchanged.
template <detail::Operand T>
auto abs(const Var<T>& value, detail::Caller here = {});

// Floating point. Each result is exact or correctly rounded, except that `sqrt` may be off by 1 ulp
// on Vulkan, and is approximate in `Math::fast`.

/// The absolute value.
template <detail::Operand T>
Var<T> fabs(const Var<T>& value, detail::Caller here = {});

/// The square root.
template <detail::Operand T>
Var<T> sqrt(const Var<T>& value, detail::Caller here = {});

/// Rounds down to a whole number.
template <detail::Operand T>
Var<T> floor(const Var<T>& value, detail::Caller here = {});

/// Rounds up to a whole number.
template <detail::Operand T>
Var<T> ceil(const Var<T>& value, detail::Caller here = {});

/// Rounds towards zero to a whole number.
template <detail::Operand T>
Var<T> trunc(const Var<T>& value, detail::Caller here = {});

/// The nearest whole number, with ties rounded to even.
template <detail::Operand T>
Var<T> rint(const Var<T>& value, detail::Caller here = {});

/// The same as `rint`.
template <detail::Operand T>
Var<T> nearbyint(const Var<T>& value, detail::Caller here = {});

/// `a * b + c`, rounded once. 16-bit floats are computed in a wider type, and then rounded again.
template <detail::Operand A, detail::Operand B, detail::Operand C>
  requires detail::AnySymbolic<A, B, C>
auto fma(A a, B b, C c, detail::Caller here = {});

/// `lerp(a, b, t)` is `a + t * (b - a)`, and exactly `b` where `t` is 1.
template <detail::Operand... V>
  requires(sizeof...(V) == 3)
auto lerp(V... operands) {
  return detail::interpolate(operands...);
}

/// Whether `value` is NaN.
template <detail::Real T>
Var<bool> isnan(const Var<T>& value, detail::Caller here = {});

/// Whether `value` is positive or negative infinity.
template <detail::Real T>
Var<bool> isinf(const Var<T>& value, detail::Caller here = {});

/// Whether `value` is neither infinite nor NaN.
template <detail::Real T>
Var<bool> isfinite(const Var<T>& value, detail::Caller here = {});

/// Whether the sign bit is set, as it is in -0.0.
template <detail::Real T>
Var<bool> signbit(const Var<T>& value, detail::Caller here = {});

// Bits. These work on exactly the bits of `T`, which may be signed.

/// The number of bits that are set.
template <std::integral T>
Var<int> popcount(const Var<T>& value, detail::Caller here = {});

/// The number of leading zero bits, which for 0 is the width of `T`.
template <std::integral T>
Var<int> countl_zero(const Var<T>& value, detail::Caller here = {});

/// The number of trailing zero bits, which for 0 is the width of `T`.
template <std::integral T>
Var<int> countr_zero(const Var<T>& value, detail::Caller here = {});

/// Rotates the bits left. `count` is taken modulo the width of `T`.
template <std::integral T>
Var<T> rotl(const Var<T>& value, const Var<int>& count, detail::Caller here = {});

/// Rotates the bits right. `count` is taken modulo the width of `T`.
template <std::integral T>
Var<T> rotr(const Var<T>& value, const Var<int>& count, detail::Caller here = {});

// Geometry. vec.hpp has the same functions for the host.

/// Whether any element is true or not zero, as in `any(a < b)`.
template <detail::VecOperand V>
auto any(V vector) {
  return detail::fold_truths<std::bit_or<>>(vector);
}

/// Whether every element is true or not zero.
template <detail::VecOperand V>
auto all(V vector) {
  return detail::fold_truths<std::bit_and<>>(vector);
}

/// The dot product, summed from the first element to the last.
template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto dot(A a, B b, detail::Caller here = {});

/// The cross product of two vectors of three elements.
template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto cross(A a, B b, detail::Caller here = {});

/// The Euclidean length.
template <std::floating_point T, int N>
Var<T> length(const Var<Vec<T, N>>& a, detail::Caller here = {});

/// The unit vector `a / length(a)`.
template <std::floating_point T, int N>
Var<Vec<T, N>> normalize(const Var<Vec<T, N>>& a, detail::Caller here = {});

// Implementation. Nothing below this line is part of the interface.

#define KNAP_DETAIL_MISTAKEN_VOTE(name) \
  template <std::same_as<bool> Whole>   \
  void name(Whole)                      \
      KNAP_DETAIL_MISTAKE("on the host, == and != compare whole vectors; drop the " #name);
KNAP_DETAIL_MISTAKEN_VOTE(any)
KNAP_DETAIL_MISTAKEN_VOTE(all)
#undef KNAP_DETAIL_MISTAKEN_VOTE

template <class T, detail::Operand From>
  requires(!detail::Enum<T>)
auto cast(From value, detail::Caller here) {
  detail::at(here);
  if constexpr (detail::VecOperand<T>) {
    return Var<T>(cast<std::remove_cvref_t<decltype(T{}[0])>>(value, here));
  } else if constexpr (detail::VecOperand<From>) {
    return detail::by_element([here](const auto& x) { return cast<T>(x, here); }, value);
  } else {
    return Var<T>(detail::Adopt(detail::copy(detail::ref_of(value), detail::scalar<T>)));
  }
}

template <class T, class From>
  requires(detail::Enum<detail::Held<From>> && detail::Number<T>) ||
          (detail::Enum<T> && std::integral<detail::Held<From>>)
Var<T> cast(From value, detail::Caller here) {
  using namespace detail;
  at(here);
  return Var<T>(Adopt(copy(scalars_of(value)[0], layout_of<T>().fields[0].type)));
}

template <detail::Number T, detail::Number From>
Var<T> bit_cast(const Var<From>& value, detail::Caller here) {
  static_assert(sizeof(T) == sizeof(From), "knap: bit_cast needs types of the same size");
  detail::at(here);
  return Var<T>(detail::Adopt(detail::reinterpret(detail::ref_of(value), detail::scalar<T>)));
}

template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto min(A a, B b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::min>(a, b, here);
}

template <detail::Operand T>
Var<T> min(const Var<T>& a, const Var<T>& b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::min>(a, b, here);
}

template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto max(A a, B b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::max>(a, b, here);
}

template <detail::Operand T>
Var<T> max(const Var<T>& a, const Var<T>& b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::max>(a, b, here);
}

template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto fmin(A a, B b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::min>(a, b, here);
}

template <detail::Operand T>
Var<T> fmin(const Var<T>& a, const Var<T>& b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::min>(a, b, here);
}

template <detail::Operand A, detail::Operand B>
  requires detail::AnySymbolic<A, B>
auto fmax(A a, B b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::max>(a, b, here);
}

template <detail::Operand T>
Var<T> fmax(const Var<T>& a, const Var<T>& b, detail::Caller here) {
  return detail::min_or_max<detail::ScalarOp::max>(a, b, here);
}

template <detail::Operand V, detail::Operand Low, detail::Operand High>
  requires detail::AnySymbolic<V, Low, High>
auto clamp(V value, Low low, High high, detail::Caller here) {
  return knap::min(detail::min_or_max<detail::ScalarOp::max>(value, low, here), high, here);
}

template <detail::Operand T>
Var<T> clamp(const Var<T>& value, const Var<T>& low, const Var<T>& high, detail::Caller here) {
  return knap::min(knap::max(value, low, here), high, here);
}

template <detail::Operand T>
auto abs(const Var<T>& value, detail::Caller here) {
  detail::at(here);
  return detail::unary<detail::ScalarOp::abs>(value);
}

template <detail::Operand T>
Var<T> fabs(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::abs>(value, here);
}

template <detail::Operand T>
Var<T> sqrt(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::sqrt>(value, here);
}

template <detail::Operand T>
Var<T> floor(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::floor>(value, here);
}

template <detail::Operand T>
Var<T> ceil(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::ceil>(value, here);
}

template <detail::Operand T>
Var<T> trunc(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::trunc>(value, here);
}

template <detail::Operand T>
Var<T> rint(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::rint>(value, here);
}

template <detail::Operand T>
Var<T> nearbyint(const Var<T>& value, detail::Caller here) {
  return detail::float_function<detail::ScalarOp::rint>(value, here);
}

template <detail::Operand A, detail::Operand B, detail::Operand C>
  requires detail::AnySymbolic<A, B, C>
auto fma(A a, B b, C c, detail::Caller here) {
  using namespace detail;
  at(here);
  if constexpr (VecOperand<A> || VecOperand<B> || VecOperand<C>) {
    return by_element([here](const auto&... x) { return knap::fma(x..., here); }, a, b, c);
  } else {
    using T = Held<decltype(a * b + c)>;
    static_assert(detail::holds<Real<T>>, "knap: fma takes floats or doubles");
    return Var<T>(Adopt(apply(ScalarOp::fma, scalar<T>, {ref_of(a), ref_of(b), ref_of(c)})));
  }
}

template <detail::Real T>
Var<bool> isnan(const Var<T>& value, detail::Caller here) {
  const Var<T> once(value, here);
  return once != Var<T>(once);
}

template <detail::Real T>
Var<bool> isinf(const Var<T>& value, detail::Caller here) {
  return knap::abs(value, here) == std::numeric_limits<T>::infinity();
}

template <detail::Real T>
Var<bool> isfinite(const Var<T>& value, detail::Caller here) {
  return knap::abs(value, here) < std::numeric_limits<T>::infinity();
}

template <detail::Real T>
Var<bool> signbit(const Var<T>& value, detail::Caller here) {
  return knap::bit_cast<std::make_signed_t<detail::Unsigned<sizeof(T)>>>(value, here) < 0;
}

template <std::integral T>
Var<int> popcount(const Var<T>& value, detail::Caller here) {
  detail::at(here);
  return detail::count_bits<detail::ScalarOp::popcount>(value, 0);
}

template <std::integral T>
Var<int> countl_zero(const Var<T>& value, detail::Caller here) {
  detail::at(here);
  constexpr int widened_by = std::max(0, 32 - 8 * static_cast<int>(sizeof(T)));
  return detail::count_bits<detail::ScalarOp::countl_zero>(value, 0) - widened_by;
}

template <std::integral T>
Var<int> countr_zero(const Var<T>& value, detail::Caller here) {
  detail::at(here);
  constexpr uint32_t stop = sizeof(T) < 4 ? 1U << (8 * sizeof(T) % 32) : 0;
  return detail::count_bits<detail::ScalarOp::countr_zero>(value, stop);
}

template <std::integral T>
Var<T> rotl(const Var<T>& value, const Var<int>& count, detail::Caller here) {
  constexpr int last_bit = 8 * sizeof(T) - 1;
  const Var<detail::Unsigned<sizeof(T)>> bits(value, here);
  return (bits << (count & last_bit)) | (bits >> (-count & last_bit));
}

template <std::integral T>
Var<T> rotr(const Var<T>& value, const Var<int>& count, detail::Caller here) {
  return knap::rotl(value, -Var<int>(count, here), here);
}

template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto dot(A a, B b, detail::Caller here) {
  detail::at(here);
  const auto products = a * b;
  auto sum = products[0];
  for (int i = 1; i < products.size(); ++i) sum += products[i];
  return sum;
}

template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto cross(A a, B b, detail::Caller here) {
  static_assert(detail::vec_length<detail::Held<A>> == 3, "knap: cross takes vectors of three");
  detail::at(here);
  return decltype(a * b){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <std::floating_point T, int N>
Var<T> length(const Var<Vec<T, N>>& a, detail::Caller here) {
  return knap::sqrt(knap::dot(a, a, here));
}

template <std::floating_point T, int N>
Var<Vec<T, N>> normalize(const Var<Vec<T, N>>& a, detail::Caller here) {
  return a / knap::length(a, here);
}

}  // namespace knap
