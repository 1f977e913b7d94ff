#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// For a target without constant arrays: joins the kernel's tables in `Module::table_bytes`, and
/// turns each `lookup` into a load from an extra argument. Functions with a `lookup` must be
/// inlined first.
void tables_to_memory(ir::Module& module);

}  // namespace knap::passes
