// Reductions. Each group folds one chunk of a row, and the chunks' totals are then reduced in the
// same way. The chunks depend only on the size, so float results are the same on every run.
#include "library/algorithms/reduce.hpp"
#include "library/algorithms/fixed_order.hpp"
#include "library/graph/output.hpp"
#include "library/group/collectives.hpp"
#include "library/group/tile_status.hpp"
#include "library/group/tiles.hpp"
#include "library/tape/folds.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// The position of a row in an array of rank 2 or 3, where `height` is the second extent.
Position position_of_row(const Array& in, const Index& row, const Index& height) {
  if (in.rank() == 2) return {row.knap_ref()};
  return {(row / height).knap_ref(), (row % height).knap_ref()};
}

/// A row has `row_units * unit` elements, a form that shows the compiler how the rows of a flat
/// array are aligned. A `unit` of 0 means that each row starts at index 0.
void fold_chunk(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                const Index& row_units, const Index& height, const Index& chunk_tiles, int unit,
                const Tiling& tiling, bool commutes, InitialValue initial) {
  const Fold fold(start, op, initial);
  const Index row = group_id(0) * row_units * unit;
  const Index begin = row + group_id(1) * chunk_tiles * tiling.size();
  const Index end = min(begin + chunk_tiles * tiling.size(), row + row_units * std::max(unit, 1));
  const Element total =
      fold.range(in.rank() == 1 ? in : in.row(position_of_row(in, group_id(0), height)), tiling,
                 begin, end, commutes);
  if_(flat_local_id() == 0,
      [&] { totals.store(group_id(0) * group_count(1) + group_id(1), fold.finished(total)); });
}

/// One row in one launch: the last group waits for the totals of all the others.
void fold_and_gather(const Array& in, const Array& out, const TileStatus& status,
                     const Scalars& start, const Apply& op, const Index& size,
                     const Index& chunk_tiles, const Tiling& tiling, bool commutes,
                     InitialValue initial) {
  const Fold fold(start, op, initial);
  const Index begin = group_id() * chunk_tiles * tiling.size();
  const Element own =
      fold.range(in, tiling, begin, min(begin + chunk_tiles * tiling.size(), size), commutes);
  const auto scalars = [](const Element& each) {
    return each.is_kept ? detail::joined({each.value, {*each.is_kept}}) : each.value;
  };
  const Index others = group_count() - 1;
  if_(group_id() < others, [&] {
    if_(local_id() == 0,
        [&] { status.publish(group_id(), scalars(own), code_of(TileState::has_total)); });
    return_();
  });
  const Element total = fold.empty_total();
  if_(others > 0, [&] {
    const Element mine = fold.empty_total();
    const Index share = (others + (tiling.items() - 1)) / tiling.items();
    for (const auto& group : range(local_id() * share, min((local_id() + 1) * share, others))) {
      const Element next = fold.empty_total();
      while_([&] { return status.read(group, scalars(next)) == 0U; }, [] {});
      fold.add(mine, next);
    }
    fold.add(total, fold.across_group(mine));
  });
  fold.add(total, own);
  if_(local_id() == 0, [&] { out.store(0, fold.finished(total)); });
}

/// One item folds each chunk of each row, and neighbouring items take neighbouring rows. If the
/// operator commutes, a row's chunks are interleaved, so that the items also read neighbouring
/// memory when there are few rows. The launch has the chunks, and then the dimensions that number
/// the rows.
void fold_by_item(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                  const Index& length, bool commutes, InitialValue initial) {
  const Fold fold(start, op, initial);
  const bool has_two = in.rank() == 3;
  const Index row = has_two ? item_id(1) * item_count(2) + item_id(2) : item_id(1);
  const Array line = in.rank() == 1 ? in
                     : has_two      ? in.row({item_id(1).knap_ref(), item_id(2).knap_ref()})
                                    : in.row({row.knap_ref()});
  const Index chunks = item_count(0);
  const Index share = (length + chunks - 1) / chunks;
  const Index step = commutes ? chunks : Index(1);
  const Index origin = in.rank() == 1 ? row * length : Index(0);
  Index next = origin + (commutes ? item_id(0) : item_id(0) * share);
  const Index end = commutes ? origin + length : min(next + share, origin + length);
  const Element total = fold.empty_total();
  for (const int in_flight : {8, 1}) {
    while_([&] { return next + (in_flight - 1) * step < end; },
           [&] {
             std::vector<Position> positions;
             for (int k = 0; k < in_flight; ++k)
               positions.push_back({(next + k * step).knap_ref()});
             fold.add(total, fold.tree(line.read(positions)));
             next += in_flight * step;
           });
  }
  totals.store(row * chunks + item_id(0), fold.finished(total));
}

