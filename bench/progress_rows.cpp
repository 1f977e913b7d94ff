// What a look-back costs on a GPU that promises no forward progress, measured on one that does.
#include <fmt/format.h>

#include "algorithm_work.hpp"
#include "altered_device.hpp"

namespace knap::bench {
namespace {

Device without_progress(const Device& dev) {
  static const Device unfair =
      altered(dev, "-unfair", [](Features& has) { has.groups_progress = false; });
  return unfair;
}

template <class Work>
Row bounded(std::string_view name, int64_t size) {
  return {fmt::format("bounded_{}_{}", name, size), [size](const Device& dev) {
            const Work ours(without_progress(dev), size);
            const Work waiting(dev, size);
            return race(timed(ours), "a look-back that waits", timed(waiting));
          }};
}

}  // namespace

std::vector<Row> progress_rows(const Device& dev) {
  std::vector<Row> rows;
  if (!features_of(dev.target()).groups_progress || execution_of(dev.target()) != Execution::gpu)
    return rows;
  for (const int64_t size : {int64_t{300'007}, int64_t{40'000'003}, large}) {
    rows.push_back(bounded<Scan<uint32_t>>("scan", size));
    rows.push_back(bounded<Scan<float>>("scan_f32", size));
    rows.push_back(bounded<Filter<uint32_t>>("filter", size));
    rows.push_back(bounded<Sort<uint32_t>>("sort", size));
  }
  return rows;
}

}  // namespace knap::bench
