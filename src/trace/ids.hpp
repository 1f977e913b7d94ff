#pragma once

#include <string_view>

#include "trace/recorder.hpp"

namespace knap::tracing {

/// Throws if a group or subgroup feature is used in an `Items` launch.
void require_groups(const Recorder& r, std::string_view feature);

/// `code` is `flat_local_id`, `subgroup_id` or `lane`.
Value id_in_group(Recorder& r, Opcode code);

/// How many lanes this item's subgroup has.
Value lane_count(Recorder& r);

/// A row-major flat position, and the number of positions.
struct FlatId {
  Value position;
  Value count;
};

/// The flat id of the item in an `Items` launch, or of the group in a `Groups` launch.
FlatId flat_launch_id(Recorder& r);

}  // namespace knap::tracing
