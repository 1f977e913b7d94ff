// Runs the matrix product and the attention that are written with tiles, beside the library's.
// usage: tiles [SIZE]
#include <cstdio>
#include <knap/all.hpp>

#include "arguments.hpp"
#include "flash_attention.hpp"
#include "tiled_gemm.hpp"

using example::GemmShape;
KNAP_STRUCT(GemmShape, rows, cols, depth, stages, items);

int main(int argc, char** argv) try {
  using namespace example;
  const int n = argc > 1 ? whole_number(argv[1], "the size", 1, 16384) : 1024;
  const Device dev = Device::open();
  const auto random = [&](int rows, int cols, int seed) {
    return evaluate(generate(dev, {rows, cols}, [&](const Index& row, const Index& col) {
      return cast<float16>(cast<float>(Random{row + param(seed) * 65536, col}.bits() % 9U) / 4 - 1);
    }));
  };

  const auto a = random(n, n, 1), b = random(n, n, 2);
  const auto c = dev.alloc<float>(n, n);
  const auto gemm = [&](GemmShape shape) { return tiled_gemm<float16, float, float>(dev, shape); };
  const std::vector<GemmShape> shapes{
      {64, 64, 32, 3, 128}, {128, 128, 32, 3, 128}, {128, 256, 64, 4, 256}};
  const GemmShape best = tune(dev, "tiled_gemm " + std::to_string(n), shapes,
                              [&](GemmShape shape) { gemm(shape)(a, b, c); });
  const auto multiply = gemm(best);
  multiply(a, b, c);
  const double milliseconds = dev.time([&] { multiply(a, b, c); }).count();
  const bool is_exact = equal(c, matmul(a, b));
  std::printf("tiles of %d x %d reach %.0f GFLOP/s, and the product is %s\n", best.rows, best.cols,
              2e-6 * n * n * n / milliseconds, is_exact ? "exact" : "wrong");

  const auto head = [&](int seed) { return random(n, 64, seed).reshape(1, 1, n, 64); };
  const auto q = head(3), k = head(4), v = head(5), out = head(6);
  flash_attention<float16>(dev, {64, 32, 64, 2, 128})(q.row(0), k.row(0), v.row(0), out.row(0));
  const float difference = maximum(abs(out - attention(q, k, v)));
  std::printf("the attention differs from the library's by %.1e\n", difference);
  return is_exact && difference < 2e-3F ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
