// The arms of `select`, each of which is a value or a lambda that returns one.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace knap::detail {

/// Calls an arm that is a lambda, and returns any other arm unchanged.
template <class Arm>
decltype(auto) evaluate_arm(const Arm& arm) {
  if constexpr (std::invocable<const Arm&>) {
    return arm();
  } else {
    return arm;
  }
}

template <class Arm>
using ArmType = std::remove_cvref_t<decltype(evaluate_arm(std::declval<const Arm&>()))>;

}  // namespace knap::detail
