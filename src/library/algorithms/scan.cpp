// Single-pass scans. A tile is read once, and stays in registers while the look-back finds the
// total of the tiles before it.
#include "library/algorithms/scan.hpp"
#include "library/algorithms/fixed_order.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/output.hpp"
#include "library/group/collectives.hpp"
#include "library/group/lookback.hpp"
#include "library/group/tiles.hpp"
#include "library/tape/folds.hpp"

namespace knap::library {
namespace {

struct ScannedRun {
  /// The inclusive scan's result for each of this item's elements, counting only the subgroup's own
  /// run.
  std::vector<Scalars> results;
  Scalars total;
};

ScannedRun scan_run(const std::vector<Scalars>& elements, const Tiling& tiling, const Apply& op) {
  using detail::Shuffle;
  std::vector<Scalars> results;
  Maybe before_row = maybe(elements[0], false);
  for (auto next = elements.begin(); next != elements.end();) {
    std::vector<Scalars> mine{*next++};
    while (std::ssize(mine) < tiling.vector_width)
      mine.push_back(combine(op, mine.back(), *next++));
    const Scalars in_row = detail::scan_lanes(mine.back(), op);
    const Maybe before_me = combine_present(
        op, before_row, maybe(shuffle_each(Shuffle::up, in_row, 1), subgroup::lane() > 0));
    mine.pop_back();
    for (const Scalars& each : mine) results.push_back(combine_present(op, before_me, each));
    results.push_back(combine_present(op, before_row, in_row));
    before_row = maybe(
        combine_present(op, before_row, shuffle_each(Shuffle::index, in_row, tiling.lanes - 1)),
        true);
  }
  return {results, before_row.value};
}

/// Moves each result of a subgroup's run to the next position, and puts `first` at the start.
void shift_along_run(std::vector<Scalars>& results, const Tiling& tiling, Scalars first) {
  for (auto row = results.begin(); row != results.end(); row += tiling.vector_width) {
    const auto last = row + tiling.vector_width - 1;
    // The last lane passes on its last result of the row before.
    const Scalars passed = select_each(subgroup::lane() == tiling.lanes - 1, first, *last);
    first = std::exchange(*last, shuffle_each(detail::Shuffle::index, passed,
                                              (subgroup::lane() - 1) & (tiling.lanes - 1)));
    std::rotate(row, last, last + 1);
  }
}

Maybe from_start(const Scalars& start, const Maybe& before, const Apply& op) {
  return start.empty() ? before
                       : maybe(combine_present(op, maybe(start, true), before).value, true);
}

void scan_tile(const Array& in, const Array& out, const Lookback& memory, const Apply& op,
               const Scalars& start, const Index& size, const Tiling& tiling) {
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const Index first = tile * tiling.size();
  const ScannedRun run = scan_run(read_tile(in, tiling, first, size).values, tiling, op);
  const Prefix in_tile = across_subgroups(run.total, op);
  const DecoupledLookback lookback(memory, turn, in_tile.total, op);
  const Maybe before =
      from_start(start, combine_present(op, lookback.exclusive_prefix(), in_tile.before), op);
  std::vector<Scalars> results;
  for (const Scalars& each : run.results) results.push_back(combine_present(op, before, each));
  if (!start.empty()) shift_along_run(results, tiling, before.value);
  write_tile(out, tiling, first, size, results);
}

/// The CPU's kernel, whose group is one subgroup. The chunk stays in the core's cache during the
/// look-back.
void scan_rows(const Array& in, const Array& out, const Lookback& memory, const Apply& op,
               const Scalars& start, const Index& size, const Tiling& chunk) {
  const ScratchArray scanned(detail::Space::shared, in.layout(), chunk.size(), "scanned");
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const Index first = tile * chunk.size();
  // Start from a real value, so that the operator never sees an invented one.
  const Scalars total = detail::copy(in.load(first));
  each_row(in, chunk, first, size, [&](const Var<int>& row, const Element& element) {
    const Maybe before_row = maybe(total, row > 0);
    const Scalars in_row = detail::scan_lanes(element.value, op);
    scanned.store(row + subgroup::lane(), combine_present(op, before_row, in_row));
    out.prefetch(first + row, 0);  // overlaps reading the input
    detail::assign_each(
        total, combine_present(op, before_row,
                               shuffle_each(detail::Shuffle::index, in_row, chunk.lanes - 1)));
  });
  const DecoupledLookback lookback(memory, turn, total, op);
  const Maybe before = from_start(start, lookback.exclusive_prefix(), op);
  const int shift = start.empty() ? 0 : 1;
  subgroup::barrier();
  if (shift > 0) if_(subgroup::lane() == 0, [&] { out.store(first, before.value); });
  each_lane_below(cast<int>(min(size - first, chunk.size())) - shift, [&](const Var<int>& i) {
    out.store(first + i + shift, combine_present(op, before, scanned.load(i)));
  });
}

/// Scans the kept elements and then copies of the last, and keeps the first part of the result.
UntypedSpan scan_without_waiting(const ArrayCall& call, const HostArray& a, const void* start,
                                 const Callable& op, const HostArray& to) {
  const SourceLocation here = call.options;
  const HostArray out = flat(checked_destination(to, *op.result, here), here);
  const HostArray kept = call.readable(packed(call.readable(a), here));
  const auto padded = [](const Formula& f) {
    return f.load(0, clamp(as_index(f.load(1, 0)) - 1, 0, f.index()));
  };
  const HostArray in =
      formula_array(call, *kept->layout, kept->size(), padded, {{kept, kept->prefix_length}});
  const HostArray scanned = span_of(detail::scan_array(in, start, op, nullptr, here), *op.result);
  const HostArray length = call.evaluated(kept->prefix_length);  // the destination may overlap it
  copy_prefix(call, truncated(scanned, length, here), out);
  return {};
}

}  // namespace

void scan_into(const ArrayCall& call, const HostArray& in, const HostArray& out, const void* start,
               const std::shared_ptr<const tracing::Lambda>& op) {
  const Layout& layout = *in->layout;
  const TilePolicy policy = scan_policy(call.target(), layout, in->size());
  const Tiling tiling = call.is_on_gpu() ? Tiling::of(call, in, out->widest_element, policy)
                                         : Tiling::for_core(policy);
  const int64_t tiles = tiling.tiles_in(in->size());
  const HostValue first = HostValue::optional(layout, start);
  if (needs_fixed_order(call, layout)) return scan_in_fixed_order(call, in, out, first, op);
  launch_with_lookback(call, tiles, layout, [&](const HostLookback& memory) {
    launch(call,
           {"scan", Groups{tiles, tiling.items()}, scan_registers(layout, in->cost + op->cost)},
           call.is_on_gpu() ? scan_tile : scan_rows, In{in}, Out{out}, memory, op, first,
           in->size(), CompileTime{tiling});
  });
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

UntypedSpan scan_array(const HostArray& a, const void* start, const Callable& op,
                       const HostArray& to, CallOptions options) {
  const ArrayCall call({a, to}, options);
  if (a->is_sparse && to != nullptr && to->size() >= a->size())
    return scan_without_waiting(call, a, start, op, to);
  const HostArray in = converted(call.dense(a), *op.result, options);
  Output out(call, to, *op.result, in->size());
  out.flatten();
  const auto traced = call.trace(op);
  return out.write({in, true, traced.get()}, [&](const HostArray& result) {
    if (has_floats(*op.result) && tape::is_followed(call, {in, result}, traced.get()))
      return tape::scan_axis(call, in, 0, start, op, result);
    const tape::ModeScope detached(tape::Mode::detached);
    scan_into(call, in, result, start, traced);
  });
}

}  // namespace knap::detail
