#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// Throws if a pipeline's loop writes an array that the pipeline fetches. What depends on the
/// launch's arguments goes into `separation_checks` and `boxed_views`. Removes the expectations of
/// tiles, so `check_collectives` must have run.
void check_pipelines(ir::Module& module);

}  // namespace knap::passes
