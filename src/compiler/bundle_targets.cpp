#include "compiler/bundle_targets.hpp"

#include <regex>

#include "target/target_info.hpp"

namespace knap::compiler {

std::optional<BundleTarget> BundleTarget::parse(std::string_view name) {
  const std::string text(name);
  std::smatch found;
  BundleTarget parsed;
  if (std::regex_match(text, found, std::regex("cuda:(sm|compute)_([7-9][0-9]|1[0-9][0-9])"))) {
    parsed = {"cuda", Target::parse("cuda:sm_" + found.str(2))};
  } else if (std::regex_match(text, std::regex("cpu:(x86-64-v[34]|generic)"))) {
    parsed = {"cpu", Target::parse(name)};
  } else if (name == "vulkan") {
    parsed = {"vulkan", Target::parse("glsl")};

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
    return target.subgroup_size <= device.subgroup_size ? target.subgroup_size : 0;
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
