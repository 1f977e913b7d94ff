// Opens a device whose programs come from a bundle.
#include "knap/bundle.hpp"

#include "passes/features.hpp"
#include "passes/limits.hpp"
#include "runtime/bundle_format.hpp"
#include "runtime/bundle_targets.hpp"
#include "runtime/device_state.hpp"
#include "runtime/discovery.hpp"
#include "runtime/environment.hpp"
#include "runtime/files.hpp"

struct knap::detail::BundleState {
  std::string path;
  runtime::BundleContents contents;
  std::mutex mutex = {};
  /// Devices are never destroyed, and each keeps its bundle.
  std::map<std::string, DeviceState*> opened = {};
};

namespace knap {
namespace runtime {
namespace {

/// How much an image gains from what a launch has, or -1 if it takes for granted what is not so.
int merit(const passes::Variant& built, const passes::Variant& launch) {
  if (!built.folded && (launch.folded || built.threads != launch.threads)) return -1;
  int assumptions = built.folded ? 0 : 1;
  for (const auto each : {&passes::Variant::unit_stride, &passes::Variant::aligned,
                          &passes::Variant::disjoint, &passes::Variant::small}) {
    if (built.*each && !(launch.*each)) return -1;
    assumptions += built.*each ? 1 : 0;
  }
  return assumptions;
}

const Image* best_image(const BundledTarget& bundled, const ir::Module& module,
                        const passes::Variant& variant) {
  const auto kernel = bundled.kernels.find(identity_of(module));
  if (kernel == bundled.kernels.end()) return nullptr;
  const auto merit_of = [&](const Image& image) { return merit(image.variant, variant); };
  const auto best = std::ranges::max_element(kernel->second.variants, {}, merit_of);
  return best != kernel->second.variants.end() && merit_of(*best) >= 0 ? &*best : nullptr;
}

struct BundledPrograms {
  std::shared_ptr<detail::BundleState> bundle;
  const BundledTarget& bundled;
  Driver& driver;
  /// The device's own, which may lack what the bundle's has.
  Target native;

  std::shared_ptr<Program> operator()(const ir::Module& module,
                                      const passes::Variant& variant) const {
    passes::check_features(module, native);
    passes::check_memory_limits(module, native);
    if (module.form.items_per_group() > native.max_group_size)
      ir::fail_to_fit(
          module.location, "kernel {:?} has groups of {} items, but a group on {} has 1 to {}",
          module.name(), module.form.items_per_group(), native.name, native.max_group_size);
    if (const Image* image = best_image(bundled, module, variant)) {
      const auto words = static_cast<int>(ir::first_user_word + module.kernel().parameters.size());
      if (std::ranges::any_of(image->arguments,
                              [&](emitter::Argument each) { return each.word >= words; }))
        throw DriverError(fmt::format("the bundle {} is corrupt: kernel {:?} has other arguments",
                                      bundle->path, module.name()));
      return driver.load(module, *image);
    }
    const std::string missing =
        fmt::format("the bundle {} does not have kernel {:?} for {} as it is traced here",
                    bundle->path, module.name(), bundled.name);
    try {
      std::shared_ptr<Program> program = driver.build(module, variant);
      fmt::print(stderr, "{}: warning: {}, so it was compiled\n", ir::to_string(module.location),
                 missing);
      return program;
    } catch (const DriverError& error) {
      throw DriverError(fmt::format(
          "{}; build the bundle again with this call in it. It cannot be compiled either: {}",
          missing, error.what()));
    }
  }
};

/// Null if no target suits the device.
detail::DeviceState* open_with(const std::shared_ptr<detail::BundleState>& bundle,
                               std::string_view name, detail::Here here) {
  const NamedDevice named = name_device(name, here);
  const std::lock_guard lock(bundle->mutex);
  if (const auto known = bundle->opened.find(named.name); known != bundle->opened.end())
    return known->second;
  std::unique_ptr<Driver> driver = named.backend.open(named.which);
  const BundledTarget* best = nullptr;
  int best_fitness = 0;
  const Target native = driver->target;
  for (const BundledTarget& each : bundle->contents) {
    const std::optional<BundleTarget> known = BundleTarget::parse(each.name);
    if (!known || known->fitness_for(native) <= best_fitness) continue;
    best = &each;
    best_fitness = known->fitness_for(native);
    driver->target = known->target;
  }
  if (best == nullptr) return nullptr;
  detail::DeviceState& device = detail::DeviceState::make(named.name, std::move(driver));
  device.programs.from_bundle = BundledPrograms{bundle, *best, *device.driver, native};
  return bundle->opened[named.name] = &device;
}

[[noreturn]] void fail_to_match(const detail::BundleState& bundle, std::string_view device,
                                detail::Here here) {
  std::vector<std::string_view> names;
  for (const BundledTarget& each : bundle.contents) names.push_back(each.name);
  ir::fail(here, "the bundle {} has no match for {}; its targets are: {}", bundle.path, device,
           fmt::join(names, ", "));
}

}  // namespace
}  // namespace runtime

Bundle::Bundle(const std::string& path, detail::Here here) {
  try {
    state_.reset(new detail::BundleState{
        path, runtime::decode_bundle(runtime::read_file(path, runtime::most_bundle_bytes))});
  } catch (const runtime::DriverError& error) {
    ir::fail(here, "cannot use the bundle {}: {}", path, error.what());
  }
}

Device Bundle::open(std::string_view name, detail::Here here) const {
  try {
    if (detail::DeviceState* device = runtime::open_with(state_, name, here))
      return Device(*device);
  } catch (const runtime::DriverError& error) {
    ir::fail(here, "cannot open the device {:?}: {}", name, error.what());
  }
  runtime::fail_to_match(*state_, name, here);
}

Device Bundle::open(detail::Here here) const {
  using namespace runtime;
  if (const std::string chosen = setting("KNAP_DEVICE"); !chosen.empty()) return open(chosen, here);
  std::vector<std::string_view> wanted;
  for (const BundledTarget& each : state_->contents) {
    if (const std::optional<BundleTarget> known = BundleTarget::parse(each.name))
      wanted.push_back(known->backend);
  }
  for (const Sighting& each : survey(wanted)) {
    try {
      if (detail::DeviceState* device = open_with(state_, each.name, here)) return Device(*device);
    } catch (const DriverError&) {
      continue;  // `knap devices` says why
    }
  }
  fail_to_match(*state_, "any device here", here);
}

}  // namespace knap
