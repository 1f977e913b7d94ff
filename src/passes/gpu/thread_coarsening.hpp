// One item per GPU thread cannot reach the memory's speed, since each thread then has only one
// narrow load in flight. A thread that takes neighbouring items can use wide accesses instead.
#pragma once

#include "passes/lower/launch_rewriter.hpp"

namespace knap::passes {

/// How many of an `Items` kernel's items one thread should take, if its views are aligned.
int choose_items_per_thread(const Function& kernel, int rank);

/// Copies the body for `count` items from `first` on, statement by statement, so that their
/// accesses sit side by side. Items are independent, so any interleaving is right.
void copy_interleaved(LaunchRewriter& out, const Position& first, int count);

}  // namespace knap::passes
