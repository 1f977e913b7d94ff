// Everything that knap knows about a target beyond the public `Target`.
#pragma once

#include "knap/detail/scalar.hpp"
#include "knap/target.hpp"
#include "target/features.hpp"
#include "target/instruction_sets.hpp"
#include "target/tile_scales.hpp"
#include "target/workarounds.hpp"

namespace knap {

/// How the items of a launch are mapped to the hardware.
enum class Execution : uint8_t {
  sequential,  ///< one item after another
  simd,        ///< a subgroup is one vector register, and a group runs on one core
  gpu,         ///< each item is a hardware thread
};

struct detail::TargetInfo {
  Execution execution = Execution::sequential;
  Vendor vendor = Vendor::unknown;
  Isa isa = Isa::unknown;
  Features features;
  TargetLimits limits;
  WorkaroundSet workarounds;
  /// Scales the library's policies down, so that small arrays take the paths of large ones. This is
  /// for the `check` device and for tests.
  bool has_miniature_policies = false;
  /// What `knap tune` has measured on this device, or 0 where it has not.
  TileScales tuned_scales = {};

  bool operator==(const TargetInfo&) const = default;
};

inline const detail::TargetInfo& info_of(const Target& target) {
  static constexpr detail::TargetInfo of_a_default_target{};
  return target.knap_info != nullptr ? *target.knap_info : of_a_default_target;
}

/// Copy-on-write access to a target's information. The reference may be written through until
/// `target` is next copied.
detail::TargetInfo& edit_info(Target& target);

inline Execution execution_of(const Target& target) { return info_of(target).execution; }
inline const Features& features_of(const Target& target) { return info_of(target).features; }
inline const TargetLimits& limits_of(const Target& target) { return info_of(target).limits; }
inline bool takes_ptx(const Target& target) { return info_of(target).isa == Isa::ptx; }

inline MatrixUnit matrix_unit_of(const Target& target) { return features_of(target).matrix_unit; }
/// The check device has these units too, but takes no PTX.
inline bool has_warp_unit(const Target& target) {
  return matrix_unit_of(target) == MatrixUnit::warp ||
         matrix_unit_of(target) == MatrixUnit::warpgroup;
}
inline bool multiplies_cooperatively(const Target& target, detail::Scalar element) {
  return matrix_unit_of(target) == MatrixUnit::cooperative &&
         (element == detail::Scalar::f16 ||
          (element == detail::Scalar::bf16 && features_of(target).has_cooperative_bfloat16));
}
inline bool has_ptx_matrix_unit(const Target& target) {
  return takes_ptx(target) && has_warp_unit(target);
}

inline bool needs(const Target& target, Workaround workaround) {
  return info_of(target).workarounds[static_cast<size_t>(workaround)];
}

/// Records the vendor of the target's driver, and turns on the workarounds for that version.
void set_driver(Target& target, Vendor vendor, Version version = {});

}  // namespace knap
