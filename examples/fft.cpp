// Stockham's FFT, one signal to a group. Each stage writes in the order that the next one reads, so
// no bits are reversed.
#include <cmath>
#include <cstdio>
#include <knap/knap.hpp>
#include <numbers>

using namespace knap;

constexpr int points = 256;

Var<Vec2f> times(const Var<Vec2f>& a, const Var<Vec2f>& b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

Pull<Vec2f> fft(Pull<Vec2f> a, const View<const Vec2f>& roots) {
  for (int done = 1; done < points; done *= 2) {
    const auto [low, high] = halve(a);
    a = workgroup::force(workgroup::generate(points, [&, low = low, high = high](Index i) {
      const Index k = i % done;
      const Index pair = i / (2 * done) * done + k;
      const Var<Vec2f> turned = times(high[pair], roots[k * (points / 2 / done)]);
      return low[pair] + select((i & done) == 0, turned, -turned);
    }));
  }
  return a;
}

int main() {
  const Kernel transform_rows{
      "fft", [](View<const Vec2f, 2> in, View<const Vec2f> roots, View<Vec2f, 2> out) {
        workgroup::copy(fft(block(in.row(group_id()), points, 0, Vec2f{}), roots),
                        out.row(group_id()));
      }};

  std::vector<Vec2f> roots;
  std::vector<Vec2f> tone;  // five turns
  for (int k = 0; k < points; ++k) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(k) / points;
    roots.push_back({std::cos(angle), -std::sin(angle)});
    tone.push_back({std::cos(5 * angle), std::sin(5 * angle)});
  }
  const Device dev = Device::open();
  const Buffer<Vec2f, 2> spectrum = dev.alloc<Vec2f>(1, points);
  dev.launch(transform_rows, Groups{1, 128}, dev.upload(tone).reshape(1, points), dev.upload(roots),
             spectrum);

  const auto strength = transform(spectrum, [](auto z) { return length(z); });
  std::printf("the peak is %.1f, at %ld\n", maximum(strength), argmax(strength));
  return argmax(strength) == 5 && std::abs(sum(strength) - points) < 0.1F ? 0 : 1;
}
