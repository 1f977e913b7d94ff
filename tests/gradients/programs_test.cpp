// Branches, loops, arrays and functions.
#include <knap/random.hpp>

#include "gradients/gradients.hpp"
#include "target/target_info.hpp"

struct Spring {
  knap::Vec2f end;
  int turns;
  knap::float16 stiffness;
};
KNAP_STRUCT(Spring, end, turns, stiffness);

namespace knap::test {
namespace {

using std::array;

TEST_P(Conformance, LoopsOfRunTimeLengthAreReversed) {
  const auto product = [](auto x, auto n) {
    Var<float> p = 1;
    for (const auto& i : range(n)) p *= x[i];
    return p;
  };
  expect_gradient(*this, array{2.0F, 2.0F, 2.0F}, 3, {4, 4, 4}, product);
  expect_gradient(*this, array{2.0F, 0.0F, 3.0F}, 3, {0, 6, 0}, product);
  expect_gradient(*this, array{2.0F, 0.0F, 3.0F}, 0, {0, 0, 0}, product);
  expect_gradient(*this, array{1.0F, 2.0F}, 2, {-0.0625F, -0.0625F}, [](auto x, auto n) {
    Var<float> s = 1;
    for (const auto& i : range(n)) s += x[i];
    return 1 / s;
  });
  expect_gradient(*this, array{1.0F, 9.0F, 3.0F, 2.0F}, 4, {0, 0, 6, 0}, [](auto x, auto n) {
    Var<float> largest = 0;
    for (const auto& i : range(n)) {
      if_(i == 1, [] { continue_(); });
      largest = max(largest, x[i] * x[i]);
    }
    return largest;
  });
}

TEST_P(Conformance, ALoopNeedsNoBound) {
  const auto power = [](auto x, auto) {
    std::remove_cvref_t<decltype(x[0])> p = 1;
    while_([&] { return p < 100; }, [&] { p *= x[0]; });
    return p;
  };
  expect_gradient(*this, array{3.0F}, 0, {405}, power);
  if (dev.target().has_double && !needs(dev.target(), Workaround::loop_cap_check))
    expect_gradient(*this, array{1 + 0x1p-10}, 0, {471341.326}, power);
}

TEST_P(Conformance, LocalArraysMayBeOverwritten) {
  expect_gradient(*this, array{1.0F}, 3, {13}, [](auto x, auto n) {
    const Local<float> y(4);
    y[0] = 0;
    for (const auto& i : range(n)) y[i + 1] = y[i] * y[i] + x[0];
    return y[3];
  });
  expect_gradient(*this, array{1.0F, 2.0F, 3.0F}, 3, {2, 4, 6}, [](auto x, auto n) {
    const Local<float> own(3);
    for (int i = 0; i < 3; ++i) own[i] = x[i];
    for (const auto& i : range(n)) own[i] = own[i] * own[i];
    Var<float> total = 0;
    for (const auto& i : range(n)) total += own[i];
    return total;
  });
  expect_gradient(*this, array{2.0F}, 0, {12}, [](auto x, auto n) {
    const Local<Spring> scratch(2);
    scratch[n] = {Var<Vec2f>{x[0] * x[0], 0}, 3, float16(1)};
    return scratch[n].turns * scratch[n].end.x;
  });
}

TEST_P(Conformance, KinksFollowTheConventions) {
  const auto clamped = [](auto x, auto) { return max(length(Var<Vec2f>{x[0], x[1]}), 0.5F); };
  expect_gradient(*this, array{0.0F, 0.0F}, 0, {0, 0}, clamped);
  expect_gradient(*this, array{3.0F, 4.0F}, 0, {0.6F, 0.8F}, clamped);
  expect_gradient(*this, array{0.0F, 0.0F, 2.0F, 2.0F, 1.0F}, 0, {0, 0, 1, 0, 5}, [](auto x, auto) {
    return length(Var<Vec2f>{x[0], x[1]}) + abs(x[0]) + min(x[2], x[3]) + floor(x[3]) +
           select(x[1] > 0, log(x[1]), 0) + lerp(2.0F, 7.0F, x[4]) + detach(x[4]);
  });
}

TEST_P(Conformance, AnUnusedInfinityInALoopSpreadsNoNan) {
  expect_gradient(*this, array{3.0F, 0.0F, 5.0F}, 3, {1, -2, 1}, [](auto x, auto n) {
    Var<float> total = 0;
    for (const auto& i : range(n)) total += sqrt((x[i] - x[1]) * (x[i] - x[1]));
    return total;
  });
}

TEST_P(Conformance, FunctionsMayReturnEarlyAndAssignTheirArguments) {
  const Function grow{"grow", [](Var<float>& total, const Var<float>& x, Var<int> n) {
                        for (const auto& i : range(n, 0, -2)) {
                          for ([[maybe_unused]] const auto& j : range(i)) {
                            total *= x;
                            if_(total > 100, [&] { return_(total); });
                          }
                        }
                        return -total;
                      }};
  const auto f = [&](auto x, auto n) {
    Var<float> total = x[1];
    const Var<float> result = grow(total, x[0], n);
    return result + 2 * total;
  };
  expect_gradient(*this, array{2.0F, 1.0F}, 3, {32, 16}, f);
  expect_gradient(*this, array{2.0F, 1.0F}, 9, {3 * 448, 3 * 128}, f);
}

TEST_P(Conformance, DerivativesNest) {
  // Where the gradient is 0, a test for zero adjoints must not hide the curvature.
  expect_gradient(*this, array{1.0F, 3.0F}, 4, {2 * 81, 0}, [](auto x, auto n) {
    return grad(
        [&](auto a) {
          Var<float> p = (a - 1) * (a - 1);
          for ([[maybe_unused]] const auto& i : range(n)) p *= x[1];
          return p;
        },
        x[0]);
  });
  // An inner derivative holds the outer variable constant.
  expect_gradient(*this, array{2.0F}, 0, {1}, [](auto x, auto) {
    return x[0] * jvp([&](auto y) { return x[0] + y; }, 1.0F, 1.0F).second;
  });
  expect_gradient(*this, array{0.0F}, 0, {-2}, [](auto x, auto) {
    return grad([](auto a) { return grad([](auto b) { return tanh(b); }, a); }, x[0]);
  });
}

TEST_P(Conformance, AStructHasAGradientOfItsOwnType) {
  const Kernel kernel{"k", [](Var<Spring> spring, View<const float> weights, View<float> out) {
                        Random random{1, item_id()};
                        const auto [energy, slope] = value_and_grad(
                            [&](auto s) {
                              return weights[1] * s.stiffness * dot(s.end, s.end) * s.turns +
                                     0 * random.uniform();
                            },
                            spring);
                        Random fresh{1, item_id()};
                        fresh.uniform();
                        out[0] = energy, out[1] = slope.end.x, out[2] = slope.end.y,
                        out[3] = slope.turns, out[4] = slope.stiffness;
                        out[5] = random.uniform() - fresh.uniform();
                      }};
  const auto out = dev.alloc<float>(6);
  launch(kernel, Items{1}, Spring{{1, 2}, 3, float16(4)}, dev.upload({0.0F, 0.5F}), out);
  EXPECT_EQ(out.download(), (std::vector<float>{30, 12, 24, 0, 7.5, 0}));
}

TEST_P(Conformance, ArrayCallsTakeGradientsInTheirLambdas) {
  const auto table = dev.upload({5.0F, 7.0F});
  const auto slopes = transform(dev.upload({0.0F, 0.0F}), dev.upload({0, 1}), [&](auto x, auto i) {
    return grad([&](auto y) { return table[i] * sin(y); }, x) + table[0];
  });
  EXPECT_EQ(slopes.download(), (std::vector<float>{10, 12}));
}

TEST_P(Conformance, TangentsPassBetweenWorkItems) {
  const Kernel kernel{
      "k", [](View<const float> x, View<float> out) {
        out[local_id()] =
            jvp([](auto v) { return workgroup::reduce(v * v); }, x[local_id()], 1.0F).second;
      }};
  const auto out = dev.alloc<float>(40);
  launch(kernel, Groups{1, 40}, dev.upload(counting<float>(40)), out);
  EXPECT_EQ(out.download(), std::vector(40, 39.0F * 40));
}

}  // namespace
}  // namespace knap::test
