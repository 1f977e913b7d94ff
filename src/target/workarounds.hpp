// The driver and compiler bugs that knap works around. workarounds.cpp has a row for each.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "knap/target.hpp"

namespace knap {

/// The vendor of a target's driver and compiler. Only those that need special handling are listed.
enum class Vendor : uint8_t {
  unknown,
  nvidia,
  amd,
  intel,
  apple,
  lavapipe,
  pocl,
  intel_cpu,
  rusticl
};

constexpr Vendor vendor_of_pci_id(uint32_t id) {
  switch (id) {
    case 0x10DE: return Vendor::nvidia;
    case 0x1002: return Vendor::amd;
    case 0x8086: return Vendor::intel;
    case 0x106B: return Vendor::apple;
    default: return Vendor::unknown;
  }
}

/// A driver's major and minor version.
using Version = std::pair<int, int>;

/// Each workaround is named for what knap does in place of the code that would trigger the bug.
enum class Workaround : uint8_t {
  hidden_loop_bounds,
  guarded_calls,
  joined_returns,
  unread_atomics_as_reductions,
  hidden_narrow_values,
  hidden_integer_idioms,
  selected_tiny_floats,
  loop_cap_check,
  relaxed_atomics,
  widening_by_packing,
  hidden_atomic_doubles,
  emulated_double_rounding,
  emulated_rounding,
  hidden_float_zeros,
  separated_conversions,
  rounding_without_shift,
  unnested_barriers,
  pocl_work_group_method,
  one_build_at_a_time,
  inlined_array_parameters,
  reread_local_arrays,
  subtraction_from_zero,
  hidden_truncations,
  hidden_lane_numbers,
  unvectorised_items,
  marker_before_finish,
  groups_up_to_device_limit,
  opaque_float_zeros,
};
using WorkaroundSet = std::bitset<64>;

struct WorkaroundInfo {
  Workaround workaround;
  /// If the vendor is `unknown`, every driver of these dialects gets the workaround, because knap
  /// cannot tell which drivers have the bug or because avoiding it costs nothing.
  Vendor vendor;
  std::vector<Dialect> dialects;
  /// The affected versions: from `first` to before `fixed_in`.
  Version first = {0, 0};
  Version fixed_in = {INT32_MAX, 0};
  /// False if the workaround would slow down, or break, other drivers that load the same bundle.
  bool is_in_bundles = true;
  std::string_view fault;
  /// The file under src/ that applies the workaround, and the conformance test that covers it.
  std::string_view rewrite;
  std::string_view test;
};

std::span<const WorkaroundInfo> all_workarounds();

WorkaroundSet workarounds_for(Dialect dialect, Vendor vendor, Version version);

/// The union over all drivers and versions, because any of them may load a bundle's code.
WorkaroundSet workarounds_for_bundles(Dialect dialect);

}  // namespace knap
