#include "work.hpp"

using namespace knap;

int example::median_of_shuffled(const Device& dev, int count) {
  static const Kernel shuffle{"shuffle", [](View<int> x) {
                                const Var<int> spread = cast<int>(item_id() * 7919 % x.size());
                                if (target().cuda_arch >= 90) {  // each target is traced apart
                                  x[item_id()] = raw<int>("__vimax_s32_relu({}, 0)", spread);
                                } else {
                                  x[item_id()] = max(spread, 0);
                                }
                              }};
  const Buffer<int> x = dev.alloc<int>(count);
  dev.launch(shuffle, Items{count}, x);
  sort(x);
  return x.read(count / 2);
}

void example::rehearse(const Device& dev) { median_of_shuffled(dev, 1001); }
