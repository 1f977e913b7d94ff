// The typed layer between knap/expressions.hpp and `broadcast_and_transformed`.
#pragma once

#include "knap/array_types.hpp"
#include "knap/detail/accumulate.hpp"

namespace knap::detail {

/// The element type of an operand, and its rank, which is 0 for a host value.
template <class A>
struct OperandKind : ArrayKind<A, 0, true, false> {};
template <ArrayOperand A>
struct OperandKind<A> : KindOf<A> {};
template <class T, int Rank>
struct OperandKind<LocatedArray<T, Rank>> : ArrayKind<T, Rank, true, false> {};

/// The element type of the first array among the operands, or `void`.
template <class... Operands>
struct FirstElement {
  using type = void;
};
template <class A, class... Rest>
struct FirstElement<A, Rest...>
    : std::conditional_t<(OperandKind<A>::rank > 0),
                         std::type_identity<typename OperandKind<A>::Element>,
                         FirstElement<Rest...>> {};

/// The type in which an operand reaches the kernel. A host number gets the type that it would have
/// in a kernel, beside a `Var<Beside>`, so that `floats * 0.5` stays in `float`.
template <class A, class Beside>
struct Passed {
  using type = typename OperandKind<A>::Element;
};
template <Number N, class Beside>
  requires(!MixedSigns<Var<typename NumericTraits<Beside>::Component>, N>)
struct Passed<N, Beside> : SameOrCommon<Var<typename NumericTraits<Beside>::Component>, N> {};

template <class Type, class A>
HostArray as_array(const A& operand) {
  if constexpr (ArrayOperand<A>) {
    return erased(operand);
  } else if constexpr (OperandKind<A>::rank > 0) {
    return operand.array;
  } else {
    const auto value = static_cast<Type>(operand);
    return host_value(layout_of<Type>(), &value);
  }
}

/// `F` on elements of the types `T`, where the operands have already been erased.
template <class F, int Rank, class... T>
auto apply_to_arrays(std::initializer_list<HostArray> arrays, SourceLocation here) {
  using Result = ResultOf<F, T...>;
  static constexpr char type = 0;
  Callable function = callable<Result, T...>(F{});
  function.type = &type;
  return Lazy<Result, Rank>(broadcast_and_transformed(arrays, function, here));
}

template <class F, class... Operands>
struct Expression {
  using First = typename FirstElement<Operands...>::type;
  template <class A>
  using Type = typename Passed<A, First>::type;
  static constexpr int rank = std::max({OperandKind<Operands>::rank...});

  static auto of(SourceLocation here, const Operands&... operands) {
    return apply_to_arrays<F, rank, Type<Operands>...>({as_array<Type<Operands>>(operands)...},
                                                       here);
  }

  /// For `+=` and its like.
  static void assign(SourceLocation here, const auto& left, const auto& right) {
    check_conversion<First, ResultOf<F, Type<Operands>...>>();
    assign_array(of(here, left, right).knap_array(), left.array, here);
  }

  // These two are for `==` and `!=`.

  static HostArray with_erased_left(const HostArray& left, const void* right, SourceLocation here) {
    using Right = std::tuple_element_t<1, std::tuple<Operands...>>;
    static_assert(std::same_as<ResultOf<F, Type<Operands>...>, bool>,
                  "knap: == and != of these elements do not give a bool; use transform");
    const HostArray other = as_array<Type<Right>>(*static_cast<const Right*>(right));
    return apply_to_arrays<F, 1, Type<Operands>...>({left, other}, here).knap_array();
  }
  template <int OtherRank>
  static auto truths(HostArray result) {
    return Lazy<bool, std::max(rank, OtherRank)>(std::move(result));
  }
};

/// The operands of a function of whole arrays: at least one array, and host values.
template <class... A>
concept ArrayOperands = (ExpressionOperand<A> && ...) && (ArrayOperand<A> || ...);

template <class A>
concept VectorArray = ArrayOperand<A> && VecOperand<ElementOf<A>>;
template <class A, class B>
concept VectorArrayOperands = ArrayOperands<A, B> && (VectorArray<A> || VectorArray<B>);

template <class F, class... A>
auto expression(F /*function*/, SourceLocation here, const A&... operands) {
  return Expression<F, A...>::of(here, operands...);
}

}  // namespace knap::detail
