#include "cuda_peers.hpp"
#include "problems.hpp"
#include "program_work.hpp"

namespace knap::bench {
namespace {

using native::pointer;

Result against(const Program& work, std::string name, const Timed& peer, float tolerance) {
  check_peer(work, peer, tolerance);
  return race(timed(work), std::move(name), peer);
}

Result transpose(const Device& dev) {
  const Program work = transpose_program(dev);
  return against(
      work, "cublasSgeam", [&] { return nvcc::transpose(pointer(work.in), pointer(work.out)); }, 0);
}

Result softmax(const Device& dev) {
  const Program work = softmax_program(dev);
  return race(timed(work), "a copy",
              [&] { return nvcc::copy(pointer(work.in), pointer(work.out), work.in.size()); });
}

Result stencil(const Device& dev) {
  const Program work = stencil_program(dev, gpu_stencil_side);
  return against(
      work, "CUDA C++",
      [&] { return nvcc::stencil(pointer(work.in), pointer(work.out), gpu_stencil_side); }, 1e-6F);
}

Result nbody(const Device& dev) {
  const Program work = nbody_program(dev, gpu_bodies);
  return against(
      work, "CUDA C++",
      [&] { return nvcc::nbody(pointer(work.in), pointer(work.out), gpu_bodies); }, 1e-4F);
}

Result sgemm(const Device& dev) {
  const Program work = sgemm_program(dev);
  return against(
      work, "cublasSgemm",
      [&] { return nvcc::sgemm(pointer(work.in), pointer(work.other_in), pointer(work.out)); },
      1e-5F);
}

}  // namespace

std::vector<Row> program_rows() {
  return {{"transpose", transpose},
          {"softmax", softmax},
          {"stencil", stencil},
          {"nbody", nbody},
          {"sgemm", sgemm}};
}

}  // namespace knap::bench
