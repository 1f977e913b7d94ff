// A bitonic sorting network. In each stage an element meets a partner, and keeps the lesser of the
// two if it is the lower one.
#include <algorithm>
#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

Pull<int> exchange(const Pull<int>& a, int partner_mask) {
  return workgroup::force(workgroup::generate(a.static_size(), [&](Index i) {
    const Index partner = i ^ partner_mask;
    return select(i < partner, min(a[i], a[partner]), max(a[i], a[partner]));
  }));
}

/// The size is a power of two.
Pull<int> bitonic(Pull<int> a) {
  for (int run = 2; run <= a.static_size(); run *= 2) {
    a = exchange(a, run - 1);
    for (int distance = run / 4; distance > 0; distance /= 2) a = exchange(a, distance);
  }
  return a;
}

int main() {
  const Kernel sort_block{"sort_block", [](View<const int> in, View<int> out) {
                            workgroup::copy(bitonic(block(in, 128, 0, INT32_MAX)), out);
                          }};

  const Device dev = Device::open();
  const Buffer<int> in =
      evaluate(generate(dev, 101, [](Index i) { return cast<int>(i * 37 % 101); }));
  const Buffer<int> out = dev.alloc<int>(101);
  dev.launch(sort_block, Groups{1, 128}, in, out);

  std::printf("from %d to %d\n", out.read(0), out.read(100));
  return std::ranges::equal(out.download(), std::views::iota(0, 101)) ? 0 : 1;
}
