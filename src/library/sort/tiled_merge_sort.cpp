// A merge sort for any comparison on a GPU, by merge paths (Odeh, Green and others, 2012). One
// kernel sorts each tile in shared memory. Each pass then merges neighbouring runs, one tile of the
// result for each group.
//
// A comparison that is not a strict weak order can make neighbouring paths disagree, which would
// lose elements. A kernel that sees this sets a flag. Later passes then do nothing, and the input
// of the pass that failed becomes the result.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/merge_path.hpp"
#include "library/sort/merge_tile.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

/// `from` and `to` may be the same. A tile that fails keeps its order.
void sort_tile(const Array& from, const Array& to, const Array& failures, const Apply& comes_before,
               const Index& size, const Index& passes, TilePolicy shape) {
  if_(group_id() == 0, [&] {
    each_item_below(cast<int>(passes) + 1,
                    [&](const Var<int>& pass) { failures.at<int>(pass) = 0; });
  });
  const Index first = group_id() * shape.size();
  const Var<int> count = cast<int>(min(size - first, shape.size()));
  const MergeTile tile(from.layout(), shape, count, comes_before);
  const auto at = [&](const Var<int>& i) { return first + i; };
  tile.load(from, at);
  tile.sort();
  tile.write_or_copy(from, at, to, first);
}

/// The two runs whose merge gives the tile, where a run has `run_tiles` tiles.
RunPair runs_of(const Index& tile, const Index& run_tiles, int tile_size, const Index& size) {
  return {(tile & (-2 * run_tiles)) * tile_size, run_tiles * tile_size, size};
}

/// The groups are small, so that the scattered loads are spread over all the multiprocessors.
void find_splits(const Array& from, const Array& splits, const Array& failures,
                 const Apply& comes_before, const Index& size, const Index& run_tiles,
                 const Index& pass, int tile_size, int arity) {
  const Index position = item_id() * tile_size;
  if_(position >= size || failures.at<int>(pass) != 0, [] { return_(); });
  const RunPair runs = runs_of(item_id(), run_tiles, tile_size, size);
  splits.at<int64_t>(item_id()) =
      split_of<int64_t>([&](const Index& i) { return from.load(i); }, comes_before, runs.begin,
                        runs.middle, runs.end, position, {arity});
}

/// As `split_of`, for two positions at once. In each step, each half of the group cuts its range
/// into a part for each item.
std::array<Index, 2> splits_by_group(const Array& from, const Apply& comes_before,
                                     const RunPair& runs, const Index& first, const Index& end) {
  const int parts = group_size() / 2;
  const Var<int> half = local_id() / parts;
  const Index position = select(half == 0, first, end);
  Index low = max(runs.begin, position - (runs.end - runs.middle));
  Index high = min(position, runs.middle);
  Index longest = runs.middle - runs.begin;
  while_([&] { return longest > 0; },
         [&] {
           longest /= parts;
           const auto probe = [&](const Var<int>& part) {
             return low + part * (longest + 1) + longest;
           };
           const Index left = probe(local_id() % parts);
           Var<int> is_before;
           if_(left < high, [&] {
             const Scalars right = from.load(runs.middle + position - left - 1);
             is_before = cast<int>(!precedes(comes_before, right, from.load(left)));
           });
           const Var<int> passed =
               workgroup::reduce(is_before << (16 * half)) >> (16 * half) & 0xFFFF;
           high = min(high, probe(passed));
           low = min(low + passed * (longest + 1), high);
         });
  return {workgroup::broadcast(low, 0), workgroup::broadcast(low, parts)};
}

