// Arrays of high rank, broadcasting and expressions.
#include <knap/axes.hpp>

#include "algorithms/algorithms.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, EightDimensionsArePermutedAndCopied) {
  const auto x = dev.upload(counting<int>(int64_t{2} * 3 * 2 * 2 * 3 * 2 * 2 * 5));
  const auto all = x.reshape(2, 3, 2, 2, 3, 2, 2, 5);
  const std::array order{6, 1, 7, 3, 0, 5, 2, 4};
  const auto turned = all.permuted(6, 1, 7, 3, 0, 5, 2, 4);
  const auto expected = tabulate<int>(x.size(), [&](int flat) {
    int64_t source = 0;
    for (int d = 7; d >= 0; flat /= static_cast<int>(turned.extent(d--)))
      source += flat % turned.extent(d) * all.knap_span().strides[order[d]];
    return source;
  });
  EXPECT_TRUE(same(turned.download(), expected));
  EXPECT_TRUE(same(evaluate(turned).download(), expected));
  const auto numbers = generate(dev, all.shape(),
                                [&](Index a, Index b, Index c, Index d, Index e, Index f, Index g,
                                    Index h) { return all(a, b, c, d, e, f, g, h); });
  EXPECT_TRUE(same(numbers.permuted(6, 1, 7, 3, 0, 5, 2, 4).download(), expected));
  const auto back = dev.zeros<int>(2, 3, 2, 2, 3, 2, 2, 5);
  back.permuted(6, 1, 7, 3, 0, 5, 2, 4).upload(expected);
  EXPECT_TRUE(same(back.download(), counting<int>(x.size())));
}

TEST_P(Conformance, ABatchOfImagesChangesItsLayout) {
  for (const int64_t channels : {3, 40}) {
    const auto x = dev.upload(counting<int>(2 * channels * 9 * 11));
    const auto planes = x.reshape(2, channels, 9, 11).tile({0, 0, 1, 2}, {2, channels, 7, 8});
    const auto expected = tabulate<int>(planes.size(), [&](int i) {
      const int64_t pixel = i / channels;
      return ((pixel / 56 * channels + i % channels) * 9 + pixel / 8 % 7 + 1) * 11 + pixel % 8 + 2;
    });
    EXPECT_TRUE(same(evaluate(planes.permuted(0, 2, 3, 1)).download(), expected)) << channels;
  }
}

TEST_P(Conformance, AKernelTakesAViewOfFiveDimensions) {
  const Kernel mark{"mark", [](View<int, 5> v) {
                      const Local<int, 4> own(1, 2, 1, 2);
                      own(0, 1, 0, 1) = cast<int>(item_id()) + 1;
                      v.permuted(4, 3, 2, 1, 0)(item_id(), 0, 1, 0, 1) = own(0, 1, 0, 1);
                    }};
  const auto x = dev.zeros<int>(2, 1, 2, 1, 3);
  launch(mark, Items{3}, x);
  EXPECT_EQ(x.download(), (std::vector{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3}));
}

TEST_P(Conformance, ExpressionsBroadcastAsInNumPy) {
  const auto matrix = dev.upload(counting<float>(6));
  const auto row = dev.upload({10.0F, 20.0F, 30.0F});
  const auto pair = dev.upload({1, 2});
  const auto m = matrix.reshape(2, 3);
  const auto column = pair.reshape(2, 1);
  static_assert(std::same_as<decltype(m * column + row * 0.5), Lazy<float, 2>>);
  EXPECT_EQ((m * column + row * 0.5).download(), (std::vector<float>{5, 11, 17, 11, 18, 25}));
  EXPECT_EQ((column * row).shape(), (std::array<int64_t, 2>{2, 3}));
  EXPECT_EQ(select(m > 1 && !(m == 4), -sqrt(m * m), max(column, 2)).download(),
            (std::vector<float>{2, 2, -2, -3, 2, -5}));
  EXPECT_EQ((column != iota<int>(dev, 3)).download(),
            (std::vector{true, false, true, true, true, false}));
  EXPECT_EQ(sum((1 == pair) + (pair << 2 | 1) % 4 + clamp(10 - pair, 0, 8)), 19);
  EXPECT_EQ(sum(broadcast(row, {4, 2, 3})), 480);
  EXPECT_EQ(broadcast(cast<uint8_t>(column), m.shape()).download(),
            (std::vector<uint8_t>{1, 1, 1, 2, 2, 2}));
  copy(m - m.row(0), m);
  EXPECT_EQ(matrix.download(), (std::vector<float>{0, 0, 0, 3, 3, 3}));
}

TEST_P(Conformance, ExpressionsMultiplyVectors) {
  const auto v = dev.upload({Vec3f{1, 2, 3}, Vec3f{0, 2, 0}});
  EXPECT_EQ(dot(v, v).download(), (std::vector{14.0F, 4.0F}));
  EXPECT_EQ(cross(Vec3f{1, 0, 0}, v).download(), (std::vector{Vec3f{0, -3, 2}, Vec3f{0, 0, 2}}));
}

TEST_P(Conformance, ASpanKnowsItsDevice) {
  EXPECT_TRUE(dev.alloc<int>(2, 3).col(1).device() == dev);
  EXPECT_TRUE(dev.alloc<int>(0).device() == dev);
  EXPECT_ERROR_HERE(Span<int>().device(), "on no device");
}

TEST_P(Conformance, AnArrayIsUpdatedInPlace) {
  const Span<int, 2> m = dev.upload({1, 2, 3, 4}).reshape(2, 2);
  m += m.transposed();
  m.col(1) *= 10;
  m -= m.row(0);
  EXPECT_EQ(m.download(), (std::vector{0, 0, 3, 30}));
  EXPECT_ERROR_HERE(m.row(0) += m, "2 x 2", "array of 2");
}

TEST_P(Conformance, RowsAreGathered) {
  const auto x = dev.upload(counting<int>(12));
  const auto picks = dev.upload({2, 0, 0, 1});
  EXPECT_EQ(gather_rows(x.reshape(3, 2, 2), picks.slice(0, 2)).download(),
            (std::vector{8, 9, 10, 11, 0, 1, 2, 3}));
  const Lazy<int, 3> table = gather_rows(x.reshape(4, 3).transposed(), picks.reshape(2, 2));
  EXPECT_EQ(sum(table, Axes{2}).download(), (std::vector{26, 18, 18, 22}));
  EXPECT_ERROR_HERE(gather_rows(x.reshape(2, 6), picks).download(),
                    "index 2, which is out of range for a size of 2");
}

}  // namespace
}  // namespace knap::test
