// What a `Tile`, a `Box` and a `Slab` are while a kernel is traced.
#pragma once

#include "ir/tile_ops.hpp"
#include "knap/tiles.hpp"
#include "library/values.hpp"
#include "trace/recorder.hpp"

namespace knap::library {

using detail::BoxRef;
using detail::BoxState;
using detail::SlabRef;
using detail::SlabState;
using detail::TileRef;
using detail::TileShape;
using detail::TileState;
using ir::TileOp;

/// A row and a column of a box's array, as `Index`es.
using Cell = std::array<ScalarRef, 2>;

/// A shared array of a slab. It counts against the group's shared memory for as long as it exists.
struct SharedBlock {
  ScratchArray array;
  /// An unsigned integer, which is what the array holds.
  Scalar unit;
};

}  // namespace knap::library

struct knap::detail::TileState {
  Scalar type;
  TileShape shape;
  /// On a GPU: the item's elements, in the order of `Fragments`. 16-bit floats may be in pairs.
  Scalars values = {};
  /// On a CPU: all the elements, in row-major order.
  std::optional<library::ScratchArray> memory = {};
  Declaration declared = declare();
};

struct knap::detail::BoxState {
  Scalar type;
  TileShape shape;
  library::Cell corner;
  library::Cell extents;
  /// The dimension along which neighbours are expected to be next to each other in memory.
  int inner = 1;
  /// The library's own boxes may have a function instead of a view.
  std::optional<ViewId> view = {};
  std::function<Scalars(const std::vector<library::Cell>&)> compute = {};
  /// If set, this is applied to elements just before they are stored. On a GPU, it also gets the
  /// cells past the edges.
  std::function<Scalars(const Scalars&, const std::vector<library::Cell>&)> finish = {};
};

struct knap::detail::SlabState {
  Scalar type;
  TileShape shape;
  /// On a GPU: the dimension along the layout's rows, and the offset in the block, in bytes.
  int inner = 1;
  ir::SlabLayout layout = {};
  std::shared_ptr<const library::SharedBlock> block = {};
  ScalarRef start = {};
  /// On a CPU: where the elements are. A product packs them as it needs them.
  BoxRef source = {};
  bool is_source_transposed = false;
};

namespace knap::library {

/// A scalar, or the array of a view.
struct TileOperand {
  TileOperand(ScalarRef scalar) : value(tracing::Recorder::current().read(scalar)) {}
  template <class T>
  TileOperand(const Var<T>& scalar) : TileOperand(scalar.knap_ref()) {}
  TileOperand(detail::ViewId view) : value(tracing::Recorder::current().use(view).array) {}

  ir::Value value;
};
/// Records a tile operation, and returns its `count` results.
Scalars tile_operation(TileOp which, const std::vector<TileOperand>& operands = {},
                       uint64_t bits = 0, Scalar type = Scalar::none, size_t count = 0);
/// The same for an operation that is itself a value.
ScalarRef tile_value(TileOp which, const std::vector<TileOperand>& operands, uint64_t bits,
                     Scalar type);
inline void wait_for(const ir::WaitForm& form) {
  tile_operation(TileOp::wait, {}, ir::bits_of_form(form));
}
inline void commit(ir::TileQueue queue) {
  tile_operation(TileOp::commit, {}, static_cast<uint64_t>(queue));
}

/// Starts each public operation. Throws unless the launch suits tiles, and has a later pass check
/// that the whole group gets here with the same `values`.
void work_together(const std::vector<TileOperand>& values = {});

template <class... Args>
[[noreturn]] void fail_to_hold(fmt::format_string<Args...> text, Args&&... args) {
  const tracing::KernelTrace& kernel = tracing::Recorder::current().kernel;
  ir::fail_to_fit(kernel.location, "in kernel {:?}: {}", kernel.definition.name,
                  fmt::format(text, std::forward<Args>(args)...));
}

inline std::string describe_tile(TileShape shape) {
  return fmt::format("{} x {}", shape[0], shape[1]);
}

std::shared_ptr<const SharedBlock> new_block(Scalar unit, int64_t bytes, bool is_swizzled,
                                             std::string_view name);
/// The shared memory that new blocks can have in all, and that a single one is sure to get.
struct SharedRoom {
  int64_t in_all;
  int64_t for_one;
};
SharedRoom shared_room();

/// Called after an asynchronous product has been recorded. The innermost pipeline sets it.
std::function<void()>& after_async_product();

}  // namespace knap::library
