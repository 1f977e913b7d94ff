// The arms of `select`, each of which is a value or a lambda that returns one.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "knap/detail/promotion.hpp"

namespace knap::detail {

/// Calls an arm that is a lambda, and returns any other arm unchanged.
template <class Arm>
constexpr decltype(auto) evaluate_arm(const Arm& arm) {
  if constexpr (std::invocable<const Arm&>) {
    return arm();
  } else {
    return arm;
  }
}

template <class Arm>
using ArmType = std::remove_cvref_t<decltype(evaluate_arm(std::declval<const Arm&>()))>;

/// The type that `select` gives for arms of the types `A` and `B`.
template <class A, class B>
struct Selection {
  static constexpr bool is_valid = false;
  using type = Held<A>;
  static_assert(sizeof(A) == 0, "knap: the arms of select have different types");
};

template <class A, class B>
  requires std::same_as<Held<A>, Held<B>> || (ScalarOperand<A> && ScalarOperand<B>)
struct Selection<A, B> : SameOrCommon<A, B> {
  static constexpr bool is_valid = true;
};

/// An enumerator of a plain `enum` stays one beside a `Var` of that enum.
template <class A, class B>
  requires(ScalarOperand<A> != ScalarOperand<B>) &&
          (std::same_as<Held<A>, B> || std::same_as<A, Held<B>>)
struct Selection<A, B> {
  static constexpr bool is_valid = true;
  using type = std::conditional_t<Symbolic<A>, B, A>;
};

}  // namespace knap::detail
