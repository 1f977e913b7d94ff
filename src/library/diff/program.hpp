// A lambda in the form that differentiation works on. Its derivative is then recorded into the
// caller's trace as ordinary operations, which is why derivatives nest.
#pragma once

#include "ir/regions.hpp"
#include "library/values.hpp"
#include "trace/recorder.hpp"

namespace knap::library::diff {

using ir::no_value;
using ir::Op;
using ir::Opcode;
using ir::Value;
using tracing::Recorder;
using Values = std::vector<Value>;

/// A function in which every region has one exit. It calls only functions that have a rule or are
/// knap's own. Its only jump is `if (stop) break`, as the last three operations of a loop's body.
struct Program {
  ir::Function function;
  /// The caller's value for each parameter. The lambda's own arguments come first.
  Values arguments;
  size_t inputs = 0;
  /// The lambda's results, and then the new value of each of `assigned`.
  Values results = {};
  /// The caller's slots that the lambda assigns.
  Values assigned = {};

  std::span<const Value> outputs() const {
    return std::span(results).first(results.size() - assigned.size());
  }
};

/// Whether `op` gives a new value to the slot or the array in its first operand.
inline bool is_assignment(const Op& op) {
  return op.code == Opcode::set || op.code == Opcode::store;
}

/// Traces `f` at `arguments`, and takes what it recorded out of the trace.
Program capture(Recorder& r, const Apply& f, const Scalars& arguments);

/// Gives a captured function the form of a `Program`.
void flatten(Recorder& r, Program& program);

/// The body of a called function, or null if the function came from an array call's lambda.
const detail::FunctionBody* body_of(const Recorder& r, const Op& call);

template <class... Args>
[[noreturn]] void fail_at(Recorder& r, const Op& op, fmt::format_string<Args...> text,
                          Args&&... args) {
  if (op.location.line() != 0) r.kernel.location = op.location;
  r.fail(text, std::forward<Args>(args)...);
}

}  // namespace knap::library::diff
