#include "library/tape/affine.hpp"

#include <bit>
#include <cmath>

#include "ir/evaluate.hpp"

namespace knap::library::tape {
namespace {

using Known = std::optional<Affine>;

/// No sum of a few such numbers overflows.
constexpr double largest = 0x1p58;

Affine constant_of(Scalar type, uint64_t bits) {
  return {{}, static_cast<int64_t>(ir::evaluate(ScalarOp::convert, type, Scalar::i64, bits))};
}

Affine plus_times(Affine a, const Affine& b, int64_t times) {
  for (size_t d = 0; d < a.slopes.size(); ++d) a.slopes[d] += b.slopes[d] * times;
  a.offset += b.offset * times;
  return a;
}

class InBox {
 public:
  explicit InBox(const Box& box) : box_(box) {}

  double size_of(const Affine& a) const {
    double size = std::abs(static_cast<double>(a.offset));
    for (size_t d = 0; d < a.slopes.size(); ++d)
      size += std::abs(static_cast<double>(a.slopes[d])) * static_cast<double>(box_.last[d] + 1);
    return size;
  }

  bool fits(const Affine& a, Scalar type) const {
    if (size_of(a) >= largest) return false;
    return std::ranges::all_of(a.range_in(box_), [&](int64_t end) {
      return (end >= 0 || ir::is_signed(type)) &&
             constant_of(type, ir::bits_of_integer(type, end)).offset == end;
    });
  }

  Known apply(ScalarOp operation, const Affine& a, const Affine& b) const {
    using enum ScalarOp;
    const auto [low, high] = plus_times(a, b, -1).range_in(box_);
    const auto answer = [](bool always, bool never) {
      return always || never ? Known({{}, always ? 1 : 0}) : std::nullopt;
    };
    switch (operation) {
      case convert: return a;
      case neg: return plus_times({}, a, -1);
      case add: return plus_times(a, b, 1);
      case sub: return plus_times(a, b, -1);
      case mul:
        if (size_of(a) * size_of(b) >= largest) return std::nullopt;
        return b.is_constant()   ? plus_times({}, a, b.offset)
               : a.is_constant() ? Known(plus_times({}, b, a.offset))
                                 : std::nullopt;
      case shl:
        return b.is_constant() && b.offset >= 0 && b.offset < 31
                   ? apply(mul, a, {{}, int64_t{1} << b.offset})
                   : std::nullopt;
      case min: return high <= 0 ? a : low >= 0 ? Known(b) : std::nullopt;
      case max: return low >= 0 ? a : high <= 0 ? Known(b) : std::nullopt;
      case lt: return answer(high < 0, low >= 0);
      case le: return answer(high <= 0, low > 0);
      case gt: return answer(low > 0, high <= 0);
      case ge: return answer(low >= 0, high < 0);
      case eq: return answer(low == 0 && high == 0, low > 0 || high < 0);
      case ne: return answer(low > 0 || high < 0, low == 0 && high == 0);
      case rem: return b.is_constant() ? remainder(a, b.offset) : std::nullopt;
      case bit_and:
        return b.is_constant() && std::has_single_bit(static_cast<uint64_t>(b.offset + 1))
                   ? remainder(a, b.offset + 1)
                   : std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  Known remainder(const Affine& a, int64_t divisor) const {
    const auto [low, high] = a.range_in(box_);
    if (divisor <= 0 || low < 0 || low / divisor != high / divisor) return std::nullopt;
    return plus_times(a, {{}, divisor}, -(low / divisor));
  }

  const Box& box_;
};

}  // namespace

std::array<int64_t, 2> Affine::range_in(const Box& box) const {
  std::array range{offset, offset};
  for (size_t d = 0; d < slopes.size(); ++d) {
    range[slopes[d] < 0 ? 1 : 0] += slopes[d] * box.first[d];
    range[slopes[d] < 0 ? 0 : 1] += slopes[d] * box.last[d];
  }
  return range;
}

AffineValues find_affine(const ir::Function& f, const std::vector<std::optional<Affine>>& arguments,
                         const Box& box) {
  const InBox in_box(box);
  AffineValues values(f);
  const auto computed = [&](const Op& op) -> Known {
    const Known &first = values[op.args[0]], &last = values[op.args.back()];
    if (!first) return std::nullopt;
    if (op.is(ScalarOp::select))
      return first->is_constant() ? values[op.args[first->offset != 0 ? 1 : 2]] : std::nullopt;
    if (!last || op.args.size() > 2) return std::nullopt;
    if (!first->is_constant() || !last->is_constant())
      return in_box.apply(op.operation, *first, *last);
    const Scalar from = f[op.args[0]].type;
    return constant_of(
        op.type, ir::evaluate(op.operation, from, op.type, ir::bits_of_integer(from, first->offset),
                              ir::bits_of_integer(f[op.args.back()].type, last->offset)));
  };
  for (Value v = 0; v < f.size(); ++v) {
    const Op& op = f[v];
    if (op.is_array() || (!ir::is_integer(op.type) && op.type != Scalar::boolean)) continue;
    Known& value = values[v];
    if (op.code == Opcode::constant) value = constant_of(op.type, op.bits);
    if (op.code == Opcode::compute) value = computed(op);
    if (op.code == Opcode::parameter && op.index < arguments.size()) value = arguments[op.index];
    if (value && op.code == Opcode::parameter)
      value->offset = constant_of(op.type, ir::bits_of_integer(op.type, value->offset)).offset;
    if (value && !in_box.fits(*value, op.type)) value.reset();
  }
  return values;
}

}  // namespace knap::library::tape
