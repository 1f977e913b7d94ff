#include "trace/host_state.hpp"

#include <bit>
#include <ranges>

#include "ir/semantics.hpp"

namespace knap::tracing {

void FunctionProbe::note_operation(Value v) {
  const ir::Op& op = r_.function[v];
  overwritten.note_operation(r_, v);
  log.has_library_state = !r_.copied_layouts.empty();
  // These are recorded where they are first needed, which a skipped body can change.
  if (op.code == Opcode::slot || op.code == Opcode::get || op.code == Opcode::parameter) return;
  const bool has_text = info_of(op.code).immediate == ir::Immediate::text;
  const uint64_t bits =
      has_text ? std::hash<std::string>{}(r_.kernel.module.texts[op.index]) : op.bits;
  log.events.push_back({op.code, op.type, op.operation, bits, op.location});
}

void FunctionProbe::note_nested_assignment(uint32_t variable) {
  log.assignments.push_back(variable);
  overwritten.note_nested_assignment(r_, variable);
}

FunctionLog::Mark FunctionProbe::mark() const {
  return {log.events.size(), r_.scalars.size(), log.assignments.size()};
}

// The tracer folds a variable that it knows to be constant. So that it folds the same ones as in
// the first trace, the variables that the body would have assigned stop being known.
void FunctionProbe::skip(const FunctionLog::Body& body) {
  const size_t outer = r_.scalars.size();
  for (size_t i = body.begin.assignments; i < body.end.assignments; ++i) {
    const uint32_t variable = experiment_->first_trace.assignments[i];
    if (variable < outer) r_.scalars[variable].assigned_inside = true;
  }
  r_.scalars.resize(outer + body.end.scalars - body.begin.scalars);
}

bool FunctionProbe::begin_body(bool is_users, bool is_loop) {
  open_.push_back(is_users);
  if (!is_users) return true;
  if (!is_loop) overwritten.begin_branch(r_);
  const size_t depth = depth_++;
  if (depth == log.bodies.size()) log.bodies.emplace_back();
  const size_t number = log.bodies[depth].size();
  log.bodies[depth].push_back({r_.regions[r_.region].location, is_loop, mark()});
  if (experiment_ == nullptr || experiment_->depth != depth || !experiment_->skips) return true;
  const std::vector<FunctionLog::Body>& known = experiment_->first_trace.bodies[depth];
  if (number >= known.size() || !experiment_->skips(number)) return true;
  skip(known[number]);
  return false;
}

bool FunctionProbe::end_body() {
  if (open_.back()) {
    FunctionLog::Body& body = log.bodies[depth_ - 1].back();
    if (experiment_ != nullptr && experiment_->depth == depth_ - 1 && !experiment_->skips &&
        body.is_loop && !body.second_run) {
      body.second_run = log.events.size();
      return true;
    }
    body.end = mark();
    --depth_;
  }
  open_.pop_back();
  return false;
}

namespace {

using Event = FunctionLog::Event;
using Events = std::span<const Event>;

/// The events at which two traces part. If one trace only goes on for longer, both are its next
/// event.
std::optional<std::pair<Event, Event>> first_difference(Events a, Events b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  if (in_a == a.end() && in_b == b.end()) return std::nullopt;
  return std::pair(in_a != a.end() ? *in_a : *in_b, in_b != b.end() ? *in_b : *in_a);
}

[[noreturn]] void report(const FunctionLog::Body& body, const Event& use, std::string_view kernel) {
  ir::fail(
      body.location,
      "in kernel {:?}: this {} changes a C++ variable that the code at {} depends on. The body "
      "runs exactly once, during tracing, however often the device runs it; make the variable "
      "a Var",
      kernel, body.is_loop ? "loop" : "branch", ir::to_string(use.location));
}

/// Runs the experiments on one depth of one function.
class Experiments {
 public:
  Experiments(const Retrace& retrace, Experiment base, std::string_view kernel)
      : retrace_(retrace),
        base_(std::move(base)),
        bodies_(base_.first_trace.bodies[base_.depth]),
        kernel_(kernel) {}

  /// Skips the bodies whose numbers lack one bit, for each bit in turn. Every body is then skipped
  /// at least once while any given later body runs. The last bit skips them all.
  void skip_bodies() const {
    for (size_t bit = 1; bit <= std::bit_ceil(bodies_.size()); bit *= 2) {
      const auto skipping_before = [&](size_t end) {
        return changed_by_skipping(
            [=](size_t number) { return number < end && (number & bit) == 0; });
      };
      if (!skipping_before(bodies_.size())) continue;
      const size_t culprit =
          *std::ranges::partition_point(std::views::iota(size_t{0}, bodies_.size() - 1),
                                        [&](size_t last) { return !skipping_before(last + 1); });
      if (const std::optional<Event> use = skipping_before(culprit + 1))
        report(bodies_[culprit], *use, kernel_);
    }
  }

