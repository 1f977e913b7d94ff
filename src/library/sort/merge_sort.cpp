// A merge sort for a CPU, or for elements too large for a tile. Each pass merges neighbouring runs,
// and each item writes two segments of the result. A binary search along the merge path finds where
// a segment starts in the two runs.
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
                        runs.middle, runs.end, first);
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

/// A merge in progress.
struct Merge {
  Index left, left_end, right, right_end, out;

  Index length() const { return (left_end - left) + (right_end - right); }
  Index shorter_run() const { return min(left_end - left, right_end - right); }
};

/// Random keys would defeat a branch predictor, so a step has no branches. Each step waits for the
/// one before, so two merges take turns.
void merge_both(const Array& from, const Array& to, const Apply& comes_before, const Index& size,
                std::array<Merge, 2> merges) {
  const auto load_either = [&](const Var<bool>& takes_right, const Index& left,
                               const Index& right) {
    return from.load(left ^ ((left ^ right) & -cast<int64_t>(takes_right)));
  };
  const auto step = [&](Merge& m) {
    const Scalars right = from.load(min(m.right, size - 1));
    const Var<bool> is_less = precedes(comes_before, right, from.load(min(m.left, size - 1)));
    const Var<bool> takes_right = (m.right < m.right_end) & (is_less | (m.left == m.left_end));
    to.store(m.out++, load_either(takes_right, m.left, m.right));
    m.left += cast<int64_t>(!takes_right);
    m.right += cast<int64_t>(takes_right);
  };
  // For this many steps no run can end, so nothing needs checking.
  const auto safe = [&] { return min(merges[0].shorter_run(), merges[1].shorter_run()); };
  while_([&] { return safe() >= 8; },
         [&] {
           const Index steps = safe();
           const std::array sums{merges[0].left + merges[0].right,
                                 merges[1].left + merges[1].right};
           for (const auto& i : range(steps)) {
             for (size_t k = 0; k < merges.size(); ++k) {
               Merge& m = merges[k];
               const Index at_left = sums[k] + i - m.right;
               const Scalars right = from.load(m.right);
               const Scalars left = from.load(at_left);
               const Var<bool> takes_right = precedes(comes_before, right, left);
               // A C compiler would make a branch of several selects on one condition.
               to.store(m.out + i, left.size() == 1 ? select_each(takes_right, right, left)
                                                    : load_either(takes_right, at_left, m.right));
               m.right += cast<int64_t>(takes_right);
             }
           }
           for (size_t k = 0; k < merges.size(); ++k) {
             merges[k].left = sums[k] + steps - merges[k].right;
             merges[k].out += steps;
           }
         });
  // Only the array's end cuts a merge short, so the second is never the longer.
  for ([[maybe_unused]] const auto& i : range(merges[1].length()))
    std::ranges::for_each(merges, step);
  for ([[maybe_unused]] const auto& i : range(merges[0].length())) step(merges[0]);
}

/// Sorts each `length` elements in registers, with an item for each run, so that a CPU uses its
/// vectors. The network exchanges only neighbours, and so is stable.
void sort_first_runs(const Array& from, const Array& to, const Apply& comes_before,
                     const Index& size, int length) {
  const Index first = item_id() * length;
  std::vector<Scalars> run;
  run.reserve(length);
  for (int k = 0; k < length; ++k) run.push_back(from.load(min(first + k, size - 1)));
  for (int round = 0; round < length; ++round) {
    for (int k = round % 2; k + 1 < length; k += 2) {
      const Var<bool> swaps = (first + (k + 1) < size) & precedes(comes_before, run[k + 1], run[k]);
      const Scalars earlier = select_each(swaps, run[k + 1], run[k]);
      run[k + 1] = select_each(swaps, run[k], run[k + 1]);
      run[k] = earlier;
    }
  }
  for (int k = 0; k < length; ++k) if_(first + k < size, [&] { to.store(first + k, run[k]); });
}

void merge_short_runs(const Array& from, const Array& to, const Apply& comes_before,
                      const Index& size, const Index& width, int segment) {
  const Index first = item_id() * 2 * segment;
  const auto merge_at = [&](const Index& begin) {
    const RunPair runs(min(begin, size), width, size);
    return Merge{runs.begin, runs.middle, runs.middle, runs.end, runs.begin};
  };
  for (const auto& begin : range(first, min(first + 2 * segment, size), 4 * width))
    merge_both(from, to, comes_before, size, {merge_at(begin), merge_at(begin + 2 * width)});
}

// Runs whose splits crossed are concatenated instead of merged.
void merge_segments(const Array& from, const Array& to, const Array& splits, const Array& crossed,
                    const Apply& comes_before, const Index& size, const Index& width, int segment) {
  const RunPair runs = runs_around(item_id() * 2 * segment, width, size);
  const Var<bool> is_merged = crossed.at<int>(runs.begin / (2 * segment)) != popcount(width - 1);
  const auto split_before = [&](const Index& number) {
    return select(
        is_merged && number * segment < runs.end, [&] { return Index(splits.at<int64_t>(number)); },
        min(number * segment, runs.middle));
  };
  const auto merge_of = [&](const Index& number) {
    const Index first = min(number * segment, runs.end);
    const Index left = split_before(number);
    const Index left_end = split_before(number + 1);
    return Merge{left, left_end, runs.middle + first - left,
                 runs.middle + min(first + segment, runs.end) - left_end, first};
  };
  merge_both(from, to, comes_before, size, {merge_of(2 * item_id()), merge_of(2 * item_id() + 1)});
}

}  // namespace

void merge_sort(const ArrayCall& call, DoubleBuffer& buffers, const Comparison& comes_before) {
  const int64_t size = buffers.from->size();
  const CompileTime segment{merge_segment_policy(call.target())};
  const int64_t segments = divide_up(size, segment.value);
  const detail::Shape shape = scalar_launch(call, segments);
  const detail::Shape in_pairs = scalar_launch(call, divide_up(segments, 2));
  const HostArray splits = call.allocate(detail::layout_of<int64_t>(), segments);
  // For each pair of runs, the number of the latest pass in which its splits crossed.
  const HostArray crossed = call.allocate(detail::layout_of<int>(), segments / 2 + 1, true);
  const int first_length = first_run_policy(*buffers.from->layout, comes_before->cost);
  if (first_length > 1) {
    launch(call, {"sort_first_runs", Items{divide_up(size, first_length)}}, sort_first_runs,
           In{buffers.from}, Out{buffers.to}, comes_before, size, CompileTime{first_length});
    buffers.swap();
  }
  for (int64_t width = first_length; width < size; width *= 2, buffers.swap()) {
    const In from{buffers.from};
    const Out to{buffers.to};
    if (width < segment.value) {
      launch(call, {"merge_short_runs", in_pairs}, merge_short_runs, from, to, comes_before, size,
             width, segment);
      continue;
    }
    launch(call, {"find_splits", shape}, find_split, from, Out{splits}, comes_before, size, width,
           segment);
    launch(call, {"check_splits", shape}, check_split, In{splits}, Out{crossed}, size, width,
           segment);
    launch(call, {"merge", in_pairs}, merge_segments, from, to, In{splits}, In{crossed},
           comes_before, size, width, segment);
  }
}

}  // namespace knap::library
