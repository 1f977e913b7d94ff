// What knap and its peers must agree on.
#pragma once

#include <cmath>

namespace knap::bench {

inline constexpr int block_threads = 256;
/// Each thread of block_sum loads four floats this many times.
inline constexpr int block_loads = 4;
inline constexpr int block_floats = block_threads * block_loads * 4;

inline constexpr int mandelbrot_steps = 256;
inline constexpr float mandelbrot_left = -2.0F;
inline constexpr float mandelbrot_top = -1.5F;
inline constexpr float mandelbrot_width = 3.0F;

inline constexpr int transpose_side = 16384;
inline constexpr int sgemm_side = 4096;
inline constexpr int gpu_stencil_side = 512;
inline constexpr int gpu_bodies = 65536;
inline constexpr float softening = 1e-4F;

inline constexpr int option_count = 1 << 24;
inline constexpr float interest = 0.02F;
inline constexpr float volatility = 0.3F;

/// Black and Scholes's prices of European options. `Float` is `float`, or knap's Var of one.
template <class Float>
#ifdef __CUDACC__
__device__
#endif
    inline void
    price_option(const Float& spot, const Float& strike, const Float& years, Float& call,
                 Float& put) {
  using std::erfc, std::exp, std::log, std::sqrt;
  constexpr float sqrt_half = 0.70710678F;
  const Float spread = volatility * sqrt(years);
  const Float d1 =
      (log(spot / strike) + (interest + 0.5F * volatility * volatility) * years) / spread;
  const Float discounted = strike * exp(-interest * years);
  const Float price =
      0.5F * (spot * erfc(-sqrt_half * d1) - discounted * erfc(-sqrt_half * (d1 - spread)));
  call = price;
  put = price + discounted - spot;
}

}  // namespace knap::bench
