#include "black_scholes.hpp"
#include "cpu_peers.hpp"
#include "gpu_work.hpp"
#include "program_work.hpp"
#include "runtime/devices/discovery.hpp"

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
  openmp::saxpy(2, native::pointer(x), wanted.data(), n);
  require(y.download() == wanted, "saxpy");
  return race_openmp(
      dev, ours, [&] { openmp::saxpy(2, native::pointer(x), native::pointer(y), n); }, 31);
}

Result cpu_mandelbrot(const Device& dev) {
  constexpr int side = 2048;
  constexpr float scale = mandelbrot_width / side;
  const auto kernel = mandelbrot_kernel();
  const auto steps = dev.alloc<int>(side, side);
  const auto peer_steps = dev.alloc<int>(side, side);
  const auto ours = [&] { dev.launch(kernel, Items{side, side}, scale, steps); };
  const auto theirs = [&] { openmp::mandelbrot(scale, native::pointer(peer_steps), side); };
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

Result cpu_stencil(const Device& dev) {
  constexpr int side = 256;
  const Program work = stencil_program(dev, side);
  const Timed theirs =
      on_host([&] { openmp::stencil(native::pointer(work.in), native::pointer(work.out), side); });
  check_peer(work, theirs, 1e-6F);
  return race_on_cpu(timed(work), "OpenMP", theirs, 31);
}

/// The same kernel, as OpenCL C for this CPU.
template <class Make>
Result against_pocl(const Device& dev, Make make) {
  for (const runtime::DeviceInfo& each :
       runtime::enumerate_devices(std::array{std::string_view("opencl")})) {
    if (each.kind == runtime::Candidate::Kind::gpu || !each.problem.empty()) continue;
    const auto ours = make(dev), theirs = make(Device::open(each.name));
    return race_on_cpu(timed(ours), "knap through PoCL", timed(theirs), 11);
  }
  throw std::runtime_error("this row needs PoCL (pocl-opencl-icd)");
}

Result cpu_block_sum(const Device& dev) {
  return against_pocl(dev, [](const Device& each) { return BlockSum(each, 1 << 26); });
}

Result cpu_nbody(const Device& dev) {
  return against_pocl(dev, [](const Device& each) { return nbody_program(each, 16384); });
}

}  // namespace

std::vector<Row> cpu_rows() {
  return {{"saxpy", cpu_saxpy},
          {"mandelbrot", cpu_mandelbrot},
          {"black_scholes", cpu_black_scholes},
          {"stencil", cpu_stencil},
          {"block_sum", cpu_block_sum},
          {"nbody", cpu_nbody}};
}

}  // namespace knap::bench
