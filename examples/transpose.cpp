#include "transpose.hpp"

#include <cstdio>

int main() {
  using namespace example;
  constexpr int rows = 300, cols = 500;
  const Device dev = Device::open();
  const auto in = evaluate(iota<float>(dev, rows * cols)).reshape(rows, cols);
  const auto out = dev.alloc<float>(cols, rows);
  transpose(dev, in, out);

  const std::vector<float> result = out.download();
  int wrong = 0;
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col)
      wrong += result[col * rows + row] != row * cols + col ? 1 : 0;
  }
  std::printf("%d of %d elements are wrong\n", wrong, rows * cols);
  return wrong == 0 ? 0 : 1;
}
