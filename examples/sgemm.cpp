// usage: sgemm [ROWS COLS DEPTH]
#include "sgemm.hpp"

#include <cinttypes>
#include <cstdio>
#include "arguments.hpp"

int main(int argc, char** argv) try {
  using namespace example;
  if (argc != 1 && argc != 4) throw Error("usage: sgemm [ROWS COLS DEPTH]");
  const auto size = [&](int i, int usual) {
    return argc > 1 ? whole_number(argv[i], "a size", 1, 65536) : usual;
  };
  const int rows = size(1, 512), cols = size(2, 512), depth = size(3, 256);
  const Device dev = Device::open();
  // Small whole numbers, whose sums are exact in any order.
  const auto digit = [](Index row, Index col) {
    return cast<float>(Random{row, col}.bits() % 10U);
  };
  const auto a = evaluate(generate(dev, {rows, depth}, digit));
  const auto b = evaluate(generate(dev, {depth, cols}, digit));
  const auto c = dev.alloc<float>(rows, cols);

  const Tiling t = best_tiling(dev, a, b, c);
  const auto multiply = product(dev, t, a, b, c);
  multiply();
  const double milliseconds = dev.time(multiply).count();

  const int64_t wrong = sum(generate(dev, {rows, cols}, [&](Index row, Index col) {
    Var<float> total = 0;
    for (auto k : range(depth)) total += a(row, k) * b(k, col);
    return cast<int64_t>(total != c(row, col));
  }));
  std::printf("tiles of %d x %d reach %.0f GFLOP/s, and %" PRId64 " elements are wrong\n", t.rows,
              t.cols, 2e-6 * rows * cols * depth / milliseconds, wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
