#pragma once

#include <list>
#include <map>
#include <mutex>

#include "ir/hash.hpp"
#include "runtime/driver.hpp"

namespace knap::runtime {

/// A device's least-recently-used cache of programs, so that a new `Kernel` with the same body is
/// not loaded again. On a miss, the program comes from the device's bundle or from its driver. A
/// `Kernel` also keeps its own programs for as long as it lives.
class ProgramCache {
 public:
  explicit ProgramCache(Driver& driver) : driver_(driver) {}

  std::shared_ptr<Program> get(const ir::Module& module, const passes::Variant& variant);

  /// Set for a device that a bundle opened, and then called instead of `Driver::build`.
  std::function<std::shared_ptr<Program>(const ir::Module&, const passes::Variant&)> from_bundle;

 private:
  using Key = std::pair<ir::Hash, passes::Variant>;
  using Entry = std::pair<Key, std::shared_ptr<Program>>;

  Driver& driver_;
  std::mutex mutex_;
  std::list<Entry> newest_first_;
  std::map<Key, std::list<Entry>::iterator> by_key_;
};

}  // namespace knap::runtime
