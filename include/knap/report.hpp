// Output and assertions from a kernel. Both reach the host at the device's next wait.
#pragma once

#include <string_view>

#include "knap/raw.hpp"

namespace knap {
namespace detail {

void record_print(std::string_view format, std::initializer_list<Scalars> arguments);

}  // namespace detail

/// Writes a line to standard output. The format is that of `std::format`; an aggregate is written
/// as its scalars in parentheses.
template <class... Values>
  requires(detail::Storable<detail::Held<Values>> && ...)
void print(detail::LocatedText format, Values... values) {
  detail::record_print(format.text, {detail::scalars_of(values)...});
}

/// If the condition is false, the next wait throws an `Error` with the text. The item goes on, so
/// that it skips no barrier.
void assert_(detail::Condition condition, std::string_view text = {});

}  // namespace knap
