// Measures which tile sizes suit a GPU.
#include <fmt/format.h>

#include <algorithm>
#include <knap/knap.hpp>
#include <knap/merge.hpp>

#include "library/policies/families.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/launch/tuning_record.hpp"
#include "verbs.hpp"

namespace knap::tool {
namespace {

/// Calls of each `TileKind` on one type.
template <class T>
class Workload {
 public:
  Workload(const Device& dev, int64_t count)
      : random_(evaluate(generate(
            dev, count,
            [](const Index& i) {
              const Var<uint64_t> mixed = cast<uint64_t>(i) * 0x9E3779B97F4A7C15U;
              return cast<T>((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9U >> (64 - 8 * sizeof(T)));
            }))),
        rising_(evaluate(generate(dev, count, [](const Index& i) { return cast<T>(i / 10); }))),
        out_(dev.alloc<T>(count)),
        more_(dev.alloc<T>(count)),
        count_(dev.alloc<int64_t>(1)) {}

  void run(TileKind kind) const {
    const int64_t half = rising_.size() / 2;
    switch (kind) {
      case TileKind::reduce: return sum(random_, out_.slice(0, 1));
      case TileKind::scan: return inclusive_scan(random_, out_);
      case TileKind::filter:
        return copy(filter(random_, [](auto v) { return (v & 1U) == 0U; }), out_, count_);
      case TileKind::runs:
        return reduce_by_key(rising_, random_, std::plus<>{}, zip(out_, more_), count_);
      case TileKind::radix_sort: copy(random_, out_); return sort(out_);
      case TileKind::merge: return merge(rising_.slice(0, half), rising_.slice(1, half + 1), out_);
    }
  }

 private:
  Buffer<T> random_, rising_, out_, more_;
  Buffer<int64_t> count_;
};

}  // namespace

void tune_device(const std::string& name, int64_t count, bool forgets) {
  const Device dev = name.empty() ? Device::open() : Device::open(name);
  runtime::Driver& driver = *dev.knap_state().driver;
  if (driver.api == runtime::Api::host)
    throw Error(
        fmt::format("{} has nothing to tune; name a GPU that `knap devices` lists", dev.name()));
  const auto record = [&](size_t kind) {
    return runtime::TuningRecord::of_tiles(driver, static_cast<TileKind>(kind));
  };
  if (forgets) {
    for (size_t kind = 0; kind < tile_kind_names.size(); ++kind)
      std::filesystem::remove(record(kind).path());
    return fmt::print("{} uses the default tiles again\n", dev.name());
  }

  const Workload<uint32_t> narrow(dev, count);
  const Workload<uint64_t> wide(dev, count / 2);
  fmt::print("{}: {}\nmilliseconds for tiles of {:>8}%\n", dev.name(), dev.description(),
             fmt::join(tile_percentages, "%"));
  for (size_t kind = 0; kind < tile_kind_names.size(); ++kind) {
    std::vector<double> times;
    for (const uint8_t percentage : tile_percentages) {
      edit_info(driver.target).tuned_scales[kind] = percentage;
      const auto work = [&] {
        narrow.run(static_cast<TileKind>(kind));
        wide.run(static_cast<TileKind>(kind));
      };
      times.push_back(runtime::median_milliseconds([&] { return dev.time(work).count(); }));
    }
    // The default stays unless another wins by more than noise would.
    const auto usual =
        std::ranges::find(tile_percentages, library::family_of(driver.target).scales[kind]) -
        tile_percentages.begin();
    const auto fastest = std::ranges::min_element(times) - times.begin();
    const auto winner = times[fastest] < 0.97 * times[usual] ? fastest : usual;
    record(kind).store(winner, times);
    edit_info(driver.target).tuned_scales[kind] = tile_percentages[winner];
    fmt::print("{:<26}{:9.3f}  keeps {}%\n", tile_kind_names[kind], fmt::join(times, ""),
               tile_percentages[winner]);
    std::fflush(stdout);
  }
}

}  // namespace knap::tool
