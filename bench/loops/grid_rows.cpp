// Images, cellular automata and sound.
#include <cstring>

#include "loops/loops.hpp"

namespace knap::bench {
namespace {

constexpr int height = 1080;
constexpr int width = 1920;

/// The median of nine, by a network of 19 exchanges.
template <class T>
T median_of_nine(std::array<T, 9> p) {
  const auto order = [&](int i, int j) {
    using std::max, std::min;
    const T low = min(p[i], p[j]);
    p[j] = max(p[i], p[j]);
    p[i] = low;
  };
  order(1, 2), order(4, 5), order(7, 8), order(0, 1), order(3, 4), order(6, 7), order(1, 2);
  order(4, 5), order(7, 8), order(0, 3), order(5, 8), order(4, 7), order(3, 6), order(1, 4);
  order(2, 5), order(4, 7), order(4, 2), order(6, 4), order(4, 2);
  return p[4];
}

[[gnu::flatten]] void median_loop(const uint8_t* __restrict in, uint8_t* __restrict out, int h,
                                  int w) {
  const int64_t row = 3 * int64_t{w};
  for (int y = 0; y < h; ++y) {
    const uint8_t *a = in + std::max(y - 1, 0) * row, *b = in + y * row,
                  *c = in + std::min(y + 1, h - 1) * row;
    const auto at = [&](int64_t left, int64_t i, int64_t right) {
      out[y * row + i] = median_of_nine<uint8_t>(
          {a[left], a[i], a[right], b[left], b[i], b[right], c[left], c[i], c[right]});
    };
    for (int i = 0; i < 3; ++i) at(i, i, i + 3);
    for (int64_t i = 3; i < row - 3; ++i) at(i - 3, i, i + 3);
    for (int64_t i = row - 3; i < row; ++i) at(i - 3, i, i);
  }
}

Result race_median(const Device& dev,
                   const std::function<void(const Span<uint8_t>&, const Span<uint8_t>&)>& ours) {
  const auto in = random_integers<uint8_t>(dev, int64_t{3} * height * width, 256, 1);
  const auto out = dev.alloc<uint8_t>(in.size()), wanted = dev.alloc<uint8_t>(in.size());
  return race_loop(
      dev, [&] { ours(in, out); },
      [&] { median_loop(native::pointer(in), native::pointer(wanted), height, width); },
      [&] { return out.download() == wanted.download(); });
}

/// The median around this item's pixel. `read(y, x)` gives one channel.
Var<uint8_t> median_here(const auto& read) {
  std::array<Var<uint8_t>, 9> near;
  for (int k = 0; k < 9; ++k) {
    near[k] = read(clamp(item_id(0) + (k / 3 - 1), 0, item_count(0) - 1),
                   clamp(item_id(1) + (k % 3 - 1), 0, item_count(1) - 1));
  }
  return median_of_nine(near);
}

Result median_of_channels(const Device& dev) {
  const Kernel median{"median", [](View<const uint8_t, 3> in, View<uint8_t, 3> out) {
                        out(item_id(0), item_id(1), item_id(2)) =
                            median_here([&](Index y, Index x) { return in(y, x, item_id(2)); });
                      }};
  return race_median(dev, [&](const auto& in, const auto& out) {
    dev.launch(median, Items{height, width, 3}, in.reshape(height, width, 3),
               out.reshape(height, width, 3));
  });
}

Result median_of_pixels(const Device& dev) {
  using Pixel = Vec<uint8_t, 3>;
  const Kernel median{"median", [](View<const Pixel, 2> in, View<Pixel, 2> out) {
                        Var<Pixel> pixel;
                        for (int c = 0; c < 3; ++c)
                          pixel[c] = median_here([&](Index y, Index x) { return in(y, x)[c]; });
                        out(item_id(0), item_id(1)) = pixel;
                      }};
  const auto pixels = [](const Span<uint8_t>& bytes) {
    return bytes.as<Pixel>().reshape(height, width);
  };
  return race_median(dev, [&](const auto& in, const auto& out) {
    dev.launch(median, Items{height, width}, pixels(in), pixels(out));
  });
}

void life_loop(const uint8_t* __restrict in, uint8_t* __restrict out, int h, int w) {
  for (int y = 0; y < h; ++y) {
    const uint8_t *a = in + int64_t{(y + h - 1) % h} * w, *b = in + int64_t{y} * w,
                  *c = in + int64_t{(y + 1) % h} * w;
    const auto at = [&](int left, int x, int right) {
      const int near = a[left] + a[x] + a[right] + b[left] + b[right] + c[left] + c[x] + c[right];
      out[int64_t{y} * w + x] = (near | b[x]) == 3 ? 1 : 0;
    };
    at(w - 1, 0, 1);
    for (int x = 1; x < w - 1; ++x) at(x - 1, x, x + 1);
    at(w - 2, w - 1, 0);
  }
}

/// Conway's Game of Life on a torus.
Result life(const Device& dev) {
  const Kernel step{"life", [](View<const uint8_t, 2> in, View<uint8_t, 2> out) {
                      const Index y = item_id(0), x = item_id(1), h = in.extent(0),
                                  w = in.extent(1);
                      Var<int> near = 0;
                      for (int k = 0; k < 9; ++k) {
                        if (k != 4)
                          near += in((y + (k / 3 - 1) + h) % h, (x + (k % 3 - 1) + w) % w);
                      }
                      out(y, x) = cast<uint8_t>((near | in(y, x)) == 3);
                    }};
  const auto in =
      random_integers<uint8_t>(dev, int64_t{height} * width, 2, 1).reshape(height, width);
  const auto out = dev.alloc<uint8_t>(height, width), wanted = dev.alloc<uint8_t>(height, width);
  return race_loop(
      dev, [&] { dev.launch(step, Items{height, width}, in, out); },
      [&] { life_loop(native::pointer(in), native::pointer(wanted), height, width); },
      [&] { return out.download() == wanted.download(); });
}

void fir_loop(const int16_t* __restrict in, const int16_t* __restrict taps, int16_t* __restrict out,
              int frames, int count) {
  for (int t = 0; t < frames; ++t) {
    for (int channel = 0; channel < 2; ++channel) {
      int total = 0;
      for (int k = 0; k < std::min(count, t + 1); ++k) total += taps[k] * in[2 * (t - k) + channel];
      out[2 * t + channel] = static_cast<int16_t>(std::clamp(total >> 12, -32768, 32767));
    }
  }
}

/// A filter of 31 taps on interleaved stereo samples.
Result fir(const Device& dev) {
  constexpr int frames = 1'000'003;
  const Kernel filter{
      "fir", [](View<const int16_t, 2> in, View<const int16_t> taps, View<int16_t, 2> out) {
        const Index t = item_id(0), channel = item_id(1);
        Var<int> total = 0;
        for (auto k : range(taps.size()))
          if_(t - k >= 0, [&] { total += taps[k] * in(t - k, channel); });
        out(t, channel) = cast<int16_t>(clamp(total >> 12, -32768, 32767));
      }};
  const auto in = random_integers<int16_t>(dev, int64_t{2} * frames, 30'000, 1).reshape(frames, 2);
  const auto taps = random_integers<int16_t>(dev, 31, 300, 2);
  const auto out = dev.alloc<int16_t>(frames, 2), wanted = dev.alloc<int16_t>(frames, 2);
  return race_loop(
      dev, [&] { dev.launch(filter, Items{frames, 2}, in, taps, out); },
      [&] {
        fir_loop(native::pointer(in), native::pointer(taps), native::pointer(wanted), frames,
                 static_cast<int>(taps.size()));
      },
      [&] { return out.download() == wanted.download(); });
}

}  // namespace

std::vector<Row> grid_loop_rows() {
  return {{"median_channels", median_of_channels},
          {"median_pixels", median_of_pixels},
          {"life", life},
          {"fir", fir}};
}

}  // namespace knap::bench
