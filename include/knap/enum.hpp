// The form of `Var` for an `enum` or an `enum class`, which needs no declaration.
#pragma once

#include "knap/detail/aggregate.hpp"

namespace knap {

/// An enum in a kernel. Like any `Var`, it is zero by default, and can be constructed from a host
/// value, copied and assigned. It has `== != < <= > >=`. `cast<int>(e)` gives its number, and
/// `cast<E>(i)` goes the other way.
template <detail::Enum E>
class Var<E> {
  using Integer = Var<std::underlying_type_t<E>>;
  using Operand = detail::Initializer<E>;

 public:
  KNAP_DETAIL_AGGREGATE(E)

  /// The enumerators of a plain `enum` act as integers, so `select(c, a, b)` gives one. This
  /// converts it back.
  template <std::integral I>
    requires std::convertible_to<E, int>
  Var(const Var<I>& number, detail::Caller here = {}) : value_(number, here) {}

#define KNAP_DETAIL_COMPARISON(op)                                   \
  friend KNAP_DETAIL_TRUTH(bool) operator op(Operand a, Operand b) { \
    return number(a) op number(b);                                   \
  }
  /// Compares the numbers of two values, each a `Var` or a host value.
  /// @{
  KNAP_DETAIL_COMPARISON(==)
  KNAP_DETAIL_COMPARISON(!=)
  KNAP_DETAIL_COMPARISON(<)
  KNAP_DETAIL_COMPARISON(<=)
  KNAP_DETAIL_COMPARISON(>)
  KNAP_DETAIL_COMPARISON(>=)
  /// @}
#undef KNAP_DETAIL_COMPARISON

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : value_(scalars) {}
  void knap_collect(detail::Scalars& scalars) const { value_.knap_collect(scalars); }

 private:
  static Integer number(const Operand& operand) { return Integer(detail::Adopt(operand.scalars)); }

  Integer value_;
};

}  // namespace knap
