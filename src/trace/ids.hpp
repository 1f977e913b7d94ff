#pragma once

#include <string_view>

#include "trace/recorder.hpp"

namespace knap::trace {

/// Refuses a group or subgroup feature in an `Items` launch.
void require_groups(const Recorder& r, std::string_view feature);

/// One of `flat_local_id`, `subgroup_id` and `lane`.
Value id_in_group(Recorder& r, Opcode code);

/// How many lanes this item's subgroup has.
Value lane_count(Recorder& r);

/// A position among `count`, both in row-major order.
struct FlatId {
  Value position;
  Value count;
};

/// Of the item in an `Items` launch, and of the group in a `Groups` launch.
FlatId flat_launch_id(Recorder& r);

}  // namespace knap::trace
