// Reductions. Each group folds one chunk of a row, and the chunks' totals are folded in turn. The
// chunks depend only on the size, so floats come out the same on every run.
#include "library/collectives.hpp"
#include "library/destination.hpp"
#include "library/fixed_order.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

/// A row has `row_units * unit` elements, so that the compiler can see how the rows are aligned. A
/// unit of 0 stands for a single row.
void fold_chunk(const Array& in, const Array& totals, const Any& identity, const Apply& op,
                const Index& row_units, const Index& chunk_tiles, int unit, const Tiling& tiling,
                bool commutes) {
  const Index row = group_id(0) * row_units * unit;
  const Index begin = row + group_id(1) * chunk_tiles * tiling.size();
  const Index end = min(begin + chunk_tiles * tiling.size(), row + row_units * std::max(unit, 1));
  Any total = detail::copy(identity);
  each_tile(in, tiling, begin, end, [&](const Elements& all) {
    const Any mine = fold_neighbours(all, identity, op);
    detail::assign_each(total,
                        combine(op, total, commutes ? mine : detail::reduce_items(mine, op)));
  });
  if (commutes) total = detail::reduce_items(total, op);
  if_(flat_local_id() == 0,
      [&] { totals.store(group_id(0) * group_count(1) + group_id(1), total); });
}

void fold_short_row(const Array& in, const Array& totals, const Any& identity, const Apply& op,
                    const Index& length) {
  const Any total = detail::copy(identity);
  for (const auto& i : range(length))
    detail::assign_each(total, combine(op, total, in.load(item_id() * length + i)));
  totals.store(item_id(), total);
}

struct Fold {
  const Call& call;
  HostValue identity;
  std::shared_ptr<const trace::Lambda> op;
  bool commutes;

  Tiling tiling_for(const HostArray& in, int64_t rows, int64_t length) const {
    const int bytes = register_bytes(identity.layout);
    // A larger tile is read out of order, which can halve the speed of a CPU's prefetcher.
    if (!call.is_on_gpu()) return Tiling::of(call, in, 0, 1, commutes ? 8 / bytes : 1);
    const auto read_bytes = static_cast<int>(std::max<int64_t>(in->widest_element, 2));
    Tiling tiling = Tiling::of(call, in, 0, 512, 64 / std::max(read_bytes, bytes > 8 ? bytes : 0));
    if (!commutes) tiling.neighbours *= std::exchange(tiling.rows, 1);
    while (rows > 1 && tiling.subgroups > 1 && tiling.size() / 2 >= length) tiling.subgroups /= 2;
    return tiling;
  }

  void rows_into(const HostArray& out, const HostArray& in, int64_t length) const {
    if (needs_fixed_order(call, identity.layout))
      return reduce_in_fixed_order(call, in, out, length, identity, op, commutes);
    constexpr int64_t shortest_for_a_group = 64;
    constexpr int64_t most_groups = 8192;
    const int64_t rows = out->size();
    if (rows > 1 && length < shortest_for_a_group)
      return launch(call, {"reduce_rows", Items{rows}}, fold_short_row, In{in}, Out{out}, identity,
                    op, length);
    const Tiling tiling = tiling_for(in, rows, length);
    const int64_t tiles = tiling.tiles_in(length);
    const int64_t fewest_tiles =
        call.is_on_gpu() ? (tiles == 2 ? 2 : 1) : (1 << 15) / tiling.size();
    const int64_t chunk_tiles = std::max(
        fewest_tiles, divide_up(tiles, divide_up(most_groups, std::max<int64_t>(rows, 1))));
    const int64_t chunks = std::max<int64_t>(divide_up(tiles, chunk_tiles), 1);
    const HostArray totals = chunks == 1 ? out : call.allocate(identity.layout, rows * chunks);
    const int unit = rows == 1 ? 0 : length % tiling.neighbours == 0 ? tiling.neighbours : 1;
    launch(call, {"reduce", Groups{{rows, chunks}, {1, tiling.items()}}}, fold_chunk, In{in},
           Out{totals}, identity, op, length / std::max(unit, 1), chunk_tiles, Fixed{unit},
           Fixed{tiling}, Fixed{commutes});
    if (chunks > 1) rows_into(out, totals, chunks);
  }
};

Window fold_rows(const HostArray& a, const void* identity, const Callable& op, const HostArray& to,
                 Extents shape, int64_t length, How how) {
  const Call call({a, to}, how);
  const HostArray out = room_for(call, to, *op.result, shape);
  const Fold fold{call, {*op.result, identity}, call.trace(op), op.commutes};
  const HostArray in = converted(flat(a, how), *op.result, how);
  write_safely(call, out, to == nullptr || !may_clobber(out, in, false, fold.op.get()),
               [&](const HostArray& safe) { fold.rows_into(flat(safe, how), in, length); });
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

Window reduce_array(const HostArray& a, const void* identity, const Callable& op,
                    const HostArray& out, How how) {
  return fold_rows(a, identity, op, out, 1, a->size(), how);
}

Window reduce_array_rows(const HostArray& a, const void* identity, const Callable& op,
                         const HostArray& out, How how) {
  Extents shape = extents_of(a);
  const int64_t length = std::exchange(shape.sizes[--shape.rank], 1);
  return fold_rows(a, identity, op, out, shape, length, how);
}

int64_t find_extreme(const HostArray& array, Operation extreme, const HostArray& to, How how) {
  const Call call({array, to}, how);
  const HostArray out = room_for(call, to, layout_of<int64_t>(), 1);
  const HostArray a = dense(array, how);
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
                   none.data(), {better_of(extreme), &pair, true}, nullptr, how);
  copy_elements(call, regrouped({array_of(best, pair, false)}, 1, layout_of<int64_t>(), how), out);
  if (to != nullptr) return 0;
  const auto index = only_element<int64_t>(out->window, how);
  if (index < 0) ir::fail(how, "arg{} needs an element that is not NaN", ir::name_of(extreme));
  return index;
}

}  // namespace knap::detail
