#include <knap/tiles.hpp>

#include "../../examples/flash_attention.hpp"
#include "../../examples/tiled_gemm.hpp"
#include "algorithms/algorithms.hpp"
#include "support/matrices.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_exact_gemm(const Device& dev, example::GemmShape shape, std::array<int64_t, 3> sizes) {
  const auto [rows, cols, depth] = sizes;
  const auto a = random_array<T, 2>(dev, {rows, depth}, 1),
             b = random_array<T, 2>(dev, {depth, cols}, 2);
  using Sum = detail::ProductOf<T>;
  const auto c = dev.alloc<Sum>(rows, cols);
  example::tiled_gemm<T, Sum, Sum>(dev, shape)(a, b, c);
  EXPECT_TRUE(
      same(doubles_of(c), product_on_host(doubles_of(a), doubles_of(b), 1, rows, cols, depth)))
      << rows << " x " << cols << " x " << depth << " with " << shape.stages << " stages";
}

TEST_P(Conformance, ATiledGemmIsExactWithAnyStagesAndEdges) {
  expect_exact_gemm<float16>(dev, {64, 48, 32, 3, 128}, {70, 104, 200});
  expect_exact_gemm<float16>(dev, {64, 48, 32, 3, 128}, {65, 49, 99});
  expect_exact_gemm<bfloat16>(dev, {128, 32, 16, 1, 128}, {130, 40, 56});
  expect_exact_gemm<bfloat16>(dev, {48, 16, 16, 2, 64}, {50, 24, 0});
  expect_exact_gemm<float>(dev, {48, 32, 16, 2, 64}, {50, 36, 52});
  expect_exact_gemm<int8_t>(dev, {64, 32, 32, 4, 128}, {70, 48, 176});
  if (dev.target().has_double) expect_exact_gemm<double>(dev, {32, 16, 16, 2, 32}, {33, 18, 38});
}

/// Multiplies the boxes at a corner, each of which may be stored transposed.
template <class T>
void expect_products_in_each_layout(const Device& dev, int rows, int cols, int depth, int items) {
  using Sum = detail::ProductOf<T>;
  constexpr int size = 96;
  const auto m = random_array<T, 2>(dev, {size, size}, 3);
  const auto out = dev.alloc<Sum>(5, rows, cols);
  const Kernel kernel{
      "layouts", [=](View<const T, 2> in, View<Sum, 3> c) {
        for (int i = 0; i < 5; ++i) {
          const auto a = box(i % 2 == 0 ? in : in.transposed(), {16, 0}, {rows, depth});
          const auto b = stage(box(i / 2 == 1 ? in.transposed() : in, {0, 16}, {depth, cols}));
          Tile<Sum> sum(rows, cols);
          if constexpr (std::same_as<T, float>) {
            sum = product(stage(a), b, sum, tf32);
          } else {
            sum = i == 4 ? product(Tile(a), b) : product(stage(a), b);
          }
          copy(sum, box(c.row(i), {0, 0}, {rows, cols}));
        }
      }};
  dev.launch(kernel, Groups{1, items}, m, out);
  for (int i = 0; i < 5; ++i) {
    const Span<T, 2> plain = m, turned = m.transposed();
    const auto a = (i % 2 == 0 ? plain : turned).tile({16, 0}, {rows, depth});
    const auto b = (i / 2 == 1 ? turned : plain).tile({0, 16}, {depth, cols});
    EXPECT_TRUE(same(doubles_of(out.row(i)),
                     product_on_host(doubles_of(a), doubles_of(b), 1, rows, cols, depth)))
        << "layout " << i << " of " << sizeof(T) << " bytes, " << rows << " x " << cols << " x "
        << depth;
  }
}

TEST_P(Conformance, ProductsOfHalvesTakeEachLayout) {
  expect_products_in_each_layout<float16>(dev, 64, 32, 48, 128);
  if (!is_fast() && dev.target().dialect != Dialect::interpreted) return;
  expect_products_in_each_layout<bfloat16>(dev, 64, 48, 64, 128);
  expect_products_in_each_layout<bfloat16>(dev, 64, 64, 32, 128);
  expect_products_in_each_layout<float16>(dev, 80, 16, 16, 96);
}

TEST_P(Conformance, ProductsOfOtherTypesTakeEachLayout) {
  expect_products_in_each_layout<uint8_t>(dev, 64, 16, 64, 128);
  expect_products_in_each_layout<float>(dev, 64, 16, 16, 128);
  expect_products_in_each_layout<int16_t>(dev, 32, 16, 16, 32);
  if (dev.target().has_double) expect_products_in_each_layout<double>(dev, 32, 16, 16, 64);
}

