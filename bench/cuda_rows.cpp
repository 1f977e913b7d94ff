#include "black_scholes.hpp"
#include "cuda_peers.hpp"
#include "gpu_work.hpp"
#include "kernels.hpp"

namespace knap::bench {
namespace {

Result saxpy(const Device& dev) {
  const Saxpy work(dev);
  return race(timed(work), "cub::DeviceTransform", [&] {
    return nvcc::cub_saxpy(2, native::pointer(work.x), native::pointer(work.y), large);
  });
}

Result block_sum(const Device& dev) {
  const BlockSum work(dev, large);
  const auto peer_sums = dev.alloc<float>(work.sums.size());
  const auto theirs = [&] {
    return nvcc::block_sum(&native::pointer(work.in)->x, native::pointer(peer_sums),
                           large / block_floats);
  };
  theirs();
  require(nearly_equal(work.sums.download(), peer_sums.download(), 1e-5F), "the peer's block_sum");
  return race(timed(work), "CUDA C++", theirs);
}

Result mandelbrot(const Device& dev) {
  constexpr int side = 4096;
  constexpr float scale = mandelbrot_width / side;
  const auto kernel = mandelbrot_kernel();
  const auto steps = dev.alloc<int>(side, side);
  const auto peer_steps = dev.alloc<int>(side, side);
  const auto ours = [&] { dev.launch(kernel, Items{side, side}, scale, steps); };
  const auto theirs = [&] { return nvcc::mandelbrot(scale, native::pointer(peer_steps), side); };
  ours();
  theirs();
  require(same_picture(steps.download(), peer_steps.download()), "mandelbrot");
  return race(on_device(dev, ours), "CUDA C++", theirs);
}

Result black_scholes(const Device& dev) {
  const BlackScholes work(dev);
  return race(timed(work), "CUDA C++", work.checked_peer(nvcc::black_scholes));
}

Result launch(const Device& dev) {
  const Launches work(dev);
  const Timed theirs = on_host([&] {
    nvcc::launch_empty(2, native::pointer(work.x), native::pointer(work.y), Launches::batch);
  });
  return race(timed(work), "cuLaunchKernel", [&] { return theirs() / Launches::batch; });
}

}  // namespace

std::vector<Row> cuda_rows() {
  std::vector<Row> rows{{"saxpy", saxpy},
                        {"block_sum", block_sum},
                        {"mandelbrot", mandelbrot},
                        {"black_scholes", black_scholes},
                        {"launch", launch}};
  std::ranges::move(cub_rows(), std::back_inserter(rows));
  std::ranges::move(program_rows(), std::back_inserter(rows));
  std::ranges::move(stream_rows(), std::back_inserter(rows));
  for (Row& row : rows) {
    row.run = [run = row.run](const Device& dev) {
      nvcc::use_device(std::stoi(dev.name().substr(dev.name().find(':') + 1)));
      return run(dev);
    };
  }
  return rows;
}

}  // namespace knap::bench
