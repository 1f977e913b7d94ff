// `Var<std::complex<T>>`, and the functions of <complex> for use in kernels.
//
// Division by a complex number and the elementary functions handle special cases as Annex G of the
// C standard specifies. Multiplication, `norm` and `polar` use the textbook formulas. docs/math.md
// gives the error bounds. All throw an `Error` if they are called outside a kernel.
#pragma once

#include <complex>

#include "knap/control.hpp"
#include "knap/detail/complex.hpp"
#include "knap/elementary.hpp"

namespace knap {

/// A complex number in a kernel. Like any `Var`, it is zero by default, and can be constructed from
/// a host value, copied and assigned.
template <std::floating_point T>
class Var<std::complex<T>> {
  using Complex = const detail::ComplexOperand<T>&;
  using Real = const Var<T>&;

 public:
  KNAP_DETAIL_AGGREGATE(std::complex<T>)

  /// A number whose imaginary part is zero.
  template <detail::ScalarOperand V>
  Var(V real, detail::Caller here = {}) : real_(real, here) {}
  /// A number with these two parts.
  Var(detail::Initializer<T> real, detail::Initializer<T> imag)
      : Var(detail::Adopt(detail::joined(detail::Parts{real.scalars, imag.scalars}))) {}

  /// The real part.
  Var<T> real() const { return real_; }
  /// The imaginary part.
  Var<T> imag() const { return imag_; }
  /// Sets the real part.
  void real(Real value) { real_ = value; }
  /// Sets the imaginary part.
  void imag(Real value) { imag_ = value; }

  /// Either operand may be complex or real, and a `Var` or a host value.
  /// @{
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
  /// @}

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : real_(scalars), imag_(scalars) {}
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

/// The real part.
template <class T>
Var<T> real(const Var<std::complex<T>>& z) {
  return z.real();
}

/// The imaginary part.
template <class T>
Var<T> imag(const Var<std::complex<T>>& z) {
  return z.imag();
}

/// The complex conjugate.
template <class T>
Var<std::complex<T>> conj(const Var<std::complex<T>>& z) {
  return {z.real(), -z.imag()};
}

/// The squared modulus.
template <class T>
Var<T> norm(const Var<std::complex<T>>& z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

/// The modulus, without intermediate overflow or underflow.
template <class T>
Var<T> abs(const Var<std::complex<T>>& z) {
  return knap::hypot(z.real(), z.imag());
}

/// The phase angle, from -pi to pi.
template <class T>
Var<T> arg(const Var<std::complex<T>>& z) {
  return knap::atan2(z.imag(), z.real());
}

/// The `Var<std::complex<T>>` with the modulus `size` and the phase `angle`.
template <detail::ScalarOperand Size, detail::ScalarOperand Angle>
  requires detail::AnySymbolic<Size, Angle>
auto polar(Size size, Angle angle, detail::Caller here = {}) {
  using T = typename detail::Common<Size, Angle>::type;
  const Var<T> turned(angle, here);
  return Var<std::complex<T>>{knap::cos(turned), knap::sin(turned)} * Var<T>(size);
}

/// This overload exists to be a better match than `std::polar`.
template <class T>
Var<std::complex<T>> polar(const Var<T>& size, const Var<T>& angle, detail::Caller here = {}) {
  return knap::polar<Var<T>, Var<T>>(size, angle, here);
}

/// e to the power `z`.
template <class T>
Var<std::complex<T>> exp(const Var<std::complex<T>>& z, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::exp, here, z);
}

/// The natural logarithm, with an imaginary part from -pi to pi.
template <class T>
Var<std::complex<T>> log(const Var<std::complex<T>>& z, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::log, here, z);
}

/// The square root whose real part is not negative.
template <class T>
Var<std::complex<T>> sqrt(const Var<std::complex<T>>& z, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::sqrt, here, z);
}

/// The sine.
template <class T>
Var<std::complex<T>> sin(const Var<std::complex<T>>& z, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::sin, here, z);
}

/// The cosine.
template <class T>
Var<std::complex<T>> cos(const Var<std::complex<T>>& z, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::cos, here, z);
}

/// `z` to the power `power`, which may be real or complex. `pow(z, 0)` is 1 for every `z`.
template <class T, class Power>
Var<std::complex<T>> pow(const Var<std::complex<T>>& z, Power power, detail::Caller here = {}) {
  return detail::complex_function(detail::ComplexFunction::pow, here, z,
                                  Var<std::complex<T>>(power));
}

}  // namespace knap
