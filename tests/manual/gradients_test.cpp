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

}  // namespace
}  // namespace knap::test
