// One group's part of a radix pass that need not be stable. Shared atomics rank the keys, and one
// global atomic for each digit claims room, so it needs neither subgroups nor a look-back.
#pragma once

#include "library/group/tiles.hpp"
#include "library/sort/digits.hpp"

namespace knap::library {

class UnstablePass {
 public:
  static constexpr uint32_t no_room = UINT32_MAX;

  /// Reads `size` keys, from `first` on.
  UnstablePass(const Array& from, const Index& first, const Var<int>& size, const Tiling& tiling,
               int digits);

  /// This item's keys. Past the end of the tile, they repeat the last key.
  const Scalars& keys() const { return keys_; }

  /// Each item whose digit has some keys calls `claim` with their number, which returns where they
  /// go. If any returns `no_room`, nothing is written. A barrier comes before the first digit is
  /// used.
  void run(const Array& to, const DigitsOf& digits_of,
           const std::function<Var<uint32_t>(const Var<uint32_t>&)>& claim) const;

 private:
  const Var<int> size_;
  const Tiling tiling_;
  const int digits_;
  Scalars keys_;
};

}  // namespace knap::library
