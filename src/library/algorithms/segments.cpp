// Reductions and scans of segments. Both scan a tile at a time, and a reduction then picks the last
// result of each row.
#include "library/algorithms/segments.hpp"

#include "knap/segments.hpp"
#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/load_balance.hpp"
#include "library/algorithms/search.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/segmented_tile.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/tape/folds.hpp"

namespace knap::library {
namespace {

void write_scan(const SegmentedTile& tile, TilePolicy shape, const Array& out, const Index& first,
                const Var<int>& count, const Scalars& start) {
  each_in_tile(shape, count, [&](const Var<int>& i) {
    out.store(first + i, start.empty() ? tile.inclusive(i) : tile.exclusive(i, start));
  });
}

/// An element of `in` is a value and whether it is a head.
void scan_flagged_tile(const Array& in, const Array& out, const Lookback& memory, const Apply& op,
                       const Scalars& start, const Index& size, TilePolicy shape) {
  const Layout& value = in.part(0).layout();
  const TileTurn turn(memory.turns);
  const Index& number = turn.tile();
  const Index first = number * shape.size();
  const Var<int> count = cast<int>(min(size - first, shape.size()));
  SegmentedTile tile(value, shape, count, op);
  tile.load(in, first, size);
  tile.scan();
  const DecoupledLookback published = tile.publish(memory, turn);
  tile.look_back(published);
  write_scan(tile, shape, out, first, count, start);
}

struct Offset {
  /// The `k`th of a tile. It may be past the last, and is then not to be used.
  Offset(const BalancedTiles& rows, const BalancedTile& part, const Var<int>& k)
      : number(part.first_offset + k),
        before(select(number > 0, rows.offset(clamp(number - 1, 0, rows.offset_count - 1)), 0)),
        value(rows.offset(min(number, rows.offset_count - 1))) {}

