// Prices a call option from random paths, and adds up random floats. Both results have the same
// bits on every device.
//
// usage: monte_carlo [PATHS], which sums 100 times as many floats.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <knap/knap.hpp>
#include "arguments.hpp"

using namespace knap;

constexpr float spot = 100, strike = 105, interest = 0.02F, volatility = 0.25F;  // for one year
constexpr int steps = 16;
constexpr int seed = 2026;

Var<float> discounted_payoff(const Index& path) {
  Random rng{seed, path};
  Var<float> price = spot;
  for ([[maybe_unused]] auto step : range(steps)) {
    constexpr float drift = (interest - volatility * volatility / 2) / steps;
    price *= exp(drift + volatility / 4 * rng.normal<float>());  // 4 is the root of `steps`
  }
  return max(price - strike, 0) * exp(Var<float>(-interest));
}

double by_black_and_scholes() {
  const auto below = [](double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; };
  const double d = (std::log(spot / strike) + interest) / volatility;
  return spot * below(d + volatility / 2) -
         strike * std::exp(-interest) * below(d - volatility / 2);
}

int main(int argc, char** argv) try {
  const int64_t paths =
      argc > 1 ? example::whole_number(argv[1], "the number of paths", 100, 1'000'000'000)
               : 1'000'000;
  const Device dev = Device::open();

  const float price =
      sum(generate(dev, paths, discounted_payoff), Math::reproducible) / static_cast<float>(paths);
  const auto noise = generate(dev, 100 * paths, [](auto i) { return Random{seed, i}.uniform(); });
  const float total = sum(noise, Math::reproducible);

  std::printf("price %a, which is %.4f; the formula gives %.4f\n", price, price,
              by_black_and_scholes());
  std::printf("total %a of %" PRId64 " floats\n", total, 100 * paths);
  constexpr double spread_of_a_payoff = 16;
  return std::abs(price - by_black_and_scholes()) < 4 * spread_of_a_payoff / std::sqrt(paths) ? 0
                                                                                              : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "monte_carlo: %s\n", error.what());
  return 2;
}
