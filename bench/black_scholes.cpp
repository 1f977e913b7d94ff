#include "black_scholes.hpp"

namespace knap::bench {
namespace {

Buffer<float> random_between(const Device& dev, float low, float high, uint64_t seed) {
  std::vector<float> values = random_floats(option_count, seed);
  for (float& each : values) each = low + (high - low) * each;
  return dev.upload(values);
}

}  // namespace

BlackScholes::BlackScholes(const Device& device, Math mode)
    : dev(device),
      kernel("black_scholes",
             [](In s, In k, In t, View<float> c, View<float> p) {
               const Index i = item_id();
               price_option(s[i], k[i], t[i], c[i], p[i]);
             },
             {.math = mode}),
      spot(random_between(dev, 5, 30, 1)),
      strike(random_between(dev, 1, 100, 2)),
      years(random_between(dev, 0.25, 10, 3)) {
  (*this)();
  check();
}

Timed BlackScholes::checked_peer(const Peer& peer) const {
  const Timed run = [this, peer] {
    return peer(native::pointer(spot), native::pointer(strike), native::pointer(years),
                native::pointer(call), native::pointer(put));
  };
  fill(zip(call, put), {-1, -1});
  dev.synchronize();
  run();
  check();
  return run;
}

void BlackScholes::check() const {
  const auto some = [](const Span<float>& all) {
    return all.slice(0, option_count, 101).download();
  };
  const std::array given{some(spot), some(strike), some(years), some(call), some(put)};
  for (size_t i = 0; i < given[0].size(); ++i) {
    std::array<double, 2> wanted{};
    price_option<double>(given[0][i], given[1][i], given[2][i], wanted[0], wanted[1]);
    require(std::abs(given[3][i] - wanted[0]) + std::abs(given[4][i] - wanted[1]) < 1e-4,
            "black_scholes");
  }
}

}  // namespace knap::bench
