#pragma once

#include <knap/diff.hpp>

#include "support/conformance.hpp"

namespace knap::test {

using Doubles = Buffer<double>;

/// Distinct numbers between -1 and 1.
inline std::vector<double> noise(int64_t count, uint32_t seed) {
  std::mt19937 engine(seed);
  return tabulate<double>(count, [&](int) { return static_cast<double>(engine()) * 0x1p-31 - 1; });
}

inline double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Compares the tape's gradient of `work` with differences, in a few directions. `work` may
/// overwrite its argument, which has `count` elements.
inline void expect_tape_agrees(const Device& dev, int64_t count,
                               const std::function<Span<double>(const Doubles&)>& work,
                               std::source_location here = std::source_location::current()) {
  if (!dev.target().has_double) GTEST_SKIP() << "the device has no doubles";
  const testing::ScopedTrace trace(here.file_name(), static_cast<int>(here.line()), "");
  const std::vector<double> at = noise(count, 1);
  const Doubles x = dev.upload(at);
  std::optional<Span<double>> y;
  const Tape tape(dev, {x}, [&] { y = work(x); });
  const std::vector<double> value = y.value().download(), cotangent = noise(std::ssize(value), 2);
  const std::vector<double> gradient = tape.vjp(y.value(), dev.upload(cotangent), x).download();
  EXPECT_EQ(y.value().download(), value);
  const double plain = dot(work(dev.upload(at)).download(), cotangent);
  EXPECT_NEAR(dot(value, cotangent), plain, 1e-10 * (1 + std::abs(plain)));
  for (const uint32_t seed : {3, 4}) {
    const std::vector<double> direction = noise(count, seed);
    const auto moved = [&](double step) {
      return dot(work(dev.upload(tabulate<double>(
                          count, [&](int i) { return at[i] + step * direction[i]; })))
                     .download(),
                 cotangent);
    };
    const double wanted = (moved(1e-7) - moved(-1e-7)) / 2e-7;
    EXPECT_NE(wanted, 0);
    EXPECT_NEAR(dot(gradient, direction), wanted, 2e-6 * (1 + std::abs(wanted) + std::abs(plain)));
  }
}

/// All the elements of an array, in new memory of rank 1.
template <class A>
Span<double> flattened(const A& a) {
  const auto stored = evaluate(a);
  return stored.reshape(stored.size());
}

}  // namespace knap::test
