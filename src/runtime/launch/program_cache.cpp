#include "runtime/launch/program_cache.hpp"

#include "compiler/disk_cache.hpp"
#include "platform/environment.hpp"
#include "platform/float_environment.hpp"
#include "platform/process.hpp"
#include "runtime/diagnostics/profile.hpp"
#include "runtime/diagnostics/slow_build.hpp"

namespace knap::runtime {

compiler::Image cached_image(const ir::Module& module, const Target& target,
                             const passes::Variant& variant, const Toolchain& toolchain) {
  const auto compiled = [&] {
    const ProfileScope slice("compile", module.name());
    return compiler::make_image(module, target, variant, toolchain.compile);
  };
  if (!compiler::disk_cache::is_on() || !platform::environment_variable("KNAP_DUMP").empty())
    return compiled();
  const ir::Hash key = compiler::disk_cache::key_of(module, variant, target, toolchain.identity);
  if (std::optional<compiler::Image> found = compiler::disk_cache::find(key))
    return std::move(*found);
  compiler::Image image = compiled();
  compiler::disk_cache::store(key, image);
  return image;
}

std::shared_ptr<Program> ProgramCache::get(const ir::Module& module,
                                           const passes::Variant& variant) {
  const Key key{ir::hash(module), variant};
  std::unique_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
    return found->second->second;
  }
  lock.unlock();  // other kernels may build meanwhile
  const platform::DefaultFloatEnvironment defaults;
  const ProfileScope slice("load", module.name());
  std::optional<SlowBuildNotice> notice;
  if (platform::errors_go_to_terminal()) notice.emplace(module, std::chrono::seconds(3));
  std::shared_ptr<Program> program =
      from_bundle ? from_bundle(module, variant) : driver_.build(module, variant);
  lock.lock();
  if (by_key_.contains(key)) return program;

  newest_first_.emplace_front(key, program);
  by_key_[key] = newest_first_.begin();
  constexpr size_t capacity = 512;
  if (newest_first_.size() > capacity) {
    by_key_.erase(newest_first_.back().first);
    newest_first_.pop_back();
  }
  return program;
}

}  // namespace knap::runtime
