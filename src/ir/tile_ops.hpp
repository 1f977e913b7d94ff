// The operations of matrix units and of asynchronous copies, which `Opcode::tile` stands for.
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "ir/types.hpp"

namespace knap::ir {

/// A *place* is two operands: a shared array, and an offset into it in bytes. An operation that
/// gives several values is followed by a `result` for each.
enum class TileOp : uint8_t {
  // These two are checked and removed when a kernel is prepared.
  expect_uniform,    // (values...): the whole group must get here, with the same values
  expect_unwritten,  // (an earlier operation, arrays...): nothing since then may write the arrays

  // (A's words..., B's words..., 4 accumulators): a subgroup adds a product of 16 by 8 elements,
  // which is 32 bytes deep. `bits` is the `Scalar` of the factors.
  multiply,
  // (place): loads four matrices of 8 rows of 16 bytes, for which each lane names one row. They are
  // transposed if `bits` is 1.
  load_fragment,
  // (B's place, A's place or words..., accumulators...): a subgroup's rows of a whole product.
  // `bits` is a `ProductForm`. On a warpgroup unit, this is a batch of `TileQueue::products`.
  multiply_slabs,
  // (A's place, B's place, C's place, rows, cols, depth): a CPU adds a product to C. `bits` is a
  // `PackedForm`, and the extents are whole blocks.
  multiply_packed,
  settled,            // (value): the result of a product, after the wait for it
  fragment_position,  // where element `bits` of a cooperative matrix lies, in row-major order

  // (place, view, index, is_present): copies 16 bytes, or zeros, as part of `TileQueue::copies`.
  copy_async,
  // (place, view, arrival's place, coordinates...): copies a box, and counts its bytes at the
  // arrival. `bits` is a `BoxForm`, and the coordinates start with the view's last dimension.
  fetch_box,
  store_box,  // (place, view, coordinates...): the reverse, as part of `TileQueue::stores`
  commit,     // ends a batch of the `TileQueue` in `bits`
  wait,       // `bits` is a `WaitForm`

  // An arrival is 8 bytes, with a phase that ends when all the bytes that it expects have landed.
  init_arrival,   // (place)
  drop_arrival,   // (place)
  expect_bytes,   // (place): `bits` bytes
  await_arrival,  // (place, parity of the phase)
  // (place): counts to `bits` in a word, and then from 0 again. Gives whether this count was the
  // last, in which case it is ordered after all that came before the others.
  count_off,
  // Orders ordinary accesses before those of boxes and slabs' products: to shared memory, and to
  // global memory too if `bits` is 1.
  proxy_fence,
};

struct TileOpInfo {
  /// Fingerprints hash the name.
  std::string_view name;
  /// A bit for each operand that, if it is an array, is read; and is written.
  uint8_t reads;
  uint8_t writes;
  bool synchronises;
};

constexpr std::optional<TileOpInfo> describe_tile_op(TileOp which) {
  using Row = TileOpInfo;
  // clang-format off
  switch (which) {
    case TileOp::expect_uniform:    return Row{"expect_uniform",    0b000, 0b0000, false};
    case TileOp::expect_unwritten:  return Row{"expect_unwritten",  0b000, 0b0000, false};
    case TileOp::multiply:          return Row{"multiply",          0b000, 0b0000, false};
    case TileOp::load_fragment:     return Row{"load_fragment",     0b001, 0b0000, false};
    case TileOp::multiply_slabs:    return Row{"multiply_slabs",    0b101, 0b0000, true};
    case TileOp::multiply_packed:   return Row{"multiply_packed",   0b10101, 0b10000, false};
    case TileOp::settled:           return Row{"settled",           0b000, 0b0000, false};
    case TileOp::fragment_position: return Row{"fragment_position", 0b000, 0b0000, false};
    case TileOp::copy_async:        return Row{"copy_async",        0b100, 0b0001, false};
    case TileOp::fetch_box:         return Row{"fetch_box",         0b100, 0b1001, false};
    case TileOp::store_box:         return Row{"store_box",         0b001, 0b0100, false};
    case TileOp::commit:            return Row{"commit",            0b000, 0b0000, true};
    case TileOp::wait:              return Row{"wait",              0b000, 0b0000, true};
    case TileOp::init_arrival:      return Row{"init_arrival",      0b000, 0b0001, false};
    case TileOp::drop_arrival:      return Row{"drop_arrival",      0b000, 0b0001, false};
    case TileOp::expect_bytes:      return Row{"expect_bytes",      0b001, 0b0001, false};
    case TileOp::await_arrival:     return Row{"await_arrival",     0b001, 0b0000, true};
    case TileOp::count_off:         return Row{"count_off",         0b001, 0b0001, true};
    case TileOp::proxy_fence:       return Row{"proxy_fence",       0b000, 0b0000, true};
  }
  // clang-format on
  return std::nullopt;
}

inline constexpr auto tile_op_table = make_table<TileOp, describe_tile_op>();

constexpr const TileOpInfo& info_of(TileOp which) {
  return tile_op_table[static_cast<size_t>(which)];
}
constexpr std::string_view name_of(TileOp which) { return info_of(which).name; }

/// Asynchronous work ends batch by batch, in the order of its queue.
enum class TileQueue : uint8_t { products, copies, stores };

// A form is an operation's `bits`.

struct WaitForm {
  TileQueue queue;
  /// Stores need only have read their shared memory.
  bool is_for_reads = false;
  /// The work just before this wait is meant to overlap what it waits for.
  bool follows_work = false;
  uint8_t unused = 0;
  /// How many of the latest batches may go on.
  uint32_t pending = 0;
};

struct ProductForm {
  enum Flag : uint8_t {
    a_in_registers = 1,
    a_is_transposed = 2,  ///< the depth is the slab's outer dimension
    b_is_transposed = 4,
    has_accumulators = 8,
  };

