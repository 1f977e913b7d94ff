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

/// What a program that is a whole kernel has in place of inputs and outputs. Its *twins* are array
/// parameters that stand for the derivatives of its memory; see tape/split.hpp.
struct Twins {
  /// Those that depend on the tape's inputs as the kernel begins, and those that matter after it.
  Values varied = {};
  Values useful = {};
  /// Pairs that may share memory.
  std::vector<std::array<Value, 2>> overlaps = {};
};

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
  std::optional<Twins> twins = {};

  std::span<const Value> outputs() const {
    return std::span(results).first(results.size() - assigned.size());
  }
};

/// Whether `op` gives a new value to the slot or the array in its first operand.
inline bool is_assignment(const Op& op) {
  return op.code == Opcode::set || op.code == Opcode::store || op.code == Opcode::atomic;
}

/// An operation that only programs have: the value of operand 0, with the slope of operand 1.
inline bool is_join(const Op& op) { return op.code == Opcode::probe && op.args.size() == 2; }

/// Traces `f` at `arguments`, and takes what it recorded out of the trace.
Program capture(Recorder& r, const Apply& f, const Scalars& arguments);

/// Gives a captured function the form of a `Program`.
void flatten(Recorder& r, Program& program);

inline const ir::Function& callee_of(const Recorder& r, const Op& call) {
  return r.kernel.module.functions[call.index];
}

/// Whether a called function has a rule of its own, and not one from the table.
inline bool has_own_rule(const Recorder& r, const Op& call) {
  if (call.code != Opcode::call) return false;
  const ir::Derivative& derivative = callee_of(r, call).derivative;
  return derivative.has_users_rule() ||
         (derivative.library_body != nullptr && derivative.library_body->rule);
}

template <class... Args>
[[noreturn]] void fail_at(Recorder& r, const Op& op, fmt::format_string<Args...> text,
                          Args&&... args) {
  if (op.location.line() != 0) r.kernel.location = op.location;
  r.fail(text, std::forward<Args>(args)...);
}

}  // namespace knap::library::diff
