// Raw text: source code in the target's own language, which knap copies into the generated kernel.
// Test `target().dialect` to choose the text. `{}` stands for the next argument, `{0}` for the
// first, and `{{` and `}}` for braces. A view argument becomes the address of its first element.
//
// Tracing throws an `Error` on the check device and for SPIR-V, which take no raw text, or if the
// placeholders do not match the arguments, of which there may be 64. It also throws for a `Local`
// argument on `cpu`, and for a `Shared` or `Local` argument in GLSL.
#pragma once

#include <string_view>

#include "knap/detail/text.hpp"
#include "knap/view.hpp"

namespace knap {

/// An expression of type `T` that may have side effects, so knap never moves or removes it.
template <detail::Number T, class... Arguments>
Var<T> raw(detail::LocatedText text, Arguments... arguments) {
  return Var<T>(detail::Adopt(detail::raw_with(text, detail::scalar<T>, false, arguments...)));
}

/// An expression without side effects, which knap may merge with an equal one, or remove.
template <detail::Number T, class... Arguments>
Var<T> raw_pure(detail::LocatedText text, Arguments... arguments) {
  return Var<T>(detail::Adopt(detail::raw_with(text, detail::scalar<T>, true, arguments...)));
}

/// Marks an argument of `raw_statement` as a variable that the text may assign to. `raw` and
/// `raw_pure` throw if they are given one.
template <detail::Number T>
detail::CallArgument raw_output(Var<T>& variable) {
  return {.ref = variable.knap_ref(), .assigned = true};
}

/// One or more statements, which must include their own semicolons.
template <class... Arguments>
void raw_statement(detail::LocatedText text, Arguments... arguments) {
  detail::raw_with(text, detail::Scalar::none, false, arguments...);
}

/// Text at file scope, copied verbatim without placeholders. Repeating the same text adds nothing.
void raw_declaration(std::string_view text, detail::Caller here = {});

}  // namespace knap
