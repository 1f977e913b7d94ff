// What has no derivative is an error at the user's line.
#include <fmt/format.h>

#include <knap/all.hpp>

#include "support/errors.hpp"

namespace knap::test {
namespace {

/// `f` gets the number and a view.
template <class F>
void differentiate(F f, float at = 1, const char* device = "check") {
  const Device dev = Device::open(device);
  const Kernel kernel{"k", [&](Var<float> x, View<float> out) {
                        out[local_id()] = grad([&](auto y) { return f(y, out); }, x);
                      }};
  dev.launch(kernel, Groups{1, 2}, at, dev.zeros<float>(4));
  dev.synchronize();
}

template <class Body>
void trace(Body body) {
  Device::open("check").launch(Kernel{"k", [&](Var<float> x) { body(x); }}, Items{1}, 1.0F);
}

// clang-format off
TEST(GradientErrors, NameWhatCannotBeDifferentiated) {
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { return bit_cast<float>(bit_cast<int>(x) + 1); }), "bits of a float", "detach");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { return cast<float>(bit_cast<int>(x)); }), "bits of a float");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { return raw_pure<float>("{} * 2", x); }, 1, "cpu"), "raw text", "rule");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto v) { v[3] = x; return v[3]; }), "only the Local arrays that it declares");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto v) { return atomic_add(v[3], x); }), "no barrier or atomic");
  
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { if_(x > 0, [] { return_(); }); return x; }), "jumps out", "Function");
  EXPECT_ERROR_HERE(trace([](auto x) { const Local<float> a(1); jvp([&](auto y) { a[0] = y; return a[0]; }, x, 1.0F); }), "array from outside");
  const Device dev = Device::open("check");
  const auto memory = dev.zeros<float>(1);
  EXPECT_ERROR_HERE(transform(memory, [&](auto x) { return jvp([&](auto y) { memory[0] = y; return memory[0]; }, x, 1.0F).second; }), "array from outside");
}

TEST(GradientErrors, NoGradientIsZeroByAccident) {
  EXPECT_ERROR_HERE(trace([](auto x) { grad([&](auto) { return x * x; }, x); }), "does not use its argument");
  EXPECT_ERROR_HERE(trace([](auto x) { grad([&](auto n) { return x * n; }, 2); }), "has no floats");
  EXPECT_ERROR_HERE(trace([](auto x) { jvp([](auto y) { return cast<int>(y); }, x, 1.0F); }), "returns no floats");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { return svd(Var<Mat2f>(Mat2f::identity()) * x).u(0, 1); }, 1, "cpu"), "singular values are equal", "polar");
  EXPECT_ERROR_HERE(differentiate([](auto x, auto) { return determinant(Var<Mat<float, 5, 5>>(Mat<float, 5, 5>::identity()) * x); }, 0), "singular");
}

TEST(GradientErrors, CheckFindsNansAndWrongRules) {
  const Function cube{"cube", [](Var<float> x) { return x * x * x; }};
  const auto wrong = cube.with_vjp([](auto x, auto seed) { return 2 * x * x * seed; });
  EXPECT_ERROR_HERE(differentiate([&](auto x, auto) { return wrong(x); }), "disagrees with its differences");
  EXPECT_ERROR_HERE(trace([&](auto x) { jvp([&](auto y) { return wrong(y); }, x, 0.5F); }); Device::open("check").synchronize(), "disagrees");
  const auto root = [](auto x) { return sqrt(x); }; const int line = __LINE__;
  try {
    differentiate([&](auto x, auto) { return 2 * root(x * x - 2); });
    FAIL();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string(error.what()).starts_with(fmt::format("{}:{}:", __FILE__, line))) << error.what();
  }
}
// clang-format on

TEST(GradientErrors, CheckAcceptsRightRulesAtKinksAndFarOut) {
  const auto wave = Function{"wave", [](Var<float> x) { return sin(x) + max(x, 0.0F); }}.with_jvp(
      [](auto x, auto dx) { return (cos(x) + cast<float>(x > 0)) * dx; });
  for (const float x : {0.0F, 1e-20F, -1e-3F, 1.5708F, -300.0F, 1e4F, -1e6F})
    EXPECT_NO_THROW(differentiate([&](auto y, auto) { return wave(y); }, x)) << x;
}

}  // namespace
}  // namespace knap::test
