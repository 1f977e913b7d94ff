#include "library/tiles/products.hpp"

#include "library/tiles/engine.hpp"
#include "library/tiles/slabs.hpp"

namespace knap::library {
namespace {

/// The depth of one of NVIDIA's matrix instructions.
constexpr int instruction_bytes = 32;

/// A slab as a factor. Its *side* is the product's rows for A, and its columns for B.
struct Factor {
  bool is_transposed() const { return slab.inner == (is_a ? 0 : 1); }
  Coordinate place(const Coordinate& side, const Coordinate& depth) const {
    return is_a ? place_in(slab, side, depth) : place_in(slab, depth, side);
  }
  ScalarRef load(const Coordinate& side, const Coordinate& depth) const {
    return is_a ? load_from(slab, side, depth) : load_from(slab, depth, side);
  }

  const SlabState& slab;
  bool is_a;
};

class Product {
 public:
  /// A is either a slab or the words of a tile.
  Product(int rows, const SlabState* a, Scalars a_words, const SlabState& b, TileRef c)
      : a_(a),
        a_words_(std::move(a_words)),
        b_{b, false},
        c_(std::move(c)),
        shape_{rows, b.shape[1]},
        depth_(b.shape[0]),
        size_(ir::size_of(b.type)),
        total_(ir::accumulator_of(b.type)),
        own_(shape_, total_) {}

  static bool suits_warp_unit(const SlabState& b, bool allows_tf32) {
    if (!has_warp_unit(target()) || b.shape[0] * ir::size_of(b.type) % instruction_bytes != 0)
      return false;
    if (!ir::is_float(b.type)) return ir::size_of(b.type) == 1;
    return math_mode() != Math::reproducible && (b.type != Scalar::f32 || allows_tf32);
  }

  TileRef compute(bool allows_tf32) const {
    const bool is_cooperative = multiplies_cooperatively(target(), b_.slab.type) &&
                                math_mode() != Math::reproducible &&
                                items_in_group() % target().subgroup_size == 0;
    if (is_cooperative) tracing::Recorder::current().kernel.wants_cooperative_tiles = true;
    Scalars sums;
    if (is_cooperative && own_.is_opaque && !own_.has_copies()) {
      sums = by_slabs(own_.team() * own_.side);
    } else if (!suits_warp_unit(b_.slab, allows_tf32)) {
      sums = by_multiply_adds();
    } else if (suits_warpgroup_unit()) {
      sums = by_slabs(own_.team() / 4 * 64);
      if (after_async_product()) after_async_product()();
    } else {
      sums = by_warp_unit();
    }
    return std::make_shared<TileState>(TileState{total_, shape_, std::move(sums)});
  }

 private:
  Factor a() const { return {*a_, true}; }

  bool suits_warpgroup_unit() const {
    const bool transposes = b_.is_transposed() || (a_ != nullptr && a().is_transposed());
    return matrix_unit_of(target()) == MatrixUnit::warpgroup && own_.teams % 4 == 0 &&
           !own_.has_copies() && shape_[1] <= 256 && size_ < 8 && (size_ == 2 || !transposes);
  }

  Scalars first_sums() const {
    if (c_ != nullptr) return detail::copy(elements_of(*c_));
    Scalars zeros;
    while (zeros.size() < own_.spots.size()) zeros.push_back(detail::constant(total_, 0));
    return zeros;
  }

  /// `first_row` is that of the items which work together.
  Scalars by_slabs(const Var<int>& first_row) const {
    using Form = ir::ProductForm;
    std::vector<TileOperand> operands{b_.slab.block->array.view, b_.slab.start};
    int flags = (b_.is_transposed() ? Form::b_is_transposed : 0) |
                (c_ != nullptr ? Form::has_accumulators : 0);
    if (a_ != nullptr) {
      operands.insert(
          operands.end(),
          {a_->block->array.view, a().place({first_row.knap_ref()}, {detail::ref_of(0)}).value()});
      if (a().is_transposed()) flags |= Form::a_is_transposed;
    } else {
      operands.insert(operands.end(), a_words_.begin(), a_words_.end());
      flags |= Form::a_in_registers;
    }
    if (c_ != nullptr) operands.insert(operands.end(), c_->values.begin(), c_->values.end());
    const Form form{b_.slab.type, static_cast<uint8_t>(flags), static_cast<uint16_t>(shape_[0]),
                    static_cast<uint16_t>(shape_[1]), static_cast<uint16_t>(depth_)};
    return tile_operation(TileOp::multiply_slabs, operands, ir::bits_of_form(form), total_,
                          own_.spots.size());
  }