  bool has(Flag flag) const { return (flags & flag) != 0; }

  Scalar element;
  uint8_t flags;
  uint16_t rows, cols, depth;
};

/// A and C are in row-major order. B is cut into panels of a few columns, each of which is too. For
/// `bfloat16`, two neighbouring rows of a panel are interleaved, and a block is two panels wide.
struct PackedForm {
  constexpr bool is_paired() const { return element == Scalar::bf16; }
  constexpr int block_rows() const { return is_paired() ? 32 : 6; }
  constexpr int block_cols() const { return is_paired() ? 2 * panel_cols : panel_cols; }
  constexpr int block_depth() const { return is_paired() ? 32 : 1; }
  // Lines that are a power of two apart would evict each other from the cache, so each has a gap.
  constexpr int panel_rows() const { return depth + (is_paired() ? 2 : 1); }
  constexpr int a_pitch() const { return depth + 64 / size_of(element); }

  Scalar element;
  uint8_t panel_cols;
  uint16_t depth, c_pitch;
  /// If 1, B has no panels, and its columns lie as A's rows do.
  uint16_t is_b_transposed;
};

/// The boxes that one tensor map can copy: `rows` along one of a view's dimensions, by `row_bytes`
/// along the last.
struct BoxForm {
  uint8_t element_size, rank, outer_dimension, row_bytes;
  uint32_t rows;
};

template <class Form>
constexpr uint64_t bits_of_form(const Form& form) {
  return std::bit_cast<uint64_t>(form);
}

/// The type in which products of `element` are added up.
constexpr Scalar accumulator_of(Scalar element) { return promoted(element); }

/// Where the bytes of a slab lie in shared memory. A slab is rows of bytes. Either each row is
/// padded, or the rows are cut into panels, within which 16-byte chunks are swizzled as a tensor
/// map does it. Both put the same chunk of eight neighbouring rows into different banks.
struct SlabLayout {
  static constexpr int chunk_bytes = 16;
  /// A swizzle repeats after this many bytes, and depends on the address.
  static constexpr int alignment = 1024;

  static constexpr SlabLayout swizzled(int rows, int row_bytes) {
    const int panel = std::min(row_bytes & -row_bytes, 128);
    return {rows, row_bytes, panel, panel};
  }
  static constexpr SlabLayout padded(int rows, int row_bytes) {
    return {rows, row_bytes, row_bytes, (row_bytes / chunk_bytes | 1) * chunk_bytes, false};
  }

  constexpr int panel_size() const { return rows * pitch; }
  constexpr int bytes() const { return row_bytes / panel_bytes * panel_size(); }
  constexpr int swizzle_mask() const { return is_swizzled ? panel_bytes - chunk_bytes : 0; }
  constexpr int unswizzled(int row, int byte) const {
    return byte / panel_bytes * panel_size() + row * pitch + byte % panel_bytes;
  }
  /// Takes an offset from an aligned address.
  constexpr int swizzle(int offset) const { return offset ^ (offset >> 3 & swizzle_mask()); }

  int rows, row_bytes, panel_bytes, pitch;
  bool is_swizzled = true;
};

/// A factor of a `multiply_slabs`. Its *side* is the product's rows for A, and its columns for B.
struct FactorLayout {
  FactorLayout(const ProductForm& form, bool is_a, SlabLayout (*make)(int, int))
      : is_transposed(form.has(is_a ? ProductForm::a_is_transposed : ProductForm::b_is_transposed)),
        element_size(size_of(form.element)),
        slab(is_transposed ? make(form.depth, (is_a ? form.rows : form.cols) * element_size)
                           : make(is_a ? form.rows : form.cols, form.depth * element_size)) {}

  int unswizzled(int side, int depth) const {
    return is_transposed ? slab.unswizzled(depth, side * element_size)
                         : slab.unswizzled(side, depth * element_size);
  }

  bool is_transposed;
  int element_size;
  SlabLayout slab;
};

}  // namespace knap::ir
