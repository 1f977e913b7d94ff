// Both factors are packed as the inner routine wants them, which also converts them.
#include "library/tiles/cpu_products.hpp"

#include "library/tiles/boxes.hpp"
#include "library/tiles/fragments.hpp"
#include "platform/amx.hpp"
#include "trace/views.hpp"

namespace knap::library {
namespace {

bool uses_amx(Scalar element, TileShape shape, int depth) {
  return matrix_unit_of(target()) == MatrixUnit::amx && element == Scalar::bf16 &&
         math_mode() != Math::reproducible && (shape[0] | shape[1] | depth) % 32 == 0 &&
         (target().dialect == Dialect::interpreted || platform::may_use_amx());
}

ir::PackedForm packed_form(const SlabState& b, TileShape shape) {
  const bool is_b_transposed = (b.source->inner == 1) == b.is_source_transposed;
  const auto form = [&](Scalar packed, int panel_cols) {
    return ir::PackedForm{packed, static_cast<uint8_t>(panel_cols),
                          static_cast<uint16_t>(b.shape[0]), static_cast<uint16_t>(shape[1]),
                          is_b_transposed};
  };
  if (uses_amx(b.type, shape, b.shape[0])) return form(b.type, 16);
  // A block takes three quarters of the registers.
  const Isa isa = info_of(target()).isa;
  const int registers = isa == Isa::x86_64_v4 || isa == Isa::aarch64 ? 32 : 16;
  const Scalar total = ir::accumulator_of(b.type);
  int cols = registers / 2 / ir::size_of(total) * target().subgroup_size;
  while (shape[1] % cols != 0) cols /= 2;
  return form(total, cols);
}

/// A row and a column, each as a part that all lanes share and a part that is less than a vector.
struct PackedCell {
  std::array<Var<int>, 2> shared, own;
};

/// Reads the first `extents` rows and columns of a slab, in the order of its source's memory. `use`
/// gets the elements of `together` lines at once.
void read_in_order(const SlabState& slab, const std::array<Var<int>, 2>& extents, int together,
                   const std::function<void(const PackedCell&, const Scalars&)>& use) {
  const BoxState& box = *slab.source;
  const int inner = slab.is_source_transposed ? 1 - box.inner : box.inner,
            lanes = target().subgroup_size;
  const Window window(box);
  // A line is too short for the hardware's prefetcher, and often on a page of its own.
  const int lines_ahead = std::max(4096 / (box.shape[box.inner] * ir::size_of(box.type)), together);
  const auto read = [&](const Var<int>& line, const Var<int>& vector, bool is_inside) {
    PackedCell cell{{line, line}, {}};
    cell.shared[inner] = vector * lanes;
    cell.own[inner] = subgroup::lane();
    Scalars values;
    for (int i = 0; i < together; ++i) {
      std::array<Var<int>, 2> at{line + i, line + i};
      at[box.inner] = vector * lanes + subgroup::lane();
      values.push_back(is_inside ? read_cells(box, {cell_of(box, at[0], at[1])})[0]
                                 : read_or_zero(box, window, at[0], at[1]));
    }
    use(cell, values);
    if (!is_inside || !box.view) return;
    for (int i = 0; i < together; ++i) {
      std::array<Var<int>, 2> at{line + lines_ahead + i, line + lines_ahead + i};
      at[box.inner] = vector * lanes;
      const ScalarRef one = detail::ref_of(int64_t{1});
      tracing::prefetch(
          detail::tile_view(*box.view, cell_of(box, at[0], at[1]), std::array{one, one}), 0, false);
    }
  };
  const Var<int> vectors = (extents[inner] + lanes - 1) / lanes;
  for (const auto& number : range(extents[1 - inner] / together)) {
    const Var<int> line = number * together;
    const Var<bool> is_inside = window.has(1 - box.inner, line) &&
                                window.has(1 - box.inner, line + together - 1) &&
                                window.begin[box.inner] == 0;
    const Var<int> whole = select(is_inside, min(window.end[box.inner] / lanes, vectors), 0);
    for (const auto& vector : range(whole)) read(line, vector, true);
    for (const auto& vector : range(whole, vectors)) read(line, vector, false);
  }
}

Var<int> extent_inside(const SlabState& slab, int dimension) {
  return Window(*slab.source).end[slab.is_source_transposed ? 1 - dimension : dimension];
}

/// Packs a factor's rows, or else its columns, one after the other.
void pack_lines(const SlabState& slab, const std::array<Var<int>, 2>& extents, int side, int pitch,
                const ScratchArray& to) {
  read_in_order(slab, extents, 1, [&](const PackedCell& cell, const Scalars& value) {
    const auto& [shared, own] = cell;
    to.store(shared[side] * pitch + shared[1 - side] + (own[side] * pitch + own[1 - side]), value);
  });
}

void pack_panels(const SlabState& b, const std::array<Var<int>, 2>& extents,
                 const ir::PackedForm& form, const ScratchArray& to) {
  const int width = form.panel_cols, together = form.is_paired() ? 2 : 1;
  read_in_order(b, extents, together, [&](const PackedCell& cell, const Scalars& values) {
    const auto& [shared, own] = cell;
    const Var<int> line = shared[1] / width * (form.panel_rows() / together) + shared[0] / together;
    const Var<int> index = line * width + shared[1] % width + own[1];
    if (!form.is_paired()) return to.store(index, values);
    tracing::Recorder& r = tracing::Recorder::current();
    tracing::ViewState words = r.use(to.view);
    words.layout = &detail::layout_of<uint32_t>();
    detail::assign(detail::element(r.new_view(std::move(words)), std::array{index.knap_ref()})[0],
                   packed_unit(Scalar::u32, values));
  });
}

}  // namespace

ScratchArray aligned_array(Scalar type, int64_t size, std::string_view name) {
  const ScratchArray array(detail::Space::shared, layout_for({type}), size, name);
  tracing::Recorder& r = tracing::Recorder::current();
  r.function[r.use(array.view).array].overaligned = true;
  return array;
}

void on_first_subgroup(const std::function<void()>& work) {
  barrier();
  if_(subgroup::id() == 0, work);
}

void each_vector(const Var<int>& lines, const Var<int>& length,
                 const std::function<void(const Var<int>&, const Var<int>&)>& use) {
  const int lanes = target().subgroup_size;
  for (const auto& line : range(lines)) {
    for (const auto& vector : range((length + lanes - 1) / lanes)) use(line, vector * lanes);
  }
}

void multiply_in_cache(const SlabState& a, const SlabState& b, const TileState& c,
                       bool skips_edges) {
  const ir::PackedForm form = packed_form(b, c.shape);
  // A transposed factor is packed a whole vector of rows at a time.
  const int lanes = target().subgroup_size;
  const int64_t packed_rows = divide_up(rows_with_spare(c.shape[0]), lanes) * lanes;
  const ScratchArray left = aligned_array(form.element, packed_rows * form.a_pitch(), "packed_a");
  const ScratchArray right = aligned_array(
      form.element,
      int64_t{form.is_b_transposed != 0 ? form.a_pitch() : form.panel_rows()} * c.shape[1],
      "packed_b");
  const auto blocks = [&](const Var<int>& inside, int all, int unit) -> Var<int> {
    return ((skips_edges ? inside : Var<int>(all)) + unit - 1) / unit * unit;
  };
  const Var<int> rows = blocks(extent_inside(a, 0), c.shape[0], form.block_rows());
  const Var<int> cols = blocks(extent_inside(b, 1), c.shape[1], std::max(form.block_cols(), lanes));
  const Var<int> depth =
      blocks(max(extent_inside(a, 1), extent_inside(b, 0)), b.shape[0], form.block_depth());
  if (!c.memory) ir::internal_error("a tile has no memory");
  const ScratchArray sums = *c.memory;
  on_first_subgroup([&] {
    const int spare = (rows_with_spare(c.shape[0]) - c.shape[0]) * c.shape[1];
    each_vector(1, spare, [&](auto&, const Var<int>& first) {
      sums.store(c.shape[0] * c.shape[1] + first + subgroup::lane(), {detail::constant(c.type, 0)});
    });
    pack_lines(a, {rows, depth}, 0, form.a_pitch(), left);
    form.is_b_transposed != 0 ? pack_lines(b, {depth, cols}, 1, form.a_pitch(), right)
                              : pack_panels(b, {depth, cols}, form, right);
  });
  on_first_subgroup([&] {
    const ScalarRef start = detail::ref_of(0);
    tile_operation(TileOp::multiply_packed,
                   {left.view, start, right.view, start, sums.view, start, rows, cols, depth},
                   ir::bits_of_form(form));
  });
}

}  // namespace knap::library
