// Keys with the kinds of structure that take a sort down different paths.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace knap::test {

enum class Keys : uint8_t {
  uniform,
  normal,
  log_normal,
  around_zero,
  below_a_million,
  sorted,
  few_distinct,
  constant,
  /// A fiftieth of the keys are equal, which overfills their bucket.
  one_common,
  /// Clumps of keys that differ only in their last bits.
  clumps,
  /// Floats have zeros of both signs, and NaNs and infinities of both signs.
  special,
  /// Floats have only two NaNs, which a sample is likely to miss.
  rarely_special,
  kinds
};

template <class T>
std::vector<T> make_keys(Keys kind, int64_t size, uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  constexpr bool is_float = std::floating_point<T>;
  const auto uniform = [](uint64_t bits) {
    return is_float ? static_cast<T>(static_cast<double>(bits >> 11) * 0x1p-53 - 0.5)
                    : static_cast<T>(bits);
  };
  const auto whole = [](double x) { return static_cast<T>(static_cast<int64_t>(x)); };
  const auto scrambled = [](uint64_t n) { return (n + 1) * 0x9E3779B97F4A7C15U; };
  const auto special = [&] {
    using Limits = std::numeric_limits<T>;
    const T value = std::array{T{0}, Limits::quiet_NaN(), Limits::infinity()}[engine() % 3];
    return engine() % 2 == 0 ? value : static_cast<T>(-value);
  };
  const auto key_at = [&](int64_t i) -> T {
    switch (kind) {
      case Keys::normal:
        return is_float ? static_cast<T>(normal(engine)) : whole(1e9 + 1e8 * normal(engine));
      case Keys::log_normal: return whole(1e6 * std::exp(normal(engine)));
      case Keys::around_zero: return whole(static_cast<double>(engine() % 2001) - 1000);
      case Keys::below_a_million: return whole(static_cast<double>(engine() % 1'000'000));
      case Keys::sorted: return whole(static_cast<double>(i) * 37);
      case Keys::few_distinct: return uniform(scrambled(engine() % 40));
      case Keys::constant: return T{5};
      case Keys::one_common: return uniform(engine() % 50 == 0 ? scrambled(0) : engine());
      case Keys::clumps:
        return uniform(scrambled(engine() % (size / 4 + 1)) ^
                       (engine() % 16 << (is_float ? 11 : 0)));
      case Keys::special: return engine() % 300 == 0 ? special() : uniform(engine());
      case Keys::rarely_special:
        if (is_float && i % (size / 2 + 1) == 7)
          return static_cast<T>(std::copysign(NAN, i == 7 ? 1.0F : -1.0F));
        return uniform(engine());
      default: return uniform(engine());
    }
  };
  std::vector<T> keys(size);
  for (int64_t i = 0; i < size; ++i) keys[i] = key_at(i);
  return keys;
}

/// The positions of the keys, in the order in which `sort` must put them.
template <class T>
std::vector<int> sorted_positions(const std::vector<T>& keys, bool descends) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int i, int j) {
    const T a = keys[i];
    const T b = keys[j];
    return !std::isnan(a) && (std::isnan(b) || (descends ? b < a : a < b));
  });
  return order;
}

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> result(order.size());
  std::ranges::transform(order, result.begin(), [&](int i) { return values[i]; });
  return result;
}

}  // namespace knap::test
