// What a look-back costs on a GPU that promises no forward progress, measured on one that does.
#include <fmt/format.h>

#include "algorithm_work.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"

namespace knap::bench {
namespace {

Device without_progress(const Device& dev) {
  static detail::DeviceState& state = [&]() -> detail::DeviceState& {
    const runtime::NamedDevice named = runtime::name_device(dev.name(), {});
    std::unique_ptr<runtime::Driver> driver = named.backend.open(named.which);
    driver->target = dev.target();  // with any tuned tiles
    edit_info(driver->target).features.groups_progress = false;
    return detail::DeviceState::make(dev.name() + "-unfair", std::move(driver));
  }();
  return Device(state);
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
