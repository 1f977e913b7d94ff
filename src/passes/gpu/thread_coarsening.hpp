// Thread coarsening. With one item per GPU thread, each thread has only one narrow load in flight,
// which cannot saturate memory bandwidth. A thread that takes neighbouring items can use wide
// accesses instead. Where those are not possible, it takes items that are a group's width apart, so
// that each of its narrow accesses is still coalesced.
#pragma once

#include "passes/lower/launch_rewriter.hpp"

namespace knap::passes {

struct Coarsening {
  int items_per_thread = 1;
  bool are_neighbours = false;
};

/// For an `Items` kernel.
Coarsening choose_coarsening(const Function& kernel, int rank, bool are_views_aligned);

/// Copies the body for `count` items starting at `first`, statement by statement, so that their
/// accesses are adjacent. Items are independent, so any interleaving is correct.
void copy_interleaved(LaunchRewriter& out, const Position& first, int count, int64_t step);

}  // namespace knap::passes
