#include "compiler/bundle_targets.hpp"

#include <regex>

#include "target/target_info.hpp"

namespace knap::compiler {

namespace {

constexpr std::string_view nvidia_vulkan = "vulkan:nvidia";

Target vulkan_target(int subgroup_size, int64_t shared_kibibytes) {
  Target target = Target::parse("glsl");
  target.subgroup_size = subgroup_size;
  target.max_shared_bytes = shared_kibibytes * 1024;
  return target;
}

/// Only the scheduling differs from that of the other targets, so arithmetic gives the same
/// results.
Target nvidia_vulkan_target() {
  Target target = vulkan_target(32, 48);
  set_driver(target, Vendor::nvidia);
  detail::TargetInfo& info = edit_info(target);
  info.features.groups_progress = true;
  info.features.must_ask_to_reconverge = true;
  info.limits.max_grid_x = INT32_MAX;
  info.limits.max_pushed_bytes = 256;
  return target;
}

int vulkan_fitness(const Target& bundled, const Target& device) {
  if (bundled.subgroup_size == 1) return 1;
  const bool runs = bundled.subgroup_size == device.subgroup_size &&
                    bundled.max_shared_bytes <= device.max_shared_bytes &&
                    bundled.max_group_size <= device.max_group_size;
  // NVIDIA's lanes reconverge only if the code asks.
  const bool is_nvidia = info_of(device).vendor == Vendor::nvidia;
  if (!runs || is_nvidia != (info_of(bundled).vendor == Vendor::nvidia)) return 0;
  return !is_nvidia || (features_of(device).must_ask_to_reconverge && device.has_64_bit_atomics)
             ? 2
             : 0;
}

}  // namespace

std::vector<std::string> BundleTarget::implied_by(std::string_view name) {
  if (name != "vulkan") return {};
  return {std::string(nvidia_vulkan), "vulkan:subgroups_32"};
}

std::optional<BundleTarget> BundleTarget::parse(std::string_view name) {
  const std::string text(name);
  std::smatch found;
  BundleTarget parsed;
  if (std::regex_match(text, found, std::regex("cuda:(sm|compute)_([6-9][0-9]|1[0-9][0-9])"))) {
    parsed = {"cuda", Target::parse("cuda:sm_" + found.str(2))};
    // PTX must run on later cards too, and they have no warpgroup unit.
    if (found.str(1) == "compute" && has_warp_unit(parsed.target))
      edit_info(parsed.target).features.matrix_unit = MatrixUnit::warp;
  } else if (std::regex_match(text, std::regex("cpu:(x86-64-v[34]|aarch64|generic)"))) {
    parsed = {"cpu", Target::parse(name)};
  } else if (name == "vulkan" || name == "vulkan:subgroups_1") {
    parsed = {"vulkan", Target::parse("glsl")};
  } else if (name == nvidia_vulkan) {
    parsed = {"vulkan", nvidia_vulkan_target()};
  } else if (std::regex_match(text, found, std::regex("vulkan:subgroups_(4|8|16|32|64)"))) {
    parsed = {"vulkan", vulkan_target(std::stoi(found.str(1)), 32)};

  } else if (name == "spirv") {
    parsed = {"opencl+spirv", Target::parse("spirv")};

  } else {
    return std::nullopt;
  }
  parsed.target.name = name;
  edit_info(parsed.target).workarounds = workarounds_for_bundles(parsed.target.dialect);
  return parsed;
}

int BundleTarget::fitness_for(const Target& device) const {
  if (device.dialect != target.dialect) return 0;
  if (target.dialect == Dialect::c)
    return target.subgroup_size > device.subgroup_size
               ? 0
               : target.subgroup_size + (features_of(target).has_fma ? 1 : 0);
  if (target.dialect == Dialect::glsl) return vulkan_fitness(target, device);
  if (target.dialect != Dialect::cuda) return 1;
  // Machine code also runs on later GPUs of its generation, and PTX on all later ones.
  const bool is_ptx = target.name.starts_with("cuda:compute_");
  const bool runs = target.cuda_arch <= device.cuda_arch &&
                    (is_ptx || target.cuda_arch / 10 == device.cuda_arch / 10);
  if (!runs) return 0;
  if (target.max_shared_bytes > device.max_shared_bytes) return 1;
  return target.cuda_arch + (is_ptx ? 0 : 1000);
}

}  // namespace knap::compiler
