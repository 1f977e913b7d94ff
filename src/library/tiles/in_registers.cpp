// Tiles on a GPU. Each item has its elements as scalars, so every pass and math function applies.
#include "library/tiles/engine.hpp"
#include "library/tiles/products.hpp"
#include "library/tiles/slabs.hpp"
#include "library/tiles/stores.hpp"

namespace knap::library {
namespace {

/// Combines what the items of a team have of each row, where shuffles cannot.
Scalars combine_through_memory(const Fragments& own, const Scalars& partials, const Apply& op) {
  const int parts = own.is_opaque ? own.side : 4, pitch = parts + 1;
  const int rows = own.bands * own.teams * own.side;
  const ScratchArray table(detail::Space::shared, layout_for({type_of(partials[0])}),
                           int64_t{rows} * pitch, "rows");
  const auto line_of = [&](int r) -> Var<int> {
    const Var<int> band = r / own.rows_per_fragment * own.teams + own.team();
    return (band * own.side + own.within(0, r % own.rows_per_fragment).value()) * pitch;
  };
  barrier();
  for (int r = 0; r < std::ssize(partials); ++r) {
    const Var<int> part =
        own.is_opaque ? own.within(1, r % own.rows_per_fragment).value() : own.lane() % 4;
    table.store(line_of(r) + part, {partials[r]});
  }
  barrier();
  each_item_below(rows, [&](const Var<int>& row) {
    Scalars all;
    for (int i = 0; i < parts; ++i) all.push_back(table.load(row * pitch + i)[0]);
    table.store(row * pitch + parts, {fold_pairwise(op, all)});
  });
  barrier();
  Scalars totals;
  for (int r = 0; r < std::ssize(partials); ++r)
    totals.push_back(table.load(line_of(r) + parts)[0]);
  return totals;
}

class InRegisters final : public TileEngine {
 public:
  TileRef generate(Scalar type, TileShape shape, const std::vector<TileRef>& inputs,
                   const ElementFunction& f) const override {
    const Fragments own(shape, type);
    std::vector<Scalars> sources;
    sources.reserve(inputs.size());
    for (const TileRef& each : inputs) sources.push_back(elements_of(*each));
    Scalars elements;
    for (size_t i = 0; i < own.spots.size(); ++i) {
      Scalars given;
      for (size_t k = 0; k < inputs.size(); ++k)
        given.push_back(sources[k][own.source_of(i, inputs[k]->shape)]);
      elements.push_back(f(given, [&](int dimension) {
        return (dimension == 0 ? own.row(own.spots[i].row) : own.col(own.spots[i].col)).value();
      }));
    }
    return tile_of(type, shape, elements);
  }

  TileRef copy(const TileRef& tile) const override {
    return std::make_shared<TileState>(
        TileState{tile->type, tile->shape, detail::copy(tile->values)});
  }

  void assign(const TileState& to, const TileRef& from) const override {
    detail::assign_each(to.values, from->values);
  }

  TileRef reduce_rows(const TileRef& tile, ScalarRef start, const Apply& op) const override {
    const Fragments own(tile->shape, tile->type);
    std::vector<Scalars> rows(static_cast<size_t>(own.bands) * own.rows_per_fragment);
    for (size_t i = 0; const ScalarRef each : elements_of(*tile))
      rows[own.spots[i++].row].push_back(each);
    Scalars totals;
    for (const Scalars& each : rows) totals.push_back(fold_pairwise(op, each));
    if (own.is_opaque || target().subgroup_size < 4) {
      totals = combine_through_memory(own, totals, op);
    } else {
      for (const int distance : {1, 2}) {
        for (ScalarRef& each : totals)
          each = op({each, detail::shuffle(detail::Shuffle::butterfly, each,
                                           detail::ref_of(distance))})[0];
      }
    }
    for (ScalarRef& each : totals) each = op({start, each})[0];
    return tile_of(tile->type, {tile->shape[0], 1}, totals);
  }

  void store(const TileState& tile, const BoxState& box) const override {
    store_from_registers(tile, box);
  }
  SlabRef stage(const BoxRef& box) const override { return stage_box_on_gpu(*box); }
  SlabRef stage(const TileRef& tile) const override { return stage_tile_on_gpu(*tile); }
  TileRef multiply(const SlabState& a, const SlabState& b, const TileRef& c,
                   bool allows_tf32) const override {
    return multiply_on_gpu(a, b, c, allows_tf32);
  }
  TileRef multiply(const TileRef& a, const SlabState& b, const TileRef& c,
                   bool allows_tf32) const override {
    return multiply_on_gpu(*a, b, c, allows_tf32);
  }
};

}  // namespace

const TileEngine& tiles_in_registers() {
  static constexpr InRegisters engine;
  return engine;
}

}  // namespace knap::library
