// What the runtime needs to know of its process.
#pragma once

#include <cstdint>

namespace knap::runtime {

/// It is higher in the child of a `fork`, which must not report its parent's work again.
int fork_count();

/// Makes the process end with a failing status, once its own exit handlers have run.
void fail_at_exit();

/// The most memory that its container allows, or `INT64_MAX`.
int64_t container_memory_bytes();

}  // namespace knap::runtime
