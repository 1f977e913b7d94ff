// The element-wise operators of `Vec` on the host, which let one helper serve both host and kernel.
#pragma once

#include <type_traits>

#include "knap/detail/scalar.hpp"

namespace knap {

template <detail::Number T, int N>
struct Vec;

#define KNAP_DETAIL_HOST_VEC_OPERATOR(op)                                   \
  template <class T, int N>                                                 \
  constexpr Vec<T, N> operator op(Vec<T, N> a, const Vec<T, N>& b) {        \
    for (int i = 0; i < N; ++i) a[i] = static_cast<T>(a[i] op b[i]);        \
    return a;                                                               \
  }                                                                         \
  template <class T, int N>                                                 \
  constexpr Vec<T, N> operator op(Vec<T, N> a, std::type_identity_t<T> b) { \
    for (int i = 0; i < N; ++i) a[i] = static_cast<T>(a[i] op b);           \
    return a;                                                               \
  }                                                                         \
  template <class T, int N>                                                 \
  constexpr Vec<T, N> operator op(std::type_identity_t<T> a, Vec<T, N> b) { \
    for (int i = 0; i < N; ++i) b[i] = static_cast<T>(a op b[i]);           \
    return b;                                                               \
  }                                                                         \
  template <class T, int N, class Other>                                    \
  constexpr Vec<T, N>& operator op##=(Vec<T, N>& a, const Other & b) {      \
    return a = a op b;                                                      \
  }
KNAP_DETAIL_HOST_VEC_OPERATOR(+)
KNAP_DETAIL_HOST_VEC_OPERATOR(-)
KNAP_DETAIL_HOST_VEC_OPERATOR(*)
KNAP_DETAIL_HOST_VEC_OPERATOR(/)
#undef KNAP_DETAIL_HOST_VEC_OPERATOR

template <class T, int N>
constexpr Vec<T, N> operator-(Vec<T, N> a) {
  for (int i = 0; i < N; ++i) a[i] = static_cast<T>(-a[i]);
  return a;
}

}  // namespace knap
