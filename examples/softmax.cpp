#include "softmax.hpp"

#include <cstdio>

int main() {
  using namespace example;
  constexpr int rows = 50, cols = 1500;
  const Device dev = Device::open();
  const auto score = [](Index row, Index col) {
    return 200 + 4 * Random{row, col}.normal();
  };  // exp(200) overflows
  const auto in = evaluate(generate(dev, {rows, cols}, score));
  const auto out = dev.alloc<float>(rows, cols);
  dev.launch(softmax_kernel(cols), Groups{rows, 256}, in, out);

  double error = 0;
  for (int i = 0; i < rows; ++i)
    error = std::max(error, softmax_error(in.row(i).download(), out.row(i).download()));
  std::printf("the largest relative error is %.1e\n", error);
  return error < 1e-5 ? 0 : 1;
}
