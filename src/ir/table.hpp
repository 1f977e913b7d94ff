// Tables with one row for each enumerator of an enum.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace knap::ir {

/// Builds an array from `Describe`, a function whose `switch` returns the row of each enumerator
/// and then returns `std::nullopt`. knap compiles with -Werror=switch, so an enumerator without a
/// row is a compile error, wherever in the enum it stands.
template <class Enum, auto Describe>
consteval auto make_table() {
  constexpr size_t count = [] {
    size_t n = 0;
    while (Describe(static_cast<Enum>(n))) ++n;
    return n;
  }();
  return []<size_t... I>(std::index_sequence<I...>) {
    return std::array{*Describe(static_cast<Enum>(I))...};
  }(std::make_index_sequence<count>());
}

}  // namespace knap::ir
