#include "gpu_work.hpp"

namespace knap::bench {

Saxpy::Saxpy(const Device& device) : dev(device) {
  const std::vector<float> host_x = random_floats(large, 1);
  std::vector<float> wanted = random_floats(large, 2);
  x = dev.upload(host_x);
  y = dev.upload(wanted);
  (*this)();
  for (int64_t i = 0; i < large; ++i) wanted[i] += 2 * host_x[i];
  require(y.download() == wanted, "saxpy");
}

BlockSum::BlockSum(const Device& device, int64_t count)
    : dev(device), sums(dev.alloc<float>(count / block_floats)) {
  const std::vector<float> floats = random_floats(count, 3);
  in = dev.upload(std::span(reinterpret_cast<const Vec4f*>(floats.data()), count / 4));
  (*this)();
  std::vector<double> wanted(count / block_floats);
  for (int64_t i = 0; i < count; ++i) wanted[i / block_floats] += floats[i];
  require(nearly_equal(sums.download(), {wanted.begin(), wanted.end()}, 1e-5F), "block_sum");
}

Timed timed(const Launches& work) {
  const Kernel empty{"empty", [](Var<float>, View<const float>, View<float>) {}};
  const Timed all = on_host([&work, empty] {
    for (int i = 0; i < Launches::batch; ++i)
      work.dev.launch(empty, Groups{1, 32}, 2.0F, work.x, work.y);
    work.dev.synchronize();
  });
  return [all] { return all() / Launches::batch; };
}

}  // namespace knap::bench