/// A few neighbouring lanes fold each row, for an operator that commutes. A group has a row for
/// each team.
void fold_by_team(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                  const Index& rows, const Index& length, const Index& height, int team,
                  InitialValue initial) {
  const Fold fold(start, op, initial);
  const Index number = group_id() * (items_in_group() / team) + flat_local_id() / team;
  const Index row = min(number, rows - 1);
  const Array line = in.rank() == 1 ? in : in.row(position_of_row(in, row, height));
  const Index origin = in.rank() == 1 ? row * length : Index(0);
  const Var<int> member = flat_local_id() % team;
  const Element total = fold.empty_total();
  constexpr int in_flight = 8;
  const auto add_batch = [&](const Var<int>& first, bool is_whole) {
    const Var<int> left = cast<int>(length) - first - member;
    std::vector<Position> positions;
    for (int k = 0; k < in_flight; ++k)
      positions.push_back(
          {(origin + (first + member) + (is_whole ? Var<int>(k * team) : min(k * team, left - 1)))
               .knap_ref()});
    Elements elements = line.read(positions);
    for (int k = 0; k < in_flight && !is_whole; ++k)
      elements[k].is_kept = (is_kept(elements[k]) & (k * team < left)).knap_ref();
    fold.add(total, fold.tree(elements));
  };
  const Var<int> whole = cast<int>(length) & -(in_flight * team);
  for (const auto& first : range(0, whole, in_flight * team)) add_batch(first, true);
  if_(whole < cast<int>(length), [&] { add_batch(whole, false); });
  for (int distance = team / 2; distance > 0; distance /= 2) {
    Element other{shuffle_each(detail::Shuffle::butterfly, total.value, distance)};
    if (total.is_kept)
      other.is_kept = shuffle_each(detail::Shuffle::butterfly, {*total.is_kept}, distance)[0];
    fold.add(total, other);
  }
  if_(member == 0 && number < rows, [&] { totals.store(row, fold.finished(total)); });
}

/// A CPU's form of `fold_by_item`, for many rows that lie side by side in memory. A group keeps the
/// totals of a `band` of them, and sweeps it a few elements deep at a time, so that it reads long
/// runs of memory. The launch has the chunks, any other dimension that numbers rows, and the bands.
void fold_band(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
               const Index& length, const Index& width, TilePolicy band, InitialValue initial) {
  const Fold fold(start, op, initial);
  const Element total = fold.empty_total();
  const Scalars state =
      total.is_kept ? detail::joined({total.value, {*total.is_kept}}) : total.value;
  const ScratchArray kept(detail::Space::local, layout_for(state), band.per_item, "totals");
  const Index first = group_id(2) * band.size();
  const auto each_row = [&](const std::function<void(const Var<int>&, const Index&)>& use) {
    for (const auto& k :
         range(cast<int>((min(width - first, band.size()) + (band.items - 1)) / band.items))) {
      const Index row = first + k * band.items + local_id(2);
      if_(row < width, [&] { use(k, row); });
    }
  };
  each_row([&](const Var<int>& k, const Index&) { kept.store(k, state); });
  const Index share = (length + group_count(0) - 1) / group_count(0);
  const Index end = min((group_id(0) + 1) * share, length);
  const ScalarRef other = group_id(1).knap_ref();
  Index next = group_id(0) * share;
  for (const int depth : {8, 1}) {
    while_([&] { return next + depth <= end; },
           [&] {
             each_row([&](const Var<int>& k, const Index& row) {
               const ScalarRef own = row.knap_ref();
               const Array line = in.row(in.rank() == 2 ? Position{own}

                                                        : Position{other, own});
               std::vector<Position> positions;
               for (int i = 0; i < depth; ++i) positions.push_back({(next + i).knap_ref()});
               detail::assign_each(state, kept.load(k));
               fold.add(total, fold.tree(line.read(positions)));
               kept.store(k, state);
             });
             next += depth;
           });
  }
  each_row([&](const Var<int>& k, const Index& row) {
    const Index number = group_id(1) * width + row;
    detail::assign_each(state, kept.load(k));
    totals.store(number * group_count(0) + group_id(0), fold.finished(total));
  });
}

