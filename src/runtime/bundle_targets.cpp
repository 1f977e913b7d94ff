#include "runtime/bundle_targets.hpp"

#include <regex>

namespace knap::runtime {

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
    detail::Traits& traits = parsed.target.knap_traits;  // it may meet any driver's faults
    traits.aborts_on_bits_of_doubles = true;
    traits.misrounds_large_doubles = traits.miscompares_widened_integers =
        traits.misreads_negated_bounds = traits.is_misled_by_calls =
            traits.misoptimises_narrow_values = true;
  } else if (name == "spirv") {
    parsed = {"opencl+spirv", Target::parse("spirv")};
    parsed.target.knap_traits.needs_closing_barriers = true;
  } else {
    return std::nullopt;
  }
  parsed.target.name = name;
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

}  // namespace knap::runtime
