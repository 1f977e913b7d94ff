// Complex arithmetic inside a kernel, on `float` or `double`, and short transforms in registers.
#pragma once

#include "library/values.hpp"

namespace knap::library::fft {

/// As with `Scalars`, a copy names the same variable.
struct Real {
  ScalarRef ref;
};

Real operator+(Real a, Real b);
Real operator-(Real a, Real b);
Real operator*(Real a, Real b);
/// The constant is rounded to the type of `a`.
Real operator*(Real a, double b);
Real operator-(Real a);

struct Complex {
  /// One scalar is a real number.
  static Complex of(const Scalars& value);
  static Complex zero(Scalar type);

  Scalars scalars() const { return {re.ref, im.ref}; }
  Scalar type() const { return type_of(re.ref); }

  Real re, im;
};

inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
inline Complex operator*(Complex a, double b) { return {a.re * b, a.im * b}; }
inline Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
inline Complex conjugate(Complex a) { return {a.re, -a.im}; }
inline Complex plus_i_times(Complex a, Complex b) { return {a.re - b.im, a.im + b.re}; }
inline Complex minus_i_times(Complex a, Complex b) { return {a.re + b.im, a.im - b.re}; }
inline Complex chosen(const Var<bool>& condition, Complex yes, Complex no) {
  return Complex::of(select_each(condition, yes.scalars(), no.scalars()));
}

/// The forward transform of a few values. A prime number of them takes quadratic code.
std::vector<Complex> butterfly(const std::vector<Complex>& x);

}  // namespace knap::library::fft
