// Each subgroup packs what it keeps in shared memory while the tile's place is being found, and
// then writes it out in whole rows.
#include "library/filter.hpp"

#include "library/chain.hpp"
#include "library/collectives.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

struct Ranks {
  /// For each row: how many of the subgroup's run are kept before this lane's part of it.
  std::vector<Var<int>> before;
  Var<int> total;
};

Var<bool> is_kept(const Array::Element& element) {
  return as<bool>(element.is_kept.value_or(Place{}));
}

// The counts of several rows share a word, and so one scan.
Ranks rank_rows(const Elements& elements, const Tiling& tiling) {
  const int bits = std::bit_width(static_cast<unsigned>(tiling.lanes * tiling.neighbours));
  const uint32_t mask = (1U << bits) - 1;
  Ranks ranks;
  for (int first = 0; first < tiling.rows; first += 32 / bits) {
    const int rows = std::min(32 / bits, tiling.rows - first);
    Var<uint32_t> mine;
    for (int k = 0; k < rows * tiling.neighbours; ++k)
      mine += select(is_kept(elements[first * tiling.neighbours + k]),
                     1U << (k / tiling.neighbours * bits), 0U);
    const Var<uint32_t> so_far = subgroup::inclusive_scan(mine);
    const Var<uint32_t> all = subgroup::shuffle(so_far, tiling.lanes - 1);
    for (int row = 0; row < rows; ++row) {
      ranks.before.emplace_back(ranks.total + cast<int>((so_far - mine) >> (row * bits) & mask));
      ranks.total += cast<int>(all >> (row * bits) & mask);
    }
  }
  return ranks;
}

void compact_tile(const Array& in, const Array& out, const Array& count, const Array& links,
                  const Index& size, const Tiling& tiling, Scalar counter, Pass pass) {
  const Apply add = by_scalar(Operation::add);
  const Elements elements = read_tile(in, tiling, group_id() * tiling.size(), size);
  const Ranks ranks = rank_rows(elements, tiling);
  const Prefix in_tile = across_subgroups({detail::copy(ranks.total.knap_place(), counter)}, add);
  const Chain chain(pass, links, in_tile.total, add);
  if (pass == Pass::totals) return;

  const Scratch packed(detail::Space::shared, in.layout(), tiling.size(), "packed");
  const Var<int> run = subgroup::id() * tiling.run();
  Var<int> next;
  for (int k = 0; k < tiling.per_item(); ++k) {
    if (k % tiling.neighbours == 0) next = run + ranks.before[k / tiling.neighbours];
    if_(is_kept(elements[k]), [&] { packed.store(next, elements[k].value); });
    next += cast<int>(is_kept(elements[k]));
  }
  const Maybe before = after(add, chain.total_before(), in_tile.before);
  const Index first =
      select(as<bool>(before.is_there), as<int64_t>(detail::copy(before.value[0], Scalar::i64)), 0);
  subgroup::barrier();
  for (const auto& i :
       range(subgroup::lane() - (cast<int>(first) & (tiling.lanes - 1)), ranks.total, tiling.lanes))
    if_(i >= 0, [&] { out.store(first + i, packed.load(run + i)); });
  if_(group_id() == group_count() - 1 && flat_local_id() == tiling.items() - 1,
      [&] { count.store(0, detail::places_of(first + ranks.total)); });
}

}  // namespace

void compact(const Call& call, const HostArray& in, const HostArray& out, const HostArray& count) {
  if (in->size() == 0) return detail::fill_array(count, std::array<int64_t, 1>{}.data(), call.here);
  const int64_t room =
      std::min<int64_t>(call.target().max_shared_bytes - 2048,
                        call.is_on_gpu() ? tuned("FS", 32) * 1024 : tuned("CFS", 64) * 1024);
  const int items = static_cast<int>(std::bit_floor<uint64_t>(std::clamp<int64_t>(
      room / in->layout->size, 1, call.is_on_gpu() ? tuned("FT", 256) : tuned("CFT", 1024))));
  const int64_t bytes = std::max<int64_t>(in->layout->size, register_bytes(*in->layout));
  const Tiling tiling = Tiling::of(call, in, 0, items, static_cast<int>(room / items / bytes));
  const int64_t tiles = tiling.tiles_in(in->size());
  const Layout& counter =
      in->size() <= UINT32_MAX ? detail::layout_of<uint32_t>() : detail::layout_of<int64_t>();
  const auto add =
      can_look_back(call.target()) ? nullptr : call.trace({by_scalar(Operation::add), &counter});
  run_chained(call, tiles, counter, add, [&](Pass pass, const HostArray& links) {
    launch(call, {"filter", Groups{tiles, tiling.items()}, tuned("FR", 0)}, compact_tile, In{in},
           Out{out}, Out{count}, Out{links}, in->size(), Fixed{tiling},
           Fixed{counter.fields[0].type}, Fixed{pass});
  });
}

}  // namespace knap::library
