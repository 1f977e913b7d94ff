// Rejects a kernel that allocates more memory than its target has. The error names the line of the
// allocation.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

inline constexpr int64_t max_local_bytes = int64_t{64} * 1024;

/// The bytes that an `allocate` takes, padded so that each array is aligned for wide accesses.
int64_t padded_bytes(const ir::Op& allocate);
int64_t shared_bytes(const ir::Function& kernel);

void check_memory_limits(const ir::Module& module, const Target& target);

}  // namespace knap::passes
