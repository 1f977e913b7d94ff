// Scans. A tile is read once, and waits in registers for the total of the tiles before it.
#include "library/chain.hpp"
#include "library/collectives.hpp"
#include "library/destination.hpp"
#include "library/fixed_order.hpp"
#include "library/materialise.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

struct ScannedRun {
  /// For each of this item's elements: its result, were the subgroup's run the whole array.
  std::vector<Maybe> results;
  Any total;
};

ScannedRun scan_run(const std::vector<Any>& elements, const Tiling& tiling, const Apply& op,
                    bool is_exclusive) {
  using detail::Shuffle;
  std::vector<Maybe> results;
  Maybe before_row = maybe(elements[0], false);
  for (auto next = elements.begin(); next != elements.end();) {
    std::vector<Any> mine{*next++};
    while (std::ssize(mine) < tiling.neighbours) mine.push_back(combine(op, mine.back(), *next++));
    const Any in_row = detail::scan_lanes(mine.back(), op);
    const Maybe before_me =
        after(op, before_row, maybe(from_lane(Shuffle::up, in_row, 1), subgroup::lane() > 0));
    if (is_exclusive) results.push_back(before_me);
    mine.pop_back();
    for (const Any& each : mine) results.push_back(maybe(after(op, before_me, each), true));
    if (!is_exclusive) results.push_back(maybe(after(op, before_row, in_row), true));
    before_row =
        maybe(after(op, before_row, from_lane(Shuffle::index, in_row, tiling.lanes - 1)), true);
  }
  return {results, before_row.value};
}

Maybe from_identity(const Any& identity, const Maybe& before, const Apply& op) {
  return identity.empty() ? before : maybe(after(op, maybe(identity, true), before).value, true);
}

void scan_tile(const Array& in, const Array& out, const Array& links, const Apply& op,
               const Any& identity, const Index& size, const Tiling& tiling, Pass pass) {
  const Index tile = claim_tile(pass, links, in.layout());
  const Index first = tile * tiling.size();
  const ScannedRun run =
      scan_run(read_tile(in, tiling, first, size).values, tiling, op, !identity.empty());
  const Prefix in_tile = across_subgroups(run.total, op);
  const Chain chain(pass, links, tile, in_tile.total, op);
  if (pass == Pass::totals) return;
  const Maybe before = from_identity(identity, after(op, chain.total_before(), in_tile.before), op);
  std::vector<Any> results;
  for (const Maybe& each : run.results) results.push_back(after(op, before, each).value);
  write_tile(out, tiling, first, size, results);
}

/// For a CPU, whose group is one subgroup. The chunk waits in the core's cache.
void scan_rows(const Array& in, const Array& out, const Array& links, const Apply& op,
               const Any& identity, const Index& size, const Tiling& chunk, Pass pass) {
  const Scratch scanned(detail::Space::shared, in.layout(), chunk.size(), "scanned");
  const Index tile = claim_tile(pass, links, in.layout());
  const Index first = tile * chunk.size();
  const Any total = detail::copy(in.load(first));  // so that the operator sees only real values
  each_row(in, chunk, first, size, [&](const Var<int>& row, const Array::Element& element) {
    const Maybe before_row = maybe(total, row > 0);
    const Any in_row = detail::scan_lanes(element.value, op);
    scanned.store(row + subgroup::lane(), after(op, before_row, in_row));
    if (pass != Pass::totals) out.prefetch(first + row, 0);  // while the input streams
    detail::assign_each(
        total, after(op, before_row, from_lane(detail::Shuffle::index, in_row, chunk.lanes - 1)));
  });
  const Chain chain(pass, links, tile, total, op);
  if (pass == Pass::totals) return;
  const Maybe before = from_identity(identity, chain.total_before(), op);
  const int shift = identity.empty() ? 0 : 1;
  subgroup::barrier();
  if (shift > 0) if_(subgroup::lane() == 0, [&] { out.store(first, before.value); });
  each_lane_below(cast<int>(min(size - first, chunk.size())) - shift, [&](const Var<int>& i) {
    out.store(first + i + shift, after(op, before, scanned.load(i)));
  });
}

/// Tiles of 48 to 72 KiB. Floats take the largest, since looking back costs them most. Without
/// that, small ones serve, and compile sooner.
Tiling tiling_for_scan(const Call& call, const HostArray& in, const HostArray& out) {
  if (!call.is_on_gpu()) return Tiling::for_core(call, in);

  const Layout& layout = *in->layout;
  const int bytes = register_bytes(layout);
  const int per_item = !can_look_back(call.target()) ? 64 / bytes : bytes == 4 ? 48 : 256 / bytes;
  return Tiling::of(call, in, out->widest_element, bytes == 4 && has_floats(layout) ? 384 : 256,
                    per_item);
}

}  // namespace

void scan_into(const Call& call, const HostArray& in, const HostArray& out, const void* identity,
               const std::shared_ptr<const trace::Lambda>& op) {
  const Layout& layout = *in->layout;
  const Tiling tiling = tiling_for_scan(call, in, out);
  const int64_t tiles = tiling.tiles_in(in->size());
  const HostValue start{identity != nullptr ? layout : layout_for(std::vector<Scalar>()), identity};
  if (needs_fixed_order(call, layout)) return scan_in_fixed_order(call, in, out, start, op);
  run_chained(call, tiles, layout, op, [&](Pass pass, const HostArray& links) {
    launch(call, {"scan", Groups{tiles, tiling.items()}}, call.is_on_gpu() ? scan_tile : scan_rows,
           In{in}, Out{out}, Out{links}, op, start, in->size(), Fixed{tiling}, Fixed{pass});
  });
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

Window scan_array(const HostArray& a, const void* identity, const Callable& op, const HostArray& to,
                  How how) {
  const Call call({a, to}, how);
  const HostArray in = converted(dense(Materialiser(call).readable(a), how), *op.result, how);
  const HostArray out = flat(room_for(call, to, *op.result, in->size()), how);
  const auto traced = call.trace(op);
  write_safely(call, out, to == nullptr || !may_clobber(out, in, true, traced.get()),
               [&](const HostArray& safe) { scan_into(call, in, safe, identity, traced); });
  return out->window;
}

}  // namespace knap::detail