Tiling tiling_for_rows(const Reduction& reduction, TilePolicy policy, const HostArray& in,
                       int64_t rows, int64_t length) {
  Tiling tiling = Tiling::of(reduction.call, in, 0, policy);
  if (!reduction.commutes) tiling.vector_width *= std::exchange(tiling.rows, 1);
  // The rows of a view are seldom aligned, and narrow loads are best made by neighbouring lanes.
  if (reduction.commutes && in->span.rank > 1) tiling.rows *= std::exchange(tiling.vector_width, 1);
  while (rows > 1 && tiling.subgroups > 1 && tiling.size() / 2 >= length) tiling.subgroups /= 2;
  return tiling;
}

Reduction::Partials totals_for(const Reduction& reduction, const HostArray& out, int64_t chunks) {
  return chunks == 1 ? Reduction::Partials{out, out, reduction.initial}
                     : reduction.partials(out->size() * chunks);
}

void reduce_by_items(const Reduction& reduction, const ReducePolicy& policy, const HostArray& in,
                     const HostArray& out, int64_t length) {
  const int64_t rows = out->size();
  // A small array takes as long as one item's chain of loads.
  const bool is_small = reduction.call.is_on_gpu() && rows * length < 4 * policy.busy_items;
  const int64_t shortest =
      policy.min_item_chunk / (is_small && length >= 2 * policy.min_item_chunk ? 4 : 1);
  const int64_t chunks =
      std::max<int64_t>(std::min(policy.busy_items / rows, length / shortest), 1);
  const Reduction::Partials totals = totals_for(reduction, out, chunks);

  const detail::Sizes& extents = in->span.extents;
  launch(reduction.call,
         {"reduce_rows",
          in->span.rank < 3 ? Items{chunks, rows} : Items{chunks, extents[0], extents[1]}},
         fold_by_item, In{in}, Out{totals.written}, reduction.start, reduction.op, length,
         CompileTime{reduction.commutes}, CompileTime{totals.initial});
  if (chunks > 1) reduce_into(reduction, totals.read, out, chunks);
}

void reduce_by_bands(const Reduction& reduction, const ReducePolicy& policy, const HostArray& in,
                     const HostArray& out, int64_t length) {
  const int64_t width = in->span.extents[in->span.rank - 2];
  const int64_t others = out->size() / width;
  const int64_t bands = divide_up(width, policy.band.size());
  const int64_t chunks = std::max<int64_t>(
      std::min(policy.busy_bands / (others * bands), length / policy.min_item_chunk), 1);
  const Reduction::Partials totals = totals_for(reduction, out, chunks);
  launch(reduction.call,
         {"reduce_bands", Groups{{chunks, others, bands}, {1, 1, policy.band.items}}}, fold_band,
         In{in}, Out{totals.written}, reduction.start, reduction.op, length, width,
         CompileTime{policy.band}, CompileTime{totals.initial});
  if (chunks > 1) reduce_into(reduction, totals.read, out, chunks);
}

/// The array, flat and converted to the operator's type.
HostArray operands_for(const ArrayCall& call, const HostArray& a, const Callable& op) {
  const HostArray in = converted(call.readable(a), *op.result, call.options);
  return op.commutes && !needs_fixed_order(call, *op.result) ? flat_in_any_order(in, call.options)
                                                             : flat(in, call.options);
}

}  // namespace

Reduction reduction_of(const ArrayCall& call, detail::Start start, const Callable& op) {
  return {call,
          {*op.result, start.value},
          start.may_repeat ? InitialValue::identity : InitialValue::start,
          call.trace(op),
          op.commutes,
          op.adds};
}

