// The operators of whole arrays, which knap/expressions.hpp describes and implements. As for a
// `Var`, an operator takes its array through a converting constructor that captures the caller's
// line.
#pragma once

#include <functional>
#include <memory>

#include "knap/detail/layout.hpp"
#include "knap/detail/promotion.hpp"
#include "knap/detail/source_location.hpp"

namespace knap::detail {

struct ArrayNode;
template <class T, int Rank>
class ArrayOperators;

template <class T, int Rank>
std::integral_constant<int, Rank> rank_of_operand(const ArrayOperators<T, Rank>&);

/// A `Span`, a `Buffer` or a `Lazy`.
template <class A>
concept ArrayOperand = requires(const A& a) { rank_of_operand(a); };
/// What may stand beside an array: another array, or a host value.
template <class B>
concept ExpressionOperand = ArrayOperand<B> || Storable<B>;

/// Evaluates to a `Lazy` of `F` on the operands.
template <class F, class... Operands>
struct Expression;

template <class T, int Rank>
struct LocatedArray {
  template <std::derived_from<ArrayOperators<T, Rank>> A>
  LocatedArray(const A& given, Caller at = {}) : array(erased(given)), here(at) {}

  std::shared_ptr<const ArrayNode> array;
  SourceLocation here;
};

/// The right operand of `==` or `!=`, where the left has elements of type `T`. Deducing its type
/// instead would make `a == b` ambiguous with the reversed form that C++20 adds.
template <class F, class T, int Rank, bool HostOnly = false>
struct ComparedArray {
  template <Storable B>
    requires(Rank == 1)
  ComparedArray(const B& value)
      : other(&value), compare(&Expression<F, LocatedArray<T, 1>, B>::with_erased_left) {}
  template <ArrayOperand B>
    requires(!HostOnly && decltype(rank_of_operand(std::declval<B>()))::value == Rank)
  ComparedArray(const B& array)
      : other(&array), compare(&Expression<F, LocatedArray<T, 1>, B>::with_erased_left) {}

  const void* other;
  std::shared_ptr<const ArrayNode> (*compare)(const std::shared_ptr<const ArrayNode>& left,
                                              const void* right, SourceLocation here);
};

struct ShiftLeft {
  auto operator()(const auto& a, const auto& b) const { return a << b; }
};
struct ShiftRight {
  auto operator()(const auto& a, const auto& b) const { return a >> b; }
};

#define KNAP_DETAIL_UNARY(op, F) \
  friend auto operator op(const Self& a) { return Expression<F, Self>::of(a.here, a); }
#define KNAP_DETAIL_BINARY(op, F)                      \
  template <ExpressionOperand B>                       \
  friend auto operator op(const Self& a, const B& b) { \
    return Expression<F, Self, B>::of(a.here, a, b);   \
  }                                                    \
  template <Storable A>                                \
  friend auto operator op(const A& a, const Self& b) { \
    return Expression<F, A, Self>::of(b.here, a, b);   \
  }
#define KNAP_DETAIL_ARITHMETIC(op, F)                     \
  KNAP_DETAIL_BINARY(op, F)                               \
  template <ExpressionOperand B>                          \
  friend void operator op##=(const Self& a, const B& b) { \
    Expression<F, Self, B>::assign(a.here, a, b);         \
  }
#define KNAP_DETAIL_EQUALS(op, F, R)                                                     \
  friend auto operator op(const Self& a, const ComparedArray<F, T, R>& b) {              \
    return Expression<F, Self>::template truths<R>(b.compare(a.array, b.other, a.here)); \
  }
// clang-format off
#define KNAP_DETAIL_EQUALITY(op, F)                                                      \
  KNAP_DETAIL_EQUALS(op, F, 1) KNAP_DETAIL_EQUALS(op, F, 2) KNAP_DETAIL_EQUALS(op, F, 3) \
  KNAP_DETAIL_EQUALS(op, F, 4) KNAP_DETAIL_EQUALS(op, F, 5) KNAP_DETAIL_EQUALS(op, F, 6) \
  KNAP_DETAIL_EQUALS(op, F, 7) KNAP_DETAIL_EQUALS(op, F, 8)                              \
  friend auto operator op(const ComparedArray<F, T, 1, true>& a, const Self& b) {        \
    return Expression<F, Self>::template truths<1>(a.compare(b.array, a.other, b.here)); \
  }
// clang-format on

/// The base of `Span` and `Lazy`.
template <class T, int Rank>
class ArrayOperators {
  using Self = LocatedArray<T, Rank>;

  KNAP_DETAIL_UNARY(-, std::negate<>)
  KNAP_DETAIL_UNARY(~, std::bit_not<>)
  KNAP_DETAIL_UNARY(!, std::logical_not<>)
  KNAP_DETAIL_ARITHMETIC(+, std::plus<>)
  KNAP_DETAIL_ARITHMETIC(-, std::minus<>)
  KNAP_DETAIL_ARITHMETIC(*, std::multiplies<>)
  KNAP_DETAIL_ARITHMETIC(/, std::divides<>)
  KNAP_DETAIL_ARITHMETIC(%, std::modulus<>)
  KNAP_DETAIL_ARITHMETIC(&, std::bit_and<>)
  KNAP_DETAIL_ARITHMETIC(|, std::bit_or<>)
  KNAP_DETAIL_ARITHMETIC(^, std::bit_xor<>)
  KNAP_DETAIL_ARITHMETIC(<<, ShiftLeft)
  KNAP_DETAIL_ARITHMETIC(>>, ShiftRight)
  KNAP_DETAIL_BINARY(&&, std::logical_and<>)
  KNAP_DETAIL_BINARY(||, std::logical_or<>)
  KNAP_DETAIL_BINARY(<, std::less<>)
  KNAP_DETAIL_BINARY(<=, std::less_equal<>)
  KNAP_DETAIL_BINARY(>, std::greater<>)
  KNAP_DETAIL_BINARY(>=, std::greater_equal<>)
  KNAP_DETAIL_EQUALITY(==, std::equal_to<>)
  KNAP_DETAIL_EQUALITY(!=, std::not_equal_to<>)
};

#undef KNAP_DETAIL_UNARY
#undef KNAP_DETAIL_BINARY
#undef KNAP_DETAIL_ARITHMETIC
#undef KNAP_DETAIL_EQUALS
#undef KNAP_DETAIL_EQUALITY

}  // namespace knap::detail
