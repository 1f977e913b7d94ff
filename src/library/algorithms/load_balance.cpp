#include "library/algorithms/load_balance.hpp"

#include "library/policies/balance_policies.hpp"

namespace knap::library {
namespace {

/// How many offsets come before a cut.
Scalars offsets_before(const Formula& cut) {
  const Index offsets = cut.size(0), elements = cut.size(1);
  const Index diagonal = min(cut.index() * cut.size(2), offsets + elements);
  return detail::scalars_of(first_where<int64_t>(
      max(diagonal - elements, 0), min(diagonal, offsets), probes_of(cut),
      [&](const Index& i) { return as_index(cut.load(0, i)) >= diagonal - i; }));
}

/// The lanes that share each of a tile's two searches.
int search_team() {
  const int lanes = subgroup::size();
  return !runs_on_cores(target()) && lanes >= 16 && items_in_group() >= lanes ? lanes / 2 : 1;
}

}  // namespace

HostArray prepared_cuts(const ArrayCall& call, int64_t count, Scalars (*search)(const Formula&),
                        FormulaParts parts) {
  const bool are_stored = count > most_tiles_that_search(call.target());
  parts.constants.insert(parts.constants.begin(), are_stored ? 1 : 0);
  const HostArray cuts =
      formula_array(call, detail::layout_of<int64_t>(), count, search, std::move(parts));
  return are_stored ? call.evaluated(cuts) : cuts;
}

Probes probes_of(const Formula& cut) {
  return {search_arity(target()), cut.constant(0) != 0 ? 1 : search_team()};
}

std::array<Index, 2> cuts_around(const Array& cuts, const Index& tile) {
  if (cuts.is_cheap()) return {as_index(cuts.load(tile)), as_index(cuts.load(tile + 1))};
  const Shared<int64_t> found(2, "cuts");
  if (const int team = search_team(); team > 1) {
    if_(subgroup::id() == 0, [&] {
      const Var<int> side = subgroup::lane() / team;
      const Index cut = as_index(cuts.load(tile + side));
      if_(subgroup::lane() % team == 0, [&] { found[side] = cut; });
    });
  } else {
    each_item_below(2,
                    [&](const Var<int>& side) { found[side] = as_index(cuts.load(tile + side)); });
  }
  barrier();
  return {found[0], found[1]};
}

BalancedTile BalancedTiles::tile(const Index& number) const {
  const auto [first, end] = cuts_around(cuts, number);
  const Index diagonal = number * tile_size;
  const Index length = min(tile_size, offset_count + element_count - diagonal);
  const Index own = clamp(end - first, 0, length);
  const Index first_element = diagonal - first;
  return {first, cast<int>(own), first_element,
          cast<int>(min(length - own, element_count - first_element)), own == end - first};
}

LoadBalance::LoadBalance(const ArrayCall& call, HostArray sorted_offsets, int64_t element_count,
                         int64_t tile_size)
    : offsets(std::move(sorted_offsets)),
      elements(element_count),
      size(tile_size),
      tiles(divide_up(offsets->size() + elements, size)),
      cuts(prepared_cuts(call, tiles + 1, offsets_before,
                         {{offsets}, {offsets->size(), elements, size}})) {}

HostArray readable_offsets(const ArrayCall& call, const HostArray& offsets) {
  if (offsets->size() == 0)
    ir::fail(call.options, "segments need one more offset than rows, so at least one");
  return call.dense(offsets);
}

Var<bool> check_offset(const Index& i, const Index& offset, const Index& before,
                       const Index& size) {
  const Var<bool> is_valid = (offset >= before) & (offset <= size);
  require(is_valid,
          "offset {} is {}, but must be from {} to {}; offsets may not fall, or pass the end",
          {i, offset, before, size});
  return is_valid;
}

}  // namespace knap::library
