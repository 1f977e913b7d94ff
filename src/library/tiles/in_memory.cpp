// Tiles on a CPU, which has too few registers for them. A tile is a shared array, and each
// operation is a loop of vectors, so the code stays short however large the tile is.
#include "library/tiles/boxes.hpp"
#include "library/tiles/cpu_products.hpp"
#include "library/tiles/engine.hpp"
#include "library/tiles/slabs.hpp"

namespace knap::library {
namespace {

TileRef new_tile(Scalar type, TileShape shape) {
  const int64_t size = int64_t{rows_with_spare(shape[0])} * shape[1],
                bytes = size * ir::size_of(type);
  if (bytes > target().max_shared_bytes) {
    const int rows = static_cast<int>(shape[0] * target().max_shared_bytes / bytes / 4 / 16 * 16);
    fail_to_hold(
        "a tile of {} {} takes {} bytes, and all of a group's tiles on {} have {}; {} would fit",
        describe_tile(shape), ir::name_of(type), bytes, target().name, target().max_shared_bytes,
        describe_tile(rows > 0 ? TileShape{rows, shape[1]} : TileShape{16, 1024}));
  }
  return std::make_shared<TileState>(TileState{type, shape, {}, aligned_array(type, size, "tile")});
}

/// A reference to what broadcasts to a row and a column.
Scalars element_in(const TileState& tile, const Var<int>& row, const Var<int>& col) {
  if (!tile.memory) ir::internal_error("a tile has no memory");
  return tile.memory->element(row * (tile.shape[0] == 1 ? 0 : tile.shape[1]) +
                              col * (tile.shape[1] == 1 ? 0 : 1));
}

void each_element(TileShape shape,
                  const std::function<void(const Var<int>&, const Var<int>&)>& use) {
  on_first_subgroup([&] {
    if (shape == TileShape{1, 1}) {
      if_(subgroup::lane() == 0, [&] { use(0, 0); });
    } else if (shape[1] == 1) {
      each_vector(1, shape[0],
                  [&](auto&, const Var<int>& first) { use(first + subgroup::lane(), 0); });
    } else {
      each_vector(shape[0], shape[1], [&](const Var<int>& row, const Var<int>& first) {
        use(row, first + subgroup::lane());
      });
    }
  });
}

/// A slab that reads the tile's own memory.
SlabRef slab_over(const TileRef& tile) {
  SlabState slab = slab_like(tile->type, tile->shape, 1);
  const auto number = [](int n) { return detail::ref_of(int64_t{n}); };
  BoxState box{tile->type,
               tile->shape,
               {number(0), number(0)},
               {number(tile->shape[0]), number(tile->shape[1])}};
  box.compute = [tile](const std::vector<Cell>& cells) {
    return detail::copy(element_in(*tile, cast<int>(as<int64_t>(cells[0][0])),
                                   cast<int>(as<int64_t>(cells[0][1]))));
  };
  slab.source = std::make_shared<BoxState>(std::move(box));
  return std::make_shared<SlabState>(std::move(slab));
}

class InMemory final : public TileEngine {
 public:
  TileRef generate(Scalar type, TileShape shape, const std::vector<TileRef>& inputs,
                   const ElementFunction& f) const override {
    TileRef result = new_tile(type, shape);
    each_element(shape, [&](const Var<int>& row, const Var<int>& col) {
      Scalars given;
      for (const TileRef& each : inputs)
        given.push_back(detail::copy(element_in(*each, row, col))[0]);
      const ScalarRef value = f(given, [&](int dimension) { return dimension == 0 ? row : col; });
      detail::assign(element_in(*result, row, col)[0], value);
    });
    return result;
  }

  TileRef copy(const TileRef& tile) const override {
    TileRef result = new_tile(tile->type, tile->shape);
    assign(*result, tile);
    return result;
  }

  void assign(const TileState& to, const TileRef& from) const override {
    each_element(to.shape, [&](const Var<int>& row, const Var<int>& col) {
      const Scalars value = detail::copy(element_in(*from, row, col));
      detail::assign_each(element_in(to, row, col), value);
    });
  }

