// What each pure operation gives, for every input. All that computes on the host uses this, and
// the legaliser makes each target agree with it.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/types.hpp"

namespace knap::ir {
namespace meaning {

template <class To, class From>
To convert(From x) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(x);
}

template <Operation Op, std::floating_point T>
T arithmetic(T a, T b, T c) {
  using enum Operation;
  switch (Op) {
    case add: return a + b;
    case sub: return a - b;
    case mul: return a * b;
    case div: return a / b;
    case min: return (std::isnan(b) || a < b || (a == b && std::signbit(a))) ? a : b;
    case max: return (std::isnan(b) || a > b || (a == b && std::signbit(b))) ? a : b;
    case neg: return -a;
    case abs: return std::fabs(a);
    case sqrt: return std::sqrt(a);
    case floor: return std::floor(a);
    case ceil: return std::ceil(a);
    case trunc: return std::trunc(a);
    case rint: return std::rint(a);
    default: return std::fma(a, b, c);
  }
}

template <Operation Op, std::integral T>
T arithmetic(T a, T b, T /*c*/) {
  using enum Operation;
  using U = std::make_unsigned_t<T>;
  const auto x = static_cast<U>(a);
  const auto y = static_cast<U>(b);
  const bool by_minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);
  constexpr U last_bit = 8 * sizeof(T) - 1;
  switch (Op) {
    case add: return static_cast<T>(x + y);
    case sub: return static_cast<T>(x - y);
    case mul: return static_cast<T>(x * y);
    case div: return b == 0 ? 0 : by_minus_one ? static_cast<T>(0 - x) : a / b;
    case rem: return b == 0 ? a : by_minus_one ? 0 : a % b;
    case min: return a < b ? a : b;
    case max: return a > b ? a : b;
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case shl: return static_cast<T>(x << (y & last_bit));
    case shr: return a >> (y & last_bit);
    case neg: return static_cast<T>(0 - x);
    case bit_not: return ~a;
    case abs: return std::cmp_less(a, 0) ? static_cast<T>(0 - x) : a;
    case popcount: return static_cast<T>(std::popcount(x));
    case countl_zero: return static_cast<T>(std::countl_zero(x));
    default: return static_cast<T>(std::countr_zero(x));
  }
}

template <Operation Op>
bool arithmetic(bool a, bool b, bool /*c*/) {
  switch (Op) {
    case Operation::bit_and: return a && b;
    case Operation::bit_or: return a || b;
    case Operation::bit_xor: return a != b;
    default: return !a;
  }
}

template <Operation Op, class T>
bool compare(T a, T b) {
  switch (Op) {
    case Operation::eq: return a == b;
    case Operation::ne: return a != b;
    case Operation::lt: return a < b;
    case Operation::le: return a <= b;
    case Operation::gt: return a > b;
    default: return a >= b;
  }
}

template <Operation Op, class T>
struct Computed {
  uint64_t operator()(uint64_t a, uint64_t b, uint64_t c) const {
    if constexpr (is_comparison(Op)) {
      return compare<Op>(from_bits<T>(a), from_bits<T>(b));
    } else {
      return to_bits<T>(arithmetic<Op>(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
    }
  }
};

template <class To, class From>
struct Converted {
  uint64_t operator()(uint64_t a, uint64_t, uint64_t) const {
    return to_bits(convert<To>(from_bits<From>(a)));
  }
};

template <class To>
struct Reinterpreted {
  uint64_t operator()(uint64_t a, uint64_t, uint64_t) const { return to_bits(from_bits<To>(a)); }
};

struct Selected {
  uint64_t operator()(uint64_t a, uint64_t b, uint64_t c) const { return a != 0 ? b : c; }
};

}  // namespace meaning

/// Whether `op` exists on operands of `type`. Types under 32 bits are promoted before arithmetic.
constexpr bool is_defined(Operation op, Scalar type) {
  using enum Operation;
  if (op == convert || op == bit_cast || op == select) return type != Scalar::none;
  const bool bitwise = op == bit_and || op == bit_or || op == bit_xor || op == bit_not;
  if (type == Scalar::boolean) return bitwise;
  if (size_of(type) < 4) return false;
  const bool floats_only = (op >= sqrt && op <= rint) || op == fma;
  const bool integers_only =
      bitwise || op == rem || op == shl || op == shr || (op >= popcount && op <= countr_zero);
  return is_float(type) ? !integers_only : !floats_only;
}

/// Calls `visit` with a stateless function object that computes `op` on three operands' bits.
/// `from` is the type of the first operand and `to` that of the result.
template <class Visit>
auto with_meaning(Operation op, Scalar from, Scalar to, Visit&& visit) {
  using namespace meaning;
  if (op == Operation::select) return visit(Selected{});
  if (op == Operation::bit_cast) {
    return with_type(to, [&]<class To>(To) { return visit(Reinterpreted<To>{}); });
  }
  return with_type(from, [&]<class T>(T) {
    if (op == Operation::convert) {
      return with_type(to, [&]<class To>(To) { return visit(Converted<To, T>{}); });
    }
    decltype(visit(Selected{})) result{};
    const auto visit_if_chosen = [&]<Operation Op>() {
      if constexpr (is_defined(Op, detail::scalar<T>) && Op != Operation::convert &&
                    Op != Operation::bit_cast) {
        if (op == Op) result = visit(Computed<Op, T>{});
      }
    };
    [&]<size_t... I>(std::index_sequence<I...>) {
      (visit_if_chosen.template operator()<static_cast<Operation>(I)>(), ...);
    }(std::make_index_sequence<static_cast<size_t>(Operation::select)>());
    return result;
  });
}

}  // namespace knap::ir
