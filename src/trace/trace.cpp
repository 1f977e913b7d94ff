#include "trace/trace.hpp"

#include "trace/host_state.hpp"

namespace knap::tracing {
namespace {

KernelTrace trace_once(const Definition& definition, const Target& target, ir::LaunchForm form,
                       std::set<std::string> must_store, TraceProbe* probe) {
  KernelTrace kernel{.definition = definition,
                     .target = target,
                     .location = definition.location,
                     .must_store = std::move(must_store),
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
  for (std::set<std::string> must_store;;) {
    const auto first = is_probed ? std::make_shared<TraceProbe>() : nullptr;
    KernelTrace kernel = trace_once(definition, target, form, must_store, first.get());
    if (kernel.must_store != must_store) {
      must_store = std::move(kernel.must_store);
      continue;
    }
    if (!is_probed) return {std::move(kernel.module)};
    const Retrace retrace = [&definition, target, form, must_store](TraceProbe& probe) {
      trace_once(definition, target, form, must_store, &probe);
    };
    check_host_state(*first, retrace, definition.name);
    return {std::move(kernel.module),
            [&definition, first, retrace] { check_repeatable(*first, retrace, definition.name); }};
  }
}

}  // namespace knap::tracing
