// Text in the target's own language. Each `{}` stands for the next argument, `{0}` for the first,
// and `{{` and `}}` for braces. A view stands for the address of its first element.
#pragma once

#include <string_view>

#include "knap/view.hpp"

namespace knap {
namespace detail {

struct LocatedText {
  template <std::convertible_to<std::string_view> Text>
  LocatedText(const Text& snippet, SourceLocation here = SourceLocation::current())
      : text(snippet) {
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

template <class... Arguments>
ScalarRef raw_with(LocatedText text, Scalar result, bool pure, const Arguments&... arguments) {
  const std::array<CallArgument, sizeof...(Arguments)> passed{pass_to_raw(arguments)...};
  return raw_text(text.text, result, pure, passed);
}

}  // namespace detail

/// An expression of type `T`. It counts as having effects, so it is never moved or dropped.
template <detail::Number T, class... Arguments>
Var<T> raw(detail::LocatedText text, Arguments... arguments) {
  return Var<T>(detail::Adopt(detail::raw_with(text, detail::scalar<T>, false, arguments...)));
}

/// An expression that only computes, so it may be merged with an equal one or dropped.
template <detail::Number T, class... Arguments>
Var<T> raw_pure(detail::LocatedText text, Arguments... arguments) {
  return Var<T>(detail::Adopt(detail::raw_with(text, detail::scalar<T>, true, arguments...)));
}

/// Marks an argument of `raw_statement` that the text may assign to.
template <detail::Number T>
detail::CallArgument raw_output(Var<T>& variable) {
  return {.ref = variable.knap_ref(), .assigned = true};
}

/// Statements, with their own semicolons.
template <class... Arguments>
void raw_statement(detail::LocatedText text, Arguments... arguments) {
  detail::raw_with(text, detail::Scalar::none, false, arguments...);
}

/// Text for file scope, taken as it is. Giving the same text again adds nothing.
void raw_declaration(std::string_view text,
                     detail::SourceLocation here = detail::SourceLocation::current());

}  // namespace knap
