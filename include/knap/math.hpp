// Conversions and the functions of <cmath>, <bit> and <algorithm> for Vars. Those that make sense
// for vectors work on them by element.
#pragma once

#include <limits>

#include "knap/aggregates.hpp"

namespace knap {
namespace detail {

template <class... V>
concept AnySymbolic = (Symbolic<V> || ...);

template <size_t Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, uint8_t,
    std::conditional_t<Bytes == 2, uint16_t, std::conditional_t<Bytes == 4, uint32_t, uint64_t>>>;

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

template <ScalarOp Op, class A, class B>
auto extreme(const A& a, const B& b, SourceLocation here) {
  at(here);
  if constexpr (VecOperand<A> || VecOperand<B>) {
    return by_element([here](const auto& x, const auto& y) { return extreme<Op>(x, y, here); }, a,
                      b);
  } else {
    using T = typename Either<A, B>::type;
    const ScalarRef promoted = apply(Op, scalar<decltype(+T{})>, {ref_of(a), ref_of(b)});
    return Result<T, A, B>(Adopt(copy(promoted, scalar<T>)));
  }
}

/// Counts on the bits of `value` alone, whatever its sign, widened with zeros to at least 32.
template <ScalarOp Op, std::integral T>
Var<int> count_bits(const Var<T>& value, uint32_t extra_bits) {
  using Wide = Unsigned<std::max<size_t>(sizeof(T), 4)>;
  const Var<Wide> bits = Var<Wide>(Var<Unsigned<sizeof(T)>>(value)) | extra_bits;
  return Var<int>(Adopt(copy(apply(Op, scalar<Wide>, {ref_of(bits)}), Scalar::i32)));
}

}  // namespace detail

/// `static_cast`. A float becomes an integer by truncating and saturating, and NaN becomes 0.
/// For a vector, `T` is the new element type or the new vector type.
template <class T, detail::Operand From>
auto cast(From value, detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  if constexpr (detail::VecOperand<T>) {
    return Var<T>(cast<std::remove_cvref_t<decltype(T{}[0])>>(value, here));
  } else if constexpr (detail::VecOperand<From>) {
    return detail::by_element([here](const auto& x) { return cast<T>(x, here); }, value);
  } else {
    return Var<T>(detail::Adopt(detail::copy(detail::ref_of(value), detail::scalar<T>)));
  }
}

/// The same bits as another type of the same size.
template <detail::Number T, detail::Number From>
Var<T> bit_cast(const Var<From>& value,
                detail::SourceLocation here = detail::SourceLocation::current()) {
  static_assert(sizeof(T) == sizeof(From), "knap: bit_cast needs types of the same size");
  detail::at(here);
  return Var<T>(detail::Adopt(detail::reinterpret(detail::ref_of(value), detail::scalar<T>)));
}

// The overloads on one Var type are there to be a better match than the standard library's.
#define KNAP_DETAIL_EXTREME(name, operation)                                             \
  template <detail::Operand A, detail::Operand B>                                        \
    requires detail::AnySymbolic<A, B>                                                   \
  auto name(A a, B b, detail::SourceLocation here = detail::SourceLocation::current()) { \
    return detail::extreme<detail::ScalarOp::operation>(a, b, here);                     \
  }                                                                                      \
  template <detail::Operand T>                                                           \
  auto name(const Var<T>& a, const Var<T>& b,                                            \
            detail::SourceLocation here = detail::SourceLocation::current()) {           \
    return detail::extreme<detail::ScalarOp::operation>(a, b, here);                     \
  }
/// The smaller and the larger. A NaN is ignored, and -0.0 is below +0.0.
KNAP_DETAIL_EXTREME(min, min)
KNAP_DETAIL_EXTREME(max, max)
KNAP_DETAIL_EXTREME(fmin, min)
KNAP_DETAIL_EXTREME(fmax, max)
#undef KNAP_DETAIL_EXTREME

/// `min(max(value, low), high)`.
template <detail::Operand V, detail::Operand Low, detail::Operand High>
  requires detail::AnySymbolic<V, Low, High>
auto clamp(V value, Low low, High high,
           detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::min(detail::extreme<detail::ScalarOp::max>(value, low, here), high, here);
}
template <detail::Operand T>
auto clamp(const Var<T>& value, const Var<T>& low, const Var<T>& high,
           detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::min(knap::max(value, low, here), high, here);
}

/// The absolute value. That of the lowest integer is itself.
template <detail::Operand T>
auto abs(const Var<T>& value, detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  return detail::unary<detail::ScalarOp::abs>(value);
}

#define KNAP_DETAIL_FLOAT_FUNCTION(name, operation)                            \
  template <detail::Operand T>                                                 \
  auto name(const Var<T>& value,                                               \
            detail::SourceLocation here = detail::SourceLocation::current()) { \
    return detail::float_function<detail::ScalarOp::operation>(value, here);   \
  }
/// As in <cmath>, and exact or correctly rounded. `rint` and `nearbyint` round ties to even.
KNAP_DETAIL_FLOAT_FUNCTION(fabs, abs)
KNAP_DETAIL_FLOAT_FUNCTION(sqrt, sqrt)
KNAP_DETAIL_FLOAT_FUNCTION(floor, floor)
KNAP_DETAIL_FLOAT_FUNCTION(ceil, ceil)
KNAP_DETAIL_FLOAT_FUNCTION(trunc, trunc)
KNAP_DETAIL_FLOAT_FUNCTION(rint, rint)
KNAP_DETAIL_FLOAT_FUNCTION(nearbyint, rint)
#undef KNAP_DETAIL_FLOAT_FUNCTION

/// `a * b + c`, rounded once.
template <detail::Operand A, detail::Operand B, detail::Operand C>
  requires detail::AnySymbolic<A, B, C>
auto fma(A a, B b, C c, detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  at(here);
  if constexpr (VecOperand<A> || VecOperand<B> || VecOperand<C>) {
    return by_element([here](const auto&... x) { return knap::fma(x..., here); }, a, b, c);
  } else {
    using T = Held<decltype(a * b + c)>;
    static_assert(Real<T>, "knap: fma takes floats or doubles");
    return Var<T>(Adopt(apply(ScalarOp::fma, scalar<T>, {ref_of(a), ref_of(b), ref_of(c)})));
  }
}

/// This and the next three are as in <cmath>.
template <detail::Real T>
Var<bool> isnan(const Var<T>& value,
                detail::SourceLocation here = detail::SourceLocation::current()) {
  const Var<T> once(value, here);
  return once != Var<T>(once);
}

template <detail::Real T>
Var<bool> isinf(const Var<T>& value,
                detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::abs(value, here) == std::numeric_limits<T>::infinity();
}

template <detail::Real T>
Var<bool> isfinite(const Var<T>& value,
                   detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::abs(value, here) < std::numeric_limits<T>::infinity();
}

template <detail::Real T>
Var<bool> signbit(const Var<T>& value,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::bit_cast<std::make_signed_t<detail::Unsigned<sizeof(T)>>>(value, here) < 0;
}

/// As in <bit>, over the bits of `T`; signed types are allowed.
template <std::integral T>
Var<int> popcount(const Var<T>& value,
                  detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  return detail::count_bits<detail::ScalarOp::popcount>(value, 0);
}

/// The zeros above the highest one.
template <std::integral T>
Var<int> countl_zero(const Var<T>& value,
                     detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  constexpr int widened_by = std::max(0, 32 - 8 * static_cast<int>(sizeof(T)));
  return detail::count_bits<detail::ScalarOp::countl_zero>(value, 0) - widened_by;
}

/// The zeros below the lowest one.
template <std::integral T>
Var<int> countr_zero(const Var<T>& value,
                     detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  constexpr uint32_t stop = sizeof(T) < 4 ? 1U << (8 * sizeof(T) % 32) : 0;
  return detail::count_bits<detail::ScalarOp::countr_zero>(value, stop);
}

/// These two rotate the bits of `T`, by any count.
template <std::integral T>
Var<T> rotl(const Var<T>& value, const Var<int>& count,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  constexpr int last_bit = 8 * sizeof(T) - 1;
  const Var<detail::Unsigned<sizeof(T)>> bits(value, here);
  return (bits << (count & last_bit)) | (bits >> (-count & last_bit));
}

template <std::integral T>
Var<T> rotr(const Var<T>& value, const Var<int>& count,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::rotl(value, -Var<int>(count, here), here);
}

/// The sum of the elements' products, first to last.
template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto dot(A a, B b, detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  const auto products = a * b;
  auto sum = products[0];
  for (int i = 1; i < products.size(); ++i) sum += products[i];
  return sum;
}

/// The vector at right angles to both.
template <detail::VecOperand A, detail::VecOperand B>
  requires detail::AnySymbolic<A, B>
auto cross(A a, B b, detail::SourceLocation here = detail::SourceLocation::current()) {
  static_assert(detail::vec_length<detail::Held<A>> == 3, "knap: cross takes vectors of three");
  detail::at(here);
  return decltype(a * b){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The Euclidean length.
template <std::floating_point T, int N>
Var<T> length(const Var<Vec<T, N>>& a,
              detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::sqrt(knap::dot(a, a, here));
}

/// The vector of length 1 in the same direction.
template <std::floating_point T, int N>
Var<Vec<T, N>> normalize(const Var<Vec<T, N>>& a,
                         detail::SourceLocation here = detail::SourceLocation::current()) {
  return a / knap::length(a, here);
}

}  // namespace knap
