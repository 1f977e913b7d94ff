// A tree reduction: each group adds the two halves of its block until one element is left.
#include <cstdio>
#include <knap/knap.hpp>

using namespace knap;

int main() {
  const Kernel block_sums{"block_sums", [](View<const float> in, View<float> out) {
                            Pull<float> a =
                                block(in, 512, group_id(), 0.0F);  // 0 past the end of `in`
                            while (a.static_size() > 1) {  // a C++ loop: it runs while tracing
                              auto [low, high] = halve(a);
                              a = workgroup::force(transform(low, high, std::plus<>{}));
                            }
                            workgroup::copy(a, block(out, 1, group_id()));
                          }};

  const Device dev = Device::open();
  const Buffer<float> in = evaluate(iota<float>(dev, 1000));
  const Buffer<float> sums = dev.alloc<float>(2);
  dev.launch(block_sums, Groups{2, 256}, in, sums);

  std::printf("%g + %g\n", sums.read(0), sums.read(1));
  return sums.download() == std::vector<float>{130816, 368684} ? 0 : 1;
}
