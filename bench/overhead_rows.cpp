#include "harness.hpp"

namespace knap::bench {
namespace {

/// Host time for a fused sum of a few elements, which is one launch, less that of a plain launch.
Result array_call(const Device& dev) {
  constexpr int batch = 1000;
  const auto x = dev.zeros<float>(8);
  const auto out = dev.alloc<float>(1);
  const Kernel first{"first", [](View<const float> in, View<float> to) { to[0] = in[0]; }};
  const auto repeated = [&](const auto& call) {
    return on_host([&dev, call] {
      for (int i = 0; i < batch; ++i) call();
      dev.synchronize();
    });
  };
  const Result both =
      race(repeated([&] { sum(transform(x, x, [](auto a, auto b) { return a * b; }), out); }), "",
           repeated([&] { dev.launch(first, Groups{1, 1}, x, out); }));
  return {(both.ms - both.peer_ms) / batch, "time allowed", 0.01};
}

Result compile_a_users_file(const Device&) {
  const auto compile = [] {
    require(std::system("'" KNAP_CXX "' -std=c++20 -O2 -c -o /dev/null -I '" KNAP_SOURCE_DIR
                        "/include' '" KNAP_SOURCE_DIR "/examples/sort_and_scan.cpp'") == 0,
            "compiling the example");
  };
  return {median_of(on_host(compile), 3), "time allowed", 3000};
}

}  // namespace

std::vector<Row> overhead_rows() {
  return {{"array_call", array_call}, {"compile_users_file", compile_a_users_file}};
}

}  // namespace knap::bench
