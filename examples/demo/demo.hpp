#pragma once

#include <chrono>
#include <knap/knap.hpp>

#include "image.hpp"

namespace demo {

using example::Image;
using example::read_image;
using example::write_png;

using Milliseconds = std::chrono::duration<double, std::milli>;

/// A picture that a device made, and how that compared with a plain C++ loop on one core.
struct Outcome {
  Image image;
  Milliseconds device_time;
  Milliseconds loop_time;
  bool matches;
};

Outcome draw_mandelbrot(const knap::Device& dev);
Outcome find_edges(const knap::Device& dev, const Image& photo);

template <class Work>
Milliseconds time_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace demo
