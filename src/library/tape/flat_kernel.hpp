// A traced kernel in the form that a tape differentiates, for one way of passing its views.
#pragma once

#include "library/diff/program.hpp"

namespace knap::library::tape {

using diff::no_value;
using diff::Op;
using diff::Opcode;
using diff::Program;
using diff::Recorder;
using diff::Value;
using diff::Values;

/// What a launch knows about one view, as far as it changes the derived kernels.
struct ViewTraits {
  const Layout* layout;
  int rank;
  /// The number of the first view that has the very same elements.
  int same_as;
  /// Views that may overlap have the same number here. It is 0 for one that overlaps nothing, not
  /// even itself.
  int overlap = 0;
  /// Its elements depend on the tape's inputs.
  bool is_active = false;
  /// No extent is smaller than the launch's in the same dimension.
  bool holds_launch = false;

  auto operator<=>(const ViewTraits&) const = default;
};

struct LaunchTraits {
  std::vector<ViewTraits> views;
  /// The launch's rows are too short to give each a subgroup.
  bool is_narrow = false;

  auto operator<=>(const LaunchTraits&) const = default;
};

/// Why something has no derivative. That is an error only if a gradient reaches it.
struct Refusal {
  SourceLocation where;
  std::string reason;
};

/// Makes the traced module's functions and texts those of the kernel that is being traced.
void adopt_module(Recorder& r, const ir::Module& traced);

/// A recorder for work on a traced module that makes no kernel.
class ScratchTrace {
 public:
  ScratchTrace(const ir::Module& traced, const Target& target);

  Recorder& recorder() { return recorder_.value(); }
  /// Lets the thread go on with the trace that it was making before.
  void finish() { recorder_.reset(); }

 private:
  tracing::Definition definition_;
  tracing::KernelTrace kernel_;
  std::optional<Recorder> recorder_;
};

struct FlatKernel {
  FlatKernel(Recorder& r, const ir::Module& traced, const LaunchTraits& traits);

  /// Its parameters and ids come before `body_begin`.
  ir::Function function;
  Value body_begin = 0;
  Values parameters;
  /// `item_id` in each dimension of the launch.
  Values ids;
  /// For each view: the number of its array among the parameters. Its extents and strides follow.
  std::vector<uint32_t> views;
  std::optional<Refusal> refusal;
};

/// Records operations one at a time, as a `Program` needs them.
struct RawOps {
  Value operator()(ScalarOp operation, Value a, Value b) const {
    return r.compute(operation, {a, b});
  }
  Value with(ScalarOp operation, Value a, int64_t b) const {
    return r.compute(operation, {a, r.integer(b, r.type_of(a))});
  }
  Value slot(Value first) const {
    return r.add({.code = Opcode::slot,
                  .type = r.type_of(first),
                  .bits = static_cast<uint64_t>(r.function.size()),
                  .args = {first}});
  }
  Value get(Value from) const {
    return r.add({.code = Opcode::get, .type = r.type_of(from), .args = {from}});
  }
  void set(Value to, Value value) const { r.add({.code = Opcode::set, .args = {to, value}}); }
  /// Without a condition, there is no branch.
  template <class Body>
  void only_if(Value condition, Body body) const {
    if (condition != no_value) r.open({.code = Opcode::if_, .args = {condition}});
    body();
    if (condition != no_value) r.close();
  }

  Recorder& r;
};

}  // namespace knap::library::tape
