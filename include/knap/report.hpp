// Printing and assertions in a kernel. Both reach the host when it next waits for the device.
#pragma once

#include <string_view>

#include "knap/detail/text.hpp"
#include "knap/raw.hpp"

namespace knap {

/// Writes a line to standard output. `format` is a `std::format` string, and an aggregate is
/// written as its scalars in parentheses. Tracing throws if the format does not match the values,
/// or if they have more than 64 scalars.
template <class... Values>
  requires(detail::Storable<detail::Held<Values>> && ...)
void print(detail::LocatedText format, Values... values) {
  detail::record_print(format.text, {detail::scalars_of(values)...});
}

// This only turns a mistake into advice.
template <class T, int Rank>
void print(detail::LocatedText, const View<T, Rank>&)
    KNAP_DETAIL_MISTAKE("print takes values; print a view's elements in a loop");

/// If `condition` is false, the next wait throws an `Error` with `text`. The work-item continues,
/// so that it skips no barrier.
void assert_(detail::Condition condition, std::string_view text = {});

}  // namespace knap