  Index number, before, value;
};

/// Calls `use` with each of the tile's offsets. `own` is the one that has this item's number.
void each_offset(const BalancedTiles& rows, const BalancedTile& part, const Offset& own,
                 int in_flight, const std::function<void(const Offset&)>& use) {
  if (runs_on_cores(target())) {
    if_(local_id() == 0, [&] {
      Offset each(rows, part, 0);
      for ([[maybe_unused]] const auto& k : range(part.offsets)) {
        each.value = rows.offset(each.number);
        use(each);
        each.number += 1;
        each.before = each.value;
      }
    });
    return;
  }
  if_(local_id() < part.offsets, [&] { use(own); });
  const int items = items_in_group();
  Var<int> first = local_id() + items;
  while_([&] { return first < part.offsets; },
         [&] {
           std::vector<Offset> some;
           for (int k = 0; k < in_flight; ++k) some.emplace_back(rows, part, first + k * items);
           for (int k = 0; k < in_flight; ++k)
             if_(first + k * items < part.offsets, [&] { use(some[k]); });
           first += in_flight * items;
         });
}

void scan_balanced_tile(const Array& in, const BalancedTiles& rows, const Array& out,
                        const Lookback& memory, const Apply& op, const Scalars& start,
                        TilePolicy shape, bool reduces) {
  const TileTurn turn(memory.turns);
  const Index& number = turn.tile();
  const BalancedTile part = rows.tile(number);
  const Index& first = part.first_element;
  // This is read first, so that its latency passes while the elements arrive.
  const Offset own(rows, part, runs_on_cores(target()) ? Var<int>(0) : local_id());
  SegmentedTile tile(in.layout(), shape, part.elements, op);
  tile.load(in, first, rows.element_count);
  if_((local_id() == 0) & (own.number > 0) & (own.before == first), [&] { tile.mark_head(0); });
  each_offset(rows, part, own, 3, [&](const Offset& each) {
    const Var<bool> is_new =
        check_offset(each.number, each.value, each.before, rows.element_count) &
        ((each.value > each.before) | (each.number == 0));
    const Var<uint64_t> place = cast<uint64_t>(each.value) - cast<uint64_t>(first);
    if_(is_new & (place < cast<uint64_t>(part.elements)),
        [&] { tile.mark_head(cast<int>(place)); });
  });
  require(part.is_consistent, "the offsets fall somewhere, which they may not");
  tile.scan();
  const DecoupledLookback published = tile.publish(memory, turn);
  if (!reduces) {
    tile.look_back(published);
    return write_scan(tile, shape, out, first, part.elements, start);
  }
  const auto write_row = [&](const Offset& end) {
    const Scalars total = tile.inclusive(clamp(cast<int>(end.value - first), 0, part.elements) - 1);
    out.store(end.number - 1,
              select_each(end.value == end.before, start, combine(op, start, total)));
  };
  // Only the tile's first row can have begun in an earlier tile, so the others need not wait.
  each_offset(rows, part, own, 1, [&](const Offset& end) {
    if_(end.number > part.first_offset, [&] { write_row(end); });
  });
  tile.look_back(published);
  if_((local_id() == 0) & (own.number > 0) & (part.offsets > 0), [&] { write_row(own); });
}

void visit_offset(const Array& offsets, const Array& marks, const Index& size, bool marks_heads) {
  const Index i = item_id();
  const Index before = select(i > 0, as_index(offsets.load(max(i - 1, 0))), 0);
  const Index offset = as_index(offsets.load(i));
  const Var<bool> is_valid = check_offset(i, offset, before, size);
  if_(marks_heads ? is_valid & (offset >= 0) : Var<bool>(!is_valid),
      [&] { atomic_store(marks.at<int>(marks_heads ? offset : Index(0)), 1); });
}

std::optional<TilePolicy> tile_for(const ArrayCall& call, const HostArray& values,
                                   const HostArray& others, const HostArray& out,
                                   const tracing::Lambda& op, bool reads_heads) {
  if (values->size() == 0 || needs_fixed_order(call, *values->layout) ||
      tape::is_followed(call, {values, others, out}, &op))
    return std::nullopt;
  return segment_policy(call.target(), *values->layout, values->cost + op.cost, values->size(),
                        reads_heads);
}

// Without tiles, a plain scan runs on the values and their flags, and a second kernel picks from
// its results.

HostArray scan_with_flags(const ArrayCall& call, const HostArray& values, const HostArray& heads,
                          const Callable& op) {
  const HostArray both = zipped(values, heads, call.options);
  const UntypedSpan scanned = detail::scan_array(
      both, nullptr, {restarting(op.apply), both->layout}, nullptr, call.options);
  return taken_from(span_of(scanned, *both->layout), 0, *values->layout, call.options);
}

/// The inputs are the inclusive scan, the heads and the start.
Scalars shifted_result(const Formula& f) {
  const Scalars start = f.load(2, 0);
  return select_each(as<bool>(f.own(1).value[0]) | (f.index() == 0), start,
                     combine(f.lambda(), start, f.load(0, max(f.index() - 1, 0))));
}

/// The inputs are the inclusive scan, the offsets and the start.
Scalars row_total(const Formula& f) {
  const Index end = clamp(as_index(f.load(1, f.index() + 1)), 0, f.size(0));
  const Scalars total = detail::copy(f.load(2, 0));
  if_(end > max(as_index(f.load(1, f.index())), 0),
      [&] { detail::assign_each(total, combine(f.lambda(), total, f.load(0, end - 1))); });
  return total;
}

HostArray heads_at(const ArrayCall& call, const HostArray& offsets, int64_t size) {
  const tape::ModeScope detached(tape::Mode::detached);
  const HostArray marks = call.allocate(detail::layout_of<int>(), size + 1, true);
  launch(call, {"mark_heads", Items{offsets->size()}}, visit_offset, In{offsets}, Out{marks}, size,
         CompileTime{true});
  return converted(detail::sliced(marks, 0, size, 1, call.options), detail::layout_of<bool>(),
                   call.options);
}

void sum_on_tape(const ArrayCall& call, const HostArray& in, const HostArray& offsets,
                 const void* start, const Callable& op, const HostArray& out) {
  const HostArray totals = call.allocate(*op.result, out->size());
  const Layout& number = detail::layout_of<int64_t>();
  HostArray rows;
  {
    const tape::ModeScope detached(tape::Mode::detached);
    detail::reduce_segments({in, offsets}, start, op, {totals, nullptr, op.result, call.options});
    const auto row = [](const Formula& f) {
      return detail::scalars_of(as_index(f.own(0).value) - 1);
    };
    rows = formula_array(call, number, in->size(), row,
                         {{bounds_in(call, converted(offsets, number, call.options),
                                     positions(call, in->size()), {}, true)}});
  }
  tape::note_sums(call, zipped(rows, in, call.options), totals);
  copy_elements(call, totals, out);
}

Results fold_segments(const detail::ErasedSegments& given, const void* start, const Callable& op,
                      bool reduces, const Destination& to) {
  const ArrayCall call({given[0], given[1], to.out}, to.options);
  const HostArray offsets = readable_offsets(call, given[1]);
  const HostArray in = converted(call.dense(given[0]), *op.result, call.options);
  const auto traced = call.trace(op);
  const auto compute = [&](const HostArray& out) {
    if (reduces && op.adds && has_floats(*op.result) && tape::is_followed(call, {in, out}))
      return sum_on_tape(call, in, offsets, start, op, out);
    if (const std::optional<TilePolicy> shape = tile_for(call, in, offsets, out, *traced, false)) {
      const LoadBalance rows(call, offsets, in->size(), shape->size());
      return launch_with_lookback(
          call, rows.tiles, SegmentedTile::status_layout(*op.result),
          [&](const HostLookback& memory) {
            launch(
                call,
                {reduces ? "reduce_segments" : "scan_segments", Groups{rows.tiles, shape->items}},
                scan_balanced_tile, In{in}, rows, Out{out}, memory, traced,
                HostValue::optional(*op.result, start), CompileTime{*shape}, CompileTime{reduces});
          });
    }
    const HostArray heads = heads_at(call, offsets, in->size());
    if (!reduces) return segmented_scan(call, in, heads, start, op, out);
    const HostArray scanned = scan_with_flags(call, in, heads, op);
    copy_elements(
        call,
        formula_array(
            call, *op.result, out->size(), row_total,
            {{scanned, offsets, detail::host_value(*op.result, start)}, {in->size()}, {}, traced}),
        out);
  };
  const int64_t size = reduces ? offsets->size() - 1 : in->size();
  if (size == 0) check_offsets(call, offsets, in->size(), nullptr);
  // A tile with no elements reads one of another tile's, so even a scan cannot work in place.
  return write_result(call, to, {reduces ? to.element : op.result}, size,
                      {{in, false, traced.get()}, {offsets}}, compute);
}

}  // namespace

void segmented_scan(const ArrayCall& call, const HostArray& values, const HostArray& heads,
                    const void* start, const Callable& op, const HostArray& out) {
  const auto traced = call.trace(op);
  const std::optional<TilePolicy> shape = tile_for(call, values, heads, out, *traced, true);
  if (!shape) {
    const HostArray scanned = scan_with_flags(call, values, heads, op);
    return copy_elements(
        call,
        start == nullptr
            ? scanned
            : formula_array(
                  call, *op.result, out->size(), shifted_result,
                  {{scanned, heads, detail::host_value(*op.result, start)}, {}, {}, traced}),
        out);
  }
  const int64_t tiles = divide_up(values->size(), shape->size());
  const HostArray in = zipped(values, heads, call.options);
  launch_with_lookback(
      call, tiles, SegmentedTile::status_layout(*op.result), [&](const HostLookback& memory) {
        launch(call, {"segmented_scan", Groups{tiles, shape->items}}, scan_flagged_tile, In{in},
               Out{out}, memory, traced, HostValue::optional(*op.result, start), values->size(),
               CompileTime{*shape});
      });
}

void check_offsets(const ArrayCall& call, const HostArray& offsets, int64_t size,
                   const HostArray& is_bad) {
  const tape::ModeScope detached(tape::Mode::detached);
  launch(call, {"check_offsets", Items{offsets->size()}}, visit_offset, In{offsets},
         Out{is_bad != nullptr ? is_bad : call.allocate(detail::layout_of<int>(), 1)}, size,
         CompileTime{false});
}

}  // namespace knap::library

namespace knap::detail {

Results reduce_segments(const ErasedSegments& rows, const void* start, const Callable& op,
                        const Destination& to) {
  return library::fold_segments(rows, start, op, true, to);
}

Results scan_segments(const ErasedSegments& rows, const void* start, const Callable& op,
                      const Destination& to) {
  return library::fold_segments(rows, start, op, false, to);
}

}  // namespace knap::detail
