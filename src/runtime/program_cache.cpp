#include "runtime/program_cache.hpp"

#include "ir/float_environment.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/environment.hpp"
#include "runtime/profile.hpp"

namespace knap::runtime {

Image cached_image(const ir::Module& module, const Target& target, const passes::Variant& variant,
                   const Toolchain& toolchain) {
  const auto compiled = [&] {
    const HostSlice slice("compile", module.name());
    return make_image(module, target, variant, toolchain.compile);
  };
  if (!disk_cache::is_on() || !setting("KNAP_DUMP").empty()) return compiled();
  const ir::Hash key = disk_cache::key_of(module, variant, target, toolchain.identity);
  if (std::optional<Image> found = disk_cache::find(key)) return std::move(*found);
  Image image = compiled();
  disk_cache::store(key, image);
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
  const ir::DefaultFloatEnvironment defaults;
  const HostSlice slice("load", module.name());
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
