// C = A B. A group makes a tile of C from slabs of A and B in shared memory, and each of its items
// keeps a patch of that tile in registers. The next slabs are fetched while these are multiplied.
#pragma once

#include <knap/knap.hpp>

/// A tile, the depth of its slabs, and an item's patch. A slab has four elements or more for each
/// item.
struct Tiling {
  int rows, cols, depth, item_rows, item_cols;
};
KNAP_STRUCT(Tiling, rows, cols, depth, item_rows, item_cols);

namespace example {

using namespace knap;

/// If the tiles fit the matrices exactly, no access needs a guard.
inline void multiply_tile(Tiling t, bool is_exact, View<const float, 2> a, View<const float, 2> b,
                          View<float, 2> c) {
  const Index top = group_id(0) * t.rows, left = group_id(1) * t.cols;
  const auto holds = [&](auto m, const Index& row, const Index& col) -> Var<bool> {
    if (is_exact) return true;
    return row < m.extent(0) && col < m.extent(1);
  };
  const Shared<float, 3> a_slabs(2, t.depth, t.rows + 4);  // transposed
  const Shared<float, 3> b_slabs(2, t.depth, t.cols);

  // This item's share of a slab comes in fours, each of which is one 16-byte access.
  const auto my_share = [&](int rows, int cols, auto visit) {
    for (int first = 0; first < rows * cols / 4; first += group_size(0) * group_size(1)) {
      const Var<int> four = first + local_id(0) * group_size(1) + local_id(1);
      for (int k = 0; k < 4; ++k) visit(four / (cols / 4), four % (cols / 4) * 4 + k);
    }
  };
  const auto fetch = [&](const Index& slab) {
    std::vector<Var<float>> values;
    const auto get = [&](auto m, const Index& row, const Index& col) {
      values.push_back(select(holds(m, row, col), [&] { return m(row, col); }, 0.0F));
    };
    my_share(t.rows, t.depth, [&](auto row, auto k) { get(a, top + row, slab * t.depth + k); });
    my_share(t.depth, t.cols, [&](auto k, auto col) { get(b, slab * t.depth + k, left + col); });
    return values;
  };
  const auto share_out = [&](const std::vector<Var<float>>& values, const Index& side) {
    auto next = values.begin();
    my_share(t.rows, t.depth, [&](auto row, auto k) { a_slabs(side, k, row) = *next++; });
    my_share(t.depth, t.cols, [&](auto k, auto col) { b_slabs(side, k, col) = *next++; });
    barrier();
  };

  // A patch is spread out in blocks of 4 by 4, so that neighbouring items read neighbouring fours.
  std::vector<Var<float>> patch(t.item_rows * t.item_cols);
  const auto my_patch = [&](auto visit) {
    const auto spread = [](int i, int d) {
      return (i / 4 * group_size(d) + local_id(d)) * 4 + i % 4;
    };
    for (int i = 0; Var<float> & total : patch) {
      visit(total, spread(i / t.item_cols, 0), spread(i % t.item_cols, 1));
      ++i;
    }
  };

  const Index slabs = (a.extent(1) + t.depth - 1) / t.depth;
  share_out(fetch(0), 0);
  for (auto slab : range(slabs)) {
    const auto next = fetch(min(slab + 1, slabs - 1));
    for (auto k : range(t.depth).unrolled(t.depth)) {
      my_patch([&](auto& total, auto row, auto col) {
        total += a_slabs(slab & 1, k, row) * b_slabs(slab & 1, k, col);
      });
    }
    share_out(next, (slab + 1) & 1);
  }
  my_patch([&](auto& total, auto row, auto col) {
    if_(holds(c, top + row, left + col), [&] { c(top + row, left + col) = total; });
  });
}

/// One product, in one tiling. Calling it queues the work.
inline auto product(const Device& dev, Tiling t, const Span<const float, 2>& a,
                    const Span<const float, 2>& b, const Span<float, 2>& c) {
  const int64_t rows = c.extent(0), cols = c.extent(1), depth = a.extent(1);
  const bool is_exact =
      rows % t.rows == 0 && cols % t.cols == 0 && depth % t.depth == 0 && depth > 0;
  const Kernel<void(View<const float, 2>, View<const float, 2>, View<float, 2>)> kernel{
      "sgemm", std::bind_front(multiply_tile, t, is_exact)};
  const Groups shape{{(rows + t.rows - 1) / t.rows, (cols + t.cols - 1) / t.cols},
                     {t.rows / t.item_rows, t.cols / t.item_cols}};
  return [=] { dev.launch(kernel, shape, a, b, c); };
}

/// The tuner times each of these once, and remembers the winner on disk.
inline Tiling best_tiling(const Device& dev, const Span<const float, 2>& a,
                          const Span<const float, 2>& b, const Span<float, 2>& c) {
  const std::vector<Tiling> candidates{
      {64, 64, 16, 4, 4}, {128, 128, 8, 8, 8}, {128, 128, 8, 8, 16}, {128, 256, 8, 8, 16}};
  const std::string name = "sgemm " + std::to_string(c.extent(0)) + " " +
                           std::to_string(c.extent(1)) + " " + std::to_string(a.extent(1));
  return tune(dev, name, candidates, [&](Tiling t) { product(dev, t, a, b, c)(); });
}

}  // namespace example
