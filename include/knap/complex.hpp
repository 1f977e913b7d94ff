// The Var of a `std::complex`. Division by a complex number and the elementary functions have the
// special cases of C's Annex G. Products, `norm` and `polar` use the plain formulas.
#pragma once

#include <complex>

#include "knap/control.hpp"
#include "knap/elementary.hpp"

namespace knap {
namespace detail {

template <std::floating_point T>
struct Members<std::complex<T>> {
  static void each(const std::complex<T>& value, auto&& visit) {
    for (const T& part : reinterpret_cast<const T(&)[2]>(value)) visit(part);
  }
};

/// An operand that is complex, symbolic or not.
template <class T>
struct ComplexOperand {
  template <class V>
    requires std::same_as<Held<V>, std::complex<T>>
  ComplexOperand(V given, SourceLocation here = SourceLocation::current()) : value(given, here) {}
  Var<std::complex<T>> value;
};

enum class ComplexFunction : uint8_t { exp, log, sqrt, sin, cos, pow, quotient };

/// The arguments are the parts of complex numbers, and have `type`, which is f32 or f64.
Scalars call_complex(ComplexFunction which, Scalar type, const Scalars& arguments);

template <class T, class... Others>
Var<std::complex<T>> complex_function(ComplexFunction which, SourceLocation here,
                                      const Var<std::complex<T>>& z, const Others&... others) {
  at(here);
  return Var<std::complex<T>>(
      Adopt(call_complex(which, scalar<T>, joined({scalars_of(z), scalars_of(others)...}))));
}

}  // namespace detail

/// A symbolic complex number, with arithmetic among its own kind and with real numbers.
template <std::floating_point T>
class Var<std::complex<T>> {
  using Complex = const detail::ComplexOperand<T>&;
  using Real = const Var<T>&;

 public:
  KNAP_DETAIL_AGGREGATE(std::complex<T>)
  explicit Var(const detail::Adopt& scalars) : real_(scalars), imag_(scalars) {}
  template <detail::ScalarOperand V>
  Var(V real, detail::SourceLocation here = detail::SourceLocation::current())
      : real_(real, here) {}
  Var(detail::Member<T> real, detail::Member<T> imag)
      : Var(detail::Adopt(detail::joined(detail::Parts{real.scalars, imag.scalars}))) {}

  /// These read and set the parts.
  Var<T> real() const { return real_; }
  Var<T> imag() const { return imag_; }
  void real(Real value) { real_ = value; }
  void imag(Real value) { imag_ = value; }

  friend Var operator+(const Var& a) { return a; }
  friend Var operator-(const Var& a) { return {-a.real_, -a.imag_}; }
  friend Var operator+(Complex a, Complex b) { return {re(a) + re(b), im(a) + im(b)}; }
  friend Var operator+(Complex a, Real b) { return {re(a) + b, im(a)}; }
  friend Var operator+(Real a, Complex b) { return b.value + a; }
  friend Var operator-(Complex a, Complex b) { return {re(a) - re(b), im(a) - im(b)}; }
  friend Var operator-(Complex a, Real b) { return {re(a) - b, im(a)}; }
  friend Var operator-(Real a, Complex b) { return {a - re(b), -im(b)}; }
  friend Var operator*(Complex a, Real b) { return {re(a) * b, im(a) * b}; }
  friend Var operator*(Real a, Complex b) { return b.value * a; }
  friend Var operator*(Complex a, Complex b) {
    return {re(a) * re(b) - im(a) * im(b), re(a) * im(b) + im(a) * re(b)};
  }
  friend Var operator/(Complex a, Real b) { return {re(a) / b, im(a) / b}; }
  friend Var operator/(Real a, Complex b) { return Var(a) / b.value; }
  friend Var operator/(Complex a, Complex b) {
    return detail::complex_function(detail::ComplexFunction::quotient, {}, a.value, b.value);
  }
  friend Var<bool> operator==(Complex a, Complex b) { return re(a) == re(b) && im(a) == im(b); }
  friend Var<bool> operator!=(Complex a, Complex b) { return !(a.value == b.value); }
  friend Var<bool> operator==(Complex a, Real b) { return a.value == Var(b); }
  friend Var<bool> operator!=(Complex a, Real b) { return a.value != Var(b); }

