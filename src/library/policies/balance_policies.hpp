// The tuning policies of the searches, merges and segmented algorithms.
#pragma once

#include "knap/shape.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {

/// The type in which to keep a small number in shared memory, where `narrow` would do.
detail::Scalar small_shared_type(const Target& target, detail::Scalar narrow);

/// How many parts each step of a search for a tile's boundary cuts its range into.
int search_arity(const Target& target);
/// With more tiles than this, a launch of its own finds their boundaries.
int64_t most_tiles_that_search(const Target& target);

/// For the `SegmentedTile`s of `size` values. `cost` is that of reading and combining a value.
/// Absent if no tile fits.
std::optional<TilePolicy> segment_policy(const Target& target, const Layout& value, int64_t cost,
                                         int64_t size, bool reads_heads = false);

/// For a merge or a set operation of `size` elements in all. `value` may be null.
TilePolicy merge_tile_policy(const Target& target, const Layout& key, const Layout* value,
                             int64_t cost, int64_t size);

/// The levels of the tree of samples for a binary search, or 0 if a tree would not pay.
int search_tree_levels(const Target& target, int64_t size, int64_t element_bytes, int64_t searches);

/// Up to this many searches get an item each. An item of a histogram would run many in turn.
int64_t most_searches_apart(const Target& target);

struct FindPolicy {
  /// An array of up to this many elements is read whole, in one launch.
  int64_t most_to_reduce;
  TilePolicy tile;
  /// How many tiles a group reads before it looks whether another has found a match.
  int tiles_at_once;
  /// 0 means one for each thread of the CPU.
  int64_t groups;
};
FindPolicy find_policy(const Target& target, int64_t read_bytes);

/// Into how many chunks a scan along an outer axis cuts each of its lines.
int64_t line_chunks(const Target& target, int64_t lines, int64_t length);

}  // namespace knap::library
