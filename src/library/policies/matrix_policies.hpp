// The tiles of matrix products and of attention. The kernel depends only on the target and the
// sizes, so that a bundle's rehearsal picks the same one as the real run.
#pragma once

#include "library/policies/policies.hpp"

namespace knap::library {

struct GemmTile {
  int rows, cols, depth;
  int items, stages;
  /// If 1, a group takes many tiles in one pipeline, which fetches the next while it stores the
  /// last.
  int is_persistent = 0;
};

struct GemmProblem {
  detail::Scalar element;
  bool allows_tf32;
  bool is_reproducible;
  bool may_split;
  /// Both factors have the depth as their fastest dimension.
  bool are_depth_major;
  int64_t batch, rows, cols, depth;
};

struct GemmPolicy {
  GemmTile tile;
  /// How far apart the tiles are, which on a CPU may be less than their size.
  int64_t row_step, col_step;
  /// How many groups share the depth of one tile.
  int64_t splits = 1;
};

/// `threads` are a CPU's.
GemmPolicy gemm_policy(const Target& target, const GemmProblem& problem, int threads);

/// How many multiprocessors the policies assume.
int usual_processors(const Target& target);
/// Whether a factor that is read this many times is worth storing first, as whole aligned rows.
bool should_store_factor(const Target& target, int64_t uses);
/// Whether it is also worth turning, so that the depth is its fastest dimension.
bool prefers_depth_major(const Target& target, detail::Scalar element, bool allows_tf32,
                         int64_t uses);

struct AttentionTile {
  int queries, keys, width, value_width;
  int items, stages;
};

struct AttentionProblem {
  detail::Scalar element;
  bool is_reproducible;
  int64_t heads, queries, keys, width, value_width;
};

struct AttentionPolicy {
  AttentionTile tile;
  /// How many groups share the keys of one tile of queries.
  int64_t splits = 1;
  int max_registers = 0;
};

/// Nothing if even the smallest tiles do not fit.
std::optional<AttentionPolicy> attention_policy(const Target& target,
                                                const AttentionProblem& problem, int threads);

}  // namespace knap::library
