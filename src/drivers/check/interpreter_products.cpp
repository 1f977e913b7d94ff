// The interpreter: NVIDIA's matrix instructions, with their fragments and swizzles, and a CPU's
// inner routine.
#include "drivers/check/interpreter.hpp"
#include "knap/float16.hpp"

namespace knap::check {

using ir::Scalar;

namespace {

constexpr int warp_lanes = 32;

/// Every factor is exact as a double. A float is a TF32, whose low 13 bits do not count.
double factor_at(Scalar type, const std::byte* place) {
  uint64_t bits = 0;
  std::memcpy(&bits, place, ir::size_of(type));
  const auto half = static_cast<uint16_t>(bits);
  if (type == Scalar::f16) return static_cast<float>(std::bit_cast<float16>(half));
  if (type == Scalar::bf16) return static_cast<float>(std::bit_cast<bfloat16>(half));
  if (type == Scalar::f32) bits &= ~uint64_t{0x1FFF};
  return ir::with_type(type,
                       [&]<class T>(T) { return static_cast<double>(ir::from_bits<T>(bits)); });
}

/// `sum` plus the dot product of two rows, in the type `total`.
uint64_t accumulated(Scalar total, uint64_t sum, const double* a, const double* b, int depth) {
  double dot = 0;
  for (int k = 0; k < depth; ++k) dot += a[k] * b[k];
  if (total == Scalar::f64) return ir::to_bits(ir::from_bits<double>(sum) + dot);
  if (total == Scalar::f32) return ir::to_bits(static_cast<float>(ir::from_bits<float>(sum) + dot));
  return ir::to_bits(static_cast<int32_t>(sum + static_cast<uint64_t>(static_cast<int64_t>(dot))));
}

/// Accumulator `i` of a lane is in this row of 16, and in this column.
int row_of(int lane, size_t i) { return lane / 4 + static_cast<int>(i / 2 % 2) * 8; }
int col_of(int lane, size_t i) { return lane % 4 * 2 + static_cast<int>(i / 4 * 8 + i % 2); }

/// Puts a factor's fragment into a matrix whose rows have `depth` elements. Each word holds a part
/// of 8 rows. The words go down the `rows` first, and then along the depth.
void unpack(Scalar type, std::span<const uint64_t* const> words, int rows, double* matrix,
            int depth) {
  const int size = ir::size_of(type), per_word = std::max(4 / size, 1);
  for (int w = 0; w < std::ssize(words); ++w) {
    for (int lane = 0; lane < warp_lanes; ++lane) {
      const int row = w % (rows / 8) * 8 + lane / 4, k = (w / (rows / 8) * 4 + lane % 4) * per_word;
      const auto* bytes = reinterpret_cast<const std::byte*>(&words[w][lane]);
      for (int i = 0; i < per_word; ++i, bytes += size)
        matrix[row * depth + k + i] = factor_at(type, bytes);
    }
  }
}

// The result of a product in flight is scrambled and tagged with its batch, so that any use of it
// before `settled` shows.
constexpr uint64_t in_flight_tag = 0xA5;
constexpr uint32_t batch_mask = 0xFFFFFF;

uint64_t in_flight(uint64_t bits, uint32_t batch) {
  return in_flight_tag << 56 | uint64_t{batch & batch_mask} << 32 | static_cast<uint32_t>(~bits);
}
bool is_in_flight(uint64_t bits) { return bits >> 56 == in_flight_tag; }
uint64_t landed(Scalar total, uint64_t bits) {
  if (!is_in_flight(bits)) return bits;
  const auto word = static_cast<uint32_t>(~bits);
  return total == Scalar::i32 ? ir::to_bits(static_cast<int32_t>(word)) : word;
}

}  // namespace

uint64_t& Interpreter::tile_result(size_t number, uint16_t lane) {
  tile_results_.resize(std::max(tile_results_.size(), (number + 1) * group_size_));
  return tile_results_[number * group_size_ + lane];
}

void Interpreter::load_fragment(Value v, const Op& op, uint16_t first) {
  for (int matrix = 0; matrix < 4; ++matrix) {
    std::array<std::array<uint16_t, 8>, 8> halves{};
    for (int row = 0; row < 8; ++row) {
      const auto lane = static_cast<uint16_t>(first + 8 * matrix + row);
      std::memcpy(&halves[row], touch(v, lane, op.args[0], integer(op, 1, lane), 16, false), 16);
    }
    const auto half = [&](int row, int col) -> uint32_t {
      return op.bits == 1 ? halves[col][row] : halves[row][col];
    };
    for (int lane = 0; lane < warp_lanes; ++lane)
      tile_result(matrix, first + lane) =
          half(lane / 4, lane % 4 * 2) | half(lane / 4, lane % 4 * 2 + 1) << 16;
  }
}

void Interpreter::multiply(const Op& op, uint16_t first) {
  const auto element = static_cast<Scalar>(op.bits);
  const int depth = 32 / ir::size_of(element);
  std::vector<const uint64_t*> operands;
  for (const Value arg : op.args) operands.push_back(values(arg) + first);
  const size_t words = operands.size() - 4;
  std::array<double, size_t{16} * 32> a{}, b{};
  unpack(element, std::span(operands).first(words / 3 * 2), 16, a.data(), depth);
  unpack(element, std::span(operands).subspan(words / 3 * 2, words / 3), 8, b.data(), depth);
  for (size_t i = 0; i < 4; ++i) {
    for (int lane = 0; lane < warp_lanes; ++lane) {
      tile_result(i, first + lane) =
          accumulated(ir::accumulator_of(element), operands[words + i][lane],
                      &a[row_of(lane, i) * depth], &b[col_of(lane, i) * depth], depth);
    }
  }
}

std::vector<double> Interpreter::read_factor(Value v, uint16_t first, bool is_a, int first_row,
                                             int count) {
  const Op& op = kernel_[v];
  const auto form = op.form<ir::ProductForm>();
  const ir::FactorLayout layout(form, is_a, ir::SlabLayout::swizzled);
  const Value array = op.args[is_a ? 2 : 0];
  const auto start = static_cast<int>(integer(op, is_a ? 3 : 1, first));
  constexpr int bytes = ir::SlabLayout::chunk_bytes;
  const int per_chunk = bytes / layout.element_size;
  const int side_step = layout.is_transposed ? per_chunk : 1, depth_step = per_chunk / side_step;

  std::vector<double> matrix(static_cast<size_t>(count) * form.depth);
  Transfers::Batch& batch = transfers_.open_batch(ir::TileQueue::products, first);
  for (int side = 0; side < count; side += side_step) {
    for (int k = 0; k < form.depth; k += depth_step) {
      const int offset = layout.slab.swizzle(start + layout.unswizzled(first_row + side, k));
      const std::byte* chunk = touch(v, first, array, offset, bytes, false);
      transfers_.begin({v, array, offset, offset + bytes, false}, batch);
      for (int i = 0; i < per_chunk; ++i, chunk += layout.element_size)
        matrix[(side + i % side_step) * form.depth + k + i % depth_step] =
            factor_at(form.element, chunk);
    }
  }
  return matrix;
}

void Interpreter::multiply_slabs(Value v, const Op& op, uint16_t first) {
  using Form = ir::ProductForm;
  const auto form = op.form<Form>();
  const Scalar total = ir::accumulator_of(form.element);
  const int band_spacing = static_cast<int>(group_size_) / 2, bands = form.rows / band_spacing;
  const size_t per_band = form.cols / 2;
  const std::vector<double> b = read_factor(v, first, false, 0, form.cols);
  std::vector<std::vector<double>> a;
  for (int band = 0; band < bands; ++band) {
    if (!form.has(Form::a_in_registers)) {
      a.push_back(
          read_factor(v, first, true, band * band_spacing + first / warp_lanes % 4 * 16, 16));
      continue;
    }
    const int count = form.depth / 4;
    std::vector<const uint64_t*> words;
    for (const Value arg : std::span(op.args).subspan(2 + band * count, count))
      words.push_back(values(arg) + first);
    unpack(form.element, words, 16, a.emplace_back(size_t{16} * form.depth).data(), form.depth);
  }
  const uint32_t batch = transfers_.commit(ir::TileQueue::products, first);
  const size_t count = bands * per_band;
  for (size_t i = 0; i < count; ++i) {
    for (int lane = 0; lane < warp_lanes; ++lane) {
      const uint64_t sum =
          form.has(Form::has_accumulators)
              ? landed(total, values(op.args[op.args.size() - count + i])[first + lane])
              : 0;
      tile_result(i, first + lane) =
          in_flight(accumulated(total, sum, &a[i / per_band][row_of(lane, i) * form.depth],
                                &b[col_of(lane, i % per_band) * form.depth], form.depth),
                    batch);
    }
  }
}

void Interpreter::multiply_packed(Value v, const Op& op, uint16_t first) {
  const auto form = op.form<ir::PackedForm>();
  const int64_t rows = integer(op, 6, first), cols = integer(op, 7, first),
                depth = integer(op, 8, first);
  const Scalar total = ir::accumulator_of(form.element);
  const auto bits_at = [&](size_t operand, int64_t index) {
    const int size = ir::size_of(operand == 4 ? total : form.element);
    uint64_t bits = 0;
    std::memcpy(&bits,
                touch(v, first, op.args[operand], integer(op, operand + 1, first) + index * size,
                      size, false),
                size);
    return operand < 4 && form.is_paired() ? bits << 16 : bits;
  };
  std::vector<uint64_t> a, b;
  for (int64_t i = 0; i < rows * depth; ++i)
    a.push_back(bits_at(0, i / depth * form.a_pitch() + i % depth));
  for (int64_t i = 0, together = form.is_paired() ? 2 : 1; i < cols * depth; ++i) {
    const int64_t col = i / depth, k = i % depth,
                  line = col / form.panel_cols * form.panel_rows() + k - k % together;
    b.push_back(
        bits_at(2, form.is_b_transposed != 0
                       ? col * form.a_pitch() + k
                       : line * form.panel_cols + col % form.panel_cols * together + k % together));
  }
  ir::with_type(total, [&]<class T>(T) {
    using Sum = std::conditional_t<std::floating_point<T>, T, uint64_t>;
    for (int64_t i = 0; i < rows * cols; ++i) {
      const int64_t index = i / cols * form.c_pitch + i % cols;
      auto sum = ir::from_bits<Sum>(bits_at(4, index));
      for (int64_t k = 0; k < depth; ++k)
        sum += ir::from_bits<Sum>(a[i / cols * depth + k]) *
               ir::from_bits<Sum>(b[i % cols * depth + k]);
      constexpr auto size = static_cast<int64_t>(sizeof(T));
      std::memcpy(touch(v, first, op.args[4], integer(op, 5, first) + index * size, size, true),
                  &sum, size);
    }
  });
}

uint64_t Interpreter::settled(Value v, const Op& op, uint16_t lane) {
  const uint64_t bits = values(op.args[0])[lane];
  if (is_in_flight(bits) &&
      !transfers_.has_ended(ir::TileQueue::products, lane / warp_lanes * warp_lanes,
                            bits >> 32 & batch_mask))
    fail(v, lane, "uses the result of a product that has not ended");
  return landed(op.type, bits);
}

}  // namespace knap::check
