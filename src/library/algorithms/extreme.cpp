// `argmin` and `argmax`. The first kernel finds each chunk's extreme value and no index, so it runs
// at the speed of a sum. One group then finds the first chunk with the best value, and searches it.
#include "library/algorithms/fold.hpp"
#include "library/graph/output.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

/// The value that every other beats or equals. For a float it is a NaN, which `min` and `max`
/// ignore.
Scalars worst_value(Scalar type, ScalarOp extreme) {
  const uint64_t all = UINT64_MAX >> (64 - ir::bits_of(type));
  const uint64_t highest = ir::is_signed(type) || ir::is_float(type) ? all / 2 : all;
  const uint64_t lowest = ir::is_signed(type) ? ~highest : 0;
  return {
      detail::constant(type, ir::is_float(type) || extreme == ScalarOp::min ? highest : lowest)};
}

Scalars best_in(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
                ScalarOp extreme) {
  const Scalars worst = worst_value(in.layout().fields[0].type, extreme);
  const Apply better = by_scalar(extreme);
  return Fold(worst, better, InitialValue::identity).range(in, tiling, begin, end, true).value;
}

void best_of_chunk(const Array& in, const Array& bests, const Index& size, const Index& chunk_tiles,
                   const Tiling& tiling, ScalarOp extreme) {
  const Index begin = group_id() * chunk_tiles * tiling.size();
  const Scalars best =
      best_in(in, tiling, begin, min(begin + chunk_tiles * tiling.size(), size), extreme);
  if_(local_id() == 0, [&] { bests.store(group_id(), best); });
}

/// The offset from `begin` of the first element that equals `wanted`, or INT64_MAX.
Index first_equal(const Array& in, const Index& begin, const Index& end, const Scalars& wanted) {
  constexpr int in_flight = 8;
  Index found = INT64_MAX;
  for (const auto& first : range(begin + local_id(), end, in_flight * group_size())) {
    std::vector<Position> positions;
    for (int k = 0; k < in_flight; ++k)
      positions.push_back({min(first + k * group_size(), end - 1).knap_ref()});
    for (size_t k = 0; const Element& each : in.read(positions)) {
      const Var<bool> is_equal =
          as<bool>(detail::apply(ScalarOp::eq, type_of(wanted[0]), {each.value[0], wanted[0]}));
      found = select(is_equal, min(found, as<int64_t>(positions[k++][0]) - begin), found);
    }
  }
  return workgroup::reduce(found, [](const Index& a, const Index& b) { return min(a, b); });
}

/// With no chunks, this searches the whole array.
void locate_best(const Array& in, const Array& bests, const Array& out, const Index& size,
                 const Index& chunks, const Index& chunk_tiles, const Tiling& tiling,
                 const Tiling& tiling_of_bests, ScalarOp extreme) {
  const Scalars best = detail::constants(in.layout(), nullptr);
  Index begin;
  if_(chunks == 0, [&] {
    detail::assign_each(best, best_in(in, tiling, 0, size, extreme));
  }).else_([&] {
    detail::assign_each(best, best_in(bests, tiling_of_bests, 0, chunks, extreme));
    begin = min(first_equal(bests, 0, chunks, best), chunks - 1) * chunk_tiles * tiling.size();
  });
  const Index offset = first_equal(in, begin, min(begin + chunk_tiles * tiling.size(), size), best);
  if_(local_id() == 0,
      [&] { out.store(0, detail::scalars_of(select(offset == INT64_MAX, -1, begin + offset))); });
}

}  // namespace
}  // namespace knap::library

int64_t knap::detail::find_extreme(const HostArray& array, ScalarOp extreme, const HostArray& to,
                                   CallOptions options) {
  using namespace library;
  const ArrayCall call({array, to}, options);
  const Output out(call, to, layout_of<int64_t>(), 1);
  const HostArray given = call.dense(array);
  const tape::ModeScope detached(tape::Mode::detached);

  const int64_t size = given->size();
  if (size == 0) ir::fail(options, "arg{} needs at least one element", ir::name_of(extreme));
  const Scalar type = given->layout->fields[0].type;
  const Layout& number =
      layout_for({ir::is_float(type) && ir::size_of(type) == 2 ? Scalar::f32 : ir::promoted(type)});
  const HostArray in = converted(given, number, options);

  const ReducePolicy policy = reduce_policy(call.target(), number, in->widest_element, true);
  const Tiling tiling = Tiling::of(call, in, 0, policy.tile);
  const int64_t chunk_tiles = policy.tiles_per_chunk(tiling.size(), 1, size);
  const int64_t chunks = divide_up(tiling.tiles_in(size), chunk_tiles);
  const HostArray bests = call.allocate(number, chunks > 1 ? chunks : 0);
  launch(call, {"best_of_chunk", Groups{bests->size(), tiling.items()}}, best_of_chunk, In{in},
         Out{bests}, size, chunk_tiles, CompileTime{tiling}, CompileTime{extreme});
  const UntypedSpan result = out.write({in}, [&](const HostArray& index) {
    launch(call, {"locate_best", Groups{1, tiling.items()}}, locate_best, In{in}, In{bests},
           Out{index}, size, bests->size(), chunk_tiles, CompileTime{tiling},
           CompileTime{Tiling::of(call, bests, 0,
                                  reduce_policy(call.target(), number, number.size, true).tile)},
           CompileTime{extreme});
  });
  if (to != nullptr) return 0;
  const auto index = only_element<int64_t>(result, options);
  if (index < 0) ir::fail(options, "arg{} needs an element that is not NaN", ir::name_of(extreme));
  return index;
}
