// Thread coarsening. With one item per GPU thread, each thread has only one narrow load in flight,
// which cannot saturate memory bandwidth. A thread that takes neighbouring items can use wide
// accesses instead.
#pragma once

#include "passes/lower/launch_rewriter.hpp"

namespace knap::passes {

/// How many of an `Items` kernel's items one thread should take, if its views are aligned.
int choose_items_per_thread(const Function& kernel, int rank);

/// Copies the body for `count` items starting at `first`, statement by statement, so that their
/// accesses are adjacent. Items are independent, so any interleaving is correct.
void copy_interleaved(LaunchRewriter& out, const Position& first, int count);

}  // namespace knap::passes
