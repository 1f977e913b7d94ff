// A merge sort for a CPU, or for elements too large for a tile. Each pass merges neighbouring runs,
// and each item writes one segment of the result. A binary search along the merge path finds where
// the segment starts in the two runs.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/merge_path.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

/// The two runs that are merged to give the element at `position`.
RunPair runs_around(const Index& position, const Index& width, const Index& size) {
  return {position & (-2 * width), width, size};
}

/// Finds where the item's segment starts in the first run.
void find_split(const Array& from, const Array& splits, const Apply& comes_before,
                const Index& size, const Index& width, int segment) {
  const Index first = item_id() * segment;
  const RunPair runs = runs_around(first, width, size);
  splits.at<int64_t>(item_id()) =
      split_of<int64_t>([&](const Index& i) { return from.load(i); }, comes_before, runs.begin,
                        runs.middle, runs.end, first, 2);
}

/// Flags splits that cross, which would lose elements. A comparison that is not a strict weak order
/// can cause them.
void check_split(const Array& splits, const Array& crossed, const Index& size, const Index& width,
                 int segment) {
  const RunPair runs = runs_around(item_id() * segment, width, size);
  if_((item_id() + 1) * segment < runs.end, [&] {
    const Index taken = splits.at<int64_t>(item_id() + 1) - splits.at<int64_t>(item_id());
    if_(taken < 0 || taken > segment,
        [&] { atomic_store(crossed.at<int>(runs.begin / (2 * segment)), popcount(width - 1)); });
  });
}

void merge(const Array& from, const Array& to, const Apply& comes_before, Index left,
           const Index& left_end, Index right, const Index& right_end, const Index& first) {
  for (const auto& i : range(first, first + (left_end - left) + (right_end - right))) {
    Var<bool> takes_right = left == left_end;
    if_(!takes_right && right < right_end, [&] {
      const Scalars candidate = from.load(right);
      takes_right = precedes(comes_before, candidate, from.load(left));
    });
    to.store(i, from.load(select(takes_right, right, left)));
    left += cast<int>(!takes_right);
    right += cast<int>(takes_right);
  }
}

void merge_short_runs(const Array& from, const Array& to, const Apply& comes_before,
                      const Index& size, const Index& width, int segment) {
  const Index first = item_id() * segment;
  for (const auto& begin : range(first, min(first + segment, size), 2 * width)) {
    const RunPair runs = runs_around(begin, width, size);
    merge(from, to, comes_before, runs.begin, runs.middle, runs.middle, runs.end, begin);
  }
}

// Runs whose splits crossed are concatenated instead of merged.
void merge_segment(const Array& from, const Array& to, const Array& splits, const Array& crossed,
                   const Apply& comes_before, const Index& size, const Index& width, int segment) {
  const Index first = item_id() * segment;
  const RunPair runs = runs_around(first, width, size);
  const Index end = min(first + segment, runs.end);
  Index left = min(first, runs.middle);
  Index left_end = min(end, runs.middle);
  if_(crossed.at<int>(runs.begin / (2 * segment)) != popcount(width - 1), [&] {
    left = splits.at<int64_t>(item_id());
    left_end = select(
        end < runs.end, [&] { return Index(splits.at<int64_t>(item_id() + 1)); }, runs.middle);
  });
  merge(from, to, comes_before, left, left_end, runs.middle + first - left,
        runs.middle + end - left_end, first);
}

}  // namespace

void merge_sort(const ArrayCall& call, DoubleBuffer& buffers, const Comparison& comes_before) {
  const int64_t size = buffers.from->size();
  const CompileTime segment{merge_segment_policy(call.target())};
  const int64_t segments = divide_up(size, segment.value);
  const detail::Shape shape = scalar_launch(call, segments);
  const HostArray splits = call.allocate(detail::layout_of<int64_t>(), segments);
  // For each pair of runs, the number of the latest pass in which its splits crossed.
  const HostArray crossed = call.allocate(detail::layout_of<int>(), segments / 2 + 1, true);
  for (int64_t width = 1; width < size; width *= 2, buffers.swap()) {
    const In from{buffers.from};
    const Out to{buffers.to};
    if (width < segment.value) {
      launch(call, {"merge_short_runs", shape}, merge_short_runs, from, to, comes_before, size,
             width, segment);
      continue;
    }
    launch(call, {"find_splits", shape}, find_split, from, Out{splits}, comes_before, size, width,
           segment);
    launch(call, {"check_splits", shape}, check_split, In{splits}, Out{crossed}, size, width,
           segment);
    launch(call, {"merge", shape}, merge_segment, from, to, In{splits}, In{crossed}, comes_before,
           size, width, segment);
  }
}

}  // namespace knap::library
