// Writes a bundle by running the user's work on a compile-only driver for each target.
#include <set>

#include "compiler/bundle_format.hpp"
#include "compiler/bundle_targets.hpp"
#include "knap/bundle.hpp"
#include "platform/files.hpp"
#include "platform/threads.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/host_driver.hpp"
#include "runtime/launch/compile_ahead.hpp"
#include "target/target_info.hpp"

namespace knap {
namespace runtime {
namespace {

class IdleQueue final : public HostQueue {
 public:
  void upload(Address, const void*, int64_t) override {}
  void download(void* to, Address, int64_t bytes) override { std::memset(to, 0, bytes); }
  void zero(Address, int64_t) override {}
};

class IdleProgram final : public Program {
 public:
  void launch(Queue&, std::span<uint64_t>) override {}
};

class CompileOnlyDriver final : public HostDriver {
 public:
  struct Wanted {
    ir::Module module;
    std::set<passes::Variant> variants;
  };

  explicit CompileOnlyDriver(const Target& chosen) {
    target = chosen;
    description = "a stand-in that writes a bundle";
    memory_bytes = ir::size_limit;
    is_compile_only = true;
  }

  // Launches derive alignment and overlap from addresses, which need not be real.
  Address allocate(int64_t bytes) override {
    return next_address_.fetch_add((bytes + 255) / 256 * 256);
  }
  void release(Address, int64_t) noexcept override {}
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<IdleQueue>(); }

  std::shared_ptr<Program> build(const ir::Module& module,
                                 const passes::Variant& variant) override {
    const bool is_on_gpu = execution_of(target) == Execution::gpu;
    passes::Variant for_any_launch{.folded = is_on_gpu};
    if (is_on_gpu && !module.form.grouped) for_any_launch.threads[module.form.rank - 1] = 128;
    const std::lock_guard lock(mutex_);
    Wanted& entry =
        wanted_.try_emplace(compiler::identity_of(module), Wanted{module, {}}).first->second;
    entry.variants.insert({variant, for_any_launch});
    auto program = std::make_shared<IdleProgram>();
    program->info = {target.subgroup_size, target.max_group_size, 0, 0};
    return program;
  }

  std::map<ir::Hash, Wanted> take_wanted() {
    const std::lock_guard lock(mutex_);
    return std::exchange(wanted_, {});
  }

 private:
  std::atomic<Address> next_address_ = 256;
  std::mutex mutex_;
  std::map<ir::Hash, Wanted> wanted_;
};

compiler::BundledTarget compile_for(const compiler::BundleTarget& chosen,
                                    const std::function<void(const Device&)>& work,
                                    detail::SourceLocation here) {
  const auto backend = std::ranges::find(backends(), chosen.backend, &Backend::name);
  if (backend == backends().end())
    ir::fail(here, "this build of knap has no {} back end, which {} needs", chosen.backend,
             chosen.target.name);
  const Toolchain toolchain = backend->toolchain(chosen.target);
  detail::DeviceState& device = detail::DeviceState::make(
      chosen.target.name, std::make_unique<CompileOnlyDriver>(chosen.target));
  work(Device(device));
  finish_compiling_ahead();

  compiler::BundledTarget result{chosen.target.name, {}};
  const std::map<ir::Hash, CompileOnlyDriver::Wanted> all =
      static_cast<CompileOnlyDriver&>(*device.driver).take_wanted();
  std::vector<std::function<void()>> jobs;
  for (const auto& [identity, wanted] : all) {
    compiler::BundledKernel& kernel = result.kernels[identity] = {wanted.module.name(), {}};
    kernel.variants.reserve(wanted.variants.size());
    for (const passes::Variant& variant : wanted.variants) {
      jobs.emplace_back([&, &module = wanted.module, &image = kernel.variants.emplace_back()] {
        image = cached_image(module, chosen.target, variant, toolchain);
      });
    }
  }
  platform::run_on_all_cores(jobs);
  return result;
}

}  // namespace
}  // namespace runtime

void write_bundle(const std::string& path, const std::vector<std::string>& targets,
                  const std::function<void(const Device&)>& work, detail::Caller here) {
  using namespace runtime;
  if (targets.empty()) ir::fail(here, "a bundle needs at least one target");
  std::vector<compiler::BundleTarget> parsed;
  std::set names(targets.begin(), targets.end());
  for (const std::string& name : targets) {
    for (const std::string& each : compiler::BundleTarget::implied_by(name)) names.insert(each);
  }
  for (const std::string& name : names) {
    const std::optional<compiler::BundleTarget> known = compiler::BundleTarget::parse(name);
    if (!known) {
      ir::fail(here,
               "a bundle has no target {:?}; use one like cuda:sm_90 or cuda:compute_75, or "
               "vulkan, spirv, cpu:x86-64-v4, cpu:x86-64-v3, cpu:aarch64 or cpu:generic",
               name);
    }
    parsed.push_back(*known);
  }
  try {
    compiler::BundleContents contents;
    for (const compiler::BundleTarget& each : parsed)
      contents.push_back(compile_for(each, work, here));
    platform::replace_file(path, encode(contents), static_cast<std::filesystem::perms>(0644));
  } catch (const SystemError& error) {
    ir::fail(here, "the bundle {} was not written: {}", path, error.what());
  }
}

}  // namespace knap
