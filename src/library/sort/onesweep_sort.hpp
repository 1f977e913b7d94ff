#pragma once

#include "library/sort/sort.hpp"

namespace knap::library {

/// How many words of zeros `run_onesweep` needs.
int64_t onesweep_counters(RadixKey key, const RadixPolicy& policy);

/// Sorts `buffers.from` in place, unless `is_sorted[0]` is nonzero by the time that the work runs.
/// `tile_status` has a zero for each digit of each tile.
void run_onesweep(const ArrayCall& call, const DoubleBuffer& buffers, RadixKey key,
                  const RadixPolicy& policy, const HostArray& counters,
                  const HostArray& tile_status, const HostArray& is_sorted);

}  // namespace knap::library