  Var& operator+=(const auto& other) { return *this = *this + other; }
  Var& operator-=(const auto& other) { return *this = *this - other; }
  Var& operator*=(const auto& other) { return *this = *this * other; }
  Var& operator/=(const auto& other) { return *this = *this / other; }

  void knap_collect(detail::Scalars& scalars) const {
    real_.knap_collect(scalars);
    imag_.knap_collect(scalars);
  }

 private:
  static Real re(Complex z) { return z.value.real_; }
  static Real im(Complex z) { return z.value.imag_; }

  Var<T> real_;
  Var<T> imag_;
};

// A real Var with a host constant such as `1if`.
#define KNAP_DETAIL_MIXED(op)                                            \
  template <std::floating_point T>                                       \
  Var<std::complex<T>> operator op(const Var<T>& a, std::complex<T> b) { \
    return a op Var<std::complex<T>>(b);                                 \
  }                                                                      \
  template <std::floating_point T>                                       \
  Var<std::complex<T>> operator op(std::complex<T> a, const Var<T>& b) { \
    return Var<std::complex<T>>(a) op b;                                 \
  }
KNAP_DETAIL_MIXED(+)
KNAP_DETAIL_MIXED(-)
KNAP_DETAIL_MIXED(*)
KNAP_DETAIL_MIXED(/)
#undef KNAP_DETAIL_MIXED

/// From here on, the functions of <complex>.
template <class T>
Var<T> real(const Var<std::complex<T>>& z) {
  return z.real();
}

template <class T>
Var<T> imag(const Var<std::complex<T>>& z) {
  return z.imag();
}

template <class T>
Var<std::complex<T>> conj(const Var<std::complex<T>>& z) {
  return {z.real(), -z.imag()};
}

template <class T>
Var<T> norm(const Var<std::complex<T>>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

template <class T>
Var<T> abs(const Var<std::complex<T>>& z) {
  return knap::hypot(z.real(), z.imag());
}

template <class T>
Var<T> arg(const Var<std::complex<T>>& z) {
  return knap::atan2(z.imag(), z.real());
}

template <detail::ScalarOperand Size, detail::ScalarOperand Angle>
  requires detail::AnySymbolic<Size, Angle>
auto polar(Size size, Angle angle,
           detail::SourceLocation here = detail::SourceLocation::current()) {
  using T = typename detail::Common<Size, Angle>::type;
  const Var<T> turned(angle, here);
  return Var<std::complex<T>>{knap::cos(turned), knap::sin(turned)} * Var<T>(size);
}

// This is a better match than the standard library's.
template <class T>
auto polar(const Var<T>& size, const Var<T>& angle,
           detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::polar<Var<T>, Var<T>>(size, angle, here);
}

#define KNAP_DETAIL_FUNCTION(name)                                                             \
  template <class T>                                                                           \
  Var<std::complex<T>> name(const Var<std::complex<T>>& z,                                     \
                            detail::SourceLocation here = detail::SourceLocation::current()) { \
    return detail::complex_function(detail::ComplexFunction::name, here, z);                   \
  }
KNAP_DETAIL_FUNCTION(exp)
KNAP_DETAIL_FUNCTION(log)
KNAP_DETAIL_FUNCTION(sqrt)
KNAP_DETAIL_FUNCTION(sin)
KNAP_DETAIL_FUNCTION(cos)
#undef KNAP_DETAIL_FUNCTION

/// The power may be real or complex.
template <class T, class Power>
Var<std::complex<T>> pow(const Var<std::complex<T>>& z, Power power,
                         detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::complex_function(detail::ComplexFunction::pow, here, z,
                                  Var<std::complex<T>>(power));
}

}  // namespace knap
