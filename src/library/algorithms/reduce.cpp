// Reductions. Each group folds one chunk of a row, and the chunks' totals are then reduced in the
// same way. The chunks depend only on the size, so float results are the same on every run.
#include "library/algorithms/fixed_order.hpp"
#include "library/graph/output.hpp"
#include "library/group/collectives.hpp"
#include "library/group/tiles.hpp"

namespace knap::library {
namespace {

/// A row has `row_units * unit` elements, a form that shows the compiler how the rows are aligned.
/// A `unit` of 0 means that there is a single row.
void fold_chunk(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                const Index& row_units, const Index& chunk_tiles, int unit, const Tiling& tiling,
                bool commutes, InitialValue initial) {
  const Fold fold(start, op, initial);
  const Index row = group_id(0) * row_units * unit;
  const Index begin = row + group_id(1) * chunk_tiles * tiling.size();
  const Index end = min(begin + chunk_tiles * tiling.size(), row + row_units * std::max(unit, 1));
  Element total = fold.empty_total();
  each_tile(in, tiling, begin, end, [&](const Elements& all) {
    const Element mine = fold.tree(all);
    fold.add(total, commutes ? mine : fold.across_group(mine));
  });
  if (commutes) total = fold.across_group(total);
  if_(flat_local_id() == 0,
      [&] { totals.store(group_id(0) * group_count(1) + group_id(1), fold.finished(total)); });
}

void fold_short_row(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                    const Index& length) {
  const Scalars total = detail::copy(start);
  for (const auto& i : range(length)) {
    const auto [value, is_kept] = in.read({{(item_id() * length + i).knap_ref()}})[0];
    const auto add = [&, &value = value] { detail::assign_each(total, combine(op, total, value)); };
    is_kept ? static_cast<void>(if_(as<bool>(*is_kept), add)) : add();
  }
  totals.store(item_id(), total);
}

Tiling tiling_for_rows(const Reduction& reduction, TilePolicy policy, const HostArray& in,
                       int64_t rows, int64_t length) {
  Tiling tiling = Tiling::of(reduction.call, in, 0, policy);
  if (!reduction.commutes) tiling.vector_width *= std::exchange(tiling.rows, 1);
  while (rows > 1 && tiling.subgroups > 1 && tiling.size() / 2 >= length) tiling.subgroups /= 2;
  return tiling;
}

/// Each element of `out` gets the total of `length` elements.
void reduce_into(const Reduction& reduction, const HostArray& in, const HostArray& out,
                 int64_t length) {
  const ArrayCall& call = reduction.call;
  if (needs_fixed_order(call, reduction.start.layout))
    return reduce_in_fixed_order(reduction, in, out, length);
  const ReducePolicy policy =
      reduce_policy(call.target(), reduction.start.layout, in->widest_element, reduction.commutes);
  const int64_t rows = out->size();
  if (rows > 1 && length < policy.min_row_for_a_group)
    return launch(call, {"reduce_rows", Items{rows}}, fold_short_row, In{in}, Out{out},
                  reduction.start, reduction.op, length);

  const Tiling tiling = tiling_for_rows(reduction, policy.tile, in, rows, length);
  const int64_t tiles = tiling.tiles_in(length);
  // One group folds two tiles faster than a second launch would.
  const int64_t min_tiles = std::max<int64_t>(tiles == 2 ? 2 : 1, policy.min_chunk / tiling.size());
  const int64_t chunk_tiles = std::max(
      min_tiles, divide_up(tiles, divide_up(policy.max_groups, std::max<int64_t>(rows, 1))));
  const int64_t chunks = std::max<int64_t>(divide_up(tiles, chunk_tiles), 1);
  const Reduction::Partials totals = chunks == 1 ? Reduction::Partials{out, out, reduction.initial}
                                                 : reduction.partials(rows * chunks);
  const int unit = rows == 1 ? 0 : length % tiling.vector_width == 0 ? tiling.vector_width : 1;
  launch(call, {"reduce", Groups{{rows, chunks}, {1, tiling.items()}}}, fold_chunk, In{in},
         Out{totals.written}, reduction.start, reduction.op, length / std::max(unit, 1),
         chunk_tiles, CompileTime{unit}, CompileTime{tiling}, CompileTime{reduction.commutes},
         CompileTime{totals.initial});
  if (chunks > 1) reduce_into(reduction, totals.read, out, chunks);
}

/// The array, flattened and converted to the operator's type.
HostArray operands_for(const ArrayCall& call, const HostArray& a, const Callable& op) {
  return converted(flat(call.readable(a), call.options), *op.result, call.options);
}

/// Without a length, all the elements are one row.
UntypedSpan run_reduction(const ArrayCall& call, const HostArray& a, detail::Start start,
                          const Callable& op, const Output& out, std::optional<int64_t> length) {
  const Reduction reduction{call,
                            {*op.result, start.value},
                            start.may_repeat ? InitialValue::identity : InitialValue::start,
                            call.trace(op),
                            op.commutes};
  const HostArray in = operands_for(call, a, op);
  return out.write({in, false, reduction.op.get()}, [&](const HostArray& result) {
    reduce_into(reduction, in, flat(result, call.options), length.value_or(in->size()));
  });
}

/// The operator of argmin and argmax, on pairs of a number and its index, which is -1 for none.
Apply better_of(ScalarOp extreme) {
  return [extreme](const Scalars& both) {
    const Scalar type = ir::promoted(type_of(both[0]));
    const auto holds = [&](ScalarOp test) {
      return as<bool>(detail::apply(test, type, {both[2], both[0]}));
    };
    const Var<uint64_t> first = cast<uint64_t>(as<int64_t>(both[1]));
    const Var<uint64_t> second = cast<uint64_t>(as<int64_t>(both[3]));
    const Var<bool> goes_by_index = holds(ScalarOp::eq) || max(first, second) == UINT64_MAX;
    const Var<bool> second_wins =
        select(goes_by_index, second < first,
               holds(extreme == ScalarOp::min ? ScalarOp::lt : ScalarOp::gt));
    return select_each(second_wins, {both[2], both[3]}, {both[0], both[1]});
  };
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

UntypedSpan reduce_array(const HostArray& a, Start start, const Callable& op, const HostArray& out,
                         CallOptions options) {
  const ArrayCall call({a, out}, options);
  return run_reduction(call, a, start, op, Output(call, out, *op.result, 1), std::nullopt);
}

UntypedSpan reduce_array_rows(const HostArray& a, Start start, const Callable& op,
                              const Layout& result, const HostArray& out, CallOptions options) {
  const ArrayCall call({a, out}, options);
  Extents shape = extents_of(a);
  const int64_t length = std::exchange(shape.sizes[--shape.rank], 1);
  return run_reduction(call, a, start, op, Output(call, out, result, shape), length);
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

int64_t find_extreme(const HostArray& array, ScalarOp extreme, const HostArray& to,
                     CallOptions options) {
  const ArrayCall call({array, to}, options);
  const HostArray out = Output(call, to, layout_of<int64_t>(), 1).array();
  const HostArray a = call.dense(call.readable(array));
  if (a->size() == 0) ir::fail(options, "arg{} needs at least one element", ir::name_of(extreme));
  const Scalar type = a->layout->fields[0].type;
  const Layout& pair = layout_for({type, Scalar::i64});
  const auto numbered = [type](const Scalars& both) {
    if (!ir::is_float(type)) return both;
    const Var<bool> is_nan = as<bool>(apply(ScalarOp::ne, type, {both[0], both[0]}));
    return Scalars{both[0], select(is_nan, int64_t{-1}, as<int64_t>(both[1])).knap_ref()};
  };
  const std::array<int64_t, 2> none{0, -1};
  const UntypedSpan best =
      reduce_array(transformed({a, positions(call, a->size())}, {numbered, &pair}, options),
                   {none.data(), true}, {better_of(extreme), &pair, true}, nullptr, options);
  copy_elements(call, regrouped({array_of(best, pair, false)}, 1, layout_of<int64_t>(), options),
                out);
  if (to != nullptr) return 0;
  const auto index = only_element<int64_t>(out->span, options);
  if (index < 0) ir::fail(options, "arg{} needs an element that is not NaN", ir::name_of(extreme));
  return index;
}

}  // namespace knap::detail
