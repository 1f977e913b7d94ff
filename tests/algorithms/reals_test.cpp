// Whole arrays of halves and complex numbers, and in each math mode.
#include "algorithms/algorithms.hpp"
#include "support/math_errors.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, HalvesAddAsFloats) {
  const auto x = dev.upload(tabulate<float16>(5000, [](int i) { return i == 77 ? -3 : 1; }));
  static_assert(std::same_as<decltype(sum(x)), float>);
  EXPECT_EQ(sum(x), 4996);
  EXPECT_EQ(inclusive_scan(x).read(4001), 3998);
  EXPECT_EQ(minimum(x), -3);
  EXPECT_EQ(argmin(x), 77);
  const bfloat16 factor = 0.5;
  EXPECT_EQ(
      evaluate(transform(x, [&](auto v) { return cast<bfloat16>(v) * param(factor); })).read(77),
      -1.5F);
}

TEST_P(Conformance, TheRootsOfUnitySumToZero) {
  const auto roots = generate(dev, 1000, [](auto k) { return polar(1.0F, k * 0.006283185307F); });
  EXPECT_LT(std::abs(sum(roots)), 1e-3);
  EXPECT_NEAR(sum(slice(roots, 0, 500)).imag(), 1000 / std::numbers::pi, 0.01);
}

/// Floats whose total shows the order that they are added in.
std::vector<float> uneven_floats(int64_t count) {
  const std::vector<int> whole = random_ints(count, -1'000'000, 1'000'000);
  return tabulate<float>(count, [&](int i) { return std::ldexp(whole[i] / 3.0, whole[i] % 8); });
}

std::vector<float> reproducible_folds(const Device& dev, int64_t size) {
  constexpr Math mode = Math::reproducible;
  const auto x = dev.upload(uneven_floats(size));
  const auto bent = transform(x, [](auto v) { return v * 0.1F + sin(v); });
  const auto add = [](auto a, auto b) { return a + b; };
  std::vector<float> all{sum(bent, mode),
                         reduce(filter(x, [](auto v) { return v > 0; }), 0.0F, add, mode)};
  const auto append = [&](const Span<float>& more) {
    std::ranges::copy(more.download(), std::back_inserter(all));
  };
  append(exclusive_scan(x, 0.0F, mode));
  append(reduce_rows(x.slice(0, size / 3 * 3).reshape(3, size / 3), 0.0F, std::plus<>{}, mode));
  inclusive_scan(x, x, mode);
  append(x);
  return all;
}

/// Ends the test on a device that must refuse the mode, once it has.
bool refuses_to_reproduce(const Device& dev) {
  if (features_of(dev.target()).f32 == Exactness::full) return false;
  const auto x = dev.upload({1.0F});
  EXPECT_ERROR_HERE(sum(transform(x, [](auto v) { return exp(v); }), Math::reproducible),
                    "Math::reproducible needs");
  return true;
}

TEST_P(Conformance, ReproducibleFoldsHaveTheSameBitsEverywhere) {
  if (refuses_to_reproduce(dev)) return;
  for (const int64_t size : {0, 1, 16, 17, 129, 1023, 1024, 4097, 20'001})
    EXPECT_TRUE(
        same(reproducible_folds(dev, size), reproducible_folds(Device::open("check:1"), size)))
        << size;
  const auto weighted = [](const Device& on) {
    return histogram(on.upload(random_ints(3000, 0, 4)), on.upload(uneven_floats(3000)), 5,
                     Math::reproducible)
        .download();
  };
  EXPECT_TRUE(same(weighted(dev), weighted(Device::open("check:1"))));
}

// Small whole numbers add exactly, and "the later one" shows the order.
TEST_P(Conformance, ReproducibleFoldsAreRight) {
  if (refuses_to_reproduce(dev)) return;
  const auto later = [](auto a, auto b) { return select(b != 0, b, a); };
  for (const int64_t size : telling_sizes(*this)) {
    const std::vector<int> whole = random_ints(size, -3, 3);
    const std::vector<float> host(whole.begin(), whole.end());
    std::vector<float> totals{0};
    for (const float each : host) totals.push_back(totals.back() + each);
    const auto x = dev.upload(host);
    EXPECT_EQ(sum(x, Math::reproducible), totals.back());
    EXPECT_EQ(reduce(x, 0.0F, later, Math::reproducible),
              std::accumulate(host.begin(), host.end(), 0.0F,
                              [](float a, float b) { return b != 0 ? b : a; }));
    EXPECT_TRUE(
        same(inclusive_scan(x, Math::reproducible).download(), {totals.begin() + 1, totals.end()}));
    EXPECT_TRUE(same(exclusive_scan(x, 0, Math::reproducible).download(),
                     {totals.begin(), totals.end() - 1}));
  }
}

TEST_P(Conformance, AReproducibleGroupDoesNotShowItsSubgroups) {
  if (refuses_to_reproduce(dev)) return;
  const Kernel group{"group",
                     [](View<const float> in, View<Vec2f> out) {
                       Var<float> mine;
                       for (auto each : parallel(in)) mine += each;
                       const Var<float> total = workgroup::reduce(mine, std::plus<>{});
                       out[item_id()] =
                           Var<Vec2f>{total, workgroup::inclusive_scan(mine, std::plus<>{})};
                     },
                     {.math = Math::reproducible}};
  const auto run = [&](const Device& on) {
    const auto out = on.alloc<Vec2f>(192);
    on.launch(group, Groups{2, 96}, on.upload(uneven_floats(1000)), out);
    return out.download();
  };
  EXPECT_EQ(run(dev), run(Device::open("check:1")));
}

template <class T>
void expect_same_functions(const Device& dev) {
  const auto run = [](const Device& on) {
    const auto inputs = math_inputs<T>(2000, 11);
    const auto out = on.alloc<T>(math_cases<T>().size(), inputs.size());
    on.launch(math_kernel<T>(Math::reproducible), Items{inputs.size()}, on.upload(inputs), out);
    std::vector<T> results = out.download();
    std::ranges::replace_if(results, [](T x) { return std::isnan(x); }, NAN);
    return results;
  };
  EXPECT_TRUE(same(run(dev), run(Device::open("check:1"))));
}

TEST_P(Conformance, ReproducibleFunctionsHaveTheSameBitsEverywhere) {
  if (refuses_to_reproduce(dev)) return;
  expect_same_functions<float>(dev);
  expect_same_functions<double>(dev);
}

}  // namespace
}  // namespace knap::test
