#include <fmt/format.h>

#include "runtime/device_state.hpp"
#include "runtime/discovery.hpp"
#include "verbs.hpp"

namespace knap::tool {
namespace {

std::string features_of(const Target& target) {
  using detail::Exactness;
  const detail::Traits& traits = target.knap_traits;
  const bool is_reproducible = traits.f32 == Exactness::full && traits.f64 == Exactness::full;
  std::vector<std::string_view> has;
  std::vector<std::string_view> lacks;
  (target.has_double ? has : lacks).emplace_back("double");
  (target.has_64_bit_atomics ? has : lacks).emplace_back("64-bit atomics");
  (is_reproducible ? has : lacks).emplace_back("reproducible floats");
  (traits.groups_progress ? has : lacks).emplace_back("progress between groups");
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
  fmt::print("{}", features_of(target));
  if (driver.target.knap_traits.caps_loops)
    fmt::print("  reports an error for a kernel whose loops run more than 65,535 rounds\n");
}

}  // namespace

void list_devices() {
  std::string problems;
  for (runtime::Sighting& each : runtime::survey()) {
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
