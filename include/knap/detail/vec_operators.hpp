// The element-wise operators of `Vec` on the host, which let one helper serve both host and kernel.
#pragma once

#include <type_traits>

#include "knap/detail/scalar.hpp"

namespace knap {

template <detail::Number T, int N>
struct Vec;

namespace detail {

/// The host vector of `f(0)` to `f(N - 1)`.
template <int N>
constexpr auto tabulated(auto f) {
  Vec<decltype(f(0)), N> result{};
  for (int i = 0; i < N; ++i) result[i] = f(i);
  return result;
}

}  // namespace detail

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
KNAP_DETAIL_HOST_VEC_OPERATOR(&)
KNAP_DETAIL_HOST_VEC_OPERATOR(|)
#undef KNAP_DETAIL_HOST_VEC_OPERATOR

#define KNAP_DETAIL_HOST_VEC_COMPARISON(op)                                           \
  template <class T, int N>                                                           \
  constexpr Vec<bool, N> operator op(const Vec<T, N>& a, const Vec<T, N>& b) {        \
    return detail::tabulated<N>([&](int i) { return a[i] op b[i]; });                 \
  }                                                                                   \
  template <class T, int N>                                                           \
  constexpr Vec<bool, N> operator op(const Vec<T, N>& a, std::type_identity_t<T> b) { \
    return detail::tabulated<N>([&](int i) { return a[i] op b; });                    \
  }                                                                                   \
  template <class T, int N>                                                           \
  constexpr Vec<bool, N> operator op(std::type_identity_t<T> a, const Vec<T, N>& b) { \
    return detail::tabulated<N>([&](int i) { return a op b[i]; });                    \
  }
KNAP_DETAIL_HOST_VEC_COMPARISON(<)
KNAP_DETAIL_HOST_VEC_COMPARISON(<=)
KNAP_DETAIL_HOST_VEC_COMPARISON(>)
KNAP_DETAIL_HOST_VEC_COMPARISON(>=)
#undef KNAP_DETAIL_HOST_VEC_COMPARISON

template <class T, int N>
constexpr Vec<T, N> operator-(Vec<T, N> a) {
  for (int i = 0; i < N; ++i) a[i] = static_cast<T>(-a[i]);
  return a;
}

}  // namespace knap
