// `Scope`, the last argument of an atomic operation.
#pragma once

#include <cstdint>

namespace knap {

/// The set of work-items for which an operation is atomic and ordered.
enum class Scope : uint8_t {
  subgroup,   ///< The lanes of this subgroup.
  workgroup,  ///< The work-items of this work-group.
  device,     ///< All the work-items of the launch.
};

}  // namespace knap
