// `Vec`, a short vector of numbers, and its functions on the host. None of them throws. In a
// kernel, use `Var<Vec<T, N>>` from aggregates.hpp.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>

#include "knap/detail/scalar.hpp"
#include "knap/detail/vec_operators.hpp"

namespace knap {

/// `N` numbers, laid out as an array and indexed with an unchecked `[i]`. A vector of 2 to 4
/// elements also has the members `x`, `y`, `z` and `w`.
///
/// On the host, `+ - * / & |`, their compound assignments, unary `-` and `< <= > >=` work element
/// by element, and a scalar operand applies to every element. `==` and `!=` compare whole vectors.
template <detail::Number T, int N>
struct Vec {
  std::array<T, N> knap_elements;
  /// Element `i`, which is not checked.
  constexpr T& operator[](int i) { return knap_elements[i]; }
  constexpr const T& operator[](int i) const { return knap_elements[i]; }
  /// Whether all the elements are equal.
  bool operator==(const Vec&) const = default;
};

/// A `Vec` of two elements, which have names.
template <detail::Number T>
struct Vec<T, 2> {
  /// The elements, in order.
  T x, y;
  /// Element `i`, which is not checked.
  constexpr T& operator[](int i) { return i == 0 ? x : y; }
  constexpr const T& operator[](int i) const { return i == 0 ? x : y; }
  /// Whether all the elements are equal.
  bool operator==(const Vec&) const = default;
};

/// A `Vec` of three elements, which have names.
template <detail::Number T>
struct Vec<T, 3> {
  /// The elements, in order.
  T x, y, z;
  /// Element `i`, which is not checked.
  constexpr T& operator[](int i) { return this->*std::array{&Vec::x, &Vec::y, &Vec::z}[i]; }
  constexpr const T& operator[](int i) const {
    return this->*std::array{&Vec::x, &Vec::y, &Vec::z}[i];
  }
  /// Whether all the elements are equal.
  bool operator==(const Vec&) const = default;
};

/// A `Vec` of four elements, which have names.
template <detail::Number T>
struct Vec<T, 4> {
  /// The elements, in order.
  T x, y, z, w;
  /// Element `i`, which is not checked.
  constexpr T& operator[](int i) {
    return this->*std::array{&Vec::x, &Vec::y, &Vec::z, &Vec::w}[i];
  }
  constexpr const T& operator[](int i) const {
    return this->*std::array{&Vec::x, &Vec::y, &Vec::z, &Vec::w}[i];
  }
  /// Whether all the elements are equal.
  bool operator==(const Vec&) const = default;
};

/// The suffixes stand for `float`, `double`, `int32_t` and `uint32_t`.
/// @{
using Vec2f = Vec<float, 2>;
using Vec3f = Vec<float, 3>;
using Vec4f = Vec<float, 4>;
using Vec2d = Vec<double, 2>;
using Vec3d = Vec<double, 3>;
using Vec4d = Vec<double, 4>;
using Vec2i = Vec<int32_t, 2>;
using Vec3i = Vec<int32_t, 3>;
using Vec4i = Vec<int32_t, 4>;
using Vec2u = Vec<uint32_t, 2>;
using Vec3u = Vec<uint32_t, 3>;
using Vec4u = Vec<uint32_t, 4>;
/// @}

/// The dot product, summed from the first element to the last.
template <class T, int N>
constexpr auto dot(const Vec<T, N>& a, const Vec<T, N>& b) {
  auto sum = a[0] * b[0];
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

/// The cross product.
template <class T>
constexpr Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return Vec<T, 3>{a.y, a.z, a.x} * Vec<T, 3>{b.z, b.x, b.y} -
         Vec<T, 3>{a.z, a.x, a.y} * Vec<T, 3>{b.y, b.z, b.x};
}

/// The Euclidean length.
template <std::floating_point T, int N>
T length(const Vec<T, N>& a) {
  return std::sqrt(dot(a, a));
}

/// The unit vector `a / length(a)`.
template <std::floating_point T, int N>
Vec<T, N> normalize(const Vec<T, N>& a) {
  return a / length(a);
}

}  // namespace knap
