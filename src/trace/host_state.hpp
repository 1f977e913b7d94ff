// Finds C++ state that a user expects the device to change, such as a host `int` that is
// incremented in a device loop. The device may run a body any number of times, so that number must
// not affect what else is recorded. The check device therefore traces a kernel again, with some
// bodies skipped or run twice, and compares the traces.
#pragma once

#include <deque>
#include <functional>

#include "trace/overwritten_branches.hpp"
#include "trace/recorder.hpp"

namespace knap::tracing {

/// What one function's trace recorded, without anything that depends on how values are numbered.
struct FunctionLog {
  struct Event {
    Opcode code;
    Scalar type;
    ScalarOp operation;
    uint64_t bits;
    Location location;

    bool operator==(const Event& other) const {
      return code == other.code && type == other.type && operation == other.operation &&
             bits == other.bits;
    }
  };
  /// How far the trace had come.
  struct Mark {
    size_t events = 0;
    size_t scalars = 0;
    size_t assignments = 0;
  };
  /// The body of one of the user's branches or loops.
  struct Body {
    Location location;
    bool is_loop;
    Mark begin;
    Mark end = {};
    /// Where the second run began, if the body ran twice.
    std::optional<size_t> second_run = {};
  };

  std::vector<Event> events;
  /// The bodies at each depth of nesting, in order.
  std::vector<std::vector<Body>> bodies;
  /// The variables that were assigned inside a nested region, in order.
  std::vector<uint32_t> assignments;
  /// Set if the library's own code depends on what an earlier body did.
  bool has_library_state = false;
};

/// A change to how often the bodies at one depth of one function run.
struct Experiment {
  size_t function;
  size_t depth;
  const FunctionLog& first_trace;
  /// Says whether to skip the body with a given number. If empty, every loop's body runs twice.
  std::function<bool(size_t)> skips = {};
};

/// Logs one function while it is traced, and applies an experiment to it.
class FunctionProbe {
 public:
  FunctionProbe(Recorder& r, const Experiment* experiment) : r_(r), experiment_(experiment) {}

  void note_operation(Value v);
  void note_nested_assignment(uint32_t variable);
  /// Returns whether to run the body. Only a user's body is ever skipped or repeated.
  bool begin_body(bool is_users, bool is_loop);
  /// Returns whether to run the body again.
  bool end_body();

  FunctionLog log;
  OverwrittenBranches overwritten;

 private:
  FunctionLog::Mark mark() const;
  void skip(const FunctionLog::Body& body);

  Recorder& r_;
  const Experiment* experiment_;
  /// For each open body, whether it is the user's.
  std::vector<bool> open_;
  size_t depth_ = 0;
};

/// The probes of all the functions of one trace, in the order in which their tracing began.
struct TraceProbe {
  const Experiment* experiment = nullptr;
  std::deque<FunctionProbe> functions = {};

  FunctionProbe& attach(Recorder& r) {
    const bool is_chosen = experiment != nullptr && experiment->function == functions.size();
    return functions.emplace_back(r, is_chosen ? experiment : nullptr);
  }
};

/// Traces the same kernel or lambda again, under the given probe.
using Retrace = std::function<void(TraceProbe&)>;

/// Throws if another trace differs from the `first`.
void check_repeatable(const TraceProbe& first, const Retrace& retrace, std::string_view kernel);
/// Throws if that is so, or if a body changes C++ state that later code depends on.
void check_host_state(const TraceProbe& first, const Retrace& retrace, std::string_view kernel);

}  // namespace knap::tracing
