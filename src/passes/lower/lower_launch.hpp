// Replaces a kernel's abstract launch ids by code that computes them: on a GPU from the hardware's
// ids, and on a CPU from loops over the jobs that the call is given.
#pragma once

#include "knap/target.hpp"
#include "passes/builder.hpp"
#include "passes/variant.hpp"

namespace knap::passes {

/// A thread takes `items_per_thread` neighbours in the last dimension of `Items`.
/// Returns how many items each thread takes.
int lower_launch_for_gpu(ir::Module& module, const Target& target, const Variant& variant);

/// The most items in a run, the consecutive items of one job. A run's length is a multiple of the
/// items that run side by side.
inline constexpr int64_t max_run_length = 1 << 15;

/// The most items that merged dimensions may have between them.
inline constexpr int64_t max_merged_items = 32;

/// A job is one group of `Groups`, or a run within one row of `Items`.
/// Returns how many vectors of items run side by side.
int lower_launch_for_cpu(ir::Module& module, const Target& target, const Variant& variant);

}  // namespace knap::passes
