// knap's side of the rows that run on a GPU through any API. Making one sets up its data, runs it
// once and checks the result; calling it queues the work again.
#pragma once

#include "harness.hpp"
#include "kernels.hpp"

namespace knap::bench {

struct Saxpy {
  explicit Saxpy(const Device& device);
  void operator()() const { dev.launch(kernel, Items{large}, 2.0F, x, y); }

  Device dev;
  decltype(saxpy_kernel()) kernel = saxpy_kernel();
  Buffer<float> x, y;
};

struct BlockSum {
  BlockSum(const Device& device, int64_t count);
  void operator()() const { dev.launch(kernel, Groups{sums.size(), block_threads}, in, sums); }

  Device dev;
  decltype(block_sum_kernel()) kernel = block_sum_kernel();
  Buffer<Vec4f> in;
  Buffer<float> sums;
};

struct Launches {
  static constexpr int batch = 2000;
  explicit Launches(const Device& device) : dev(device) {}

  Device dev;
  Buffer<float> x = dev.zeros<float>(32);
  Buffer<float> y = dev.zeros<float>(32);
};

/// Host time for each launch, from the first of a batch until the device is idle.
Timed timed(const Launches& work);

}  // namespace knap::bench
