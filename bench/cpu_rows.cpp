#include "black_scholes.hpp"
#include "cpu_peers.hpp"
#include "harness.hpp"
#include "kernels.hpp"
#include "memory.hpp"

namespace knap::bench {
namespace {

Result race_openmp(const Device& dev, std::function<void()> ours, std::function<void()> theirs,
                   int rounds) {
  return race_on_cpu(on_device(dev, std::move(ours)), "OpenMP", on_host(std::move(theirs)), rounds);
}

Result cpu_saxpy(const Device& dev) {
  constexpr int64_t n = 1 << 26;
  const auto kernel = saxpy_kernel();
  const Buffer<float> x = dev.upload(random_floats(n, 1));
  std::vector<float> wanted = random_floats(n, 2);
  const Buffer<float> y = dev.upload(wanted);
  const auto ours = [&] { dev.launch(kernel, Items{n}, 2.0F, x, y); };
  ours();
  openmp::saxpy(2, memory_of(x), wanted.data(), n);
  require(y.download() == wanted, "saxpy");
  return race_openmp(dev, ours, [&] { openmp::saxpy(2, memory_of(x), memory_of(y), n); }, 31);
}

Result cpu_mandelbrot(const Device& dev) {
  constexpr int side = 2048;
  constexpr float scale = mandelbrot_width / side;
  const auto kernel = mandelbrot_kernel();
  const auto steps = dev.alloc<int>(side, side);
  const auto peer_steps = dev.alloc<int>(side, side);
  const auto ours = [&] { dev.launch(kernel, Items{side, side}, scale, steps); };
  const auto theirs = [&] { openmp::mandelbrot(scale, memory_of(peer_steps), side); };
  ours();
  theirs();
  require(same_picture(steps.download(), peer_steps.download()), "mandelbrot");
  return race_openmp(dev, ours, theirs, 7);
}

Result cpu_black_scholes(const Device& dev) {
  const BlackScholes work(dev);
  const auto theirs = [](auto*... arrays) {
    return on_host([&] { openmp::black_scholes(arrays...); })();
  };
  return race_on_cpu(timed(work), "OpenMP with libmvec", work.checked_peer(theirs));
}

}  // namespace

std::vector<Row> cpu_rows() {
  return {
      {"saxpy", cpu_saxpy}, {"mandelbrot", cpu_mandelbrot}, {"black_scholes", cpu_black_scholes}};
}

}  // namespace knap::bench
