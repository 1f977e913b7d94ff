#include "library/tiles/state.hpp"

#include "trace/ids.hpp"

namespace knap::library {
namespace {

using tracing::Recorder;

struct TileContext {
  /// Shared memory as `pack_shared` will lay it out: a block takes the place of one that is gone.
  struct Slot {
    int64_t bytes;
    std::weak_ptr<const SharedBlock> owner;
  };

  Slot* largest_free() {
    Slot* found = nullptr;
    for (Slot& each : slots) {
      if (each.owner.expired() && (found == nullptr || each.bytes > found->bytes)) found = &each;
    }
    return found;
  }

  std::vector<Slot> slots;
  std::function<void()> after_async_product;
};

TileContext& tile_context() {
  std::any& state = Recorder::current().tiles;
  return state.has_value() ? std::any_cast<TileContext&>(state) : state.emplace<TileContext>();
}

ir::Value record_tile_op(TileOp which, const std::vector<TileOperand>& operands, uint64_t bits,
                         Scalar type) {
  ir::Op op{
      .code = ir::Opcode::tile, .type = type, .index = static_cast<uint32_t>(which), .bits = bits};
  for (const TileOperand& each : operands) op.args.push_back(each.value);
  return Recorder::current().add(std::move(op));
}

}  // namespace

Scalars tile_operation(TileOp which, const std::vector<TileOperand>& operands, uint64_t bits,
                       Scalar type, size_t count) {
  Recorder& r = Recorder::current();
  const ir::Value op = record_tile_op(which, operands, bits, Scalar::none);
  Scalars results;
  for (uint32_t i = 0; i < count; ++i)
    results.push_back(r.new_variable(
        r.add({.code = ir::Opcode::result, .type = type, .index = i, .args = {op}})));
  return results;
}

ScalarRef tile_value(TileOp which, const std::vector<TileOperand>& operands, uint64_t bits,
                     Scalar type) {
  return Recorder::current().new_variable(record_tile_op(which, operands, bits, type));
}

void work_together(const std::vector<TileOperand>& values) {
  const Recorder& r = Recorder::current();
  tracing::require_groups(r, "a tile");
  if (items_in_group() % 32 != 0)
    r.fail("tiles need a group whose size is a multiple of 32, and this one has {} items",
           items_in_group());
  tile_operation(TileOp::expect_uniform, values);
}

std::shared_ptr<const SharedBlock> new_block(Scalar unit, int64_t bytes, bool is_swizzled,
                                             std::string_view name) {
  const auto block = std::make_shared<SharedBlock>(SharedBlock{
      {detail::Space::shared, layout_for({unit}), divide_up(bytes, ir::size_of(unit)), name},
      unit});
  Recorder& r = Recorder::current();
  ir::Op& array = r.function[r.use(block->array.view).array];
  array.self_ordered = true;
  array.overaligned = is_swizzled;
  TileContext::Slot* slot = tile_context().largest_free();
  if (slot == nullptr) slot = &tile_context().slots.emplace_back();
  *slot = {std::max(slot->bytes, bytes), block};
  return block;
}

SharedRoom shared_room() {
  // For a pipeline's counters, and for what a printer may add.
  constexpr int64_t reserve = 256;
  int64_t left = target().max_shared_bytes - reserve;
  if (Recorder::current().kernel.has_cooperative_tiles) left -= 1024;
  for (const ir::Op& op : Recorder::current().function.ops) {
    if (op.code == ir::Opcode::allocate && op.space == detail::Space::shared && !op.managed)
      left -= static_cast<int64_t>(op.bits);
  }
  SharedRoom room{left, left};
  for (const auto& [bytes, owner] : tile_context().slots) {
    room.for_one -= bytes;
    if (!owner.expired()) room.in_all -= bytes;
  }
  if (const TileContext::Slot* free = tile_context().largest_free()) room.for_one += free->bytes;
  return room;
}

std::function<void()>& after_async_product() { return tile_context().after_async_product; }

}  // namespace knap::library
