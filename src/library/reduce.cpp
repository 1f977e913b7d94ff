// Reductions. Each group folds one chunk of a row, and the chunks' totals are folded in turn. The
// chunks depend only on the size, so floats come out the same on every run.
#include "library/collectives.hpp"
#include "library/destination.hpp"
#include "library/fixed_order.hpp"
#include "library/materialise.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

/// A row has `row_units * unit` elements, so that the compiler can see how the rows are aligned. A
/// unit of 0 stands for a single row.
void fold_chunk(const Array& in, const Array& totals, const Any& start, const Apply& op,
                const Index& row_units, const Index& chunk_tiles, int unit, const Tiling& tiling,
                bool commutes, Seeding seeding) {
  const Fold fold(start, op, seeding);
  const Index row = group_id(0) * row_units * unit;
  const Index begin = row + group_id(1) * chunk_tiles * tiling.size();
  const Index end = min(begin + chunk_tiles * tiling.size(), row + row_units * std::max(unit, 1));
  Array::Element total = fold.empty_total();
  each_tile(in, tiling, begin, end, [&](const Elements& all) {
    const Array::Element mine = fold.tree(all);
    fold.add(total, commutes ? mine : fold.across_group(mine));
  });
  if (commutes) total = fold.across_group(total);
  if_(flat_local_id() == 0,
      [&] { totals.store(group_id(0) * group_count(1) + group_id(1), fold.finished(total)); });
}

void fold_short_row(const Array& in, const Array& totals, const Any& start, const Apply& op,
                    const Index& length) {
  const Any total = detail::copy(start);
  for (const auto& i : range(length)) {
    const auto [value, is_kept] = in.read({{(item_id() * length + i).knap_place()}})[0];
    const auto add = [&, &value = value] { detail::assign_each(total, combine(op, total, value)); };
    is_kept ? static_cast<void>(if_(as<bool>(*is_kept), add)) : add();
  }
  totals.store(item_id(), total);
}

Tiling tiling_for_rows(const Reduction& reduction, const HostArray& in, int64_t rows,
                       int64_t length) {
  const Call& call = reduction.call;
  const int bytes = register_bytes(reduction.start.layout);
  // A larger tile is read out of order, which can halve the speed of a CPU's prefetcher.
  if (!call.is_on_gpu()) return Tiling::of(call, in, 0, 1, reduction.commutes ? 8 / bytes : 1);
  const auto read_bytes = static_cast<int>(std::max<int64_t>(in->widest_element, 2));
  Tiling tiling = Tiling::of(call, in, 0, 512, 64 / std::max(read_bytes, bytes > 8 ? bytes : 0));
  if (!reduction.commutes) tiling.neighbours *= std::exchange(tiling.rows, 1);
  while (rows > 1 && tiling.subgroups > 1 && tiling.size() / 2 >= length) tiling.subgroups /= 2;
  return tiling;
}

/// Each element of `out` gets the total of `length` elements.
void reduce_into(const Reduction& reduction, const HostArray& in, const HostArray& out,
                 int64_t length) {
  const Call& call = reduction.call;
  if (needs_fixed_order(call, reduction.start.layout))
    return reduce_in_fixed_order(reduction, in, out, length);
  constexpr int64_t shortest_for_a_group = 64;
  constexpr int64_t most_groups = 8192;
  const int64_t rows = out->size();
  if (rows > 1 && length < shortest_for_a_group)
    return launch(call, {"reduce_rows", Items{rows}}, fold_short_row, In{in}, Out{out},
                  reduction.start, reduction.op, length);

  const Tiling tiling = tiling_for_rows(reduction, in, rows, length);
  const int64_t tiles = tiling.tiles_in(length);
  const int64_t fewest_tiles = call.is_on_gpu() ? (tiles == 2 ? 2 : 1) : (1 << 15) / tiling.size();
  const int64_t chunk_tiles =
      std::max(fewest_tiles, divide_up(tiles, divide_up(most_groups, std::max<int64_t>(rows, 1))));
  const int64_t chunks = std::max<int64_t>(divide_up(tiles, chunk_tiles), 1);
  const Reduction::Partials totals = chunks == 1 ? Reduction::Partials{out, out, reduction.seeding}
                                                 : reduction.partials(rows * chunks);
  const int unit = rows == 1 ? 0 : length % tiling.neighbours == 0 ? tiling.neighbours : 1;
  launch(call, {"reduce", Groups{{rows, chunks}, {1, tiling.items()}}}, fold_chunk, In{in},
         Out{totals.written}, reduction.start, reduction.op, length / std::max(unit, 1),
         chunk_tiles, Fixed{unit}, Fixed{tiling}, Fixed{reduction.commutes}, Fixed{totals.seeding});
  if (chunks > 1) reduce_into(reduction, totals.read, out, chunks);
}

