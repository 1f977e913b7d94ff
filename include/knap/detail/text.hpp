// Operations that take a format string and arguments: raw text and `print`.
#pragma once

#include <string_view>

#include "knap/view.hpp"

namespace knap::detail {

/// A string argument that also captures the caller's line, for functions that end in a parameter
/// pack.
struct LocatedText {
  template <std::convertible_to<std::string_view> Text>
  LocatedText(const Text& snippet, Caller here = {}) : text(snippet) {
    at(here);
  }
  std::string_view text;
};

template <ScalarOperand V>
CallArgument pass_to_raw(const V& value) {
  return {.ref = ref_of(value)};
}
template <class T, int Rank>
CallArgument pass_to_raw(const View<T, Rank>& view) {
  return {.view = view.knap_id()};
}
inline CallArgument pass_to_raw(const CallArgument& passed) { return passed; }

/// Records raw text with its arguments. `result` is `Scalar::none` for a statement.
template <class... Arguments>
ScalarRef raw_with(LocatedText text, Scalar result, bool pure, const Arguments&... arguments) {
  const std::array<CallArgument, sizeof...(Arguments)> passed{pass_to_raw(arguments)...};
  return raw_text(text.text, result, pure, passed);
}

/// Each of `arguments` holds the scalars of one value.
void record_print(std::string_view format, std::initializer_list<Scalars> arguments);

}  // namespace knap::detail
