// Tracing, passes and emitting, against the time allowed for them. The vendor's compiler is not
// counted.
#include "harness.hpp"
#include "kernels.hpp"

namespace knap::bench {
namespace {

Result first_launch_of_saxpy(const Device& dev) {
  const auto emit_afresh = [&] {
    require(emit(saxpy_kernel(), dev.target(), Items{1 << 20}).find("a * ") != std::string::npos,
            "saxpy's source");
  };
  return {median_of(on_host(emit_afresh), 101), "time allowed", 1};
}

/// Nothing in it folds or repeats: each round is a load, a branch and a store among 10 operations.
Result first_launch(const Device& dev, int operations) {
  const auto body = [=](View<const float> in, View<float> out) {
    const Index i = item_id();
    Var<float> s;
    for (int k = 0; k < operations / 10; ++k) {
      s = s * in[i + k] + static_cast<float>(k);
      if_(s > 100, [&] { s = s - 3; });
      out[i + k] = s;
    }
  };
  const auto emit_afresh = [&] {
    require(std::ssize(emit(Kernel{"long", body}, dev.target(), Items{1})) > operations,
            "a long kernel's source");
  };
  return {median_of(on_host(emit_afresh), 3), "time allowed", operations / 100.0};
}

}  // namespace

std::vector<Row> compiler_rows() {
  return {{"first_launch_saxpy", first_launch_of_saxpy},
          {"first_launch_10k", [](const Device& dev) { return first_launch(dev, 10'000); }},
          {"first_launch_100k", [](const Device& dev) { return first_launch(dev, 100'000); }}};
}

}  // namespace knap::bench
