// Results that a driver, or the host's own floating-point state, could round differently.
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <cfenv>

#include "platform/fma.hpp"
#include "support/conformance.hpp"
#include "support/errors.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_exact_fma(Conformance& test) {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 engine(1);
  const auto number = [&](int reach) {
    // Few digits make ties, which is where rounding twice shows.
    const int digits =
        engine() % 2 == 0 ? Limits::digits : 1 + static_cast<int>(engine() % Limits::digits);
    const T size = std::ldexp(static_cast<T>(engine() >> (64 - digits) | 1),
                              static_cast<int>(engine() % (2 * reach)) - reach - digits);
    return engine() % 2 == 0 ? size : -size;
  };
  std::vector<std::array<T, 3>> inputs{{Limits::max(), 2, -Limits::max()},
                                       {Limits::max(), 2, -Limits::infinity()},
                                       {-1, 0, -T{0}},
                                       {3, 5, -15}};
  while (inputs.size() < 20'000) {
    const int reach = inputs.size() % 2 == 0 ? 20 : Limits::max_exponent / 2 - 30;
    const T a = number(reach);
    const T b = number(reach);
    inputs.push_back({a, b,
                      engine() % 4 == 0 ? -(a * b)
                                        : a * b * number(Limits::digits / 2 + 2) /
                                              (engine() % 2 == 0 ? 1 : 1 << 22)});
  }
  const auto out = test.dev.alloc<T>(inputs.size());
  test.launch(Kernel{"fma",
                     [](View<const std::array<T, 3>> in, View<T> results) {
                       const auto [a, b, c] = in[item_id()];
                       results[item_id()] = fma(a, b, c);
                     }},
              Items{inputs.size()}, test.dev.upload(inputs), out);
  const std::vector<T> got = out.download();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [a, b, c] = inputs[i];
    if (std::fpclassify(platform::fma(a, b, c)) == FP_SUBNORMAL ||
        std::fpclassify(c) == FP_SUBNORMAL)
      continue;
    ASSERT_EQ(detail::to_bits(got[i]), detail::to_bits(platform::fma(a, b, c)))
        << std::hexfloat << a << " " << b << " " << c;
  }
}

TEST_P(Conformance, FmaRoundsOnce) {
  expect_exact_fma<float>(*this);
  expect_exact_fma<double>(*this);
}

TEST_P(Conformance, AVeryLongKernelIsNotReassociated) {
  if (dev.target().dialect != Dialect::glsl) GTEST_SKIP() << "only Vulkan's drivers would";
  const auto x = dev.upload({1.0F, 1e9F});
  launch(Kernel{"long",
                [](View<float> v) {
                  Var<float> small = v[0];
                  const Var<float> large = v[1];
                  for (int i = 0; i < 15'100; ++i) small = (small + large) - large;
                  v[0] = small;
                }},
         Items{1}, x);
  EXPECT_EQ(x.read(0), 0);
}

TEST_P(Conformance, ALongLoopIsRightOrReported) {
  const Kernel kernel{"rounds", [](View<uint32_t> v, Var<int> rounds) {
                        Var<uint32_t> state = v[0];
                        for ([[maybe_unused]] auto i : range(rounds)) state = state * 3U + 1U;
                        v[0] = state;
                      }};
  for (const int rounds : {60'000, 200'000}) {
    const auto x = dev.zeros<uint32_t>(1);
    launch(kernel, Items{1}, x, rounds);
    uint32_t wanted = 0;
    for (int i = 0; i < rounds; ++i) wanted = wanted * 3 + 1;
    if (rounds > 65'535 && needs(dev.target(), Workaround::loop_cap_check)) {
      EXPECT_TRUE(mentions(error_of([&] { x.read(0); }), {__FILE__, "65,535"}));
    } else {
      EXPECT_EQ(x.read(0), wanted);
    }
  }
}

TEST_P(Conformance, TheHostsFloatingPointStateDoesNotReachAKernel) {
  if (features_of(dev.target()).f32 != Exactness::full)
    GTEST_SKIP() << "it has no reproducible floats";
  const Kernel kernel{"state",
                      [](View<float> x) {
                        x[0] = x[0] * 0.25F;
                        x[1] = Var<float>(1) / 3;
                        x[2] = 1 / x[2];
                        x[3] = 1 / x[3];
                      },
                      {.math = Math::reproducible}};
  const auto x = dev.upload({0x1p-126F, 0.0F, 3.0F, 0.0F});
  std::fenv_t before{};
  std::fegetenv(&before);
  std::fesetround(FE_DOWNWARD);

#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);  // flush to zero, as -ffast-math does
#endif
#ifdef __GLIBC__
  feenableexcept(FE_DIVBYZERO | FE_INVALID);
#endif
  const std::string error = error_of([&] { dev.launch(kernel, Items{1}, x); });
  const int rounding = std::fegetround();
  std::fesetenv(&before);
  EXPECT_EQ(error, "nothing was thrown");
  EXPECT_EQ(rounding, FE_DOWNWARD);
  EXPECT_EQ(x.download(), (std::vector{0x1p-128F, 1.0F / 3, 1.0F / 3, INFINITY}));
}

}  // namespace
}  // namespace knap::test
