// `Var<T>`, a value in a kernel. An operation on a `Var` is recorded while the kernel is traced,
// and runs later on the device.
#pragma once

#include <string_view>

#include "knap/detail/condition.hpp"
#include "knap/detail/operators.hpp"

namespace knap {

/// A variable on the device, which behaves in a kernel as a `T` does in C++. This is the form for
/// `bool`, integers and floats. aggregates.hpp, complex.hpp, enum.hpp and struct.hpp have the other
/// forms.
///
/// The operators are `+ - * / % & | ^ << >>`, their compound assignments, `++`, `--`, unary
/// `+ - ~ !`, `== != < <= > >=`, `&&` and `||`. Either operand may be a host number. Types follow
/// C++, except that a host `double` does not widen a `Var<float>`. Comparisons of a signed `Var`
/// with an unsigned operand use the true values. These need a `cast`: arithmetic that would make a
/// signed `Var` unsigned, mixing an integer `Var` with a host `double`, and converting a float to
/// an integer. No operation is undefined: signed overflow wraps, `a / 0` is 0, `a % 0` is `a`, and
/// shift counts wrap.
///
/// A `Var` exists only while a lambda is traced. Using one throws an `Error` outside a kernel, in
/// another kernel, or after the end of the branch or loop that declared it.
template <class T>
class Var : detail::Arithmetic<Var<T>>, detail::Assignments<Var<T>>, detail::Comparisons<Var<T>> {
  static_assert(detail::holds<detail::Number<T>>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");

 public:
  /// A new variable that is zero.
  Var(detail::Caller here = {}) : Var(T{}, here) {}

  /// A new variable from a host number or a `Var` of another type.
  template <detail::ScalarOperand From>
    requires(!std::same_as<From, Var>)
  Var(From value, detail::Caller here = {}) {
    detail::check_conversion<T, detail::Held<From>>();
    detail::at(here);
    ref_ = detail::copy(detail::ref_of(value), detail::scalar<T>);
  }

  /// A new variable with a name for the generated source.
  template <detail::ScalarOperand From>
  Var(From value, std::string_view name, detail::Caller here = {}) : Var(value, here) {
    detail::set_name(ref_, name);
  }

  /// A new variable with the current value of `other`. Copying an element of a view loads the
  /// element.
  Var(const Var& other, detail::Caller here = {}) {
    detail::at(here);
    ref_ = detail::copy(other.ref_, detail::scalar<T>);
  }

  /// A new variable with the current value of `other`, which stays usable.
  Var(Var&& other, detail::Caller here = {}) noexcept {
    detail::at(here);
    ref_ = detail::move(other.ref_);
  }

  ~Var() { detail::release(ref_); }

  /// Assigns to the variable, or stores to the element of a view. The parameter is a copy, so that
  /// the right side is read before the left side is evaluated, as in `x[k++] = k`.
  Var& operator=(Var value) {
    detail::assign(ref_, value.ref_);
    return *this;
  }

  // These only turn mistakes into advice.
  void operator=(detail::Ignored) const KNAP_DETAIL_MISTAKE(KNAP_DETAIL_READ_ONLY);
  template <detail::Number U>
    requires(!std::same_as<U, bool>)
  explicit operator U() const
      KNAP_DETAIL_MISTAKE("a C++ cast would need the value on the host; write cast<T>(v)");
#ifndef __clang__  // Clang would prefer its built-in operators to knap's
  template <std::same_as<size_t> U>
    requires std::integral<T>
  operator U() const KNAP_DETAIL_MISTAKE(
      "a Var has no value on the host, so it cannot index or size a host container; upload the "
      "container and pass a View, or use a ConstantTable from knap/table.hpp");
#endif

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : ref_(scalars.next()) {}
  detail::ScalarRef knap_ref() const { return ref_; }
  void knap_collect(detail::Scalars& scalars) const { scalars.push_back(ref_); }

 private:
  detail::ScalarRef ref_;
};

template <detail::Storable T>
Var(T) -> Var<T>;
template <detail::Number T>
Var(T, std::string_view) -> Var<T>;

/// The type of sizes and indices in a kernel.
using Index = Var<int64_t>;

/// Logical and. On the device, the right operand is evaluated only if the left operand is true.
template <detail::Number T>
KNAP_DETAIL_TRUTH(bool)
operator&&(detail::ShortCircuit<true> left, const Var<T>& right) {
  return Var<bool>(detail::Adopt(left.finish(right)));
}
inline KNAP_DETAIL_TRUTH(bool) operator&&(detail::SymbolicShortCircuit<true> left, bool right) {
  return Var<bool>(detail::Adopt(left.finish(right)));
}

/// Logical or. On the device, the right operand is evaluated only if the left operand is false.
template <detail::Number T>
KNAP_DETAIL_TRUTH(bool)
operator||(detail::ShortCircuit<false> left, const Var<T>& right) {
  return Var<bool>(detail::Adopt(left.finish(right)));
}
inline KNAP_DETAIL_TRUTH(bool) operator||(detail::SymbolicShortCircuit<false> left, bool right) {
  return Var<bool>(detail::Adopt(left.finish(right)));
}

// Implementation. Nothing below this line is part of the interface.

namespace detail {

/// A `Var<int>` that is signed only because C++ promotes small unsigned types. Unlike other signed
/// `Var`s, this one may be mixed with unsigned operands.
struct PromotedInt : Var<int>, Arithmetic<PromotedInt>, Comparisons<PromotedInt> {
  explicit PromotedInt(const Adopt& scalars) : Var<int>(scalars) {}
  PromotedInt(const PromotedInt& other, Caller here = {})
      : Var<int>(static_cast<const Var<int>&>(other), here) {}
  PromotedInt(PromotedInt&& other, Caller here = {}) noexcept
      : Var<int>(static_cast<Var<int>&&>(other), here) {}
  ~PromotedInt() = default;
  using Var<int>::operator=;
  PromotedInt& operator=(const PromotedInt& other) {
    Var<int>::operator=(other);
    return *this;
  }
};

}  // namespace detail
}  // namespace knap
