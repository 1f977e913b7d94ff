#include "cuda_peers.hpp"
#include "harness.hpp"
#include "kernels.hpp"
#include "memory.hpp"

namespace knap::bench {
namespace {

constexpr int64_t large = 1 << 28;

Result saxpy(const Device& dev) {
  const auto kernel = saxpy_kernel();
  const Buffer<float> x = dev.upload(random_floats(large, 1));
  const Buffer<float> y = dev.upload(random_floats(large, 2));
  const Buffer<float> wanted = dev.upload(y.download());
  const auto ours = [&] { dev.launch(kernel, Items{large}, 2.0F, x, y); };
  ours();
  nvcc::cub_saxpy(2, memory_of(x), memory_of(wanted), large);
  require(y.download() == wanted.download(), "saxpy");
  return race(on_device(dev, ours), "cub::DeviceTransform",
              [&] { return nvcc::cub_saxpy(2, memory_of(x), memory_of(y), large); });
}

Result block_sum(const Device& dev) {
  constexpr int blocks = large / block_floats;
  const auto kernel = block_sum_kernel();
  const std::vector<float> floats = random_floats(large, 3);
  const Buffer<Vec4f> in =
      dev.upload(std::span(reinterpret_cast<const Vec4f*>(floats.data()), large / 4));
  const auto sums = dev.alloc<float>(blocks);
  const auto peer_sums = dev.alloc<float>(blocks);
  const auto ours = [&] { dev.launch(kernel, Groups{blocks, block_threads}, in, sums); };
  const auto theirs = [&] {
    return nvcc::block_sum(&memory_of(in)->x, memory_of(peer_sums), blocks);
  };
  ours();
  theirs();
  require(nearly_equal(sums.download(), peer_sums.download(), 1e-5F), "block_sum");
  return race(on_device(dev, ours), "CUDA C++", theirs);
}

Result mandelbrot(const Device& dev) {
  constexpr int side = 4096;
  constexpr float scale = mandelbrot_width / side;
  const auto kernel = mandelbrot_kernel();
  const auto steps = dev.alloc<int>(side, side);
  const auto peer_steps = dev.alloc<int>(side, side);
  const auto ours = [&] { dev.launch(kernel, Items{side, side}, scale, steps); };
  const auto theirs = [&] { return nvcc::mandelbrot(scale, memory_of(peer_steps), side); };
  ours();
  theirs();
  require(same_picture(steps.download(), peer_steps.download()), "mandelbrot");
  return race(on_device(dev, ours), "CUDA C++", theirs);
}

/// Host time for each launch, from the first of a batch until the device is idle.
Result launch(const Device& dev) {
  constexpr int batch = 2000;
  const Kernel empty{"empty", [](Var<float>, View<const float>, View<float>) {}};
  const auto x = dev.zeros<float>(32);
  const auto y = dev.zeros<float>(32);
  const auto ours = [&] {
    for (int i = 0; i < batch; ++i) dev.launch(empty, Groups{1, 32}, 2.0F, x, y);
    dev.synchronize();
  };
  const Result all =
      race(on_host(ours), "cuLaunchKernel",
           on_host([&] { nvcc::launch_empty(2, memory_of(x), memory_of(y), batch); }));
  return {all.ms / batch, all.peer, all.peer_ms / batch};
}

}  // namespace

std::vector<Row> cuda_rows() {
  std::vector<Row> rows{
      {"saxpy", saxpy}, {"block_sum", block_sum}, {"mandelbrot", mandelbrot}, {"launch", launch}};
  for (Row& row : rows) {
    row.run = [run = row.run](const Device& dev) {
      nvcc::use_device(std::stoi(dev.name().substr(dev.name().find(':') + 1)));
      return run(dev);
    };
  }
  return rows;
}

}  // namespace knap::bench