  void repeat_loops() const {
    if (std::ranges::none_of(bodies_, &FunctionLog::Body::is_loop)) return;
    const std::optional<FunctionLog> log = run(base_);
    if (!log || log->bodies.size() <= base_.depth) return;
    const auto between = [&](size_t begin, size_t end) {
      return Events(log->events).subspan(begin, end - begin);
    };
    for (const FunctionLog::Body& body : log->bodies[base_.depth]) {
      if (!body.second_run) continue;
      if (const auto differing = first_difference(between(body.begin.events, *body.second_run),
                                                  between(*body.second_run, body.end.events)))
        report(body, differing->first, kernel_);
    }
  }

 private:
  /// Gives nothing if the trace fails, since a valid kernel may need each body to have run once.
  std::optional<FunctionLog> run(const Experiment& experiment) const {
    TraceProbe probe{&experiment};
    try {
      retrace_(probe);
    } catch (const std::exception&) {
      return std::nullopt;
    }
    if (experiment.function >= probe.functions.size()) return std::nullopt;
    return std::move(probe.functions[experiment.function].log);
  }

  std::optional<Event> changed_by_skipping(const std::function<bool(size_t)>& skips) const {
    Experiment experiment = base_;
    experiment.skips = skips;
    const std::optional<FunctionLog> log = run(experiment);
    if (!log) return std::nullopt;
    const std::vector<Event>& all = base_.first_trace.events;
    std::vector<Event> expected;
    size_t next = 0;
    const auto keep_until = [&](size_t end) {
      std::ranges::copy(Events(all).subspan(next, end - next), std::back_inserter(expected));
    };
    for (size_t number = 0; number < bodies_.size(); ++number) {
      if (!skips(number)) continue;
      keep_until(bodies_[number].begin.events);
      next = bodies_[number].end.events;
    }
    keep_until(all.size());
    const auto differing = first_difference(expected, log->events);
    return differing ? std::optional(differing->first) : std::nullopt;
  }

  const Retrace& retrace_;
  const Experiment base_;
  const std::vector<FunctionLog::Body>& bodies_;
  std::string_view kernel_;
};

std::string describe_change(const Event& before, const Event& after) {
  if (before.code != Opcode::constant || after.code != Opcode::constant ||
      before.type != after.type || before == after || ir::is_half(before.type))
    return "has changed since the kernel was traced";
  return ir::with_type(before.type, [&]<class T>(T) {
    return fmt::format("was {} when the kernel was traced, and is now {}",
                       ir::from_bits<T>(before.bits), ir::from_bits<T>(after.bits));
  });
}

}  // namespace

void check_repeatable(const TraceProbe& first, const Retrace& retrace, std::string_view kernel) {
  TraceProbe again;
  retrace(again);
  for (size_t i = 0; i < std::min(first.functions.size(), again.functions.size()); ++i) {
    const auto differing =
        first_difference(first.functions[i].log.events, again.functions[i].log.events);
    if (!differing) continue;
    ir::fail(
        differing->first.location,
        "in kernel {:?}: a C++ value that this line depends on {}. Every item of every launch "
        "gets the first value; pass one that changes as an argument, and use Random for random "
        "numbers",
        kernel, describe_change(differing->first, differing->second));
  }
}

void check_host_state(const TraceProbe& first, const Retrace& retrace, std::string_view kernel) {
  for (const FunctionProbe& each : first.functions) each.overwritten.warn();
  check_repeatable(first, retrace, kernel);
  for (size_t function = 0; function < first.functions.size(); ++function) {
    const FunctionLog& log = first.functions[function].log;
    for (size_t depth = 0; depth < log.bodies.size() && !log.has_library_state; ++depth) {
      const Experiments experiments(retrace, {function, depth, log}, kernel);
      experiments.skip_bodies();
      experiments.repeat_loops();
    }
  }
}

}  // namespace knap::tracing

bool knap::detail::begin_body(SourceLocation here, bool is_loop) {
  tracing::FunctionProbe* probe = tracing::Recorder::current().probe;
  return probe == nullptr || probe->begin_body(tracing::is_users(here), is_loop);
}

bool knap::detail::end_body() {
  tracing::FunctionProbe* probe = tracing::Recorder::current().probe;
  return probe != nullptr && probe->end_body();
}
