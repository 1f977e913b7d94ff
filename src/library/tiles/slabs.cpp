#include "library/tiles/slabs.hpp"

namespace knap::library {
namespace {

constexpr int chunk_bytes = ir::SlabLayout::chunk_bytes;

int per_chunk(const SlabState& slab) { return chunk_bytes / ir::size_of(slab.type); }
int chunks_in_row(const SlabState& slab) { return slab.layout.row_bytes / chunk_bytes; }
int chunks_in(const SlabState& slab) { return slab.layout.rows * chunks_in_row(slab); }
int chunks_per_item(const SlabState& slab) {
  return static_cast<int>(divide_up(chunks_in(slab), items_in_group()));
}

/// Takes a position along the slab's outer and inner dimensions.
template <class Position>
std::array<Position, 2> as_row_and_col(int inner_dimension, const Position& outer,
                                       const Position& inner) {
  return inner_dimension == 1 ? std::array{outer, inner} : std::array{inner, outer};
}

Coordinate place_along(const SlabState& slab, const Coordinate& outer, const Coordinate& inner) {
  const auto [row, col] = as_row_and_col(slab.inner, outer, inner);
  return place_in(slab, row, col);
}

struct Chunk {
  int number;
  Var<int> outer, inner;
  Coordinate place;
};

/// Neighbouring items take neighbouring chunks.
void each_own_chunk(const SlabState& slab, const std::function<void(const Chunk&)>& use) {
  const int items = items_in_group(), across = chunks_in_row(slab);
  const bool is_even = items % (8 * across) == 0;
  for (int j = 0; j < chunks_per_item(slab); ++j) {
    const Var<int> id = flat_local_id() + (is_even ? 0 : j * items);
    const Coordinate outer{(id / across).knap_ref(), is_even ? j * items / across : 0};
    const Coordinate inner{(id % across * per_chunk(slab)).knap_ref()};
    const auto work = [&] {
      use({j, outer.value(), inner.value(), place_along(slab, outer, inner)});
    };
    if ((j + 1) * items <= chunks_in(slab)) {
      work();
    } else {
      if_(flat_local_id() + j * items < chunks_in(slab), work);
    }
  }
}

Var<bool> is_present(const BoxState& box, const Window& window, const Chunk& chunk) {
  return window.has(1 - box.inner, chunk.outer) && window.has(box.inner, chunk.inner);
}

int units_in_chunk(const SlabState& slab) { return chunk_bytes / ir::size_of(slab.block->unit); }

Scalars load_chunk(const BoxState& box, const ArgumentBox& argument, const Window& window,
                   const SlabState& slab, const Chunk& chunk) {
  const Scalar unit = slab.block->unit;
  // An array is read as another type only where that cannot break a compiler's aliasing rules.
  const Scalar loaded = ir::size_of(box.type) < 4 ? unit : box.type;
  Scalars units;
  for (int i = 0; i < units_in_chunk(slab); ++i) units.push_back(detail::constant(unit, 0));
  const Index first =
      argument.run_at(chunk.outer, chunk.inner, per_chunk(slab)) * units_in_chunk(slab);
  if_(is_present(box, window, chunk), [&] {
    for (int i = 0; i < units_in_chunk(slab); ++i)
      detail::assign(units[i], detail::reinterpret(argument.element(loaded, first + i), unit));
  });
  return units;
}

/// For a box that has no whole, aligned chunks to copy.
void copy_by_elements(const BoxState& box, const SlabState& slab) {
  const Window window(box);
  const auto copy_run = [&](const Var<int>& id, int length, bool is_inside) {
    const int across = box.shape[box.inner] / length;
    const Var<int> outer = id / across, inner = id % across * length;
    std::vector<Cell> cells;
    Scalars run;
    for (int i = 0; i < length; ++i) {
      const auto [row, col] = as_row_and_col<Var<int>>(box.inner, outer, inner + i);
      if (is_inside) cells.push_back(cell_of(box, row, col));
      if (!is_inside) run.push_back(read_or_zero(box, window, row, col));
    }
    store_run(slab, place_along(slab, {outer.knap_ref()}, {inner.knap_ref()}),
              is_inside ? read_cells(box, cells) : run);
  };
  if_(window.is_whole(), [&] {
    const int rounds = chunks_per_item(slab);
    for (const auto& j : range(rounds).unrolled(std::min(rounds, 4))) {
      const Var<int> id = flat_local_id() + j * items_in_group();
      if_(id < chunks_in(slab), [&] { copy_run(id, per_chunk(slab), true); });
    }
  }).else_([&] {
    const int length = per_chunk(slab) / units_in_chunk(slab);
    each_item_below(box.shape[0] * box.shape[1] / length,
                    [&](const Var<int>& id) { copy_run(id, length, false); });
  });
}

/// Calls `use` for each of the item's chunks, if the box has whole ones.
void by_chunks(const BoxState& box, const SlabState& slab,
               const std::function<void(const ArgumentBox&, const Window&, const Chunk&)>& use,
               bool else_by_elements) {
  const std::optional<ArgumentBox> argument = ArgumentBox::of(box);
  if (!argument) {
    if (else_by_elements) copy_by_elements(box, slab);
    return;
  }
  auto branch = if_(argument->has_whole_runs(per_chunk(slab)), [&] {
    const Window window(box);
    each_own_chunk(slab, [&](const Chunk& chunk) { use(*argument, window, chunk); });
  });
  if (else_by_elements) std::move(branch).else_([&] { copy_by_elements(box, slab); });
}

}  // namespace

SlabState slab_like(Scalar type, TileShape shape, int inner) {
  if (shape[0] == 1 || shape[1] == 1 || type == Scalar::boolean) {
    tracing::Recorder::current().fail(
        "{} {} cannot be staged; a slab holds numbers, in multiples of 16 rows and columns",
        describe_tile(shape), ir::name_of(type));
  }
  const auto layout = has_warp_unit(target()) ? ir::SlabLayout::swizzled : ir::SlabLayout::padded;
  return {type, shape, inner, layout(shape[1 - inner], shape[inner] * ir::size_of(type))};
}

int stage_bytes(const SlabState& slab) {
  const int unit =
      matrix_unit_of(target()) == MatrixUnit::warpgroup ? ir::SlabLayout::alignment : chunk_bytes;
  return static_cast<int>(divide_up(slab.layout.bytes(), unit)) * unit;
}

void allocate_stages(SlabState& slab, int stages, std::optional<Scalar> unit) {
  slab.block = new_block(unit.value_or(ir::size_of(slab.type) == 8 ? Scalar::u64 : Scalar::u32),
                         int64_t{stages} * stage_bytes(slab),
                         matrix_unit_of(target()) == MatrixUnit::warpgroup, "slab");
  slab.start = detail::ref_of(0);
}

void check_room(std::span<const SlabState> slabs) {
  const auto bytes_of = [](std::span<const SlabState> all) {
    int64_t bytes = 0;
    for (const SlabState& each : all) bytes += stage_bytes(each);
    return bytes;
  };
  const auto shapes_of = [](std::span<const SlabState> all) {
    std::vector<std::string> shapes;
    for (const SlabState& each : all) shapes.push_back(describe_tile(each.shape));
    return fmt::to_string(fmt::join(shapes, " and "));
  };
  const int64_t room = shared_room().in_all;
  if (bytes_of(slabs) <= room) return;
  std::vector<SlabState> smaller(slabs.begin(), slabs.end());
  for (int most = 2048; most >= 16 && bytes_of(smaller) > room; most /= 2) {
    for (SlabState& each : smaller)
      each = slab_like(each.type, {std::min(each.shape[0], most), std::min(each.shape[1], most)},
                       each.inner);
  }
  fail_to_hold("staging {} takes {} bytes of shared memory, and {} has {} left; {}",
               shapes_of(slabs), bytes_of(slabs), target().name, std::max<int64_t>(room, 0),
               bytes_of(smaller) <= room ? shapes_of(smaller) + " would fit"
                                         : "make the earlier slabs and arrays smaller");
}

Coordinate place_in(const SlabState& slab, const Coordinate& row, const Coordinate& col) {
  const ir::SlabLayout& layout = slab.layout;
  const auto [outer, inner] = as_row_and_col(slab.inner, row, col);
  const int size = ir::size_of(slab.type);
  const Var<int> byte = as<int>(inner.base) * size, line = as<int>(outer.base) * layout.pitch;
  const int constant = layout.swizzle(layout.unswizzled(outer.offset, inner.offset * size));
  if (!layout.is_swizzled) return {(as<int>(slab.start) + line + byte).knap_ref(), constant};

  // Only the bits that the swizzle mixes need an exclusive or. The rest of the constant is added,
  // which an access does for free.
  const int mask = layout.swizzle_mask();
  const Var<int> plain =
      byte / layout.panel_bytes * layout.panel_size() + line + byte % layout.panel_bytes;
  const Var<int> swizzled = plain ^ (line >> 3 & mask) ^ (constant & mask);
  return {(as<int>(slab.start) + swizzled).knap_ref(), constant & ~mask};
}

ScalarRef unit_at(const SlabState& slab, const Coordinate& place) {
  const int size = ir::size_of(slab.block->unit);
  return slab.block->array.element((as<int>(place.base) >> std::countr_zero<unsigned>(size)) +
                                   place.offset / size)[0];
}

ScalarRef load_from(const SlabState& slab, const Coordinate& row, const Coordinate& col) {
  const Coordinate place = place_in(slab, row, col);
  const int size = ir::size_of(slab.type), unit = ir::size_of(slab.block->unit);
  if (size == unit) return detail::reinterpret(unit_at(slab, place), slab.type);
  const Var<int> shift = ((as<int>(place.base) & (unit - 1)) + place.offset % unit) * 8;
  const Var<uint32_t> word = as<uint32_t>(detail::copy(unit_at(slab, place), Scalar::u32));
  return detail::reinterpret(detail::copy((word >> shift).knap_ref(), ir::unsigned_of_size(size)),
                             slab.type);
}

void store_run(const SlabState& slab, const Coordinate& place,
               std::span<const ScalarRef> elements) {
  const int size = ir::size_of(type_of(elements[0])),
            per_unit = ir::size_of(slab.block->unit) / size;
  for (int i = 0; i < std::ssize(elements); i += per_unit) {
    detail::assign(unit_at(slab, {place.base, place.offset + i * size}),
                   packed_unit(slab.block->unit, elements.subspan(i, per_unit)));
  }
}

Scalar unit_for_tile(Scalar type) {
  const int size = ir::size_of(type);
  const bool has_neighbours = !tracing::Recorder::current().kernel.has_cooperative_tiles;
  return ir::unsigned_of_size(has_neighbours && size < 4 ? 2 * size : size);
}

int SlabLoader::words_for(const SlabState& slab) { return 4 * chunks_per_item(slab); }

SlabLoader::SlabLoader(const SlabState& slab, bool looks_ahead) {
  if (!looks_ahead || is_asynchronous()) return;
  for (int i = 0; i < chunks_per_item(slab) * units_in_chunk(slab); ++i)
    held_.push_back(detail::constant(slab.block->unit, 0));
}

void SlabLoader::start(const BoxState& box, const SlabState& slab) const {
  const auto queue = [&](const ArgumentBox& argument, const Window& window, const Chunk& chunk) {
    tile_operation(
        TileOp::copy_async,
        {slab.block->array.view, chunk.place.value(), box.view.value_or(detail::ViewId{}),
         argument.run_at(chunk.outer, chunk.inner, 1), is_present(box, window, chunk)});
  };
  const auto hold = [&](const ArgumentBox& argument, const Window& window, const Chunk& chunk) {
    auto next = held_.begin() + int64_t{chunk.number} * units_in_chunk(slab);
    for (const ScalarRef each : load_chunk(box, argument, window, slab, chunk))
      detail::assign(*next++, each);
  };
  if (is_asynchronous()) by_chunks(box, slab, queue, true);
  if (!held_.empty()) by_chunks(box, slab, hold, false);
}

void SlabLoader::land(const BoxState& box, const SlabState& slab) const {
  const auto store = [&](const ArgumentBox& argument, const Window& window, const Chunk& chunk) {
    if (held_.empty())
      return store_run(slab, chunk.place, load_chunk(box, argument, window, slab, chunk));
    const size_t count = units_in_chunk(slab);
    store_run(slab, chunk.place, std::span(held_).subspan(chunk.number * count, count));
  };
  if (!is_asynchronous()) by_chunks(box, slab, store, true);
}

void await_slabs(int pending) {
  if (SlabLoader::is_asynchronous())
    wait_for({.queue = ir::TileQueue::copies, .pending = static_cast<uint32_t>(pending)});
  if (matrix_unit_of(target()) == MatrixUnit::warpgroup) tile_operation(TileOp::proxy_fence);
  barrier();
}

SlabRef stage_box_on_gpu(const BoxState& box) {
  SlabState slab = slab_like(box.type, box.shape, box.inner);
  check_room({&slab, 1});
  allocate_stages(slab, 1);
  const SlabLoader loader(slab, false);
  barrier();
  loader.start(box, slab);
  loader.land(box, slab);
  if (SlabLoader::is_asynchronous()) commit(ir::TileQueue::copies);
  await_slabs(0);
  return std::make_shared<SlabState>(slab);
}

SlabRef stage_tile_on_gpu(const TileState& tile) {
  SlabState slab = slab_like(tile.type, tile.shape, 1);
  check_room({&slab, 1});
  allocate_stages(slab, 1, unit_for_tile(tile.type));
  const Fragments own(tile.shape, tile.type);
  const Scalars elements = elements_of(tile);
  const size_t run = own.is_opaque ? 1 : 2, per_band = elements.size() / own.bands;
  barrier();
  for (size_t first = 0; first < elements.size(); first += per_band) {
    if_(own.owns(own.spots[first]), [&] {
      for (size_t i = first; i < first + per_band; i += run) {
        const auto [row, col] = own.spots[i];
        store_run(slab, place_in(slab, own.row(row), own.col(col)),
                  std::span(elements).subspan(i, run));
      }
    });
  }
  if (matrix_unit_of(target()) == MatrixUnit::warpgroup) tile_operation(TileOp::proxy_fence);
  barrier();
  return std::make_shared<SlabState>(slab);
}

}  // namespace knap::library
