// The Var of a `std::complex`. Infinite and NaN parts get none of C's special treatment.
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
  ComplexOperand(V given, Here here = Here::current()) : value(given, here) {}
  Var<std::complex<T>> value;
};

}  // namespace detail

/// A symbolic complex number, with arithmetic among its own kind and with real numbers.
template <std::floating_point T>
class Var<std::complex<T>> {
  using Complex = const detail::ComplexOperand<T>&;
  using Real = const Var<T>&;

 public:
  KNAP_DETAIL_AGGREGATE(std::complex<T>)
  explicit Var(const detail::Adopt& places) : real_(places), imag_(places) {}
  template <detail::ScalarOperand V>
  Var(V real, detail::Here here = detail::Here::current()) : real_(real, here) {}
  Var(detail::Member<T> real, detail::Member<T> imag)
      : Var(detail::Adopt(detail::joined(detail::Parts{real.places, imag.places}))) {}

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
  /// Smith's method, which does not square the divisor.
  friend Var operator/(Complex a, Complex b) {
    const Var<bool> is_steep = abs(im(b)) > abs(re(b));
    const Var top = select(is_steep, Var{im(a), -re(a)}, a.value);
    const Var bottom = select(is_steep, Var{im(b), -re(b)}, b.value);
    const Var<T> slope = bottom.imag_ / bottom.real_;
    return Var{top.real_ + top.imag_ * slope, top.imag_ - top.real_ * slope} /
           (bottom.real_ + bottom.imag_ * slope);
  }
  friend Var<bool> operator==(Complex a, Complex b) { return re(a) == re(b) && im(a) == im(b); }
  friend Var<bool> operator!=(Complex a, Complex b) { return !(a.value == b.value); }
  friend Var<bool> operator==(Complex a, Real b) { return a.value == Var(b); }
  friend Var<bool> operator!=(Complex a, Real b) { return a.value != Var(b); }

  Var& operator+=(const auto& other) { return *this = *this + other; }
  Var& operator-=(const auto& other) { return *this = *this - other; }
  Var& operator*=(const auto& other) { return *this = *this * other; }
  Var& operator/=(const auto& other) { return *this = *this / other; }

  void knap_collect(detail::Places& places) const {
    real_.knap_collect(places);
    imag_.knap_collect(places);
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
auto polar(Size size, Angle angle, detail::Here here = detail::Here::current()) {
  using T = typename detail::Common<Size, Angle>::type;
  const Var<T> turned(angle, here);
  return Var<std::complex<T>>{knap::cos(turned), knap::sin(turned)} * Var<T>(size);
}

// This is a better match than the standard library's.
template <class T>
auto polar(const Var<T>& size, const Var<T>& angle, detail::Here here = detail::Here::current()) {
  return knap::polar<Var<T>, Var<T>>(size, angle, here);
}

template <class T>
Var<std::complex<T>> exp(const Var<std::complex<T>>& z) {
  return knap::polar(knap::exp(z.real()), z.imag());
}

template <class T>
Var<std::complex<T>> log(const Var<std::complex<T>>& z) {
  return {knap::log(knap::abs(z)), knap::arg(z)};
}

template <class T>
Var<std::complex<T>> sqrt(const Var<std::complex<T>>& z) {
  const Var<T> large = knap::sqrt(knap::abs(z) * 0.5 + knap::abs(z.real()) * 0.5);
  const Var<T> small = select(large == 0, large, knap::abs(z.imag()) / (2 * large));
  return {select(z.real() < 0, small, large),
          knap::copysign(select(z.real() < 0, large, small), z.imag())};
}

/// The power may be real or complex.
template <class T, class Power>
Var<std::complex<T>> pow(const Var<std::complex<T>>& z, Power power) {
  const Var<std::complex<T>> zero;
  const Var<std::complex<T>> of_zero = select(Var<std::complex<T>>(power) == zero, zero + 1, zero);
  return select(z == zero, of_zero, knap::exp(knap::log(z) * power));
}

template <class T>
Var<std::complex<T>> sin(const Var<std::complex<T>>& z) {
  return {knap::sin(z.real()) * knap::cosh(z.imag()), knap::cos(z.real()) * knap::sinh(z.imag())};
}

template <class T>
Var<std::complex<T>> cos(const Var<std::complex<T>>& z) {
  return {knap::cos(z.real()) * knap::cosh(z.imag()), -knap::sin(z.real()) * knap::sinh(z.imag())};
}

}  // namespace knap