/// `failures[pass]` is the number of the pass that has failed before it, counting from 1, or else
/// 0.
void merge_tile(const Array& from, const Array& to, const Array& splits, const Array& failures,
                const Apply& comes_before, const Index& size, const Index& run_tiles,
                const Index& pass, TilePolicy shape, bool fuses_search) {
  const auto fail_if = [&](const Var<bool>& has_failed, const Var<int>& number) {
    if_(has_failed, [&] {
      if_(local_id() == 0, [&] { atomic_store(failures.at<int>(pass + 1), number); });
      return_();
    });
  };
  fail_if(failures.at<int>(pass) != 0, failures.at<int>(pass));
  const RunPair runs = runs_of(group_id(), run_tiles, shape.size(), size);
  const Index first = group_id() * shape.size();
  const Index end = min(first + shape.size(), runs.end);
  Index left;
  Index left_end;
  if (fuses_search) {
    const std::array found = splits_by_group(from, comes_before, runs, first, end);
    left = found[0];
    left_end = found[1];
  } else {
    left = splits.at<int64_t>(group_id());
    left_end = select(end < runs.end, splits.at<int64_t>(min(group_id() + 1, group_count() - 1)),
                      runs.middle);
  }
  fail_if(left_end < left || left_end - left > end - first, cast<int>(pass) + 1);

  const Var<int> count = cast<int>(end - first);
  const Var<int> from_left = cast<int>(left_end - left);
  const Index right = runs.middle + first - left;
  const MergeTile tile(from.layout(), shape, count, comes_before);
  tile.load(from,
            [&](const Var<int>& i) { return select(i < from_left, left, right - from_left) + i; });
  tile.merge(from_left);
  fail_if(tile.has_failed(), cast<int>(pass) + 1);
  tile.write(to, first);
}

/// Copies the input of the pass that failed, if that input is in the other buffer.
void recover(const Array& other, const Array& result, const Array& failures, const Index& size,
             const Index& passes) {
  const Var<int> failed = failures.at<int>(passes);
  if_(failed != 0 && (passes - failed) % 2 == 0, [&] {
    for (const auto& i : parallel(range(size))) result.store(i, other.load(i));
  });
}

}  // namespace

void tiled_merge_sort(const ArrayCall& call, DoubleBuffer& buffers, const Comparison& comes_before,
                      const MergePolicy& policy) {
  const int64_t size = buffers.from->size();
  const int64_t runs = divide_up(size, policy.sort.size());
  const int64_t passes = std::bit_width(static_cast<uint64_t>(runs - 1));
  // The first kernel works in place if that makes the last pass end where the elements began.
  const HostArray input = buffers.from;
  const HostArray failures = call.allocate(detail::layout_of<int>(), passes + 1);
  if (passes % 2 == 1) buffers.swap();
  launch(call, {"sort_tiles", Groups{runs, policy.sort.items}}, sort_tile, In{input},
         Out{buffers.from}, Out{failures}, comes_before, size, passes, CompileTime{policy.sort});
  if (passes == 0) return;

  const int64_t tiles = divide_up(size, policy.merge.size());
  const HostArray splits =
      call.allocate(detail::layout_of<int64_t>(), policy.fuses_search ? 0 : tiles);

  for (int64_t pass = 0; pass < passes; ++pass, buffers.swap()) {
    const int64_t run_tiles = int64_t{policy.sort.items / policy.merge.items} << pass;
    launch(call, {"find_splits", Groups{divide_up(splits->size(), 32), 32}}, find_splits,
           In{buffers.from}, Out{splits}, In{failures}, comes_before, size, run_tiles, pass,
           CompileTime{policy.merge.size()}, CompileTime{policy.arity});
    launch(call, {"merge_tiles", Groups{tiles, policy.merge.items}}, merge_tile, In{buffers.from},
           Out{buffers.to}, In{splits}, Out{failures}, comes_before, size, run_tiles, pass,
           CompileTime{policy.merge}, CompileTime{policy.fuses_search});
  }
  launch(call, {"recover", Groups{std::min<int64_t>(tiles, 1024), policy.merge.items}}, recover,
         In{buffers.to}, Out{buffers.from}, In{failures}, size, passes);
}

}  // namespace knap::library