/// The array, as the operator takes it.
HostArray operands_for(const Call& call, const HostArray& a, const Callable& op) {
  return converted(flat(Materialiser(call).readable(a), call.how), *op.result, call.how);
}

/// Without a length, all the elements are one row.
Window run_reduction(const Call& call, const HostArray& a, detail::Start start, const Callable& op,
                     const HostArray& out, std::optional<int64_t> length) {
  const Reduction reduction{call,
                            {*op.result, start.value},
                            start.may_repeat ? Seeding::identity : Seeding::start,
                            call.trace(op),
                            op.commutes};
  const HostArray in = operands_for(call, a, op);
  write_safely(call, out, !may_clobber(out, in, false, reduction.op.get()),
               [&](const HostArray& safe) {
                 reduce_into(reduction, in, flat(safe, call.how), length.value_or(in->size()));
               });
  return out->window;
}

/// On pairs of a number and its index, which is -1 for none.
Apply better_of(Operation extreme) {
  return [extreme](const Any& both) {
    const Scalar type = ir::promoted(type_of(both[0]));
    const auto holds = [&](Operation test) {
      return as<bool>(detail::apply(test, type, {both[2], both[0]}));
    };
    const Var<uint64_t> first = cast<uint64_t>(as<int64_t>(both[1]));
    const Var<uint64_t> second = cast<uint64_t>(as<int64_t>(both[3]));
    const Var<bool> goes_by_index = holds(Operation::eq) || max(first, second) == UINT64_MAX;
    const Var<bool> second_wins =
        select(goes_by_index, second < first,
               holds(extreme == Operation::min ? Operation::lt : Operation::gt));
    return pick(second_wins, {both[2], both[3]}, {both[0], both[1]});
  };
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

Window reduce_array(const HostArray& a, Start start, const Callable& op, const HostArray& out,
                    How how) {
  const Call call({a, out}, how);
  return run_reduction(call, a, start, op, room_for(call, out, *op.result, 1), std::nullopt);
}

Window reduce_array_rows(const HostArray& a, Start start, const Callable& op, const Layout& result,
                         const HostArray& out, How how) {
  const Call call({a, out}, how);
  Extents shape = extents_of(a);
  const int64_t length = std::exchange(shape.sizes[--shape.rank], 1);
  return run_reduction(call, a, start, op, room_for(call, out, result, shape), length);
}

Window total_if_any(const HostArray& a, const Callable& op, How how) {
  const Call call({a}, how);
  const std::vector<std::byte> unused(op.result->size);
  const Reduction reduction{
      call, {*op.result, unused.data()}, Seeding::none, call.trace(op), op.commutes};
  const HostArray in = operands_for(call, a, op);
  const Reduction::Partials total = reduction.partials(1);
  reduce_into(reduction, in, total.written, in->size());
  const bool is_there = only_element<bool>(total.written->inputs[1]->window, how);
  return total.written->inputs[0]->window.slice(0, is_there ? 1 : 0, 1, how);
}

int64_t find_extreme(const HostArray& array, Operation extreme, const HostArray& to, How how) {
  const Call call({array, to}, how);
  const HostArray out = room_for(call, to, layout_of<int64_t>(), 1);
  const HostArray a = dense(Materialiser(call).readable(array), how);
  if (a->size() == 0) ir::fail(how, "arg{} needs at least one element", ir::name_of(extreme));
  const Scalar type = a->layout->fields[0].type;
  const Layout& pair = layout_for({type, Scalar::i64});
  const auto numbered = [type](const Any& both) {
    if (!ir::is_float(type)) return both;
    const Var<bool> is_nan = as<bool>(apply(Operation::ne, type, {both[0], both[0]}));
    return Any{both[0], select(is_nan, int64_t{-1}, as<int64_t>(both[1])).knap_place()};
  };
  const std::array<int64_t, 2> none{0, -1};
  const Window best =
      reduce_array(transformed({a, positions(call, a->size())}, {numbered, &pair}, how),
                   {none.data(), true}, {better_of(extreme), &pair, true}, nullptr, how);
  copy_elements(call, regrouped({array_of(best, pair, false)}, 1, layout_of<int64_t>(), how), out);
  if (to != nullptr) return 0;
  const auto index = only_element<int64_t>(out->window, how);
  if (index < 0) ir::fail(how, "arg{} needs an element that is not NaN", ir::name_of(extreme));
  return index;
}

}  // namespace knap::detail
