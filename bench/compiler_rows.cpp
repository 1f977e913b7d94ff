// knap's own work on the host, against the time allowed for it. A first launch is tracing, passes
// and emitting, without the vendor's compiler.
#include "harness.hpp"
#include "kernels.hpp"

namespace knap::bench {
namespace {

Result first_launch_of_saxpy(const Device& dev) {
  const auto emit_afresh = [&] {
    require(emit(saxpy_kernel(), dev.target(), Items{1 << 20}).find("saxpy_kernel") !=
                std::string::npos,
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

/// A tiled sum through shared memory, so that every kind of check is at work.
Result check_device(const Device&) {
  constexpr int groups = 2048;
  constexpr int size = 256;
  const Device dev = Device::open("check");
  const Kernel smooth{"smooth", [](View<const float> in, View<float> out) {
                        const Shared<float> tile(size);
                        tile[local_id()] = in[item_id()];
                        barrier();
                        out[item_id()] = tile[local_id()] * 2 + tile[(local_id() + 1) % size];
                      }};
  const Groups shape{groups, size};
  const std::vector<float> host = random_floats(groups * size, 1);
  const auto in = dev.upload(host);
  const auto out = dev.alloc<float>(in.size());
  const double ms = median_of(on_device(dev, [&] { dev.launch(smooth, shape, in, out); }), 5);
  require(out.read(size - 1) == host[size - 1] * 2 + host[0], "check");
  // As the source reads: five accesses, and a multiplication, two additions and a remainder.
  constexpr double operations = 9.0 * groups * size;
  return {ms, "time allowed at 50 million operations a second", operations / 50e3};
}

}  // namespace

std::vector<Row> compiler_rows() {
  return {{"check", check_device},
          {"first_launch_saxpy", first_launch_of_saxpy},
          {"first_launch_10k", [](const Device& dev) { return first_launch(dev, 10'000); }},
          {"first_launch_100k", [](const Device& dev) { return first_launch(dev, 100'000); }}};
}

}  // namespace knap::bench
