#include <knap/diff.hpp>

#include "manual/manual.hpp"

namespace knap::test {
namespace {

TEST_F(Manual, AGradientInAKernel) {
#include "listings/forces.cpp.inc"
  const auto forces = dev.alloc<Vec3f>(2);
  dev.launch(pull, Items{2}, dev.upload({Vec3f{0, 0, 0}, Vec3f{0, 2, 0}}), forces);
  EXPECT_EQ(forces.download(), (std::vector<Vec3f>{{0, 0.25F, 0}, {0, -0.25F, 0}}));
}

TEST_F(Manual, AFunctionsOwnRule) {
#include "listings/own_rule.cpp.inc"
  const auto slope = [&](auto x) {
    return grad([&](auto mean) { return anomaly(mean, 0.5F); }, x);
  };
  EXPECT_EQ(transform(dev.upload({0.0F}), slope).download(), std::vector{2.0F});
}

TEST_F(Manual, TapesOfPrograms) {
  const Kernel advance{"advance", [](View<const float> k, View<float> u) { u[item_id()] *= k[0]; }};
  const int n = 2;
  const Buffer<float> state = dev.upload({1.0F, 2.0F}), stiffness = dev.upload({1.0F}),
                      loss = dev.zeros<float>(1);
  {
#include "listings/tape.cpp.inc"
    EXPECT_EQ(slope.download(), std::vector{30.0F});
    EXPECT_EQ(of_state.download(), (std::vector{2.0F, 4.0F}));
  }
  {
#include "listings/tape_steps.cpp.inc"
    EXPECT_EQ(tape.gradient(loss, state).download(), (std::vector{2.0F, 4.0F}));
  }
  const Buffer<float> x = dev.upload({2.0F}), y = dev.zeros<float>(1);
  const auto cube_with_another_library = [](const Span<float>& from, const Span<float>& to) {
    to.upload(std::vector{std::pow(from.download()[0], 3.0F)});
  };
#include "listings/tape_custom.cpp.inc"
  EXPECT_EQ(tape.gradient(loss, x).download(), std::vector{12.0F});
}

}  // namespace
}  // namespace knap::test
