// Programs written in the plainest way, each raced against its plain loop on one core. The loops
// are built with -O3 -march=native, and work in knap's buffers.
#pragma once

#include "harness.hpp"

namespace knap::bench {

/// Runs both, requires `agree()`, and then times them on one core each.
Result race_loop(const Device& dev, const std::function<void()>& ours,
                 const std::function<void()>& loop, const std::function<bool()>& agree);

/// Seeded, and uniform from 0 to below `bound`.
template <class T>
Buffer<T> random_integers(const Device& dev, int64_t count, int bound, uint64_t seed) {
  std::vector<T> values;
  for (const float each : random_floats(count, seed))
    values.push_back(static_cast<T>(static_cast<double>(each) * bound));
  return dev.upload(values);
}

/// Whether floats agree but for rounding, where they are around 1 in size.
bool are_close(const float* a, const float* b, int64_t count, float tolerance);

std::vector<Row> grid_loop_rows();
std::vector<Row> numeric_loop_rows();
std::vector<Row> search_loop_rows();
std::vector<Row> query_loop_rows();
std::vector<Row> standard_library_rows();

}  // namespace knap::bench
