// The functions behind knap/tiles.hpp, which check their arguments and call the target's engine.
#include "library/tiles/boxes.hpp"
#include "library/tiles/engine.hpp"

namespace knap::library {

const TileEngine& TileEngine::current() {
  return execution_of(target()) == Execution::gpu ? tiles_in_registers() : tiles_in_memory();
}

ScalarRef fold_pairwise(const Apply& op, Scalars values) {
  while (values.size() > 1) {
    Scalars fewer;
    for (size_t i = 0; i < values.size(); i += 2)
      fewer.push_back(i + 1 < values.size() ? op({values[i], values[i + 1]})[0] : values[i]);
    values = std::move(fewer);
  }
  return values[0];
}

ScalarRef multiply_add(ScalarRef a, ScalarRef b, ScalarRef sum) {
  const Scalar type = type_of(sum);
  return detail::apply(ScalarOp::add, type, {detail::apply(ScalarOp::mul, type, {a, b}), sum});
}

namespace {

void check_tile_shape(TileShape shape) {
  static constexpr int largest = 4096;
  const auto nearest = [](int n) {
    return n == 1 ? 1 : (std::clamp(n, 16, largest) + 15) / 16 * 16;
  };
  if (const TileShape valid{nearest(shape[0]), nearest(shape[1])}; shape != valid) {
    tracing::Recorder::current().fail(
        "a tile or a box cannot be {}; each extent is 1, or a multiple of 16 up to {}, as in {}",
        describe_tile(shape), largest, describe_tile(valid));
  }
}

void check_factors(TileShape a, TileShape b, const TileRef& c) {
  const tracing::Recorder& r = tracing::Recorder::current();
  if (a[1] != b[0]) {
    r.fail("{} and {} do not multiply, since the first has {} columns and the second {} rows; {}",
           describe_tile(a), describe_tile(b), a[1], b[0],
           a[1] == b[1] ? "the second would fit transposed()"
                        : describe_tile({a[1], b[1]}) + " would fit as the second");
  }
  if (a[0] == 1) r.fail("a factor cannot have a single row; give it 16");
  if (const TileShape result{a[0], b[1]}; c != nullptr && c->shape != result)
    r.fail("the product is {}, and cannot be added to {}", describe_tile(result),
           describe_tile(c->shape));
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

TileShape shape_of(const TileRef& tile) { return tile->shape; }
TileShape shape_of(const BoxRef& box) { return box->shape; }
TileShape shape_of(const SlabRef& slab) { return slab->shape; }

TileRef filled_tile(TileShape shape, ScalarRef value) {
  check_tile_shape(shape);
  work_together({value});
  return TileEngine::current().generate(type_of(value), shape, {},
                                        [&](auto&, auto&) { return value; });
}

TileRef copied_tile(const TileRef& tile) {
  work_together();
  return TileEngine::current().copy(tile);
}

void assign_tile(TileRef& to, const TileRef& from) {
  work_together();
  if (to->shape != from->shape) {
    tracing::Recorder::current().fail("a tile of {} cannot be assigned to one of {}",
                                      describe_tile(from->shape), describe_tile(to->shape));
  }
  const auto home = [](const Declaration& each) { return std::pair(each.trace, each.region); };
  if (home(to->declared) == home(from->declared)) {
    to = from;
  } else {
    TileEngine::current().assign(*to, from);
  }
}

TileRef transformed_tiles(const std::vector<TileRef>& tiles, const Scalars& shared, Scalar result,
                          const Apply& f) {
  work_together({shared.begin(), shared.end()});
  TileShape shape{1, 1};
  for (const TileRef& each : tiles) {
    for (int d = 0; d < 2; ++d) {
      if (shape[d] != 1 && each->shape[d] != 1 && shape[d] != each->shape[d]) {
        tracing::Recorder::current().fail(
            "tiles of {} and {} do not match; each extent must be the same, or 1",
            describe_tile(shape), describe_tile(each->shape));
      }
    }
    shape = {std::max(shape[0], each->shape[0]), std::max(shape[1], each->shape[1])};
  }
  return TileEngine::current().generate(result, shape, tiles,
                                        [&](const Scalars& given, auto&) { return f(given)[0]; });
}

TileRef tile_ids(const TileRef& like, int dimension) {
  work_together();
  TileShape shape{1, 1};
  shape[dimension] = like->shape[dimension];
  return TileEngine::current().generate(Scalar::i32, shape, {}, [&](auto&, const Locate& locate) {
    return locate(dimension).knap_ref();
  });
}

TileRef reduced_rows(const TileRef& tile, ScalarRef start, const Apply& op) {
  work_together({start});
  if (tile->shape[0] == 1 && tile->shape[1] > 1)
    tracing::Recorder::current().fail("reduce_rows cannot take a tile of one row; give it 16");
  if (tile->shape[1] > 1) return TileEngine::current().reduce_rows(tile, start, op);
  return transformed_tiles({tile}, {}, tile->type,
                           [&](const Scalars& given) { return op({start, given[0]}); });
}

BoxRef make_box(ViewId view, std::array<ScalarRef, 2> corner, TileShape shape) {
  check_tile_shape(shape);
  tracing::Recorder& r = tracing::Recorder::current();
  const tracing::ViewState state = r.use(view);
  // A copy of a whole box checks no single element, so an index such as that of `row` is checked
  // here.
  for (size_t i = 0; i < state.conditions.size(); i += 2) {
    const ir::Value bounds = r.add({.code = ir::Opcode::bounds,
                                    .type = Scalar::boolean,
                                    .index = 1,
                                    .args = {state.conditions[i], state.conditions[i + 1]}});
    r.add({.code = ir::Opcode::probe, .self_ordered = true, .guard = bounds});
  }
  const auto is_contiguous = [&](int d) {
    const ir::Op& stride = r.function[state.dimensions[d].stride];
    return r.known(state.dimensions[d].stride) == 1 ||
           (stride.code == ir::Opcode::parameter &&
            r.function.parameters[stride.index].role == ir::Role::last_stride);
  };
  // No array reaches this far, and nothing that is added to such a corner can overflow.
  for (ScalarRef& each : corner)
    each = knap::min(knap::max(as_index({each}), -ir::size_limit), ir::size_limit).knap_ref();
  return std::make_shared<BoxState>(BoxState{state.layout->fields[0].type,
                                             shape,
                                             corner,
                                             {view_extent(view, 0), view_extent(view, 1)},
                                             is_contiguous(0) && !is_contiguous(1) ? 0 : 1,
                                             view});
}

TileRef load_box(const BoxRef& box, Scalar type) {
  work_together(operands_of(*box));
  const Window window(*box);
  optional_barrier();
  TileRef tile =
      TileEngine::current().generate(type, box->shape, {}, [&](auto&, const Locate& locate) {
        const Var<int> row = locate(0);
        return read_or_zero(*box, window, row, locate(1));
      });
  optional_barrier();
  return tile;
}

void store_box(const TileRef& tile, const BoxRef& box) {
  work_together(operands_of(*box));
  if (tile->shape != box->shape) {
    tracing::Recorder::current().fail("a tile of {} cannot be copied to a box of {}",
                                      describe_tile(tile->shape), describe_tile(box->shape));
  }
  optional_barrier();
  TileEngine::current().store(*tile, *box);
  optional_barrier();
}

SlabRef staged(const BoxRef& box) {
  work_together(operands_of(*box));
  return TileEngine::current().stage(box);
}

SlabRef staged(const TileRef& tile) {
  work_together();
  return TileEngine::current().stage(tile);
}

SlabRef transposed(const SlabRef& slab) {
  SlabState turned = *slab;
  std::swap(turned.shape[0], turned.shape[1]);
  turned.inner = 1 - turned.inner;
  turned.is_source_transposed = !turned.is_source_transposed;
  return std::make_shared<SlabState>(std::move(turned));
}

TileRef multiplied(const SlabRef& a, const SlabRef& b, const TileRef& c, bool allows_tf32) {
  work_together();
  check_factors(a->shape, b->shape, c);
  return TileEngine::current().multiply(*a, *b, c, allows_tf32);
}

TileRef multiplied(const TileRef& a, const SlabRef& b, const TileRef& c, bool allows_tf32) {
  work_together();
  check_factors(a->shape, b->shape, c);
  return TileEngine::current().multiply(a, *b, c, allows_tf32);
}

}  // namespace knap::detail
