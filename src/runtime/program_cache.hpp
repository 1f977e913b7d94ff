#pragma once

#include <list>
#include <map>
#include <mutex>

#include "ir/hash.hpp"
#include "runtime/driver.hpp"

namespace knap::runtime {

/// A device's most recently built programs, by their code, so that a `Kernel` made afresh with the
/// same body is not compiled again. A `Kernel` keeps its own programs for as long as it lives.
class ProgramCache {
 public:
  explicit ProgramCache(Driver& driver) : driver_(driver) {}

  std::shared_ptr<Program> get(const ir::Module& module, const passes::Variant& variant);

 private:
  using Key = std::pair<ir::Hash, passes::Variant>;
  using Entry = std::pair<Key, std::shared_ptr<Program>>;

  Driver& driver_;
  std::mutex mutex_;
  std::list<Entry> newest_first_;
  std::map<Key, std::list<Entry>::iterator> by_key_;
};

}  // namespace knap::runtime
