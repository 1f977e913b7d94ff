// `expand`, by a load-balanced search: each tile of the result finds the elements that it repeats.
#include "knap/runs.hpp"
#include "library/algorithms/load_balance.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/segmented_tile.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/tape/moves.hpp"

namespace knap::library {
namespace {

/// The counts are limited so that their sum cannot overflow.
Scalars checked_count(const Formula& f) {
  const Index count = as_index(f.own(0).value);
  const Var<bool> is_valid = cast<uint64_t>(count) <= cast<uint64_t>(f.size(0));
  require(is_valid, "count {} is {}, which is negative or far too large", {f.index(), count});
  return detail::scalars_of(select(is_valid, count, 0));
}

/// The offsets are the ends of the runs. Each end marks its position with the run that starts
/// there, and a scan spreads the marks.
void expand_tile(const Array& in, const BalancedTiles& ends, const Array& out, const Array& count,
                 TilePolicy shape) {
  const Index total = ends.offset(ends.offset_count - 1);
  if_(group_id() == 0 && local_id() == 0, [&] { count.store(0, detail::scalars_of(total)); });
  if_(group_id() * shape.size() >= total + ends.offset_count, [] { return_(); });
  const BalancedTile part = ends.tile(group_id());
  const Var<int> size = cast<int>(clamp(total - part.first_element, 0, part.elements));
  SegmentedTile runs(detail::layout_of<int>(), shape, size, by_scalar(ScalarOp::max));
  runs.fill(detail::scalars_of(0));
  each_in_tile(shape, part.offsets, [&](const Var<int>& k) {
    const Index end = ends.offset(part.first_offset + k);
    const Index next = ends.offset(min(part.first_offset + k + 1, ends.offset_count - 1));
    if_((next > end) & (end - part.first_element < size),
        [&] { runs.set(cast<int>(end - part.first_element), detail::scalars_of(k + 1)); });
  });
  runs.scan();
  each_in_tile(shape, size, [&](const Var<int>& i) {
    out.store(part.first_element + i, in.load(part.first_offset + as<int>(runs.inclusive(i)[0])));
  });
}

}  // namespace
}  // namespace knap::library

knap::detail::Results knap::detail::repeat_each(const HostArray& a, const HostArray& counts,
                                                const Destination& to) {
  using namespace library;
  const ArrayCall call({a, counts, to.out, to.count}, to.options);
  common_shape(std::array{a, counts}, call.options);
  const HostArray in = call.dense(a);
  const Layout& number = layout_of<int64_t>();
  const int64_t size = in->size();
  const HostArray checked = formula_array(call, number, size, checked_count,
                                          {{call.dense(counts)}, {(INT64_MAX / 2) / (size + 1)}});
  const HostArray ends = span_of(
      scan_array(checked, nullptr, scalar_operator(ScalarOp::add, number), nullptr, call.options),
      number);
  const auto repeat = [&](const HostArray& from, const HostArray& out, const HostArray& count) {
    const tape::ModeScope detached(tape::Mode::detached);

    const TilePolicy shape =
        segment_policy(call.target(), layout_of<int>(), from->cost, size + out->size())
            .value_or(clamped(call.target(), 1, 1));
    const LoadBalance balance(call, ends, out->size(), shape.size());
    launch(call, {"expand", Groups{balance.tiles, shape.items}}, expand_tile, In{from}, balance,
           Out{out}, Out{count}, CompileTime{shape});
  };
  const auto compute = [&](const HostArray& out, const HostArray& count) {
    if (size == 0) return fill_array(count, std::array<int64_t, 1>{}.data(), call.options);
    if (!tape::is_followed(call, {in, out})) return repeat(in, out, count);
    const HostArray origins = call.allocate(number, out->size());
    repeat(positions(call, size), origins, count);
    tape::gather_prefix(call, in, origins, count, out);
  };
  if (to.count != nullptr) return write_counted(call, to, {in->layout}, INT64_MAX, {{in}}, compute);
  const int64_t total =
      size == 0 ? 0 : read_integer(call, sliced(ends, size - 1, size, 1, call.options));
  return write_result(call, to, {in->layout}, total, {{in}},
                      [&](const HostArray& out) { compute(out, call.allocate(number, 1)); });
}
