#include "runtime/program_cache.hpp"

namespace knap::runtime {

std::shared_ptr<Program> ProgramCache::get(const ir::Module& module,
                                           const passes::Variant& variant) {
  const Key key{ir::hash(module), variant};
  std::unique_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
    return found->second->second;
  }
  lock.unlock();  // other kernels may build meanwhile
  std::shared_ptr<Program> program = driver_.build(module, variant);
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
