#include "library/sort/order.hpp"

namespace knap::library {
namespace {

template <class Unsigned>
ScalarRef key_of(ScalarRef number, Scalar type, bool descending) {
  const int bits = ir::bits_of(type);
  const Unsigned all = ~Unsigned{0} >> (8 * sizeof(Unsigned) - bits);
  const Unsigned sign = Unsigned{1} << (bits - 1);
  const Unsigned flip = descending ? all : 0;
  const ScalarRef own = detail::reinterpret(number, ir::unsigned_of_size(bits / 8));
  const Var<Unsigned> word = as<Unsigned>(detail::copy(own, detail::scalar<Unsigned>));
  if (!ir::is_float(type)) return (word ^ (flip ^ (ir::is_signed(type) ? sign : 0))).knap_ref();
  const int exponent_bits = type == Scalar::f64 ? 11 : type == Scalar::f16 ? 5 : 8;
  const Unsigned infinity = sign - (sign >> exponent_bits);
  const Var<Unsigned> size = word & (sign - 1);
  const Var<Unsigned> is_negative =
      cast<Unsigned>(cast<std::make_signed_t<Unsigned>>(word << (8 * sizeof(Unsigned) - bits)) >>
                     (8 * sizeof(Unsigned) - 1));
  const Var<Unsigned> key = ((size ^ is_negative) - is_negative + sign) ^ flip;
  return select(size > infinity, all, key).knap_ref();
}

}  // namespace

ScalarRef sort_key(ScalarRef number_or_bits, Scalar type, bool descending) {
  return ir::size_of(type) == 8 ? key_of<uint64_t>(number_or_bits, type, descending)
                                : key_of<uint32_t>(number_or_bits, type, descending);
}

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
