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

/// An operation of the program on a twin, with its index and guard in the trace.
struct TwinAccess {
  Value position;
  const Op& op;
  Value index;
  Value guard;
};

/// The derivatives of a kernel's memory.
class TwinMemory {
 public:
  TwinMemory() = default;
  TwinMemory(const TwinMemory&) = delete;
  TwinMemory& operator=(const TwinMemory&) = delete;
  virtual ~TwinMemory() = default;

  /// For a load. `share` may be `no_value`.
  virtual void add(const TwinAccess& access, Value share) = 0;
  /// For a store, which also leaves zero there, or an atomic addition.
  virtual Value take(const TwinAccess& access) = 0;
  /// Completes the additions so far. A region's end or a barrier comes next.
  virtual void flush() = 0;
};

/// There is a tangent for each input, and the outcome has one for each output.
Outcome run_forward(Recorder& r, const Program& program, const Values& tangents);
/// There is a cotangent for each output, and the outcome has one for each input.
Outcome run_reverse(Recorder& r, const Program& program, const Values& cotangents);
/// Records the reverse of a program that has twins, and only as much of the program as that needs.
void reverse_kernel(Recorder& r, const Program& program, TwinMemory& memory);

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
