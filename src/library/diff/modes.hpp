// The two modes. Each records the program, and its derivative, into the current trace.
#pragma once

#include "library/diff/activity.hpp"
#include "library/diff/rules.hpp"

namespace knap::library::diff {

struct Outcome {
  /// One for each of `Program::results`.
  Values results;
  /// `no_value` stands for zero.
  Values derivatives;
};

/// There is a tangent for each input, and the outcome has one for each output.
Outcome run_forward(Recorder& r, const Program& program, const Values& tangents);
/// There is a cotangent for each output, and the outcome has one for each input.
Outcome run_reverse(Recorder& r, const Program& program, const Values& cotangents);

/// Copies a program's operations into the trace.
class Replay {
 protected:
  Replay(Recorder& recorder, const Program& given, Mode mode);

  /// Records an operation, or opens or closes a region.
  void replay(Value v);
  Op translated(Value v) const;
  /// The operation's operands and results, as the latest replay gave them.
  Evaluated evaluated(Value v) const;
  Values results() const;
  /// An array for the derivatives of an array's elements. They have the same indices.
  Op twin_of(Value array) const;

  Value new_slot(Value first);
  Value get(Value slot);
  void set(Value slot, Value value);
  Value or_zero(Value derivative, Scalar type) {
    return derivative != no_value ? derivative : r.constant(derivative_type(type), 0);
  }

  Recorder& r;
  const Program& program;
  const ir::Function& f;
  const ir::PerValue<bool> active;
  ir::PerValue<Value> map;
};

}  // namespace knap::library::diff
