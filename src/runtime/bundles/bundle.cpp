// Opens a device whose programs come from a bundle.
#include "knap/bundle.hpp"

#include "compiler/bundle_format.hpp"
#include "compiler/bundle_targets.hpp"
#include "passes/prepare/check_features.hpp"
#include "passes/prepare/check_limits.hpp"
#include "passes/workarounds/detect_capped_loops.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/float_environment.hpp"
#include "platform/shared_library.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "target/target_info.hpp"

struct knap::detail::BundleState {
  std::string path;
  ir::Hash checksum;
  compiler::BundleContents contents;
};

namespace knap {
namespace runtime {
namespace {

/// How many of the launch's properties an image exploits, or -1 if the image assumes a property
/// that the launch lacks.
int match_score(const passes::Variant& built, const passes::Variant& launch) {
  if (!built.folded && (launch.folded || built.threads != launch.threads)) return -1;
  if (built.merged > 0 &&
      (built.merged != launch.merged || built.merges_only_ones != launch.merges_only_ones))
    return -1;
  if ((built.regular_views & ~launch.regular_views) != 0) return -1;
  int assumptions = (built.folded ? 0 : 1) + built.merged + std::popcount(built.regular_views);
  for (const auto each : {&passes::Variant::unit_stride, &passes::Variant::aligned,
                          &passes::Variant::disjoint, &passes::Variant::small}) {
    if (built.*each && !(launch.*each)) return -1;
    assumptions += built.*each ? 1 : 0;
  }
  return assumptions;
}

const compiler::Image* best_image(const compiler::BundledTarget& bundled, const ir::Module& module,
                                  const passes::Variant& variant) {
  const auto kernel = bundled.kernels.find(compiler::identity_of(module));
  if (kernel == bundled.kernels.end()) return nullptr;
  const auto score_of = [&](const compiler::Image& image) {
    return match_score(image.variant, variant);
  };
  const auto best = std::ranges::max_element(kernel->second.variants, {}, score_of);
  return best != kernel->second.variants.end() && score_of(*best) >= 0 ? &*best : nullptr;
}

/// A device opened with a bundle's target. All bundles that open the device with that target share
/// this object, so that they share buffers too. Like any device it is never destroyed.
class BundledDevice {
 public:
  BundledDevice(const std::string& name, std::unique_ptr<Driver> driver, const Target& bundled)
      : native_(std::exchange(driver->target, bundled)),
        state_(make_state(name, std::move(driver), native_)) {
    state_.programs.from_bundle = [this](const ir::Module& module, const passes::Variant& variant) {
      return find(module, variant);
    };
  }
  BundledDevice(const BundledDevice&) = delete;
  BundledDevice& operator=(const BundledDevice&) = delete;
  ~BundledDevice() = default;

  detail::DeviceState& with(const std::shared_ptr<detail::BundleState>& bundle,
                            const compiler::BundledTarget& kernels) {
    const std::lock_guard lock(mutex_);
    std::erase_if(sources_,
                  [&](const Source& each) { return each.bundle->checksum == bundle->checksum; });
    sources_.insert(sources_.begin(), {bundle, &kernels});
    return state_;
  }

 private:
  struct Source {
    std::shared_ptr<detail::BundleState> bundle;
    const compiler::BundledTarget* kernels;
  };

  static detail::DeviceState& make_state(const std::string& name, std::unique_ptr<Driver> driver,
                                         const Target& native) {
    // A bundle's code lacks the workarounds that would slow other drivers; see `needs_own_code`.
    edit_info(driver->target).workarounds |= info_of(native).workarounds;
    return detail::DeviceState::make(name, std::move(driver));
  }

  bool needs_own_code(const ir::Module& module) const {
    const auto is_ordered = [](const ir::Op& op) { return op.acquires() || op.releases(); };
    return needs(native_, Workaround::unvectorised_items) ||
           needs(native_, Workaround::opaque_float_zeros) ||
           (needs(native_, Workaround::loop_cap_check) && passes::may_loop(module)) ||
           (needs(native_, Workaround::relaxed_atomics) && module.any_operation(is_ordered));
  }

  std::vector<Source> sources() const {
    const std::lock_guard lock(mutex_);
    return sources_;
  }

  std::shared_ptr<Program> find(const ir::Module& module, const passes::Variant& variant) const {
    Driver& driver = *state_.driver;
    const Target& native = native_;
    passes::check_features(module, native);
    passes::check_memory_limits(module, native);
    if (module.form.items_per_group() > native.max_group_size)
      ir::fail_to_fit(
          module.location, "kernel {:?} has groups of {} items, but a group on {} has 1 to {}",
          module.name(), module.form.items_per_group(), native.name, native.max_group_size);
    if (needs_own_code(module)) return driver.build(module, variant);
    const std::vector<Source> all = sources();
    for (const auto& [bundle, kernels] : all) {
      const compiler::Image* image = best_image(*kernels, module, variant);
      if (image == nullptr) continue;
      const auto words = static_cast<int>(ir::first_user_word + module.kernel().parameters.size());
      if (std::ranges::any_of(image->arguments,
                              [&](emitter::Argument each) { return each.word >= words; }))
        throw SystemError(fmt::format("the bundle {} is corrupt: kernel {:?} has other arguments",
                                      bundle->path, module.name()));
      return driver.load(module, *image);
    }
    const std::string missing =
        fmt::format("the bundle {} does not have kernel {:?} for {} as it is traced here",
                    all[0].bundle->path, module.name(), all[0].kernels->name);
    try {
      std::shared_ptr<Program> program = driver.build(module, variant);
      ir::warn("{}: warning: {}, so it was compiled\n", ir::to_string(module.location), missing);
      return program;
    } catch (const SystemError& error) {
      throw SystemError(fmt::format(
          "{}; build the bundle again with this call in it. It cannot be compiled either: {}",
          missing, error.what()));
    }
  }

