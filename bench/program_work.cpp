#include "program_work.hpp"

#include "nbody.hpp"
#include "problems.hpp"
#include "sgemm.hpp"
#include "softmax.hpp"
#include "stencil.hpp"
#include "transpose.hpp"

namespace knap::bench {
namespace {

Program on_random_floats(const Device& dev, int64_t count) {
  return {.dev = dev, .in = dev.upload(random_floats(count, 1)), .out = dev.alloc<float>(count)};
}

template <class T>
Span<float> floats_in(const Span<T>& structs) {
  constexpr int64_t each = sizeof(T) / sizeof(float);
  return Span<float>({.memory = structs.knap_span().memory,
                      .element_size = sizeof(float),
                      .extents = {structs.size() * each}});
}

}  // namespace

Program transpose_program(const Device& dev) {
  constexpr int side = transpose_side;
  Program work = on_random_floats(dev, side * side);
  const auto in = work.in.reshape(side, side), out = work.out.reshape(side, side);
  work.queue_work = [=] { example::transpose(dev, in, out); };
  work();
  require(
      sum(transform(in.transposed(), out, [](auto a, auto b) { return cast<int>(a != b); })) == 0,
      "transpose");
  return work;
}

Program softmax_program(const Device& dev) {
  constexpr int rows = 32768, cols = 4096;
  Program work = on_random_floats(dev, rows * cols);
  const auto in = work.in.reshape(rows, cols), out = work.out.reshape(rows, cols);
  work.queue_work = [=, kernel = example::softmax_kernel(cols)] {
    dev.launch(kernel, Groups{rows, 256}, in, out);
  };
  work();
  for (int row = rows - 1; row >= 0; row -= 331)
    require(example::softmax_error(in.row(row).download(), out.row(row).download()) < 1e-5,
            "softmax");
  return work;
}

Program stencil_program(const Device& dev, int side) {
  Program work = on_random_floats(dev, side * side * side);
  work.queue_work = [=, in = work.in.reshape(side, side, side),
                     out = work.out.reshape(side, side, side)] { example::diffuse(dev, in, out); };
  work();
  const std::vector<float> in = work.in.download(), out = work.out.download();
  for (int i = 0; i < std::ssize(in); i += 101) {
    double around = 0;
    for (const int step : {1, side, side * side})
      around +=
          in[i / step % side > 0 ? i - step : i] + in[i / step % side < side - 1 ? i + step : i];
    require(std::abs(out[i] - (0.25 * in[i] + 0.125 * around)) < 1e-6, "stencil");
  }
  return work;
}

Program nbody_program(const Device& dev, int count) {
  static_assert(example::softening == softening);
  const Span<Body> bodies = example::random_bodies(dev, count);
  const Span<Vec3f> accelerations = dev.alloc<Vec3f>(count);
  Program work{dev,
               [=] { example::accelerate(dev, bodies, accelerations); },
               floats_in(bodies),
               {},
               floats_in(accelerations)};
  work();
  const std::vector<Body> host = bodies.download();
  for (int i = count - 1; i >= 0; i -= 997)
    require(example::error_of(host, i, accelerations.read(i)) < 1e-3, "nbody");
  return work;
}

Program sgemm_program(const Device& dev) {
  constexpr int side = sgemm_side;
  Program work = on_random_floats(dev, side * side);
  work.other_in = dev.upload(random_floats(side * side, 2));
  const auto a = work.in.reshape(side, side), b = work.other_in.reshape(side, side),
             c = work.out.reshape(side, side);
  work.queue_work = example::product(dev, example::best_tiling(dev, a, b, c), a, b, c);
  work();
  for (int row = side - 1, col = 0; row >= 0; row -= 131, col = (col + 1237) % side) {
    const double wanted =
        sum(transform(a.row(row), b.col(col), [](auto p, auto q) { return cast<double>(p) * q; }));
    require(std::abs(c.read(row * side + col) / wanted - 1) < 1e-5, "sgemm");
  }
  return work;
}

void check_peer(const Program& work, const Timed& peer, float tolerance) {
  const Buffer<float> ours = evaluate(work.out);
  const float allowed = tolerance * maximum(transform(ours, [](auto v) { return abs(v); }));
  fill(work.out, NAN);
  work.dev.synchronize();
  peer();
  const auto is_near = [&](auto a, auto b) { return cast<int>(abs(a - b) <= param(allowed)); };
  require(minimum(transform(ours, work.out, is_near)) == 1, "the peer");
}

}  // namespace knap::bench
