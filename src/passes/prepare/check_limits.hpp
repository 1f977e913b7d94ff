// Refuses a kernel that asks for more memory than its target has, at the line that asks.
#pragma once

#include "ir/ir.hpp"
#include "knap/target.hpp"

namespace knap::passes {

inline constexpr int64_t max_local_bytes = int64_t{64} * 1024;

/// The room that an `allocate` takes: each array starts on a boundary that suits wide accesses.
int64_t padded_bytes(const ir::Op& allocate);
int64_t shared_bytes(const ir::Function& kernel);

void check_memory_limits(const ir::Module& module, const Target& target);

}  // namespace knap::passes
