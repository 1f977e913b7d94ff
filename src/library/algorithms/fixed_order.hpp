// Reductions and scans for `Math::reproducible`. Each item folds a set of elements that depends
// only on the size, and the totals are folded in the same way, so the result does not depend on
// groups, subgroups or cores. Programs rely on the resulting bits: the order must never change.
#pragma once

#include "library/algorithms/fold.hpp"

namespace knap::library {

inline bool needs_fixed_order(const ArrayCall& call, const Layout& layout) {
  return detail::is_in_fixed_order(layout, call.options);
}

// The calls below work in levels. These are the steps of one level, for sharded arrays.

/// How many elements of a row of `length` are folded together, and into how many totals.
struct FixedChunk {
  int64_t size;
  int64_t totals;
};
FixedChunk fixed_chunk(bool commutes, int64_t length);
/// Writes the totals of each chunk of `rows` rows.
void fold_chunks(const Reduction& reduction, const HostArray& in, const Reduction::Partials& totals,
                 int64_t rows, int64_t length, FixedChunk chunk);

inline constexpr int64_t run_length = 16;
/// The totals of the first `count` runs.
HostArray fold_runs(const ArrayCall& call, const HostArray& in, int64_t count,
                    const std::shared_ptr<const tracing::Lambda>& op);
/// Scans each run, from the inclusive scan of the runs' totals.
void scan_runs(const ArrayCall& call, const HostArray& in, const HostArray& out,
               const HostArray& scanned_totals, const HostValue& start,
               const std::shared_ptr<const tracing::Lambda>& op);

/// Each element of `out` gets the total of `length` elements.
void reduce_in_fixed_order(const Reduction& reduction, const HostArray& in, const HostArray& out,
                           int64_t length);

/// The scan is inclusive if `start` has no scalars.
void scan_in_fixed_order(const ArrayCall& call, const HostArray& in, const HostArray& out,
                         const HostValue& start, const std::shared_ptr<const tracing::Lambda>& op);

}  // namespace knap::library
