// Finds the frequency of a tone.
#include "fft.hpp"

#include <cinttypes>
#include <cstdio>

using namespace example;

int main() {
  const std::vector<Vec2f> roots = roots_of_unity();
  std::vector<Vec2f> tone(fft_points);  // five turns
  for (int k = 0; k < fft_points; ++k) tone[k] = roots[5 * (fft_points - k) % fft_points];
  const Device dev = Device::open();
  const Buffer<Vec2f, 2> spectrum = dev.alloc<Vec2f>(1, fft_points);
  dev.launch(fft_kernel(), Groups{1, 128}, dev.upload(tone).reshape(1, fft_points),
             dev.upload(roots), spectrum);

  const auto strength = transform(spectrum, [](auto z) { return length(z); });
  std::printf("the peak is %.1f, at %" PRId64 "\n", maximum(strength), argmax(strength));
  return argmax(strength) == 5 && std::abs(sum(strength) - fft_points) < 0.1F ? 0 : 1;
}
