#include "library/policies/sort_policies.hpp"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace knap::test
