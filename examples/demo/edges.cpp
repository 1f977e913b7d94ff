// Brightness, a 5 by 5 Gaussian blur, then Sobel's gradient. Both filters are one tiled kernel with
// different arithmetic, and that arithmetic is written once, for host numbers and for Vars.
#include <algorithm>
#include <cmath>
#include <knap/sampling.hpp>

#include "demo.hpp"

using namespace knap;

namespace demo {
namespace {

constexpr int tile_rows = 8;
constexpr int tile_cols = 32;

/// From 0 to 255, over a black background. `channel(c)` reads the pixel.
template <class Channel>
auto brightness(int channels, Channel channel) {
  auto level =
      channels < 3 ? channel(0) + 0 : (77 * channel(0) + 150 * channel(1) + 29 * channel(2)) / 256;
  if (channels % 2 == 0) level = level * channel(channels - 1) / 255;
  return level;
}

/// Each filter reads the pixels around one through `at(down, right)`.
struct Blur {
  static constexpr int radius = 2;
  auto operator()(auto at) const {
    constexpr std::array weights{1, 4, 6, 4, 1};
    auto sum = at(0, 0) * 0;
    for (int i = 0; i < 25; ++i)
      sum += weights[i / 5] * weights[i % 5] * at(i / 5 - radius, i % 5 - radius);
    return (sum + 128) / 256;
  }
};

struct Sobel {
  static constexpr int radius = 1;
  auto operator()(auto at) const {
    using std::abs;
    const auto across =
        at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    const auto down = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    const auto strength = abs(across) + abs(down);
    return min(strength, 255);
  }
};

/// A group loads its tile and the border around it into shared memory, once.
template <class Filter>
auto tiled(const char* name) {
  return Kernel{name, [](View<const uint8_t, 2> in, View<uint8_t, 2> out) {
                  constexpr int r = Filter::radius;
                  constexpr int cols = tile_cols + 2 * r;
                  const Shared<int, 2> tile(tile_rows + 2 * r, cols, "tile");
                  for (auto i : workgroup::parallel(range(tile.size()))) {
                    tile.reshape(tile.size())[i] =
                        with_border(in, Border::clamp)(group_id(0) * tile_rows + i / cols - r,
                                                       group_id(1) * tile_cols + i % cols - r);
                  }
                  barrier();
                  if_(item_id(0) < out.extent(0) && item_id(1) < out.extent(1), [&] {
                    out(item_id(0), item_id(1)) = Filter{}([&](int down, int right) -> Var<int> {
                      return tile(local_id(0) + r + down, local_id(1) + r + right);
                    });
                  });
                }};
}

template <class Filter>
std::vector<uint8_t> plain(const std::vector<uint8_t>& in, int height, int width) {
  std::vector<uint8_t> out;
  out.reserve(in.size());
  for (int row = 0; row < height; ++row) {
    for (int col = 0; col < width; ++col) {
      out.push_back(static_cast<uint8_t>(Filter{}([&](int down, int right) -> int {
        return in[std::clamp(row + down, 0, height - 1) * width +
                  std::clamp(col + right, 0, width - 1)];
      })));
    }
  }
  return out;
}

}  // namespace

Outcome find_edges(const Device& dev, const Image& photo) {
  const int height = photo.height;
  const int width = photo.width;
  const int channels = photo.channels;
  const Kernel to_gray{"to_gray", [channels](View<const uint8_t> pixels, View<uint8_t> gray) {
                         gray[item_id()] = brightness(channels, [&](int c) -> Var<int> {
                           return pixels[item_id() * channels + c];
                         });
                       }};
  const auto blur = tiled<Blur>("blur");
  const auto sobel = tiled<Sobel>("sobel");

  const Buffer<uint8_t> pixels = dev.upload(photo.bytes);
  const Buffer<uint8_t, 2> gray = dev.alloc<uint8_t>(height, width);
  const Buffer<uint8_t, 2> blurred = dev.alloc<uint8_t>(height, width);
  const Buffer<uint8_t, 2> edges = dev.alloc<uint8_t>(height, width);
  const Groups tiles{{(height + tile_rows - 1) / tile_rows, (width + tile_cols - 1) / tile_cols},
                     {tile_rows, tile_cols}};
  const auto run = [&] {
    dev.launch(to_gray, Items{gray.size()}, pixels, gray.reshape(gray.size()));
    dev.launch(blur, tiles, gray, blurred);
    dev.launch(sobel, tiles, blurred, edges);
  };
  run();  // the first launches compile
  const Milliseconds device_time = dev.time(run);

  std::vector<uint8_t> wanted(photo.bytes.size() / channels);
  const Milliseconds loop_time = time_of([&] {
    for (size_t i = 0; i < wanted.size(); ++i) {
      wanted[i] = static_cast<uint8_t>(
          brightness(channels, [&](int c) -> int { return photo.bytes[i * channels + c]; }));
    }
    wanted = plain<Sobel>(plain<Blur>(wanted, height, width), height, width);
  });
  Image image{height, width, 1, edges.download()};
  const bool matches = image.bytes == wanted;
  return {std::move(image), device_time, loop_time, matches};
}

}  // namespace demo
