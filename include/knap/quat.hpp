// `Quat`, a quaternion, for rotations in three dimensions. linalg.hpp includes this header.
//
// Every function takes host values, `Var`s or a mixture, and returns a `Var` if it is given one.
// Those that treat a quaternion as a rotation need one of length 1.
#pragma once

#include "knap/mat.hpp"

namespace knap {

/// The quaternion `x i + y j + z k + w`.
template <std::floating_point T>
struct Quat {
  /// The parts, of which `w` is the real one.
  T x, y, z, w;

  /// The rotation that changes nothing.
  static constexpr Quat identity() { return {0, 0, 0, 1}; }
  /// Whether all four parts are equal, so `q` and `-q` differ although they are one rotation.
  bool operator==(const Quat&) const = default;
};

/// The suffixes stand for `float` and `double`.
/// @{
using Quatf = Quat<float>;
using Quatd = Quat<double>;
/// @}

/// A quaternion in a kernel, with the members `x`, `y`, `z` and `w`.
template <class T>
class Var<Quat<T>> : public detail::Components<T, 4> {
  using Part = detail::Initializer<T>;

 public:
  KNAP_DETAIL_AGGREGATE(Quat<T>)

  /// Takes `x`, `y`, `z` and `w`, so the real part is last.
  Var(Part i, Part j, Part k, Part real)
      : Var(detail::Adopt(
            detail::joined(detail::Parts{i.scalars, j.scalars, k.scalars, real.scalars}))) {}

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : detail::Components<T, 4>(scalars) {}
  void knap_collect(detail::Scalars& scalars) const {
    for (const Var<T>* each : {&this->x, &this->y, &this->z, &this->w}) each->knap_collect(scalars);
  }
};

namespace detail {

template <class T>
struct Members<Quat<T>> {
  static void each(const Quat<T>& q, auto&& visit) {
    for (const T* part : {&q.x, &q.y, &q.z, &q.w}) visit(*part);
  }
};

template <class Q>
using PartOf = decltype(Held<Q>::w);

/// A `Quat`, as a `Var` or a host value.
template <class Q>
concept QuatOperand = std::same_as<Held<Q>, Quat<PartOf<Q>>>;

/// These convert between a quaternion and the vector of its four parts.
template <QuatOperand Q>
VarIf<Vec<PartOf<Q>, 4>, Q> parts_of(const Q& q) {
  return {q.x, q.y, q.z, q.w};
}
template <VecOperand V>
VarIf<Quat<ComponentOf<V>>, V> quat_of(const V& v) {
  return {v.x, v.y, v.z, v.w};
}

}  // namespace detail

/// The product, which rotates by `b` and then by `a`.
template <detail::QuatOperand A, detail::QuatOperand B>
detail::VarIf<detail::Held<A>, A, B> operator*(A a, B b) {
  detail::check_product<detail::PartOf<A>, 1, detail::PartOf<B>, 1>();
  return {
      a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
      a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

/// The vector `v`, rotated by `q`.
template <detail::QuatOperand Q, detail::VecOperand V>
auto operator*(Q q, V v) {
  using Vector = Vec<detail::PartOf<Q>, 3>;
  static_assert(std::same_as<detail::Held<V>, Vector>,
                "knap: a quaternion rotates a vector of three, of its own element type");
  if constexpr (std::same_as<detail::Held<V>, Vector>) {
    const detail::VarIf<Vector, Q> axis{q.x, q.y, q.z};
    const auto twice = cross(axis, v) * 2;
    return v + twice * q.w + cross(axis, twice);
  }
}

/// Treats a quaternion as a `Vec` of its four parts.
/// @{
template <detail::QuatOperand A, detail::QuatOperand B>
auto operator+(A a, B b) {
  return detail::quat_of(detail::parts_of(a) + detail::parts_of(b));
}
template <detail::QuatOperand A, detail::QuatOperand B>
auto operator-(A a, B b) {
  return detail::quat_of(detail::parts_of(a) - detail::parts_of(b));
}
template <detail::QuatOperand Q>
Q operator-(Q q) {
  return detail::quat_of(-detail::parts_of(q));
}
template <detail::QuatOperand Q, detail::ScalarOperand S>
auto operator*(Q q, S scale) {
  return detail::quat_of(detail::parts_of(q) * scale);
}
template <detail::ScalarOperand S, detail::QuatOperand Q>
auto operator*(S scale, Q q) {
  return q * scale;
}
template <detail::QuatOperand P, detail::QuatOperand Q>
auto dot(P p, Q q) {
  return dot(detail::parts_of(p), detail::parts_of(q));
}
template <detail::QuatOperand Q>
auto length(Q q) {
  return length(detail::parts_of(q));
}
template <detail::QuatOperand Q>
Q normalize(Q q) {
  return detail::quat_of(normalize(detail::parts_of(q)));
}
/// @}

/// `q` with `x`, `y` and `z` negated, which is the opposite rotation.
template <detail::QuatOperand Q>
Q conjugate(Q q) {
  return {-q.x, -q.y, -q.z, q.w};
}

/// The quaternion whose product with `q` is the identity. `q` may have any length but 0.
template <detail::QuatOperand Q>
Q inverse(Q q) {
  return detail::quat_of(detail::parts_of(knap::conjugate(q)) / knap::dot(q, q));
}

/// The right-handed rotation by `angle` radians about `axis`, which has length 1.
template <detail::VecOperand Axis, detail::ScalarOperand Angle>
detail::VarIf<Quat<detail::ComponentOf<Axis>>, Axis, Angle> rotation(Axis axis, Angle angle) {
  using std::cos, std::sin;
  static_assert(detail::vec_length<detail::Held<Axis>> == 3, "knap: an axis is a vector of three");
  const auto half = static_cast<detail::VarIf<detail::ComponentOf<Axis>, Angle>>(angle) / 2;
  const auto scaled = axis * sin(half);
  return {scaled[0], scaled[1], scaled[2], cos(half)};
}

/// The same rotation as a 3 by 3 matrix.
template <detail::QuatOperand Q>
detail::VarIf<Mat<detail::PartOf<Q>, 3, 3>, Q> to_matrix(Q q) {
  const auto [x, y, z, w] = std::tie(q.x, q.y, q.z, q.w);
  return {{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)},
          {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)},
          {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)}};
}

