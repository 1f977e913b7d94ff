#include "library/tiles/ring.hpp"

namespace knap::library {
namespace {

constexpr int signal_bytes = 16;
constexpr int count_offset = 8;

/// The most rows of a box that one copy may have, which must also divide them all.
int rows_per_copy(int rows) {
  int most = std::min(rows, 256);
  while (rows % most != 0) most -= 16;
  return most;
}

}  // namespace

Ring::Ring(const Index& rounds, int stages, const std::vector<BoxRef>& like, Boxes boxes,
           std::optional<ScalarRef> can_use_maps)
    : rounds_(rounds), boxes_(std::move(boxes)), can_use_maps_(can_use_maps) {
  int64_t bytes = 0;
  int words = 0;
  for (const BoxRef& each : like) {
    const SlabState& slab = slabs_.emplace_back(slab_like(each->type, each->shape, each->inner));
    bytes += stage_bytes(slab);
    words += SlabLoader::words_for(slab);
  }
  check_room(slabs_);
  // Copies through registers look only one round ahead.
  const int useful = SlabLoader::is_asynchronous() ? 16 : 2;
  stages_ = static_cast<int>(std::min<int64_t>({stages, useful, shared_room().in_all / bytes}));
  constexpr int spare_registers = 64;
  for (SlabState& each : slabs_) {
    allocate_stages(each, stages_);
    loaders_.emplace_back(each, words <= spare_registers);
  }
  if (can_use_maps_) {
    const int64_t size = int64_t{stages_} * signal_bytes / 4;
    signals_ = detail::new_array(detail::Space::shared, detail::layout_of<uint32_t>(), {&size, 1},
                                 "signals");
    tracing::Recorder& r = tracing::Recorder::current();
    r.function[r.use(signals_).array].self_ordered = true;
  }
  either([&] { begin_with_maps(); },
         [&] {
           barrier();
           const int ahead = SlabLoader::is_asynchronous() ? stages_ - 1 : 1;
           for (const auto& stage : range(ahead)) start_if_any(stage, stage);
         });
}

void Ring::either(const std::function<void()>& with_maps,
                  const std::function<void()>& without) const {
  if (!can_use_maps_) return without();
  if_(as<bool>(*can_use_maps_), with_maps).else_(without);
}

std::vector<SlabState> Ring::slabs_at(const Var<int>& stage) const {
  std::vector<SlabState> slabs = slabs_;
  // The mask changes nothing, but tells later passes that the offset is small.
  const Var<int> bounded = stage & static_cast<int>(std::bit_ceil<unsigned>(stages_) - 1);
  for (SlabState& each : slabs) each.start = (bounded * stage_bytes(each)).knap_ref();
  return slabs;
}

void Ring::begin_with_maps() {
  if_(flat_local_id() == 0, [&] {
    for (const auto& stage : range(stages_)) {
      tile_operation(TileOp::init_arrival, {signals_, stage * signal_bytes});
      const Index count = (stage * signal_bytes + count_offset) / 4;
      detail::assign(detail::element(signals_, std::array{count.knap_ref()})[0],
                     detail::ref_of(0U));
    }
  });
  tile_operation(TileOp::proxy_fence, {}, 1);
  barrier();
  if_(flat_local_id() == 0, [&] {
    for (const auto& stage : range(cast<int>(min(max(rounds_, 0), stages_)))) fetch(stage, stage);
  });
}

void Ring::fetch(const Index& round, const Var<int>& stage) const {
  const std::vector<BoxRef> boxes = boxes_(round);
  const std::vector<SlabState> slabs = slabs_at(stage);
  const Var<int> arrival = stage * signal_bytes;
  uint64_t bytes = 0;
  for (const SlabState& each : slabs) bytes += each.layout.bytes();
  tile_operation(TileOp::expect_bytes, {signals_, arrival}, bytes);
  for (size_t i = 0; i < slabs.size(); ++i) {
    const std::optional<ArgumentBox> argument = ArgumentBox::of(*boxes[i]);
    if (!argument || !argument->is_mappable())
      tracing::Recorder::current().fail(
          "a pipeline's lambda must return boxes of the same views each time");
    const ir::SlabLayout& layout = slabs[i].layout;
    const int rows = rows_per_copy(layout.rows);
    for (int byte = 0; byte < layout.row_bytes; byte += layout.panel_bytes) {
      for (int row = 0; row < layout.rows; row += rows) {
        std::vector<TileOperand> operands{
            slabs[i].block->array.view, as<int>(slabs[i].start) + layout.unswizzled(row, byte),
            boxes[i]->view.value_or(detail::ViewId{}), signals_, arrival};
        std::ranges::copy(argument->coordinates(row, byte / ir::size_of(slabs[i].type)),
                          std::back_inserter(operands));
        tile_operation(TileOp::fetch_box, operands,
                       ir::bits_of_form(argument->form(rows, layout.panel_bytes)));
      }
    }
  }
}

void Ring::release(const Index& round, const Var<int>& stage) const {
  subgroup::barrier();
  if_(subgroup::lane() == 0 && round >= 0 && round + stages_ < rounds_, [&] {
    const ScalarRef is_last =
        tile_value(TileOp::count_off, {signals_, stage * signal_bytes + count_offset},
                   items_in_group() / target().subgroup_size, Scalar::boolean);
    if_(as<bool>(is_last), [&] {
      tile_operation(TileOp::proxy_fence);
      fetch(round + stages_, stage);
    });
  });
  subgroup::barrier();
}

void Ring::start(const Index& round, const Var<int>& stage) const {
  const std::vector<BoxRef> boxes = boxes_(round);
  const std::vector<SlabState> slabs = slabs_at(stage);
  for (size_t i = 0; i < slabs.size(); ++i) loaders_[i].start(*boxes[i], slabs[i]);
}

void Ring::start_if_any(const Index& round, const Var<int>& stage) const {
  if_(round < rounds_, [&] { start(round, stage); });
  if (SlabLoader::is_asynchronous()) commit(ir::TileQueue::copies);
}

void Ring::acquire_together(const Index& round) const {
  if (stages_ == 1) barrier();
  if (SlabLoader::is_asynchronous()) {
    if (stages_ == 1) start_if_any(round, stage_);
    await_slabs(std::max(stages_ - 2, 0));
    if (stages_ > 1) start_if_any(round + (stages_ - 1), previous_stage());
    return;
  }
  const std::vector<BoxRef> boxes = boxes_(round);
  const std::vector<SlabState> slabs = slabs_at(stage_);
  for (size_t i = 0; i < slabs.size(); ++i) loaders_[i].land(*boxes[i], slabs[i]);
  await_slabs(0);
  // The last round is loaded twice. After a branch, the compiler would move the registers, and so
  // wait for the loads.
  start(min(round + 1, rounds_ - 1), stage_);
}

std::vector<SlabRef> Ring::acquire(const Index& round) {
  either([&] { tile_operation(TileOp::await_arrival, {signals_, stage_ * signal_bytes, parity_}); },
         [&] { acquire_together(round); });
  std::vector<SlabRef> slabs;
  for (const SlabState& each : slabs_at(stage_)) slabs.push_back(std::make_shared<SlabState>(each));
  return slabs;
}

void Ring::release_previous(const Index& round) {
  if (!can_use_maps_ || stages_ == 1) return;
  wait_for({.queue = ir::TileQueue::products, .pending = 1});
  if_(as<bool>(*can_use_maps_), [&] { release(round - 1, previous_stage()); });
}

void Ring::end_round(const Index& round, bool has_released) {
  if (can_use_maps_ && (!has_released || stages_ == 1)) {
    wait_for({ir::TileQueue::products});
    if_(as<bool>(*can_use_maps_), [&] { release(round, stage_); });
  }
  const Var<bool> wraps = stage_ == stages_ - 1;
  stage_ = select(wraps, 0, stage_ + 1);
  parity_ ^= cast<int>(wraps);
}

void Ring::end_loop() {
  const tracing::Recorder& r = tracing::Recorder::current();
  if (!can_use_maps_ || r.region == 0) return;
  // The pipeline may begin again.
  barrier();
  if_(as<bool>(*can_use_maps_) && flat_local_id() == 0, [&] {
    for (const auto& stage : range(stages_))
      tile_operation(TileOp::drop_arrival, {signals_, stage * signal_bytes});
  });
}

}  // namespace knap::library
