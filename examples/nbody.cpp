#include "nbody.hpp"

#include <cstdio>

int main() {
  using namespace example;
  constexpr int count = 1100;
  const Device dev = Device::open();
  const Buffer<Body> bodies = random_bodies(dev, count);
  const Buffer<Vec3f> accelerations = dev.alloc<Vec3f>(count);
  accelerate(dev, bodies, accelerations);

  const std::vector<Body> host = bodies.download();
  const std::vector<Vec3f> result = accelerations.download();
  int right = 0;
  for (int i = 0; i < count; ++i) right += error_of(host, i, result[i]) < 1e-3 ? 1 : 0;
  std::printf("%d of %d accelerations are right\n", right, count);
  return right == count ? 0 : 1;
}