  /// An item's words of 16 lines of a factor, for one instruction's depth. For A, the words go
  /// along the side first, and for B along the depth.
  Scalars fragment(const Factor& factor, const Coordinate& side, int depth) const {
    const Var<int> lane = own_.lane();
    const int half_depth = 16 / size_;
    const auto beside = [&](const Var<int>& line, int offset = 0) {
      return Coordinate{(as<int>(side.base) + line).knap_ref(), side.offset + offset};
    };
    if (size_ == 2 || (size_ < 8 && !factor.is_transposed())) {
      const Var<int> line = lane % 8, low = lane / 8 % 2, high = lane / 16;
      const Var<int> across = (factor.is_a ? low : high) * 8,
                     along = (factor.is_a ? high : low) * half_depth;
      const Coordinate place =
          factor.is_transposed() ? factor.place(beside(across), {(along + line).knap_ref(), depth})
                                 : factor.place(beside(across + line), {along.knap_ref(), depth});
      return tile_operation(TileOp::load_fragment, {factor.slab.block->array.view, place.value()},
                            factor.is_transposed() ? 1 : 0, Scalar::u32, 4);
    }
    const int per_word = std::max(4 / size_, 1), count = size_ == 8 ? 2 : 4;
    Scalars words;
    for (int w = 0; w < count; ++w) {
      const bool sides_first = factor.is_a || size_ == 8;
      const int side_half = sides_first ? w % 2 : w / 2, depth_half = sides_first ? w / 2 : w % 2;
      Scalars run;
      for (int i = 0; i < per_word; ++i) {
        run.push_back(
            factor.load(beside(lane / 4, 8 * side_half),
                        {(lane % 4 * per_word).knap_ref(), depth + depth_half * half_depth + i}));
      }
      words.push_back(size_ == 8 ? run[0] : packed_unit(Scalar::u32, run));
    }
    return words;
  }

  Scalars by_warp_unit() const {
    Scalars sums = first_sums();
    const int step = instruction_bytes / size_, steps = depth_ / step;
    for (int k = 0; k < steps; ++k) {
      std::vector<Scalars> left;
      for (int band = 0; band < own_.bands; ++band) {
        const auto words = a_words_.begin() + (a_ != nullptr ? 0 : 4 * (band * steps + k));
        left.push_back(a_ != nullptr ? fragment(a(), own_.band(band), k * step)
                                     : Scalars(words, words + 4));
      }
      for (int block = 0; block < own_.blocks; ++block) {
        const Scalars right = fragment(b_, {detail::ref_of(0), 16 * block}, k * step);
        for (int i = 0; i < 2 * own_.bands; ++i) {
          const int band = i / 2, half = i % 2;
          const auto words = right.begin() + half * std::ssize(right) / 2;
          const auto four = sums.begin() + ((band * own_.blocks + block) * 8 + 4 * half);
          std::vector<TileOperand> operands(left[band].begin(), left[band].end());
          operands.insert(operands.end(), words, words + std::ssize(right) / 2);
          operands.insert(operands.end(), four, four + 4);
          std::ranges::copy(tile_operation(TileOp::multiply, operands,
                                           static_cast<uint64_t>(b_.slab.type), total_, 4),
                            four);
        }
      }
    }
    return sums;
  }

  Scalars by_multiply_adds() const {
    const Scalars sums = first_sums();
    std::vector<Coordinate> rows, cols;
    for (int r = 0; r < own_.bands * own_.rows_per_fragment; ++r) rows.push_back(own_.row(r));
    for (int c = 0; c < own_.blocks * own_.cols_per_fragment; ++c) cols.push_back(own_.col(c));
    // A swizzle repeats after 8 rows, so all the addresses of a round are a few bases plus
    // constants.
    const int unrolled = own_.is_opaque ? 1 : 8;
    for (const auto& round : range(depth_ / unrolled)) {
      const ScalarRef first = (round * unrolled).knap_ref();
      Scalars now = detail::copy(sums);
      for (int k = 0; k < unrolled; ++k) {
        const auto line = [&](const Factor& factor, const std::vector<Coordinate>& sides) {
          Scalars values;
          for (const Coordinate& each : sides)
            values.push_back(detail::copy(factor.load(each, {first, k}), total_));
          return values;
        };
        const Scalars left = line(a(), rows), right = line(b_, cols);
        for (size_t i = 0; i < now.size(); ++i)
          now[i] = multiply_add(left[own_.spots[i].row], right[own_.spots[i].col], now[i]);
      }
      detail::assign_each(sums, now);
    }
    return sums;
  }

  const SlabState* a_;
  Scalars a_words_;
  Factor b_;
  TileRef c_;
  TileShape shape_;
  int depth_, size_;
  Scalar total_;
  Fragments own_;
};

}  // namespace

TileRef multiply_on_gpu(const SlabState& a, const SlabState& b, const TileRef& c,
                        bool allows_tf32) {
  return Product(a.shape[0], &a, {}, b, c).compute(allows_tf32);
}

// A tile of 16-bit floats is already in the form of a left factor.
TileRef multiply_on_gpu(const TileState& a, const SlabState& b, const TileRef& c,
                        bool allows_tf32) {
  if (ir::is_half(a.type) && Product::suits_warp_unit(b, false))
    return Product(a.shape[0], nullptr, a.values, b, c).compute(false);
  return multiply_on_gpu(*stage_tile_on_gpu(a), b, c, allows_tf32);
}

}  // namespace knap::library
