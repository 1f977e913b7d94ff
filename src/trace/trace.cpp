#include "trace/trace.hpp"

#include "trace/host_state.hpp"

namespace knap::tracing {
namespace {

/// What a trace finds out too late to act on.
struct Lessons {
  std::set<std::string> must_store;
  bool has_cooperative_tiles = false;

  bool operator==(const Lessons&) const = default;
};

KernelTrace trace_once(const Definition& definition, const Target& target, ir::LaunchForm form,
                       const Lessons& lessons, TraceProbe* probe) {
  KernelTrace kernel{.definition = definition,
                     .target = target,
                     .location = definition.location,
                     .must_store = lessons.must_store,
                     .has_cooperative_tiles = lessons.has_cooperative_tiles,
                     .probe = probe};
  kernel.module.form = form;
  kernel.module.math = definition.options.math;
  kernel.module.max_registers = definition.options.max_registers;
  kernel.module.location = definition.location;

  Recorder recorder(kernel, definition.name);
  definition.body();
  kernel.module.functions.push_back(recorder.finish());
  return kernel;
}

}  // namespace

TracedKernel trace_kernel(const Definition& definition, const Target& target, ir::LaunchForm form) {
  const bool is_probed = target.dialect == Dialect::interpreted && definition.options.retrace;
  for (Lessons lessons;;) {
    const auto first = is_probed ? std::make_shared<TraceProbe>() : nullptr;
    KernelTrace kernel = trace_once(definition, target, form, lessons, first.get());
    const Lessons learnt{kernel.must_store,
                         lessons.has_cooperative_tiles || kernel.wants_cooperative_tiles};
    if (std::exchange(lessons, learnt) != learnt) continue;
    if (!is_probed) return {std::move(kernel.module)};
    const Retrace retrace = [&definition, target, form, lessons](TraceProbe& probe) {
      trace_once(definition, target, form, lessons, &probe);
    };
    check_host_state(*first, retrace, definition.name);
    return {std::move(kernel.module),
            [&definition, first, retrace] { check_repeatable(*first, retrace, definition.name); }};
  }
}

}  // namespace knap::tracing