TEST_P(Conformance, TilesBroadcastReduceAndClip) {
  constexpr int rows = 48, cols = 32;
  const auto in = random_array<int, 2>(dev, {rows - 3, cols - 5}, 4);
  const auto out = dev.zeros<int>(rows, cols), sums = dev.zeros<int>(rows, 1),
             ids = dev.zeros<int>(1, cols);
  const Kernel kernel{
      "mixed", [](View<const int, 2> m, View<int, 2> result, View<int, 2> column, View<int, 2> row,
                  Var<int> k) {
        Tile x(box(m, {-1, -2}, {rows, cols}));
        const Tile first_row(box(m, {0, 0}, {1, cols}));
        for (const auto& i : range(3)) x += i;
        const auto total = reduce_rows(x, 100, std::plus<>{});
        x = select(row_ids(x) == col_ids(x) || !(x > 0), -total, 2 * x - first_row * k);
        copy(x, box(result, {1, -1}, {rows, cols}));
        copy(total, box(column, {0, 0}, {rows, 1}));
        copy(transform(col_ids(x), [](auto j) { return j * j; }), box(row, {0, 0}, {1, cols}));
      }};
  launch(kernel, Groups{1, 64}, in, out, sums, ids, 7);

  const std::vector<int> m = in.download();
  const auto at = [&](int r, int c) {
    return r >= 0 && r < rows - 3 && c >= 0 && c < cols - 5 ? m[r * (cols - 5) + c] : 0;
  };
  const auto totals = tabulate<int>(rows, [&](int r) {
    int total = 100;
    for (int c = 0; c < cols; ++c) total += at(r - 1, c - 2) + 3;
    return total;
  });
  EXPECT_EQ(sums.download(), totals);
  EXPECT_EQ(ids.download(), tabulate<int>(cols, [](int j) { return j * j; }));
  EXPECT_TRUE(
      same(out.download(), tabulate<int>(rows * cols, [&](int i) {
             const int r = i / cols - 1, c = i % cols + 1, x = at(r - 1, c - 2) + 3;
             return r < 0 || c == cols ? 0 : r == c || x <= 0 ? -totals[r] : 2 * x - at(0, c) * 7;
           })));
}

// The corner comes from an argument, so only the running kernel knows whether it is aligned. The
// edge of a row or a slice must hide what lies beyond it.
TEST_P(Conformance, APipelineTakesAnyCornerAndView) {
  const auto in = random_array<float16, 3>(dev, {2, 40, 64}, 5);
  const auto out = dev.alloc<float>(2, 64, 16);
  for (const bool is_sliced : {false, true}) {
    const Kernel kernel{"corners", [=](View<const float16, 3> m, View<float, 3> c, Var<int> shift) {
                          for (const auto& head : range(2)) {
                            const auto view = is_sliced ? m.row(head).slice(0, 35) : m.row(head);
                            Tile<float> sum(64, 16);
                            const auto boxes = [&](const Index& i) {
                              return std::pair{box(view, {0, i * 16 + shift}, {64, 16}),
                                               box(view, {1, i * 16 + shift}, {16, 16})};
                            };
                            for (auto [i, a, b] : pipeline(5, 2, boxes))
                              sum = product(a, b.transposed(), sum);
                            copy(sum, box(c.row(head), {0, 0}, {64, 16}));
                          }
                        }};
    const std::vector<double> m = doubles_of(in);
    for (const int shift : {8, 3, -8}) {
      launch(kernel, Groups{1, 128}, in, out, shift);
      EXPECT_TRUE(same(
          doubles_of(out),
          tabulate<double>(out.size(),
                           [&](int i) {
                             const int first = i / 1024 * 40, row = i / 16 % 64, col = i % 16;
                             double sum = 0;
                             for (int k = std::max(shift, 0); k < 64 && row < (is_sliced ? 35 : 40);
                                  ++k)
                               sum += m[(first + row) * 64 + k] * m[(first + col + 1) * 64 + k];
                             return sum;
                           })))
          << shift << (is_sliced ? " in a slice" : "");
    }
  }
}

TEST_P(Conformance, AGroupReadsWhatItsTilesHaveWritten) {
  const auto m = random_array<float16, 2>(dev, {64, 16}, 6), scratch = dev.zeros<float16>(64, 16);
  const auto out = dev.alloc<float>(64, 16);
  const Function squared{
      "squared", [](View<float16, 2> from, View<float, 2> to) {
        for (auto [i, a] :
             pipeline(1, 2, [&](const Index&) { return box(from, {0, 0}, {64, 16}); }))
          copy(product(a, stage(box(from, {0, 0}, {16, 16}))), box(to, {0, 0}, {64, 16}));
      }};
  const Kernel kernel{"twice",
                      [=](View<const float16, 2> in, View<float16, 2> between, View<float, 2> c) {
                        copy(Tile(box(in, {0, 0}, {64, 16})) + 1, box(between, {0, 0}, {64, 16}));
                        squared(between, c);
                        copy(Tile(box(c, {0, 0}, {64, 16})) * 2, box(c, {0, 0}, {64, 16}));
                      }};
  launch(kernel, Groups{1, 128}, m, scratch, out);
  std::vector<double> a = doubles_of(m);
  for (double& each : a) each += 1;
  std::vector<double> wanted = product_on_host(a, {a.begin(), a.begin() + 256}, 1, 64, 16, 16);
  for (double& each : wanted) each *= 2;
  EXPECT_TRUE(same(doubles_of(out), wanted));
}

TEST_P(Conformance, FlashAttentionWithTilesIsClose) {
  const AttentionSizes n{1, 2, 2, 70, 90, 32, 32};
  const auto array = [&](int64_t length, uint32_t seed) {
    return random_array<float16, 3>(dev, {n.heads, length, n.width}, seed, false);
  };
  const auto q = array(n.queries, 1), k = array(n.keys, 2), v = array(n.keys, 3),
             out = array(n.queries, 4);
  example::flash_attention<float16>(dev, {64, 32, 32, 2, 128})(q, k, v, out);
  EXPECT_LT(
      largest_error(doubles_of(out), attention_on_host(doubles_of(q), doubles_of(k), doubles_of(v),
                                                       n, false, 1 / std::sqrt(32.0))),
      1e-3);
}

}  // namespace
}  // namespace knap::test
