// The reference semantics of each pure operation, for every input. All evaluation on the host uses
// these functions, and the legaliser makes each target agree with them.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/scalar_ops.hpp"
#include "platform/fma.hpp"

namespace knap::ir {
namespace semantics {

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

template <ScalarOp>
inline constexpr bool has_semantics = false;

// These templates are instantiated for every operation whose `Domain` includes the type, so an
// operation that has no line here fails to compile.
template <ScalarOp Op, std::floating_point T>
T arithmetic(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {
  using enum ScalarOp;
  // clang-format off
  if constexpr (Op == add) return a + b;
  else if constexpr (Op == sub) return a - b;
  else if constexpr (Op == mul) return a * b;
  else if constexpr (Op == div) return a / b;
  else if constexpr (Op == min) return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
  else if constexpr (Op == max) return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b;
  else if constexpr (Op == neg) return -a;
  else if constexpr (Op == abs) return std::fabs(a);
  else if constexpr (Op == sqrt) return std::sqrt(a);
  else if constexpr (Op == floor) return std::floor(a);
  else if constexpr (Op == ceil) return std::ceil(a);
  else if constexpr (Op == trunc) return std::trunc(a);
  else if constexpr (Op == rint) return std::rint(a);
  else if constexpr (Op == fma) return platform::fma(a, b, c);
  else static_assert(has_semantics<Op>, "define this operation for floats");
  // clang-format on
}

template <ScalarOp Op, std::integral T>
T arithmetic(T a, T b, T /*c*/) {
  using enum ScalarOp;
  using U = std::make_unsigned_t<T>;
  [[maybe_unused]] const auto x = static_cast<U>(a);
  [[maybe_unused]] const auto y = static_cast<U>(b);
  [[maybe_unused]] const bool by_minus_one = std::is_signed_v<T> && b == static_cast<T>(-1);
  [[maybe_unused]] constexpr U last_bit = 8 * sizeof(T) - 1;
  // clang-format off
  if constexpr (Op == add) return static_cast<T>(x + y);
  else if constexpr (Op == sub) return static_cast<T>(x - y);
  else if constexpr (Op == mul) return static_cast<T>(x * y);
  else if constexpr (Op == div) return b == 0 ? 0 : by_minus_one ? static_cast<T>(0 - x) : a / b;
  else if constexpr (Op == rem) return b == 0 ? a : by_minus_one ? 0 : a % b;
  else if constexpr (Op == min) return a < b ? a : b;
  else if constexpr (Op == max) return a > b ? a : b;
  else if constexpr (Op == bit_and) return a & b;
  else if constexpr (Op == bit_or) return a | b;
  else if constexpr (Op == bit_xor) return a ^ b;
  else if constexpr (Op == shl) return static_cast<T>(x << (y & last_bit));
  else if constexpr (Op == shr) return a >> (y & last_bit);
  else if constexpr (Op == neg) return static_cast<T>(0 - x);
  else if constexpr (Op == bit_not) return ~a;
  else if constexpr (Op == abs) return std::cmp_less(a, 0) ? static_cast<T>(0 - x) : a;
  else if constexpr (Op == popcount) return static_cast<T>(std::popcount(x));
  else if constexpr (Op == countl_zero) return static_cast<T>(std::countl_zero(x));
  else if constexpr (Op == countr_zero) return static_cast<T>(std::countr_zero(x));
  else static_assert(has_semantics<Op>, "define this operation for integers");
  // clang-format on
}

template <ScalarOp Op>
bool arithmetic(bool a, [[maybe_unused]] bool b, bool /*c*/) {
  using enum ScalarOp;
  // clang-format off
  if constexpr (Op == bit_and) return a && b;
  else if constexpr (Op == bit_or) return a || b;
  else if constexpr (Op == bit_xor) return a != b;
  else if constexpr (Op == bit_not) return !a;
  else static_assert(has_semantics<Op>, "define this operation for bools");
  // clang-format on
}

template <ScalarOp Op, class T>
bool compare(T a, T b) {
  using enum ScalarOp;
  // clang-format off
  if constexpr (Op == eq) return a == b;
  else if constexpr (Op == ne) return a != b;
  else if constexpr (Op == lt) return a < b;
  else if constexpr (Op == le) return a <= b;
  else if constexpr (Op == gt) return a > b;
  else if constexpr (Op == ge) return a >= b;
  else static_assert(has_semantics<Op>, "define this comparison");
  // clang-format on
}

template <ScalarOp Op, class T>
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

}  // namespace semantics

/// Calls `visit` with a stateless function object that computes `op` on three operands' bits.
/// `from` is the type of the first operand and `to` that of the result.
template <class Visit>
auto with_semantics(ScalarOp op, Scalar from, Scalar to, Visit&& visit) {
  using namespace semantics;
  if (op == ScalarOp::select) return visit(Selected{});
  if (op == ScalarOp::bit_cast) {
    return with_type(to, [&]<class To>(To) { return visit(Reinterpreted<To>{}); });
  }
  return with_type(from, [&]<class T>(T) {
    if (op == ScalarOp::convert) {
      return with_type(to, [&]<class To>(To) { return visit(Converted<To, T>{}); });
    }
    decltype(visit(Selected{})) result{};
    const auto visit_if_chosen = [&]<ScalarOp Op>() {
      if constexpr (is_defined(Op, detail::scalar<T>) && Op != ScalarOp::convert &&
                    Op != ScalarOp::bit_cast && Op != ScalarOp::select) {
        if (op == Op) result = visit(Computed<Op, T>{});
      }
    };
    [&]<size_t... I>(std::index_sequence<I...>) {
      (visit_if_chosen.template operator()<static_cast<ScalarOp>(I)>(), ...);
    }(std::make_index_sequence<scalar_op_table.size()>());
    return result;
  });
}

}  // namespace knap::ir
