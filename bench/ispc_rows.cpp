// The compute kernels against ISPC, with the faster of two gang sizes for the device's
// instructions.
#include "black_scholes.hpp"
#include "gpu_work.hpp"
#include "problems.hpp"
#include "program_work.hpp"

namespace knap::bench {
namespace {

using Mandelbrot = void(float, float, float, int, int*, int, int, int);
using Nbody = void(const float*, int, float, float*, int, int);
using Prices = void(float, float, const float*, const float*, const float*, float*, float*, int,
                    int);

}  // namespace

extern "C" {
Mandelbrot ispc_mandelbrot_avx2_8, ispc_mandelbrot_avx2_16, ispc_mandelbrot_avx512_8,
    ispc_mandelbrot_avx512_16;
Nbody ispc_nbody_avx2_8, ispc_nbody_avx2_16, ispc_nbody_avx512_8, ispc_nbody_avx512_16;
Prices ispc_black_scholes_avx2_8, ispc_black_scholes_avx2_16, ispc_black_scholes_avx512_8,
    ispc_black_scholes_avx512_16;
}

namespace {

/// `peer(f)` checks one build of the peer, and returns it ready to time.
template <class F>
Result race_ispc(const Device& dev, const Timed& ours, std::array<F*, 4> builds, const auto& peer) {
  const size_t first = dev.target().subgroup_size == 16 ? 2 : 0;
  const Timed narrow = peer(builds[first]), wide = peer(builds[first + 1]);
  return race_on_cpu(ours, "ISPC", median_of(narrow, 3) < median_of(wide, 3) ? narrow : wide, 11);
}

Timed in_parts(int count, int part, const std::function<void(int, int)>& work) {
  return on_host([=] {
#pragma omp parallel for schedule(dynamic)
    for (int first = 0; first < count; first += part) work(first, std::min(first + part, count));
  });
}

Result mandelbrot_beside_ispc(const Device& dev) {
  static constexpr int side = 2048;
  static constexpr float scale = mandelbrot_width / side;
  const auto kernel = mandelbrot_kernel();
  const auto steps = dev.alloc<int>(side, side), peer_steps = dev.alloc<int>(side, side);
  const Timed ours = on_device(dev, [&] { dev.launch(kernel, Items{side, side}, scale, steps); });
  ours();
  return race_ispc(
      dev, ours,
      std::array{ispc_mandelbrot_avx2_8, ispc_mandelbrot_avx2_16, ispc_mandelbrot_avx512_8,
                 ispc_mandelbrot_avx512_16},
      [&](Mandelbrot* build) {
        const Timed theirs =
            in_parts(side, 4, [build, to = native::pointer(peer_steps)](int first, int end) {
              build(mandelbrot_left, mandelbrot_top, scale, mandelbrot_steps, to, side, first, end);
            });
        theirs();
        require(same_picture(steps.download(), peer_steps.download()), "mandelbrot");
        return theirs;
      });
}

Result nbody_beside_ispc(const Device& dev) {
  static constexpr int count = 16384;
  const Program work = nbody_program(dev, count);
  return race_ispc(
      dev, timed(work),
      std::array{ispc_nbody_avx2_8, ispc_nbody_avx2_16, ispc_nbody_avx512_8, ispc_nbody_avx512_16},
      [&](Nbody* build) {
        const Timed theirs =
            in_parts(count, 128,
                     [build, from = native::pointer(work.in), to = native::pointer(work.out)](
                         int first, int end) { build(from, count, softening, to, first, end); });
        check_peer(work, theirs, 1e-3F);
        return theirs;
      });
}

Result prices_beside_ispc(const Device& dev) {
  const BlackScholes work(dev);
  return race_ispc(dev, timed(work),
                   std::array{ispc_black_scholes_avx2_8, ispc_black_scholes_avx2_16,
                              ispc_black_scholes_avx512_8, ispc_black_scholes_avx512_16},
                   [&](Prices* build) {
                     return work.checked_peer([build](auto*... arrays) {
                       return in_parts(option_count, 1 << 16, [=](int first, int end) {
                         build(interest, volatility, arrays..., first, end);
                       })();
                     });
                   });
}

}  // namespace

std::vector<Row> ispc_rows() {
  return {{"ispc_mandelbrot", mandelbrot_beside_ispc},
          {"ispc_nbody", nbody_beside_ispc},
          {"ispc_black_scholes", prices_beside_ispc}};
}

}  // namespace knap::bench
