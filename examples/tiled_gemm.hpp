// C = A B with tiles. This one source uses the matrix units of whichever device runs it.
#pragma once

#include <knap/knap.hpp>
#include <knap/tiles.hpp>

namespace example {

using namespace knap;

struct GemmShape {
  int rows, cols, depth, stages, items;
};

/// Returns a function that queues the product.
template <class T, class Sum, class Result>
auto tiled_gemm(const Device& dev, GemmShape s) {
  const Kernel kernel{
      "tiled_gemm", [s](View<const T, 2> a, View<const T, 2> b, View<Result, 2> c) {
        // Groups that start together go down a stripe of eight tiles, and so share their factors.
        const Index top = (group_id(0) * 8 + group_id(2)) * s.rows, left = group_id(1) * s.cols;
        if_(top >= c.extent(0), [] { return_(); });
        const auto boxes = [&](const Index& i) {
          return std::tuple{box(a, {top, i * s.depth}, {s.rows, s.depth}),
                            box(b, {i * s.depth, left}, {s.depth, s.cols})};
        };
        Tile<Sum> sum(s.rows, s.cols);
        for (auto [i, x, y] : pipeline((a.extent(1) + s.depth - 1) / s.depth, s.stages, boxes))
          sum = product(x, y, sum);
        copy(cast<Result>(sum), box(c, {top, left}, {s.rows, s.cols}));
      }};
  return [=](const Span<const T, 2>& a, const Span<const T, 2>& b, const Span<Result, 2>& c) {
    const int64_t stripes = (c.extent(0) + 8 * s.rows - 1) / (8 * s.rows);
    const int64_t across = (c.extent(1) + s.cols - 1) / s.cols;
    dev.launch(kernel, Groups{{stripes, across, 8}, {1, 1, s.items}}, a, b, c);
  };
}

}  // namespace example