/// The same rotation as a quaternion. `m` is a 3 by 3 rotation matrix.
template <detail::MatOperand M>
detail::VarIf<Quat<detail::EntryOf<M>>, M> to_quaternion(M m) {
  using namespace detail;
  static_assert(rows_of<M> == 3 && cols_of<M> == 3, "knap: this takes a 3 by 3 matrix");
  // Each row is the quaternion times four times one of its parts. The largest is the most accurate.
  const auto rest = 1 - knap::trace(m);
  const VarIf<Mat<EntryOf<M>, 4, 4>, M> multiples{
      {rest + 2 * m(0, 0), m(0, 1) + m(1, 0), m(0, 2) + m(2, 0), m(2, 1) - m(1, 2)},
      {m(0, 1) + m(1, 0), rest + 2 * m(1, 1), m(1, 2) + m(2, 1), m(0, 2) - m(2, 0)},
      {m(0, 2) + m(2, 0), m(1, 2) + m(2, 1), rest + 2 * m(2, 2), m(1, 0) - m(0, 1)},
      {m(2, 1) - m(1, 2), m(0, 2) - m(2, 0), m(1, 0) - m(0, 1), 2 - rest}};
  auto best = multiples.row(3);
  auto size = multiples(3, 3);
  for (int i = 0; i < 3; ++i) {
    best = knap::select(multiples(i, i) > size, multiples.row(i), best);
    size = knap::max(size, multiples(i, i));
  }
  return quat_of(normalize(best));
}

/// The rotation that is the fraction `t` of the way from `a` to `b`, along the shorter arc.
template <detail::QuatOperand A, detail::QuatOperand B, detail::ScalarOperand Fraction>
auto slerp(A a, B b, Fraction t) {
  using std::atan2, std::sin;
  using Real = detail::VarIf<detail::PartOf<A>, A, B, Fraction>;
  const auto near = knap::select(knap::dot(a, b) < 0, -b, b);
  // Unlike the arc cosine of the dot product, this stays accurate for close rotations.
  const Real angle = 2 * atan2(knap::length(a - near), knap::length(a + near));
  const auto weight = [&](const Real& part) -> Real {
    return knap::select(angle == 0, part, sin(part * angle) / sin(angle));
  };
  return a * weight(1 - static_cast<Real>(t)) + near * weight(static_cast<Real>(t));
}

}  // namespace knap
