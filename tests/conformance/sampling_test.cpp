// Borders and interpolation, against their definitions.
#include <knap/sampling.hpp>

#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, BordersRepeatAsTheirNamesSay) {
  const Kernel kernel{"borders", [](View<const int> in, View<Vec4i> out, Index first) {
                        const Index i = first + item_id();
                        out[item_id()] = Var<Vec4i>{
                            with_border(in, Border::clamp)[i], with_border(in, Border::wrap)[i],
                            with_border(in, Border::mirror)[i], with_border(in, -1)[i]};
                      }};
  const auto out = dev.alloc<Vec4i>(100);
  for (const int64_t n : {1, 4, 45}) {
    for (const int64_t first : {int64_t{-30}, INT64_MIN, INT64_MAX - 99}) {
      launch(kernel, Items{100}, dev.upload(counting<int>(n)), out, first);
      EXPECT_EQ(out.download(), tabulate<Vec4i>(100, [&](int k) {
                  const int64_t i = first + k;
                  const auto wrapped = static_cast<int>((i % n + n) % n);
                  const bool is_reflected = (i % (2 * n) + 2 * n) % (2 * n) >= n;
                  return Vec4i{static_cast<int>(std::clamp<int64_t>(i, 0, n - 1)), wrapped,
                               is_reflected ? static_cast<int>(n - 1 - wrapped) : wrapped,
                               i >= 0 && i < n ? wrapped : -1};
                }));
    }
  }
}

TEST_P(Conformance, AConstantBorderSurroundsAnEmptyArray) {
  const auto nothing = dev.alloc<float>(0, 3);
  const auto sampled =
      generate(dev, 2, [&](Index i) { return sample_linear(with_border(nothing, 5), i, 0.5F); });
  EXPECT_EQ(sampled.download(), (std::vector{5.0F, 5.0F}));
}

// Linear sampling reproduces a function that is linear in each coordinate, and cubic a quadratic
// one.
TEST_P(Conformance, SamplingReproducesPolynomials) {
  const auto linear = [](auto z, auto y, auto x) {
    return 1 + z * y - 2 * x * z + x * y * z + 3 * y;
  };
  const auto quadratic = [](auto z, auto y, auto x) { return z * z * y - x * x + y * y * x; };
  const auto grid = evaluate(generate(dev, {5, 6, 7}, [&](Index z, Index y, Index x) {
    return Var<Vec<int16_t, 2>>{linear(z, y, x), quadratic(z, y, x)};
  }));
  std::mt19937 engine(1);
  const auto within = [&](float extent) {
    return std::uniform_real_distribution<float>(1, extent - 2)(engine);
  };
  const auto points = tabulate<Vec3f>(
      70, [&](int i) { return i == 0 ? Vec3f{1, 2, 3} : Vec3f{within(5), within(6), within(7)}; });
  const Kernel kernel{
      "sample", [](View<const Vec<int16_t, 2>, 3> in, View<const Vec3f> at, View<Vec3f> out) {
        const Var<Vec3f> p = at[item_id()];
        const auto bordered = with_border(in, Border::clamp);
        out[item_id()] =
            Var<Vec3f>{sample_linear(bordered, p).x, sample_cubic(bordered, p.x, p.y, p.z).y,
                       sample_cubic(with_border(in.row(2).row(3), Border::mirror), p.z).y};
      }};
  const auto out = dev.alloc<Vec3f>(70);
  launch(kernel, Items{70}, grid, dev.upload(points), out);
  for (size_t i = 0; const Vec3f got : out.download()) {
    const auto [z, y, x] = points[i++];
    EXPECT_NEAR(got.x, linear(z, y, x), 1e-4);
    EXPECT_NEAR(got.y, quadratic(z, y, x), 1e-4);
    EXPECT_NEAR(got.z, quadratic(2, 3, x), 1e-4);
  }
}

TEST_P(Conformance, SamplingAtAnyPositionStaysInRange) {
  const auto in = dev.upload({10.0F, 20.0F, 40.0F});
  const auto at = dev.upload({-0.5F, 2.5F, -1e30F, 1e30F, NAN, INFINITY});
  const auto sampled = transform(at, [&](auto x) {
                         return Var<Vec2f>{sample_linear(with_border(in, Border::clamp), x),
                                           sample_linear(with_border(in, Border::wrap), x)};
                       }).download();
  EXPECT_EQ(sampled[0], (Vec2f{10, 25}));
  EXPECT_EQ(sampled[1], (Vec2f{40, 25}));
  EXPECT_EQ(sampled[2].x, 10);
  EXPECT_EQ(sampled[3].x, 40);
  EXPECT_TRUE(std::isnan(sampled[4].x) && std::isnan(sampled[5].y));
}

}  // namespace
}  // namespace knap::test
