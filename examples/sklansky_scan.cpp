// Sklansky's scan. In each round, the upper half of every stretch adds the last element of the
// lower.
#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

Pull<int> sklansky(Pull<int> a) {
  for (int half = 1; half < a.static_size(); half *= 2) {
    a = workgroup::force(workgroup::generate(a.static_size(), [&](Index i) {
      return a[i] + select((i & half) != 0, [&] { return a[(i & -half) - 1]; }, 0);
    }));
  }
  return a;
}

int main() {
  const Kernel scan{"scan", [](View<const int> in, View<int> out) {
                      workgroup::copy(sklansky(block(in, 256, group_id(), 0)),
                                      block(out, 256, group_id()));
                    }};

  const Device dev = Device::open();
  const Buffer<int> in = evaluate(iota<int>(dev, 200));
  const Buffer<int> out = dev.alloc<int>(200);
  dev.launch(scan, Groups{1, 128}, in, out);

  std::printf("0 + 1 + ... + 199 = %d\n", out.read(199));
  return out.download() == inclusive_scan(in).download() ? 0 : 1;
}