  /// The device's own target, which may lack features that the bundle's target has.
  const Target native_;
  detail::DeviceState& state_;
  mutable std::mutex mutex_;
  /// The most recently opened bundle comes first.
  std::vector<Source> sources_;
};

/// A CPU target's name does not say for which system and processor it was compiled, but its code
/// does.
bool is_for_another_system(const compiler::BundledTarget& target) {
  return target.name.starts_with("cpu:") &&
         std::ranges::any_of(target.kernels, [](const auto& kernel) {
           return !kernel.second.variants.empty() &&
                  !platform::is_native_library(kernel.second.variants[0].bytes);
         });
}

/// Null if no target suits the device.
detail::DeviceState* open_with(const std::shared_ptr<detail::BundleState>& bundle,
                               std::string_view name, detail::SourceLocation here) {
  static auto* const mutex = new std::mutex;
  static auto* const native_targets = new std::map<std::string, Target>;
  static auto* const devices = new std::map<std::pair<std::string, std::string>, BundledDevice>;
  const NamedDevice named = name_device(name, here);
  const platform::DefaultFloatEnvironment defaults;
  const std::lock_guard lock(*mutex);
  std::unique_ptr<Driver> driver;
  if (!native_targets->contains(named.name)) {
    driver = named.backend.open(named.which);
    native_targets->emplace(named.name, driver->target);
  }

  const auto fitness = [&](const compiler::BundledTarget& each) {
    if (is_for_another_system(each)) return 0;
    const std::optional<compiler::BundleTarget> known = compiler::BundleTarget::parse(each.name);
    return known ? known->fitness_for(native_targets->at(named.name)) : 0;
  };
  const auto best = std::ranges::max_element(bundle->contents, {}, fitness);
  const std::optional<compiler::BundleTarget> chosen =
      best == bundle->contents.end() ? std::nullopt : compiler::BundleTarget::parse(best->name);
  if (!chosen || fitness(*best) == 0) return nullptr;
  const std::pair key(named.name, best->name);
  if (!devices->contains(key))
    devices->try_emplace(key, named.name,
                         driver != nullptr ? std::move(driver) : named.backend.open(named.which),
                         chosen->target);
  return &devices->at(key).with(bundle, *best);
}

[[noreturn]] void fail_to_match(const detail::BundleState& bundle, std::string_view device,
                                detail::SourceLocation here) {
  std::vector<std::string> names;
  for (const compiler::BundledTarget& each : bundle.contents)
    names.push_back(each.name + (is_for_another_system(each) ? " (for another system)" : ""));
  ir::fail(here, "the bundle {} has no match for {}; its targets are: {}", bundle.path, device,
           fmt::join(names, ", "));
}

}  // namespace
}  // namespace runtime

Bundle::Bundle(const std::string& path, detail::Caller here) {
  try {
    const std::string bytes = platform::read_file(path, compiler::max_bundle_bytes);
    state_.reset(
        new detail::BundleState{path, ir::hash_of_bytes(bytes), compiler::decode_bundle(bytes)});
  } catch (const SystemError& error) {
    ir::fail(here, "cannot use the bundle {}: {}", path, error.what());
  }
}

Device Bundle::open(std::string_view name, detail::Caller here) const {
  try {
    if (detail::DeviceState* device = runtime::open_with(state_, name, here))
      return Device(*device);
  } catch (const SystemError& error) {
    ir::fail(here, "cannot open the device {:?}: {}", name, error.what());
  }
  runtime::fail_to_match(*state_, name, here);
}

Device Bundle::open(detail::Caller here) const {
  using namespace runtime;
  if (const std::string chosen = platform::environment_variable("KNAP_DEVICE"); !chosen.empty())
    return open(chosen, here);
  std::vector<std::string_view> wanted;
  for (const compiler::BundledTarget& each : state_->contents) {
    if (const std::optional<compiler::BundleTarget> known =
            compiler::BundleTarget::parse(each.name))
      wanted.push_back(known->backend);
  }
  for (const DeviceInfo& each : enumerate_devices(wanted)) {
    try {
      if (detail::DeviceState* device = open_with(state_, each.name, here)) return Device(*device);
    } catch (const SystemError&) {
      continue;  // `knap devices` shows the reason
    }
  }
  fail_to_match(*state_, "any device here", here);
}

}  // namespace knap
