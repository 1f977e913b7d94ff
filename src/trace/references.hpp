// How the arguments of a `Function` reach its parameters. A reference to a variable is copied in
// and out. That is indistinguishable from a real reference, because aliases share one parameter. A
// reference to an element is passed as its array and index. The function is traced once for each
// such pattern.
#pragma once

#include "trace/recorder.hpp"

namespace knap::tracing {

/// A call's arguments, in the form that the callee takes them.
struct CallArguments {
  /// Without `by_address`, an element or a choice is copied in and out as a variable is.
  CallArguments(Recorder& caller, std::span<const detail::CallArgument> arguments, bool by_address);

  /// Records the reads that the call needs, and returns the call's operands.
  ir::Operands read(Recorder& caller) const;

  /// Whether some reference is to an element, and whether two references alias an assigned
  /// variable.
  bool has_elements = false;
  bool has_aliases = false;
  Bindings bindings;
  std::vector<Space> view_spaces;
  /// The scalars that receive the copied-out results, which follow the function's own results.
  Scalars outputs;

 private:
  /// Exactly one of the fields is set.
  struct Operand {
    std::optional<detail::ViewId> view = {};
    std::optional<ScalarRef> ref = {};
    Value value = no_value;
  };

  void bind(Recorder& caller, ScalarRef ref, const detail::CallArgument& mode);
  void bind_variable(ScalarRef ref, const detail::CallArgument& mode);

  bool by_address_;
  std::vector<Operand> operands_;
  /// For each variable passed by reference: the index of its binding, and its index in
  /// `variables_`.
  std::map<uint32_t, std::pair<size_t, uint32_t>> referred_;
  Scalars variables_;
};

/// Declares the callee's next scalar parameter, as `Recorder::bindings` describes it.
ScalarRef bind_parameter(Recorder& callee, Scalar type, const std::string& suffix);

Value add_parameter(Recorder& r, ir::Parameter parameter, std::string_view suffix = {});

}  // namespace knap::tracing
