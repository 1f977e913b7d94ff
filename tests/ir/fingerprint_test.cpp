#include <gtest/gtest.h>

#include <knap/knap.hpp>
#include <set>

#include "runtime/launch/kernel_state.hpp"

namespace knap::test {
namespace {

using Body = std::function<void(View<float>)>;

ir::Hash fingerprint_of(const Body& body, const Options& options = {}) {
  const Kernel kernel{"k", body, options};
  return kernel.knap_state().module_for(Target::parse("c"), {}, {})->fingerprint;
}

TEST(Fingerprint, IgnoresTheOrderOfEvaluation) {
  const auto with_order = [](bool is_reversed) {
    return fingerprint_of([=](View<float> x) {
      std::array<Var<float>, 2> sides;
      for (const int i : {is_reversed ? 1 : 0, is_reversed ? 0 : 1})
        sides[i] = i == 0 ? exp(x[1]) : log(x[2]);
      x[0] = sides[0] - sides[1];
    });
  };
  EXPECT_EQ(with_order(false), with_order(true));
}

TEST(Fingerprint, DiffersIfTheMeaningDoes) {
  const auto reads = [](bool is_late) -> Body {
    return [=](View<float> x) {
      Var<float> seen = x[1];
      x[1] = 7;
      if (is_late) seen = x[1];
      x[0] = seen;
    };
  };
  const auto counts = [](int changed) -> Body {
    return [=](View<float> x) {
      std::array<Var<float>, 2> totals;
      if_(x[1] > 0, [&] { totals[changed] = totals[0] + totals[1] + 1; });
      x[0] = totals[0];
    };
  };
  const std::vector<Body> bodies{reads(false),
                                 reads(true),
                                 counts(0),
                                 counts(1),
                                 [](View<float> x) { x[0] = x[1] - x[2]; },
                                 [](View<float> x) { x[0] = x[2] - x[1]; },
                                 [](View<float> x) { x[0] = exp(x[1]); },
                                 [](View<float> x) { x[0] = exp2(x[1]); },
                                 [](View<float> x) { x[0] = raw_pure<float>("1"); },
                                 [](View<float> x) { x[0] = raw_pure<float>("2"); }};
  std::set<ir::Hash> all{fingerprint_of(bodies[0], {.math = Math::fast})};
  for (const Body& each : bodies) all.insert(fingerprint_of(each));
  EXPECT_EQ(all.size(), bodies.size() + 1);
}

}  // namespace
}  // namespace knap::test
