#include "runtime/launch/kernel_state.hpp"

#include "ir/fingerprint.hpp"
#include "passes/lower/lower_reports.hpp"
#include "passes/pipeline.hpp"
#include "platform/environment.hpp"
#include "platform/float_environment.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::detail {

std::shared_ptr<KernelState> make_kernel(std::string name, std::function<void()> trace,
                                         Options options, int parameter_count,
                                         SourceLocation here) {
  if (std::ssize(options.parameter_names) > parameter_count) {
    ir::fail(here, "kernel {:?} has {} parameters, but {} names for them", name, parameter_count,
             options.parameter_names.size());
  }
  if (options.max_registers != 0 && (options.max_registers < 24 || options.max_registers > 255)) {
    ir::fail(here, "kernel {:?} asks for at most {} registers; give 24 to 255, or 0 for no bound",
             name, options.max_registers);
  }
  return std::make_shared<KernelState>(
      tracing::Definition{std::move(name), std::move(trace), std::move(options), here});
}

std::shared_ptr<KernelState> make_kernel(tracing::Definition definition) {
  return std::make_shared<KernelState>(std::move(definition));
}

const std::shared_ptr<const ir::Module>& KernelState::module_for(const Target& target,
                                                                 const ir::LaunchForm& form,
                                                                 SourceLocation here) {
  const std::lock_guard lock(mutex_);
  for (const Prepared& each : prepared_) {
    if (each.target == target && each.module->form == form) return each.module;
  }
  const platform::DefaultFloatEnvironment defaults;
  const runtime::ProfileScope slice("trace", definition_.name);
  tracing::TracedKernel traced;
  while_tracing(here, [&] { traced = tracing::trace_kernel(definition_, target, form); });
  ir::Module& module = traced.module;
  module.checked = definition_.options.checked || platform::environment_flag("KNAP_CHECKED");
  module.debug = platform::environment_flag("KNAP_DEBUG") || target.dialect == Dialect::interpreted;
  static std::atomic<uint32_t> serial = 0;
  module.serial = ++serial;
  module.fingerprint = ir::fingerprint(module);
  module = passes::prepare(std::make_shared<const ir::Module>(std::move(module)), target);
  return prepared_
      .emplace_back(Prepared{target, std::make_shared<const ir::Module>(std::move(module)),
                             std::move(traced.check_unchanged)})
      .module;
}

void KernelState::check_unchanged(const Target& target, const ir::LaunchForm& form,
                                  SourceLocation here) {
  const std::lock_guard lock(mutex_);
  const platform::DefaultFloatEnvironment defaults;
  for (const Prepared& each : prepared_) {
    if (each.target == target && each.module->form == form && each.check_unchanged)
      while_tracing(here, each.check_unchanged);
  }
}

void KernelState::while_tracing(SourceLocation here, const std::function<void()>& work) {
  if (is_tracing_) ir::fail(here, "kernel {:?} is launched from its own lambda", definition_.name);
  is_tracing_ = true;
  try {
    work();
  } catch (...) {
    is_tracing_ = false;
    throw;
  }
  is_tracing_ = false;
}

const KernelState::Built* KernelState::find(const DeviceState& device, const ir::LaunchForm& form,
                                            const passes::Variant& variant) const {
  const Built* each = latest_.load(std::memory_order_acquire);
  while (each != nullptr &&
         (each->device != &device || each->variant != variant.for_kernel(*each->kernel.module) ||
          each->form != form)) {
    each = each->earlier;
  }
  return each;
}

const KernelState::Built& KernelState::built_for(DeviceState& device, const ir::LaunchForm& form,
                                                 const passes::Variant& given,
                                                 SourceLocation here) {
  if (const Built* warm = find(device, form, given)) return *warm;
  const std::lock_guard lock(mutex_);
  if (const Built* just_built = find(device, form, given)) return *just_built;

  const auto& module = module_for(device.driver->target, form, here);
  const passes::Variant variant = given.for_kernel(*module);
  auto program =
      device.at(here, [&](runtime::Driver&) { return device.programs.get(*module, variant); });
  const bool uses_log = passes::uses_log(*module);
  // APIs other than CUDA may crash if the program exits while they have work in flight.
  const Dialect dialect = device.driver->target.dialect;
  if (uses_log || runtime::is_profiling() || (dialect != Dialect::c && dialect != Dialect::cuda))
    device.wait_at_exit();
  const Built& built =
      built_.emplace_back(Built{&device,
                                form,
                                variant,
                                {module, uses_log, std::move(program)},
                                upload_constants(device, module->table_bytes, here),
                                latest_.load()});
  latest_.store(&built, std::memory_order_release);
  return built;
}

}  // namespace knap::detail
