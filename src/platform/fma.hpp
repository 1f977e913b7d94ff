// A fused multiply-add that rounds once on every system.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace knap::platform {

/// MinGW-w64's `fma` and `fmaf` round more than once.
#if defined(__MINGW32__) && defined(__x86_64__)
inline constexpr bool has_exact_fma = false;
#else
inline constexpr bool has_exact_fma = true;
#endif

#ifdef __SIZEOF_FLOAT128__
/// The product is exact in a type of twice the width. A sum that is rounded to odd there can be
/// rounded again without harm (Boldo and Melquiond, 2008).
template <class T>
T fma_by_wider_type(T a, T b, T c) {
  __extension__ using Wide = std::conditional_t < sizeof(T) == 4, double, __float128 > ;
  __extension__ using Bits = std::conditional_t < sizeof(T) == 4, uint64_t, unsigned __int128 > ;
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  const Wide of_c = sum - product;
  const Wide error = (product - (sum - of_c)) + (c - of_c);
  auto bits = std::bit_cast<Bits>(sum);
  if ((error > 0 || error < 0) && bits % 2 == 0) (error > 0) == (sum > 0) ? ++bits : --bits;
  return static_cast<T>(std::bit_cast<Wide>(bits));
}
#endif

template <class T>
T fma(T a, T b, T c) {
#ifdef __SIZEOF_FLOAT128__
  if constexpr (!has_exact_fma) return fma_by_wider_type(a, b, c);
#endif
  return std::fma(a, b, c);
}

}  // namespace knap::platform
