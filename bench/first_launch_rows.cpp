// First launches on `cpu` with no cache. The peer is the C compiler building saxpy's plain loop.
#include <cstdlib>

#include "drivers/cpu/c_compiler.hpp"
#include "harness.hpp"
#include "runtime/launch/kernel_state.hpp"

namespace knap::bench {
namespace {

/// Launches a kernel that has the constant `fresh` in it, so that it is in no cache.
using FirstLaunch = std::function<void(const Device&, const Span<float>& data, float fresh)>;

constexpr int items = 64;

Row first(const std::string& name, int rounds, const FirstLaunch& launch) {
  return {"first_" + name, [=](const Device& dev) {
            setenv("KNAP_CACHE_LIMIT", "0", 1);
            const Buffer<float> data = dev.upload(random_floats(1 << 16, 1));
            float fresh = 2;
            const Timed plain = on_host([] {
              platform::SharedLibrary::from_bytes(
                  cpu::compile_c("void saxpy(float a, const float* x, float* y, long n) {\n"
                                 "  for (long i = 0; i < n; ++i) y[i] = a * x[i] + y[i];\n}\n",
                                 {"-O3", "-march=native"}));
            });
            const Timed ours = on_host([&] { launch(dev, data, ++fresh); });
            if (rounds > 1) return race(ours, "cc on saxpy's loop", plain, rounds);
            return Result{ours(), "cc on saxpy's loop", median_of(plain, 5)};
          }};
}

/// For a kernel of one view.
FirstLaunch of_kernel(const std::function<void(View<float>, float fresh)>& body) {
  return [=](const Device& dev, const Span<float>& data, float fresh) {
    dev.launch(Kernel{"first", [=](View<float> x) { body(x, fresh); }}, Items{items}, data);
  };
}

void fresh_saxpy(const Device& dev, const Span<float>& data, float fresh) {
  const Kernel kernel{
      "saxpy", [=](View<const float> x, View<float> y) { y[item_id()] += fresh * x[item_id()]; }};
  dev.launch(kernel, Items{items}, data.slice(0, items), data.slice(items, 2 * items));
}

/// Gaussian elimination with partial pivoting, in C++ loops, which tracing unrolls.
FirstLaunch elimination(int n) {
  return of_kernel([n](View<float> x, float fresh) {
    const Index first = item_id() * n * (n + 1);
    std::vector<std::vector<Var<float>>> m(n);
    for (int r = 0; r < n; ++r) {
      for (int c = 0; c <= n; ++c) m[r].push_back(x[first + r * (n + 1) + c] + fresh);
    }
    for (int k = 0; k < n; ++k) {
      for (int r = k + 1; r < n; ++r) {
        if_(abs(m[r][k]) > abs(m[k][k]), [&] {
          for (int c = k; c <= n; ++c) {
            const Var<float> kept = m[k][c];
            m[k][c] = m[r][c];
            m[r][c] = kept;
          }
        });
      }
      for (int r = k + 1; r < n; ++r) {
        const Var<float> factor = m[r][k] / m[k][k];
        for (int c = k + 1; c <= n; ++c) m[r][c] -= factor * m[k][c];
      }
    }
    for (int r = n - 1; r >= 0; --r) {
      for (int c = r + 1; c < n; ++c) m[r][n] -= m[r][c] * m[c][n];
      x[first + r] = m[r][n] /= m[r][r];
    }
  });
}

void sines(View<float> x, float fresh) {
  Var<float> total = fresh;
  for (int k = 1; k <= 200; ++k) total += sin(x[item_id()] * k);
  x[item_id()] = total;
}

void branches(View<float> x, float fresh) {
  Var<float> v = x[item_id()];
  for (int k = 1; k <= 1000; ++k)
    if_(v > 0.001F * static_cast<float>(k),
        [&] { x[k * items + item_id()] = v = v * 0.9F + fresh; });
}

void gathers(View<float> x, float fresh) {
  Var<float> total = fresh;
  for (int k = 1; k <= 1500; ++k) total += x[items + (item_id() * (2 * k + 1) & 4095)];
  x[item_id()] = total;
}

void wide_reduce(const Device&, const Span<float>& data, float fresh) {
  using Wide = std::array<double, 36>;
  const auto powers = transform(data, [=](auto v) {
    Var<Wide> all;
    for (int k = 0; k < 36; ++k) all[k] = cast<double>(v * fresh) * (k + 1);
    return all;
  });
  reduce(powers, Wide{}, [](Var<Wide> a, const Var<Wide>& b) {
    for (int k = 0; k < 36; ++k) a[k] += b[k];
    return a;
  });
}

void long_concat(const Device& dev, const Span<float>& data, float fresh) {
  const auto part = [&](int k) { return dev.upload(std::vector<float>(10 + k, fresh)); };
  LazyPush<float> all = concat(part(0), part(1));
  for (int k = 2; k < 100; ++k) all = concat(all, part(k));
  copy(transform(all, [=](auto v) { return v * fresh; }), data);
}

void many_buffers(const Device& dev, const Span<float>& data, float fresh) {
  std::vector<Buffer<float>> buffers;
  for (int k = 0; k < 600; ++k) buffers.push_back(dev.zeros<float>(items));
  copy(generate(dev, items,
                [&](Index i) {
                  Var<float> total = fresh;
                  for (const Buffer<float>& each : buffers) total += each[i];
                  return total;
                }),
       data);
}

void smoothing_steps(const Device&, const Span<float>& data, float fresh) {
  Lazy<float> a = transform(data, [=](auto v) { return v * fresh; });
  for (int64_t step = 0, n = data.size(); step < 8; ++step, n -= 2)
    a = transform(slice(a, 0, n - 2), slice(a, 1, n - 1), slice(a, 2, n),
                  [](auto l, auto m, auto r) { return (l + m + r) / 3; });
  evaluate(a);
}

}  // namespace

std::vector<Row> first_launch_rows() {
  return {first("saxpy", 11, fresh_saxpy),         first("solve_6", 1, elimination(6)),
          first("solve_8", 1, elimination(8)),     first("solve_10", 1, elimination(10)),
          first("sines", 1, of_kernel(sines)),     first("branches", 1, of_kernel(branches)),
          first("gathers", 1, of_kernel(gathers)), first("wide_reduce", 1, wide_reduce),
          first("concat", 1, long_concat),         first("buffers", 1, many_buffers),
          first("steps", 1, smoothing_steps)};
}

}  // namespace knap::bench