void reduce_into(const Reduction& reduction, const HostArray& in, const HostArray& out,
                 int64_t length) {
  const ArrayCall& call = reduction.call;
  const int64_t rows = out->size();
  if (rows == 0) return;
  if (has_floats(reduction.start.layout) &&
      tape::is_followed(call, {in, out}, reduction.op.get())) {
    if (reduction.initial == InitialValue::none) tape::refuse_on_host(call.options);
    return tape::reduce_rows(reduction, in, out);
  }
  const tape::ModeScope detached(tape::Mode::detached);

  if (needs_fixed_order(call, reduction.start.layout))
    return reduce_in_fixed_order(reduction, flat(in, call.options), out, length);
  const ReducePolicy policy =
      reduce_policy(call.target(), reduction.start.layout, in->widest_element, reduction.commutes);
  const bool lie_side_by_side = in->fastest_dimension < in->span.rank - 1;
  if (lie_side_by_side && !call.is_on_gpu() &&
      in->span.extents[in->span.rank - 2] >= policy.band.items && length > 8)
    return reduce_by_bands(reduction, policy, in, out, length);
  if (const int team = policy.team_for(rows, length); team > 0 && !lie_side_by_side) {
    return launch(
        call, {"reduce_rows", Groups{divide_up(rows * team, policy.team_group), policy.team_group}},
        fold_by_team, In{in}, Out{out}, reduction.start, reduction.op, rows, length,
        in->span.extents[1], CompileTime{team}, CompileTime{reduction.initial});
  }
  if (rows > 1 && (length < policy.min_row_for_a_group || lie_side_by_side))
    return reduce_by_items(reduction, policy, in, out, length);

  const Tiling tiling = tiling_for_rows(reduction, policy.tile, in, rows, length);
  const int64_t chunk_tiles = policy.tiles_per_chunk(tiling.size(), rows, length);
  const int64_t chunks = std::max<int64_t>(divide_up(tiling.tiles_in(length), chunk_tiles), 1);
  if (rows == 1 && in->span.rank == 1 && chunks <= policy.max_gathered) {
    std::vector<Scalar> types = types_of(reduction.start.layout);
    if (reduction.initial != InitialValue::identity) types.push_back(Scalar::boolean);
    launch(call, {"reduce", Groups{chunks, tiling.items()}}, fold_and_gather, In{in}, Out{out},
           HostTileStatus::of(call, chunks - 1, layout_for(types)), reduction.start, reduction.op,
           length, chunk_tiles, CompileTime{tiling}, CompileTime{reduction.commutes},
           CompileTime{reduction.initial});
    // A rehearsal of several chunks also covers more chunks than can be gathered.
    if (chunks == 1 || !detail::is_stand_in(*call.device)) return;
  }
  const Reduction::Partials totals = totals_for(reduction, out, chunks);
  const int unit = rows == 1 || in->span.rank > 1      ? 0
                   : length % tiling.vector_width == 0 ? tiling.vector_width
                                                       : 1;
  launch(call, {"reduce", Groups{{rows, chunks}, {1, tiling.items()}}}, fold_chunk, In{in},
         Out{totals.written}, reduction.start, reduction.op, length / std::max(unit, 1),
         in->span.extents[1], chunk_tiles, CompileTime{unit}, CompileTime{tiling},
         CompileTime{reduction.commutes}, CompileTime{totals.initial});
  if (chunks > 1) reduce_into(reduction, totals.read, out, chunks);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

UntypedSpan reduce_array(const HostArray& a, Start start, const Callable& op, const HostArray& out,
                         CallOptions options) {
  const ArrayCall call({a, out}, options);
  const Output total(call, out, *op.result, 1);
  const Reduction reduction = reduction_of(call, start, op);
  const HostArray in = operands_for(call, a, op);
  return total.write({in, false, reduction.op.get()}, [&](const HostArray& result) {
    reduce_into(reduction, in, flat(result, options), in->size());
  });
}

UntypedSpan total_if_any(const HostArray& a, const Callable& op, CallOptions options) {
  const ArrayCall call({a}, options);
  const std::vector<std::byte> unused(op.result->size);
  const Reduction reduction{
      call, {*op.result, unused.data()}, InitialValue::none, call.trace(op), op.commutes};
  const HostArray in = operands_for(call, a, op);
  const Reduction::Partials total = reduction.partials(1);
  reduce_into(reduction, in, total.written, in->size());
  const bool is_present = only_element<bool>(total.written->inputs[1]->span, options);
  return total.written->inputs[0]->span.slice(0, is_present ? 1 : 0, 1, options);
}

}  // namespace knap::detail
