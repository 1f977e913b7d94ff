// `Scope`, the last argument of an atomic operation.
#pragma once

#include <cstdint>

namespace knap {

/// The set of work-items for which an operation is atomic and ordered.
enum class Scope : uint8_t { subgroup, workgroup, device };

}  // namespace knap
