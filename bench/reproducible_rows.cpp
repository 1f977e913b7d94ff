#include <numeric>

#include "black_scholes.hpp"
#include "target/target_info.hpp"

namespace knap::bench {
namespace {

constexpr int64_t count = 100'000'000;

/// `work` takes the mode, 10^8 random floats and room for as many, and writes their total last.
template <class Work>
Result against_precise(const Device& dev, int64_t results, Work work) {
  const std::vector<float> host = random_floats(count, 1);
  const Buffer<float> in = dev.upload(host);
  const Buffer<float> out = dev.alloc<float>(results);
  const auto timed_in = [&](Math mode) {
    work(in, out, mode);
    const double wanted = std::accumulate(host.begin(), host.end(), 0.0);
    require(std::abs(out.read(results - 1) / wanted - 1) < 1e-4, "a total of floats");
    return on_device(dev, [&, mode] { work(in, out, mode); });
  };
  return race(timed_in(Math::reproducible), "Math::precise", timed_in(Math::precise));
}

Result reduce_in_order(const Device& dev) {
  return against_precise(dev, 1, [](auto& in, auto& out, Math mode) { sum(in, out, mode); });
}

Result scan_in_order(const Device& dev) {
  return against_precise(dev, count,
                         [](auto& in, auto& out, Math mode) { inclusive_scan(in, out, mode); });
}

Result priced_alike(const Device& dev) {
  const BlackScholes exact(dev, Math::reproducible);
  const BlackScholes precise(dev);
  return race(timed(exact), "Math::precise", timed(precise));
}

}  // namespace

std::vector<Row> reproducible_rows(const Device& dev) {
  if (features_of(dev.target()).f32 != Exactness::full) return {};
  return {{"reproducible_reduce", reduce_in_order},
          {"reproducible_scan", scan_in_order},
          {"reproducible_options", priced_alike}};
}

}  // namespace knap::bench
