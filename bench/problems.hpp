// What knap and its peers must agree on.
#pragma once

namespace knap::bench {

inline constexpr int block_threads = 256;
/// Each thread of block_sum loads four floats this many times.
inline constexpr int block_loads = 4;
inline constexpr int block_floats = block_threads * block_loads * 4;

inline constexpr int mandelbrot_steps = 256;
inline constexpr float mandelbrot_left = -2.0F;
inline constexpr float mandelbrot_top = -1.5F;
inline constexpr float mandelbrot_width = 3.0F;

}  // namespace knap::bench
