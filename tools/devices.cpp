#include <fmt/format.h>

#include "runtime/devices/device_state.hpp"
#include "runtime/devices/discovery.hpp"
#include "target/target_info.hpp"
#include "verbs.hpp"

namespace knap::tool {
namespace {

std::string describe_features(const Target& target) {
  const Features& features = features_of(target);
  const bool is_reproducible = features.f32 == Exactness::full && features.f64 == Exactness::full;
  std::vector<std::string_view> has;
  std::vector<std::string_view> lacks;
  (target.has_double ? has : lacks).emplace_back("double");
  (target.has_64_bit_atomics ? has : lacks).emplace_back("64-bit atomics");
  (is_reproducible ? has : lacks).emplace_back("reproducible floats");
  (features.groups_progress ? has : lacks).emplace_back("progress between groups");
  std::string text;
  if (!has.empty()) text += fmt::format("  has {}\n", fmt::join(has, ", "));
  if (!lacks.empty()) text += fmt::format("  lacks {}\n", fmt::join(lacks, ", "));
  return text;
}

void describe(const Device& dev) {
  const runtime::Driver& driver = *dev.knap_state().driver;
  const Target& target = dev.target();
  fmt::print("{}: {}\n", dev.name(), dev.description());
  fmt::print("  {} MiB of memory, up to {} MiB in one buffer\n", driver.memory_bytes >> 20,
             std::min(driver.memory_bytes, driver.max_allocation_bytes) >> 20);
  fmt::print("  groups of up to {} items and {} KiB of shared memory, subgroups of {}\n",
             target.max_group_size, target.max_shared_bytes >> 10, target.subgroup_size);
  fmt::print("{}", describe_features(target));
  if (needs(driver.target, Workaround::loop_cap_check))
    fmt::print("  reports an error for a kernel whose loops run more than 65,535 rounds\n");
}

}  // namespace

void list_devices() {
  std::string problems;
  for (runtime::DeviceInfo& each : runtime::enumerate_devices()) {
    try {
      if (each.problem.empty()) describe(Device::open(each.name));
    } catch (const Error& error) {
      each.problem = error.what();
    }
    if (!each.problem.empty()) problems += fmt::format("{}: {}\n", each.name, each.problem);
  }
  if (!problems.empty()) fmt::print("\nNot available:\n{}", problems);
}

}  // namespace knap::tool
