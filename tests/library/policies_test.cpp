#include "library/policies/sort_policies.hpp"

#include <gtest/gtest.h>

#include <knap/all.hpp>
#include <knap/knap.hpp>
#include <random>

#include "drivers/check/check_driver.hpp"
#include "library/values.hpp"
#include "runtime/devices/device_state.hpp"
#include "target/targets.hpp"

namespace knap::test {
namespace {

TEST(Policies, EveryTileFitsItsTarget) {
  using namespace library;
  for (const int lanes : {4, 16, 32, 64}) {
    for (const int64_t shared : {16 << 10, 48 << 10, 227 << 10}) {
      for (const int words : {1, 2, 6, 40}) {
        Target target = targets::check_target(lanes);
        target.max_shared_bytes = shared;
        target.max_group_size = shared == 16 << 10 ? 128 : 1024;
        const Layout& element = layout_for(std::vector(words, detail::Scalar::u32));
        for (const TilePolicy tile :
             {reduce_policy(target, element, element.size, true).tile,
              scan_policy(target, element, 1), filter_policy(target, element, 1).tile,
              histogram_policy(target, 256, 4, element.size, 1).tile,
              onesweep_policy(target, element, detail::Scalar::u32, 1 << 30).tile}) {
          EXPECT_TRUE(tile.per_item >= 1 && tile.items % lanes == 0 && tile.items >= lanes &&
                      tile.items <= target.max_group_size)
              << lanes << " lanes, " << shared << " bytes, " << words << " words";
        }
      }
    }
  }
}

TEST(Policies, WideElementsSortIn16KiBOfSharedMemory) {
  auto driver = check::open_device("32");
  driver->target.max_shared_bytes = 16 << 10;
  const Device dev(detail::DeviceState::make("small", std::move(driver)));
  std::vector<uint64_t> keys(700);
  std::ranges::generate(keys, std::mt19937_64(1));
  const auto pair_of = [](uint64_t key) { return std::array{key + 1, key + 2}; };
  std::vector<std::array<uint64_t, 2>> values(keys.size());
  std::ranges::transform(keys, values.begin(), pair_of);
  const auto sorted_keys = dev.upload(keys);
  const auto sorted_values = dev.upload(values);
  sort_by_key(sorted_keys, sorted_values);
  std::ranges::sort(keys);
  std::ranges::transform(keys, values.begin(), pair_of);
  EXPECT_EQ(sorted_keys.download(), keys);
  EXPECT_EQ(sorted_values.download(), values);
}

/// A recording makes the kernels, and so checks their limits, but runs nothing.
template <class T>
void record_each_family(const Device& dev, int64_t size) {
  const auto x = dev.alloc<T>(size), out = dev.alloc<T>(2 * size);
  const auto keys = dev.alloc<int>(size), offsets = dev.alloc<int>(100), count = dev.alloc<int>(1);
  const auto places = dev.alloc<int64_t>(size);
  const auto first = [](auto a, auto) { return a; };
  const auto never = [](auto...) { return false; };
  static_cast<void>(dev.record([&] {
    merge_by_key(x, keys, x, keys, never, zip(out, dev.alloc<int>(2 * size)));
    set_union(x, x, never, out, count);
    reduce_rows(segments(x, offsets), T{}, first, out);
    inclusive_scan_by_key(keys, x, first, out);
    sort_rows_by_key(segments(x, offsets), keys, never);
    sort_rows_by_key(segments(keys, offsets), x);
    partition(x, never, out, count);
    expand(x, keys, out, count);
    group_by(keys, x, first, zip(dev.alloc<int>(2 * size), out), count);
    bucket(keys, 1000, places, dev.alloc<int>(1001));
    for (const int k : {20, 400}) top_k(keys, k, zip(dev.alloc<int>(size), places));
  }));
}

TEST(Policies, TheFamiliesFitAnySharedMemory) {
  for (const int64_t shared : {16 << 10, 32 << 10, 48 << 10}) {
    for (const char* lanes : {"1", "32"}) {
      auto driver = check::open_device(lanes);
      driver->target.max_shared_bytes = shared;
      edit_info(driver->target).has_miniature_policies = false;
      edit_info(driver->target).features.has_pointers = shared != 32 << 10;
      const Device dev(detail::DeviceState::make("limited", std::move(driver)));
      for (const int64_t size : {1000, 1 << 20}) {
        EXPECT_NO_THROW(record_each_family<float>(dev, size)) << shared << " bytes";
        EXPECT_NO_THROW(record_each_family<double>(dev, size)) << shared << " bytes";
        EXPECT_NO_THROW(record_each_family<Vec4d>(dev, size)) << shared << " bytes";
      }
    }
  }
}

}  // namespace
}  // namespace knap::test