  TileRef reduce_rows(const TileRef& tile, ScalarRef start, const Apply& op) const override {
    const auto [rows, cols] = tile->shape;
    if (math_mode() == Math::reproducible) return reduce_as_on_gpu(*tile, start, op);
    TileRef result = new_tile(tile->type, {rows, 1});
    const int lanes = target().subgroup_size;
    on_first_subgroup([&, rows = rows, cols = cols] {
      for (const auto& row : range(rows)) {
        Scalars total = detail::copy(element_in(*tile, row, subgroup::lane()));
        for (const auto& vector : range(1, cols / lanes))
          detail::assign_each(
              total, combine(op, total, element_in(*tile, row, vector * lanes + subgroup::lane())));
        for (int distance = 1; distance < lanes; distance *= 2)
          total = combine(op, total, shuffle_each(detail::Shuffle::butterfly, total, distance));
        total = combine(op, {start}, total);
        if_(subgroup::lane() == 0,
            [&] { detail::assign_each(element_in(*result, row, 0), total); });
      }
    });
    return result;
  }

  void store(const TileState& tile, const BoxState& box) const override {
    const Window window(box);
    const auto store_one = [&](const Var<int>& row, const Var<int>& col) {
      const Cell cell = cell_of(box, row, col);
      const Scalars value = detail::copy(element_in(tile, row, col));
      write_cell(box, cell, (box.finish ? box.finish(value, {cell}) : value)[0]);
    };
    const auto store_if_inside = [&](const Var<int>& row, const Var<int>& col) {
      if_(window.has(row, col), [&] { store_one(row, col); });
    };
    if (tile.shape[1] == 1) return each_element(tile.shape, store_if_inside);
    on_first_subgroup([&] {
      const int lanes = target().subgroup_size;
      const Var<int> whole = select(window.begin[1] == 0, window.end[1] / lanes, 0);
      for (const auto& row : range(window.begin[0], window.end[0])) {
        for (const auto& vector : range(whole)) store_one(row, vector * lanes + subgroup::lane());
        for (const auto& vector : range(whole, (window.end[1] + lanes - 1) / lanes))
          store_if_inside(row, vector * lanes + subgroup::lane());
      }
    });
  }

  SlabRef stage(const BoxRef& box) const override {
    return slab_over(detail::load_box(box, box->type));
  }
  SlabRef stage(const TileRef& tile) const override { return slab_over(copy(tile)); }

  TileRef multiply(const SlabState& a, const SlabState& b, const TileRef& c,
                   bool /*allows_tf32*/) const override {
    const Scalar total = ir::accumulator_of(b.type);
    TileRef result =
        c != nullptr ? copy(c)
                     : detail::filled_tile({a.shape[0], b.shape[1]}, detail::constant(total, 0));
    multiply_in_cache(a, b, *result, false);
    return result;
  }
  TileRef multiply(const TileRef& a, const SlabState& b, const TileRef& c,
                   bool allows_tf32) const override {
    return multiply(*slab_over(a), b, c, allows_tf32);
  }
  void accumulate(const SlabState& a, const SlabState& b, const TileRef& c,
                  bool /*allows_tf32*/) const override {
    multiply_in_cache(a, b, *c, true);
  }

 private:
  /// Four lanes each fold every fourth pair of a row, and then combine their totals.
  TileRef reduce_as_on_gpu(const TileState& tile, ScalarRef start, const Apply& op) const {
    return generate(tile.type, {tile.shape[0], 1}, {}, [&](auto&, const Locate& locate) {
      std::array<Scalars, 4> parts;
      for (int col = 0; col < tile.shape[1]; ++col)
        parts[col / 2 % 4].push_back(detail::copy(element_in(tile, locate(0), col))[0]);
      Scalars totals;
      for (const Scalars& each : parts) totals.push_back(fold_pairwise(op, each));
      return op({start, fold_pairwise(op, totals)})[0];
    });
  }
};

}  // namespace

const TileEngine& tiles_in_memory() {
  static constexpr InMemory engine;
  return engine;
}

}  // namespace knap::library
