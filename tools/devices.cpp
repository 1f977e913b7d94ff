#include <fmt/format.h>

#include "library/policies/families.hpp"
#include "platform/environment.hpp"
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

std::string describe_tiles(const Target& target) {
  std::vector<std::string> tuned;
  for (size_t kind = 0; kind < tile_kind_names.size(); ++kind) {
    if (const int percentage = info_of(target).tuned_scales[kind]; percentage != 0)
      tuned.push_back(fmt::format("{} {}%", tile_kind_names[kind], percentage));
  }
  if (!tuned.empty()) return fmt::format("has tiles that were tuned: {}", fmt::join(tuned, ", "));
  const library::GpuFamily& family = library::family_of(target);
  return fmt::format(
      "has the tiles for {} GPUs, which {}", family.name,
      family.is_measured ? "were measured on an H100" : "are unmeasured; see `knap tune`");
}

void describe(const Device& dev, const std::string& standing) {
  const runtime::Driver& driver = *dev.knap_state().driver;
  const Target& target = dev.target();
  fmt::print("{}: {}\n  {}\n", dev.name(), dev.description(), standing);
  fmt::print("  {} MiB of memory, up to {} MiB in one buffer\n", driver.memory_bytes >> 20,
             std::min(driver.memory_bytes, driver.max_allocation_bytes) >> 20);
  fmt::print("  groups of up to {} items and {} KiB of shared memory, subgroups of {}\n",
             target.max_group_size, target.max_shared_bytes >> 10, target.subgroup_size);
  fmt::print("{}", describe_features(target));
  if (driver.api != runtime::Api::host) fmt::print("  {}\n", describe_tiles(target));
  if (needs(driver.target, Workaround::loop_cap_check))
    fmt::print("  reports an error for a kernel whose loops run more than 65,535 rounds\n");
}

std::string standing_of(const runtime::DeviceInfo& device, const std::string& chosen) {
  using Kind = runtime::Candidate::Kind;
  if (device.name == chosen) return "is the default";
  const std::string reason =
      !platform::environment_variable("KNAP_DEVICE").empty() ? "KNAP_DEVICE names another"
      : !device.drawback.empty()                             ? device.drawback
      : device.kind == Kind::interpreter                     ? "it is for finding mistakes"
      : device.kind == Kind::software ? "its driver runs on the CPU, and more slowly than cpu does"
                                      : chosen + " is expected to be at least as fast";
  return "is not the default, because " + reason;
}

}  // namespace

void list_devices() {
  std::string problems;
  std::string chosen;
  try {
    chosen = Device::open().name();
  } catch (const Error& error) {
    problems = fmt::format("the default: {}\n", error.what());
  }
  for (runtime::DeviceInfo& each : runtime::enumerate_devices()) {
    if (each.problem.empty()) each.problem = runtime::try_device(each.name);
    if (each.problem.empty()) describe(Device::open(each.name), standing_of(each, chosen));
    if (!each.problem.empty()) problems += fmt::format("{}: {}\n", each.name, each.problem);
  }
  if (!problems.empty()) fmt::print("\nNot available:\n{}", problems);
}

}  // namespace knap::tool
