// A transpose that goes through shared memory, so that both its reads and its writes run along
// rows.
#pragma once

#include <knap/knap.hpp>

namespace example {

using namespace knap;

inline constexpr int tile_side = 64;

inline void transpose_tile(View<const float, 2> in, View<float, 2> out) {
  const Shared<float, 2> tile(tile_side, tile_side + 1);  // a column then lies across the banks
  const Index top = group_id(0) * tile_side, left = group_id(1) * tile_side;
  const Var<int> col = local_id(1);
  // These C++ loops are unrolled. Reading the edge again needs no branch, so all reads start at
  // once.
  for (int first = 0; first < tile_side; first += group_size(0)) {
    const Var<int> row = first + local_id(0);
    tile(row, col) = in(min(top + row, in.extent(0) - 1), min(left + col, in.extent(1) - 1));
  }
  barrier();
  for (int first = 0; first < tile_side; first += group_size(0)) {
    const Var<int> row = first + local_id(0);
    if_(left + row < out.extent(0) && top + col < out.extent(1),
        [&] { out(left + row, top + col) = tile(col, row); });
  }
}

inline void transpose(const Device& dev, const Span<const float, 2>& in,
                      const Span<float, 2>& out) {
  static const Kernel kernel{"transpose", transpose_tile};
  const auto tiles = [&](int d) { return (in.extent(d) + tile_side - 1) / tile_side; };
  const int rows = std::min(8, dev.target().max_group_size / tile_side);
  dev.launch(kernel, Groups{{tiles(0), tiles(1)}, {rows, tile_side}}, in, out);
}

}  // namespace example
