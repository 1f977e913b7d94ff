#include "library/sort/order.hpp"

namespace knap::library {
namespace {

uint64_t infinity_of(Scalar type) {
  const uint64_t sign = uint64_t{1} << (ir::bits_of(type) - 1);
  return sign - (sign >> (type == Scalar::f64 ? 11 : type == Scalar::f16 ? 5 : 8));
}

template <class Unsigned>
ScalarRef key_of(ScalarRef number, Scalar type, bool descending) {
  const int bits = ir::bits_of(type);
  const Unsigned all = ~Unsigned{0} >> (8 * sizeof(Unsigned) - bits);
  const Unsigned sign = Unsigned{1} << (bits - 1);
  const Unsigned flip = descending ? all : 0;
  const ScalarRef own = detail::reinterpret(number, ir::unsigned_of_size(bits / 8));
  const Var<Unsigned> word = as<Unsigned>(detail::copy(own, detail::scalar<Unsigned>));
  if (!ir::is_float(type)) return (word ^ (flip ^ (ir::is_signed(type) ? sign : 0))).knap_ref();
  const auto infinity = static_cast<Unsigned>(infinity_of(type));
  const Var<Unsigned> size = word & (sign - 1);
  const Var<Unsigned> is_negative =
      cast<Unsigned>(cast<std::make_signed_t<Unsigned>>(word << (8 * sizeof(Unsigned) - bits)) >>
                     (8 * sizeof(Unsigned) - 1));
  const Var<Unsigned> key = ((size ^ is_negative) - is_negative + sign) ^ flip;
  return select(size > infinity, all, key).knap_ref();
}

template <class Unsigned>
ScalarRef bits_of_key(const Var<Unsigned>& key, Scalar type, bool descending) {
  constexpr Unsigned sign = Unsigned{1} << (8 * sizeof(Unsigned) - 1);
  const Var<Unsigned> ascending = descending ? ~key : key;
  if (!ir::is_float(type)) return (ascending ^ (ir::is_signed(type) ? sign : 0)).knap_ref();
  return select(ascending < sign, Unsigned{0} - ascending, ascending ^ sign).knap_ref();
}

/// For where a comparison of floats tells denormals from zero. It takes a fifth of the instructions
/// that their keys would.
Apply compared_directly(bool descending) {
  return [=](const Scalars& both) {
    const auto is_before = [&](ScalarRef a, ScalarRef b) -> Var<bool> {
      const Scalar type = type_of(a);
      const auto holds = [&](ScalarOp test, ScalarRef x, ScalarRef y) {
        return as<bool>(detail::apply(test, type_of(x), {x, y}));
      };
      if (ir::is_float(type) && !ir::is_half(type))
        return (!holds(descending ? ScalarOp::le : ScalarOp::ge, a, b)) & holds(ScalarOp::eq, a, a);
      if (ir::is_integer(type) && ir::size_of(type) >= 4)
        return holds(descending ? ScalarOp::gt : ScalarOp::lt, a, b);
      return holds(ScalarOp::lt, sort_key(a, type, descending), sort_key(b, type, descending));
    };
    const size_t half = both.size() / 2;
    Var<bool> result = is_before(both[half - 1], both.back());
    for (size_t i = half - 1; i-- > 0;)
      result = is_before(both[i], both[half + i]) | (result & !is_before(both[half + i], both[i]));
    return detail::scalars_of(result);
  };
}

}  // namespace

ScalarRef sort_key(ScalarRef number_or_bits, Scalar type, bool descending) {
  return ir::size_of(type) == 8 ? key_of<uint64_t>(number_or_bits, type, descending)
                                : key_of<uint32_t>(number_or_bits, type, descending);
}

Callable comparison_of(const ArrayCall& call, const detail::Order& order, bool is_wrapped) {
  if (order.comes_before) return {order.comes_before, &detail::layout_of<bool>()};
  const Features& features = features_of(call.target());
  const bool is_exact = features.f32 != Exactness::none && features.f64 != Exactness::none &&
                        call.options.math != Math::fast;
  static constexpr std::array<char, 8> types{};
  return {is_exact ? compared_directly(order.descending) : detail::comparison_for(order),
          &detail::layout_of<bool>(), false,
          &types[(order.descending ? 1 : 0) + (is_exact ? 2 : 0) + (is_wrapped ? 4 : 0)]};
}

ScalarRef RadixKey::bits_of(ScalarRef key) const {
  return ir::size_of(type) == 8 ? bits_of_key(as<uint64_t>(key), type, descending)
                                : bits_of_key(as<uint32_t>(key), type, descending);
}

Var<bool> RadixKey::is_special(ScalarRef bits) const {
  if (!ir::is_float(type)) return false;
  const Scalar word = type_of(bits);
  const uint64_t sign = uint64_t{1} << (ir::bits_of(type) - 1);
  const auto with = [&](ScalarOp op, ScalarRef value, uint64_t constant) {
    return detail::apply(op, word, {value, detail::constant(word, constant)});
  };
  return as<bool>(with(ScalarOp::eq, bits, sign)) |
         as<bool>(with(ScalarOp::gt, with(ScalarOp::bit_and, bits, sign - 1), infinity()));
}

ScalarRef RadixKey::last() const {
  const uint64_t all = UINT64_MAX >> (64 - ir::bits_of(type));
  const uint64_t integer = (ir::is_signed(type) ? all / 2 : all) ^ (descending ? all : 0);
  return detail::constant(ir::unsigned_of_size(ir::size_of(type)),
                          ir::is_float(type) ? all : integer);
}

uint64_t RadixKey::infinity() const { return infinity_of(type); }

}  // namespace knap::library

knap::detail::Apply knap::detail::comparison_for(const Order& order) {
  using namespace library;
  if (order.comes_before) return order.comes_before;
  return [descending = order.descending](const Scalars& both) {
    const size_t half = both.size() / 2;
    Var<bool> is_before = false;
    for (size_t i = half; i-- > 0;) {
      const ScalarRef a = sort_key(both[i], type_of(both[i]), descending);
      const ScalarRef b = sort_key(both[half + i], type_of(both[i]), descending);
      const auto holds = [&](ScalarOp test) {
        return as<bool>(detail::apply(test, type_of(a), {a, b}));
      };
      is_before = select(holds(ScalarOp::eq), is_before, holds(ScalarOp::lt));
    }
    return detail::scalars_of(is_before);
  };
}
