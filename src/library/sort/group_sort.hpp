#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {

/// What is known about a set of keys. The first key is one of them.
template <class Key>
class KeyRange {
 public:
  explicit KeyRange(const Var<Key>& first) : lowest(first), highest(first), first_(first) {}

  void include(const Var<Key>& key) {
    lowest = min(lowest, key);
    highest = max(highest, key);
    differing_ |= key ^ first_;
  }
  /// Every item must call this, after starting from the same first key.
  void merge_across_group() {
    const Scalars all = detail::reduce_items(
        {lowest.knap_ref(), highest.knap_ref(), differing_.knap_ref()}, [](const Scalars& both) {
          const auto at = [&](size_t i) { return as<Key>(both[i]); };
          return Scalars{min(at(0), at(3)).knap_ref(), max(at(1), at(4)).knap_ref(),
                         (at(2) | at(5)).knap_ref()};
        });
    lowest = as<Key>(all[0]);
    highest = as<Key>(all[1]);
    differing_ = as<Key>(all[2]);
  }

  /// The bits of `key - lowest` that can be set are those from `low_bit` to before `end_bit`.
  Var<int> end_bit() const { return int{8 * sizeof(Key)} - countl_zero(highest - lowest); }
  Var<int> low_bit() const { return min(countr_zero(differing_), end_bit()); }

  Var<Key> lowest;
  Var<Key> highest;

 private:
  Var<Key> first_;
  Var<Key> differing_;
};

/// Traces a stable radix sort, by one group, of `size` elements of `source` from `first` on, into
/// the same positions of `elements`. Without `spare`, they must fit the policy's tile. With it, the
/// two arrays must be one, and the same positions in `spare` may be overwritten.
void sort_in_group(const Array& source, const Array& elements, const Array* spare,
                   const Index& first, const Var<int>& size, RadixKey key,
                   const RadixPolicy& policy);

}  // namespace knap::library
