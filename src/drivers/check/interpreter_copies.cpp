// The interpreter: asynchronous copies, and the waits for them.
#include "drivers/check/interpreter.hpp"

namespace knap::check {

using ir::TileOp;
using ir::TileQueue;

void Interpreter::check_not_in_flight(Value v, uint16_t lane, Value array, int64_t begin,
                                      int64_t bytes, bool writes) {
  const Value other = transfers_.obstacle(array, begin, begin + bytes, writes);
  if (other == ir::no_value) return;
  const std::string where = ir::to_string(kernel_[other].location);
  if (kernel_[other].is(TileOp::copy_async) || kernel_[other].is(TileOp::fetch_box)) {
    fail(v, lane,
         fmt::format("{} a stage before it has landed; its copy began at {}",
                     writes ? "overwrites" : "reads", where));
  }
  fail(v, lane,
       fmt::format("overwrites a stage that is still in use by the {} at {}",
                   kernel_[other].is(TileOp::store_box) ? "copy" : "product", where));
}

std::byte* Interpreter::touch(Value v, uint16_t lane, Value array, int64_t begin, int64_t bytes,
                              bool writes) {
  const Array& memory = arrays_.at(array);
  if (begin < memory.begin || begin + bytes > memory.end)
    fail(v, lane, "uses a box that is out of range of the array that its view was cut from");
  const int64_t offset = memory.origin + begin;
  check_not_in_flight(v, lane, array, offset, bytes, writes);
  if (memory.history != nullptr) {
    const Access now{first_item_ + lane, races_.number_of({v, ordering_.time(), writes, false, 0})};
    for (int64_t i = 0; i < bytes; i += int64_t{1} << memory.history->shift) {
      if (const auto earlier = races_.record(*memory.history, offset + i, now))
        fail_race(v, lane, *earlier);
    }
  }
  if (writes) memory.block->set_written(offset, bytes);
  for (int64_t i = 0; i < bytes && !writes; ++i) {
    if (!memory.block->is_written(offset + i))
      fail(v, lane, "reads a box or a slab of which some part has never been written");
  }
  return memory.block->data() + offset;
}

void Interpreter::copy_chunk(Value v, const Op& op, uint16_t lane) {
  constexpr int bytes = ir::SlabLayout::chunk_bytes;
  const int64_t offset = integer(op, 1, lane);
  std::byte* to = touch(v, lane, op.args[0], offset, bytes, true);
  std::memset(to, 0, bytes);
  if (integer(op, 4, lane) != 0) {
    const int64_t from = integer(op, 3, lane) * ir::size_of(kernel_[op.args[2]].type);
    std::memcpy(to, touch(v, lane, op.args[2], from, bytes, false), bytes);
  }
  transfers_.begin({v, op.args[0], offset, offset + bytes, true},
                   transfers_.open_batch(TileQueue::copies, lane));
}

void Interpreter::copy_box(Value v, const Op& op, uint16_t lane) {
  const auto form = op.form<ir::BoxForm>();
  const bool fetches = op.is(TileOp::fetch_box);
  const auto layout = ir::SlabLayout::swizzled(static_cast<int>(form.rows), form.row_bytes);
  const int64_t start = integer(op, 1, lane);
  std::byte* slab = touch(v, lane, op.args[0], start, layout.bytes(), fetches);
  if (fetches) std::memset(slab, 0, layout.bytes());

  const std::span view = words_.subspan(kernel_.parameters[kernel_[op.args[2]].index].word);
  for (int at = 0; at < layout.bytes(); at += ir::SlabLayout::chunk_bytes) {
    bool is_inside = true;
    int64_t index = 0;
    for (int d = 0; d < form.rank; ++d) {
      const int64_t coordinate = integer(op, op.args.size() - 1 - d, lane) +
                                 (d == form.outer_dimension ? at / form.row_bytes : 0) +
                                 (d == form.rank - 1 ? at % form.row_bytes / form.element_size : 0);
      is_inside = is_inside && static_cast<uint64_t>(coordinate) < view[1 + 2 * d];
      index += is_inside ? coordinate * static_cast<int64_t>(view[2 + 2 * d]) : 0;
    }
    if (!is_inside) continue;
    std::byte* in_view = touch(v, lane, op.args[2], index * form.element_size,
                               ir::SlabLayout::chunk_bytes, !fetches);
    std::byte* in_slab = slab - start + layout.swizzle(static_cast<int>(start) + at);
    std::memcpy(fetches ? in_slab : in_view, fetches ? in_view : in_slab,
                ir::SlabLayout::chunk_bytes);
  }

  const Transfers::Claim claim{v, op.args[0], start, start + layout.bytes(), fetches};
  if (!fetches) return transfers_.begin(claim, transfers_.open_batch(TileQueue::stores, lane));
  Transfers::Arrival& counted = arrival(v, 3, lane);
  counted.missing_bytes = counted.missing_bytes.value_or(0) - layout.bytes();
  transfers_.begin(claim, counted.claims);
}

Transfers::Arrival& Interpreter::arrival(Value v, size_t operand, uint16_t lane) {
  const Op& op = kernel_[v];
  const std::byte* place =
      arrays_.at(op.args[operand]).block->data() + integer(op, operand + 1, lane);
  if (transfers_.arrivals.contains(place) == op.is(TileOp::init_arrival))
    fail(v, lane, "uses a pipeline that has not begun, or begins one that has not ended");
  return transfers_.arrivals[place];
}

void Interpreter::await_arrival(Value v, const Op& op, uint16_t lane) {
  Transfers::Arrival& awaited = arrival(v, 0, lane);
  if (awaited.parity != integer(op, 2, lane)) return;
  if (std::exchange(awaited.missing_bytes, std::nullopt) != 0)
    fail(v, lane, "waits for ever, for a stage that nothing fetches");
  awaited.parity ^= 1;
  // The whole group waits here together, so each of its items is now ordered after the copy.
  for (const Transfers::Claim& claim : awaited.claims) {
    History& history = *arrays_.at(claim.array).history;
    for (int64_t i = claim.begin >> history.shift; i < claim.end >> history.shift; ++i)
      history.writes[0][i] = {};
  }
  transfers_.end(awaited.claims);
}

void Interpreter::wait(const ir::WaitForm& form, uint16_t lane) {
  // Other items are ordered after a copy only by a barrier that follows the wait.
  for (const Transfers::Claim& claim : transfers_.wait(form.queue, lane, form.pending)) {
    if (claim.writes)
      touch(claim.operation, lane, claim.array, claim.begin, claim.end - claim.begin, true);
  }
}

bool Interpreter::count_off(const Op& op, uint16_t lane) {
  std::byte* place = arrays_.at(op.args[0]).block->data() + integer(op, 1, lane);
  ordering_.acquire(first_item_ + lane, place, group_size_);
  ordering_.write(first_item_ + lane, place, group_size_, true, true);
  uint32_t count = 0;
  std::memcpy(&count, place, sizeof(count));
  count = (count + 1) % op.bits;
  std::memcpy(place, &count, sizeof(count));
  return count == 0;
}

void Interpreter::tile_operation(Value v, const Op& op) {
  for (const uint16_t l : active_) {
    const bool leads = l % subgroup_size_ == 0;
    switch (op.tile_op()) {
      case TileOp::multiply:
        if (leads) multiply(op, l);
        break;
      case TileOp::load_fragment:
        if (leads) load_fragment(v, op, l);
        break;
      case TileOp::multiply_slabs:
        if (leads) multiply_slabs(v, op, l);
        break;
      case TileOp::multiply_packed:
        if (leads) multiply_packed(v, op, l);
        break;
      case TileOp::settled: values(v)[l] = settled(v, op, l); break;
      case TileOp::copy_async: copy_chunk(v, op, l); break;
      case TileOp::fetch_box:
      case TileOp::store_box: copy_box(v, op, l); break;
      case TileOp::commit: transfers_.commit(static_cast<TileQueue>(op.bits), l); break;
      case TileOp::wait: wait(op.form<ir::WaitForm>(), l); break;
      case TileOp::init_arrival: arrival(v, 0, l); break;
      case TileOp::drop_arrival:
        transfers_.arrivals.erase(arrays_.at(op.args[0]).block->data() + integer(op, 1, l));
        break;
      case TileOp::expect_bytes: arrival(v, 0, l).missing_bytes = op.bits; break;
      case TileOp::await_arrival: await_arrival(v, op, l); break;
      case TileOp::count_off: values(v)[l] = count_off(op, l) ? 1 : 0; break;
      case TileOp::proxy_fence: break;
      case TileOp::expect_uniform:
      case TileOp::expect_unwritten:
      case TileOp::fragment_position:
        ir::internal_error("the check device cannot run {}", ir::name_of(op.tile_op()));
    }
  }
  if (op.is(TileOp::count_off)) ordering_.tick();
}

}  // namespace knap::check
