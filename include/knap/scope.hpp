#pragma once

#include <cstdint>

namespace knap {

/// The items that an atomic operation is atomic and ordered for.
enum class Scope : uint8_t { subgroup, workgroup, device };

}  // namespace knap
