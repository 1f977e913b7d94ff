#pragma once

#include "library/values.hpp"

namespace knap::library {

/// A group's histogram in shared memory. Neighbouring items use different copies of each counter,
/// which lie in different banks.
class SharedCounters {
 public:
  /// Every item must call this. It clears the counters. `copies` is a power of two.
  SharedCounters(const Layout& counter, int bins, int copies)
      : counts_(detail::Space::shared, counter, bins * copies, "counts"),
        zero_(detail::constants(counter, nullptr)),
        copies_(copies) {
    for (const auto& i : workgroup::parallel(range(bins * copies))) counts_.store(i, zero_);
    barrier();
  }

  void add(const Var<int>& bin, ScalarRef amount) const {
    detail::atomic(ir::Atomic::add, counts_.element(bin * copies_ + own_copy_)[0], {amount},
                   std::memory_order_relaxed, Scope::workgroup);
  }

  /// Every item must call this. Calls `use` with each of the first `bins` totals that is not zero.
  void each_total(const Var<int>& bins,
                  const std::function<void(const Var<int>&, ScalarRef)>& use) const {
    barrier();
    for (const auto& bin : workgroup::parallel(range(bins))) {
      Scalars total = zero_;
      for (int k = 0; k < copies_; ++k)
        total = combine(by_scalar(ScalarOp::add), total,
                        counts_.load(bin * copies_ + ((bin + k) & (copies_ - 1))));
      if_(as<bool>(detail::copy(total[0], Scalar::boolean)), [&] { use(bin, total[0]); });
    }
  }

 private:
  const ScratchArray counts_;
  const Scalars zero_;
  const int copies_;
  const Var<int> own_copy_ = local_id() & (copies_ - 1);
};

}  // namespace knap::library
