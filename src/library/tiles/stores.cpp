// An item has only pairs of neighbours, so its own stores fill only parts of cache lines, and it
// must wait while they drain. With a tensor map, each team hands whole lines to the copy engine
// instead.
#include "library/tiles/stores.hpp"

#include "library/tiles/slabs.hpp"

namespace knap::library {
namespace {

class TileStore {
 public:
  TileStore(const TileState& tile, const BoxState& box)
      : box_(box),
        own_(tile.shape, tile.type),
        window_(box),
        argument_(own_.is_full() && !own_.is_opaque && box.inner == 1 ? ArgumentBox::of(box)
                                                                      : std::nullopt),
        panel_(slab_like(ir::stored(box.type), {16, panel_cols(box)}, 1)) {
    const Scalars elements = elements_of(tile);
    const size_t per_panel =
        own_.is_full() ? panel_.shape[1] / own_.side * own_.per_fragment : elements.size();
    if (argument_ && argument_->is_mappable())
      prepare_bulk(*argument_, static_cast<int>(elements.size() / per_panel));
    for (size_t first = 0; first < elements.size(); first += per_panel)
      store_panel(first, finished(first, std::span(elements).subspan(first, per_panel)));
  }

 private:
  static int panel_cols(const BoxState& box) {
    const int size = ir::size_of(box.type);
    return std::max(16, ir::SlabLayout::swizzled(16, box.shape[1] * size).panel_bytes / size);
  }

  void prepare_bulk(const ArgumentBox& argument, int panels) {
    const int64_t fitting = shared_room().for_one / (int64_t{own_.teams} * stage_bytes(panel_));
    buffers_ = static_cast<int>(std::clamp<int64_t>(fitting, 0, std::min(panels, 4)));
    if (buffers_ == 0) return;
    allocate_stages(panel_, own_.teams * buffers_, unit_for_tile(box_.type));
    // A tensor map stores at no negative coordinate.
    is_bulk_ = (view_is_regular(argument.view_number()) && argument.has_aligned_corner() &&
                as<int64_t>(box_.corner[0]) >= 0 && as<int64_t>(box_.corner[1]) >= 0)
                   .knap_ref();
    tile_operation(TileOp::proxy_fence, {}, 1);
    barrier();
  }

  Cell cell(size_t i) const {
    const Var<int> row = own_.row(own_.spots[i].row).value();
    return cell_of(box_, row, own_.col(own_.spots[i].col).value());
  }

  Scalars finished(size_t first, std::span<const ScalarRef> elements) const {
    Scalars values(elements.begin(), elements.end());
    if (box_.finish) {
      std::vector<Cell> cells;
      for (size_t i = 0; i < values.size(); ++i) cells.push_back(cell(first + i));
      values = box_.finish(values, cells);
    }
    for (ScalarRef& each : values) each = detail::copy(each, box_.type);
    return values;
  }

  void store_panel(size_t first, const Scalars& values) {
    const auto singly = [&] { store_runs(first, values, 1); };
    if (buffers_ > 0) {
      store_through_buffer(first, values);
    } else if (argument_ && ir::size_of(box_.type) > 1) {
      if_(argument_->has_whole_runs(2), [&] { store_runs(first, values, 2); }).else_(singly);
    } else {
      singly();
    }
  }

  void store_runs(size_t first, const Scalars& values, size_t length) const {
    for (size_t i = 0; i < values.size(); i += length) {
      const Fragments::Spot spot = own_.spots[first + i];
      const Var<int> row = own_.row(spot.row).value(), col = own_.col(spot.col).value();
      const Var<bool> is_own = own_.owns(spot), is_inside = window_.has(row, col);
      if_(is_own && is_inside, [&] {
        if (length == 1 || !argument_) return write_cell(box_, cell_of(box_, row, col), values[i]);
        const Index pair = argument_->run_at(row, 0, 2) + (col >> 1);
        if (ir::size_of(box_.type) == 2)
          return detail::assign(argument_->element(Scalar::u32, pair),
                                packed_unit(Scalar::u32, std::span(values).subspan(i, 2)));
        for (int k = 0; k < 2; ++k)
          detail::assign(argument_->element(box_.type, 2 * pair + k), values[i + k]);
      });
    }
  }

  void store_through_buffer(size_t first, const Scalars& values) {
    const int number = static_cast<int>(first / values.size());
    SlabState buffer = panel_;
    buffer.start = ((own_.team() * buffers_ + number % buffers_) * stage_bytes(panel_)).knap_ref();
    if (number >= buffers_) {
      wait_for({.queue = ir::TileQueue::stores,
                .is_for_reads = true,
                .pending = static_cast<uint32_t>(buffers_ - 1)});
      subgroup::barrier();
    }
    const Fragments::Spot corner = own_.spots[first];
    for (size_t i = 0; i < values.size(); i += 2) {
      const Fragments::Spot spot = own_.spots[first + i];
      store_run(
          buffer,
          place_in(buffer, own_.within(0, spot.row - corner.row), own_.col(spot.col - corner.col)),
          std::span(values).subspan(i, 2));
    }
    tile_operation(TileOp::proxy_fence);
    subgroup::barrier();
    const Var<int> top = own_.band(corner.row / own_.rows_per_fragment).value();
    const int left = corner.col / own_.cols_per_fragment * 16;
    if_(as<bool>(is_bulk_), [&] {
      if_(own_.lane() == 0 && own_.owns(corner), [&] { store_in_bulk(buffer, top, left); });
    }).else_([&] { if_(own_.owns(corner), [&] { store_by_rows(buffer, top, left); }); });
    commit(ir::TileQueue::stores);
  }

  void store_in_bulk(const SlabState& buffer, const Var<int>& top, int left) const {
    if (!argument_ || !box_.view) return;
    std::vector<TileOperand> operands{buffer.block->array.view, buffer.start, *box_.view};
    std::ranges::copy(argument_->coordinates(top, left), std::back_inserter(operands));
    tile_operation(TileOp::store_box, operands,
                   ir::bits_of_form(argument_->form(16, buffer.layout.row_bytes)));
  }

  /// For rows that are not aligned. Neighbouring lanes store neighbouring elements.
  void store_by_rows(const SlabState& buffer, const Var<int>& top, int left) const {
    const int cols = buffer.shape[1];
    for (const auto& round : range(16 * cols / own_.team_size).unrolled(4)) {
      const Var<int> id = round * own_.team_size + own_.lane(), row = id / cols, col = id % cols;
      const ScalarRef value = load_from(buffer, {row.knap_ref()}, {col.knap_ref()});
      if_(window_.has(top + row, left + col), [&] {
        write_cell(box_, cell_of(box_, top + row, left + col), detail::copy(value, box_.type));
      });
    }
  }

  const BoxState& box_;
  const Fragments own_;
  const Window window_;
  const std::optional<ArgumentBox> argument_;
  /// A team stores one band of one panel at a time, and has `buffers_` of them in shared memory.
  SlabState panel_;
  int buffers_ = 0;
  ScalarRef is_bulk_;
};

}  // namespace

void store_from_registers(const TileState& tile, const BoxState& box) {
  const TileStore store(tile, box);
}

}  // namespace knap::library
