#include "target/target_info.hpp"

#include <tuple>

namespace knap {

bool Target::operator==(const Target& other) const {
  const auto compared = [](const Target& target) {
    const auto& [name, dialect, cuda_arch, subgroup_size, max_group_size, max_shared_bytes,
                 has_double, has_64_bit_atomics, info] = target;
    return std::tie(name, dialect, cuda_arch, subgroup_size, max_group_size, max_shared_bytes,
                    has_double, has_64_bit_atomics, info_of(target));
  };
  return compared(*this) == compared(other);
}

detail::TargetInfo& edit_info(Target& target) {
  if (target.knap_info.use_count() != 1)
    target.knap_info = std::make_shared<detail::TargetInfo>(info_of(target));
  return const_cast<detail::TargetInfo&>(*target.knap_info);  // safe: it was created non-const
}

void set_driver(Target& target, Vendor vendor, Version version) {
  detail::TargetInfo& info = edit_info(target);
  info.vendor = vendor;
  info.workarounds = workarounds_for(target.dialect, vendor, version);
}

}  // namespace knap
