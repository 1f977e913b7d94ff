// How the arguments of a `Function` reach its parameters. A reference to a variable is copied in
// and out, which nothing can tell from the real thing once aliases share one parameter. A reference
// to an element is passed as its array and index. The function is traced once for each such
// pattern.
#pragma once

#include "trace/recorder.hpp"

namespace knap::trace {

/// A call's arguments, as the callee is to take them.
struct CallArguments {
  /// Without `by_address`, an element or a choice is copied in and out as a variable is.
  CallArguments(Recorder& caller, std::span<const detail::CallArgument> arguments, bool by_address);

  /// Records the reads that the call needs, and gives its operands.
  ir::Operands read(Recorder& caller) const;

  /// Some reference is to an element, or to a variable that another may assign to.
  bool has_elements = false;
  bool has_aliases = false;
  Bindings bindings;
  std::vector<Space> view_spaces;
  /// The places that receive the results which follow the function's own.
  Scalars outputs;

 private:
  /// One of these is set.
  struct Operand {
    std::optional<detail::ViewId> view = {};
    std::optional<ScalarRef> ref = {};
    Value value = no_value;
  };

  void bind(Recorder& caller, ScalarRef ref, const detail::CallArgument& mode);
  void bind_variable(ScalarRef ref, const detail::CallArgument& mode);

  bool by_address_;
  std::vector<Operand> operands_;
  /// For a variable that is referred to: its binding, and its number among the variables.
  std::map<uint32_t, std::pair<size_t, uint32_t>> referred_;
  Scalars variables_;
};

/// In the callee: the next scalar parameter, as `Recorder::bindings` describes it.
ScalarRef bind_parameter(Recorder& callee, Scalar type, const std::string& suffix);

Value add_parameter(Recorder& r, ir::Parameter parameter, std::string_view suffix = {});

}  // namespace knap::trace
