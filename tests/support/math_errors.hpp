// Measures the math functions against the C library in a wider type.
#pragma once

#include <cmath>
#include <knap/knap.hpp>
#include <random>
#include <string>
#include <vector>

#include "target/target_info.hpp"

namespace knap::test {

static_assert(std::numeric_limits<long double>::digits >= 64);

template <class T>
struct MathCase {
  std::string name;
  int arity;
  Var<T> (*symbolic)(const Var<T>&, const Var<T>&);
  long double (*exact)(long double, long double);

  /// In ulp, in every mode but `fast`.
  double bound() const {
    for (const char* each : {"round", "fmod", "remainder", "copysign"}) {
      if (name == each) return 0;
    }
    return name == "exp" || name == "log" || name == "sin" || name == "cos" ? 1.5 : 4;
  }

  /// Below -2, lgamma has zeros at which only its absolute error is small. There the error counts
  /// in ulp of 1.
  bool has_absolute_error(T x, long double wanted) const {
    return name == "lgamma" && x < -2 && std::abs(wanted) < 1;
  }
  double ulps(T x, T got, long double wanted) const;
};

namespace exact {
inline long double rsqrtl(long double x) { return 1 / std::sqrt(x); }
}  // namespace exact

template <class T>
std::vector<MathCase<T>> math_cases() {
  using exact::rsqrtl;
#define UNARY(f)                                                     \
  {#f, 1, [](const Var<T>& x, const Var<T>&) { return knap::f(x); }, \
   [](long double x, long double) { return f##l(x); }},
#define BINARY(f) {#f, 2, [](const Var<T>& x, const Var<T>& y) { return knap::f(x, y); }, f##l},
  // clang-format off
  return {UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
          UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
          UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
          UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
          UNARY(cbrt) UNARY(rsqrt) UNARY(round)
          BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(copysign)};
  // clang-format on
#undef UNARY
#undef BINARY
}

/// A wrong NaN, or a zero of the wrong sign, is infinitely wrong.
template <class T>
double ulps_between(T got, long double wanted) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(got) || std::isnan(wanted))
    return std::isnan(got) && std::isnan(wanted) ? 0 : INFINITY;
  if (wanted == 0) return got == 0 && std::signbit(got) == std::signbit(wanted) ? 0 : INFINITY;
  if (std::isinf(wanted)) return got == wanted ? 0 : INFINITY;
  const long double beyond = std::ldexp(1.0L, Limits::max_exponent);
  wanted = std::clamp(wanted, -beyond, beyond);
  const int exponent =
      std::clamp(std::ilogb(wanted) + 1, Limits::min_exponent, Limits::max_exponent);
  const long double distance = std::abs(std::clamp<long double>(got, -beyond, beyond) - wanted);
  return static_cast<double>(std::ldexp(distance, Limits::digits - exponent));
}

template <class T>
double MathCase<T>::ulps(T x, T got, long double wanted) const {
  if (!has_absolute_error(x, wanted) || std::isnan(got)) return ulps_between(got, wanted);
  return static_cast<double>(std::abs(got - wanted) / std::numeric_limits<T>::epsilon());
}

template <class T>
bool flushes_denormals(const Device& dev) {
  const Features& features = features_of(dev.target());
  return (sizeof(T) == 4 ? features.f32 : features.f64) == Exactness::none;
}

/// Every pair of special values, and then random ones of several kinds.
template <class T>
std::vector<std::array<T, 2>> math_inputs(int64_t random_count, uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special{0, 0.5, 1, 2, 3, 1000, 1e6, Limits::denorm_min(), Limits::min(),
                         Limits::max(), 1 - Limits::epsilon() / 2, 1 + Limits::epsilon(),
                         2 / Limits::epsilon() - 1, Limits::infinity(), Limits::quiet_NaN(),
                         // Of all numbers, this is the nearest to a multiple of pi/2.
                         static_cast<T>(sizeof(T) == 4 ? 0x1.f37c8ap95 : 0x1.6ac5b262ca1ffp849)};
  for (size_t i = special.size(); i-- > 0;) special.push_back(-special[i]);
  std::vector<std::array<T, 2>> inputs;
  for (const T x : special) {
    for (const T y : special) inputs.push_back({x, y});
  }

  std::mt19937_64 engine(seed);
  const auto spread = [&](double reach) {
    return reach * std::ldexp(static_cast<double>(static_cast<int64_t>(engine())), -63);
  };
  const auto one = [&]() -> T {
    switch (engine() % 7) {
      case 0: return std::bit_cast<T>(static_cast<detail::Unsigned<sizeof(T)>>(engine()));
      case 1: return spread(1.1);
      case 2: return spread(7);
      case 3: return spread(std::exp2(spread(32)));
      case 4: return spread(engine() % 2 == 0 ? 30 : 0.85 * Limits::max_exponent);
      case 5: return 1 + spread(std::exp2(spread(Limits::digits / 2.0) - Limits::digits / 2.0));
      default: return std::floor(std::exp2(16 + spread(16))) * std::numbers::pi_v<long double> / 2;
    }
  };
  for (int64_t i = 0; i < random_count; ++i) {
    const T x = one();
    // With these, a power spans the whole range, and neither side of a hypotenuse is negligible.
    const T power = spread(Limits::max_exponent + Limits::digits) / std::log2(std::abs(x));
    const T alike = x * spread(std::exp2(spread(12)));
    inputs.push_back({x, std::array{one(), x < 0 ? std::round(power) : power, alike}[i % 3]});
  }
  return inputs;
}

/// A row for each function, and a column for each input.
template <class T>
auto math_kernel(Math mode) {
  return Kernel{"functions",
                [](View<const std::array<T, 2>> in, View<T, 2> out) {
                  const auto [x, y] = in[item_id()];
                  int row = 0;
                  for (const MathCase<T>& each : math_cases<T>())
                    out(row++, item_id()) = each.symbolic(x, y);
                },
                {.math = mode}};
}

template <class T>
struct WorstError {
  double ulps = 0;
  std::array<T, 2> input{};
};

template <class T>
WorstError<T> worst_error(const MathCase<T>& f, const std::vector<std::array<T, 2>>& inputs,
                          const std::vector<T>& results, bool may_flush) {
  const auto is_denormal = [](long double x) {
    return x != 0 && std::abs(x) < std::numeric_limits<T>::min();
  };
  WorstError<T> worst;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [x, y] = inputs[i];
    const long double wanted = f.exact(x, y);
    if (may_flush && (is_denormal(x) || (f.arity == 2 && is_denormal(y)) ||
                      (results[i] == 0 && is_denormal(wanted * (1 - 1e-6L)))))
      continue;
    const double ulps = f.ulps(x, results[i], wanted);
    if (ulps > worst.ulps) worst = {ulps, inputs[i]};
  }
  return worst;
}

}  // namespace knap::test
