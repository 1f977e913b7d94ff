// Measures the complex functions against references in wider types.
#pragma once

#include "support/complex_references.hpp"
#include "support/math_errors.hpp"

namespace knap::test {

template <class T>
using ComplexPair = std::array<std::complex<T>, 2>;

enum class Measure : uint8_t {
  by_part,     // each part's error, in ulp of that part
  by_modulus,  // the distance, in ulp of the modulus
};

template <class T>
struct ComplexCase {
  using Z = const Var<std::complex<T>>&;

  std::string name;
  int arity;
  Measure measure;
  /// In ulp, in every mode but `fast`.
  double bound;
  Var<std::complex<T>> (*symbolic)(Z, Z);
  Reference (*exact)(Long, Long);
};

template <class T>
std::vector<ComplexCase<T>> complex_cases() {
  using enum Measure;
  using Result = Var<std::complex<T>>;
  using Z = const Result&;
  using namespace exact;
#define UNARY(f, bound)                         \
  {#f,                                          \
   1,                                           \
   by_part,                                     \
   bound,                                       \
   [](Z z, Z) -> Result { return knap::f(z); }, \
   [](Long z, Long) { return annex_g(std::f(z)); }}
  return {UNARY(abs, 1.5),
          UNARY(arg, 4),
          UNARY(log, 4),
          UNARY(sqrt, 4),
          UNARY(sin, 5),
          UNARY(cos, 5),
          {"exp", 1, by_part, 4, [](Z z, Z) { return exp(z); }, exponential},
          {"norm", 1, by_part, 1.5, [](Z z, Z) -> Result { return norm(z); },
           [](Long z, Long) { return Reference{z.real() * z.real() + z.imag() * z.imag()}; }},
          {"polar", 1, by_part, 4, [](Z z, Z) { return polar(z.real(), z.imag()); },
           [](Long z, Long) {
             return Reference{{z.real() * std::cos(z.imag()), z.real() * std::sin(z.imag())}};
           }},
          {"product", 2, by_modulus, 2.5, [](Z z, Z w) { return z * w; }, product<T>},
          {"quotient", 2, by_part, 2, [](Z z, Z w) { return z / w; }, quotient},
          {"pow", 2, by_modulus, 4, [](Z z, Z w) { return pow(z, w); }, power<T>},
          {"pow_real", 2, by_modulus, 4, [](Z z, Z w) { return pow(z, w.real()); },
           [](Long z, Long w) { return power<T>(z, w.real()); }}};
#undef UNARY
}

/// Special values in every position, and then random operands of several kinds.
template <class T>
std::vector<ComplexPair<T>> complex_inputs(int64_t random_count, uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  using Z = std::complex<T>;
  std::vector<ComplexPair<T>> inputs;
  std::vector<Z> special;
  const std::array<T, 9> parts{0,        -0.0,      1,  -2, Limits::denorm_min(), -Limits::max(),
                               INFINITY, -INFINITY, NAN};
  for (const T x : parts) {
    for (const T y : parts) special.emplace_back(x, y);
  }
  for (const Z z : special) {
    for (const Z w : special) inputs.push_back({z, w});
  }
  for (const auto [x, y] : math_inputs<T>(0, seed)) inputs.push_back({Z{x, y}, Z{y, -x}});

  std::mt19937_64 engine(seed);
  const auto spread = [&](long double reach) {
    return reach * std::ldexp(static_cast<long double>(static_cast<int64_t>(engine())), -63);
  };
  const auto any_size = [&] { return std::exp2(spread(Limits::max_exponent + Limits::digits)); };
  const auto reals = math_inputs<T>(4096, seed);
  const auto one = [&]() -> Z {
    const auto [x, y] = reals[reals.size() - 1 - engine() % 4096];
    switch (engine() % 8) {
      case 0: return Z(spread(any_size()), spread(any_size()));
      case 1: return Z(Long(spread(1), spread(1)) * any_size());
      case 2: return Z(spread(4), spread(4));
      case 3: return Z(std::polar(1.0L, spread(4)));
      case 4: return Z(std::polar(1.0L, spread(std::exp2(spread(Limits::digits)))));
      // Exponentials near overflow, with factors that bring them back.
      case 5: return Z(spread(1.6 * Limits::max_exponent), spread(engine() % 2 ? 7 : any_size()));
      case 6: return Z(x + spread(1e-3) * x, engine() % 2 ? y : 0);
      default: return Z(std::round(spread(9)), std::round(spread(9)));
    }
  };
  for (int64_t i = 0; i < random_count; ++i) {
    Z z = one();
    if (engine() % 2 == 0) z = {z.imag(), z.real()};
    // With these, a power spans the whole range, and one part of a quotient cancels.
    const Long log = std::log(Long(z));
    const long double reach = spread(0.8 * Limits::max_exponent);
    const Long multiple = Long(z) * spread(engine() % 2 ? 4 : any_size());
    inputs.push_back({z, std::array{one(), Z(Long(reach, spread(i % 2 == 0 ? 10 : 1000)) / log),
                                    Z(reach / std::abs(log)), Z(std::round(spread(70))),
                                    Z(multiple), Z(multiple * Long(0, 1)), one()}[i % 7]});
  }
  return inputs;
}

/// A row for each function, and a column for each input.
template <class T>
auto complex_kernel(Math mode) {
  return Kernel{"complex_functions",
                [](View<const ComplexPair<T>> in, View<std::complex<T>, 2> out) {
                  const auto [z, w] = in[item_id()];
                  int row = 0;
                  for (const ComplexCase<T>& each : complex_cases<T>())
                    out(row++, item_id()) = each.symbolic(z, w);
                },
                {.math = mode}};
}

/// Infinity counts as the power of two after the largest number. A NaN is infinitely wrong.
template <class T>
double ulps_of_modulus(std::complex<T> got, Long wanted) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(got.real()) || std::isnan(got.imag())) return INFINITY;
  const long double beyond = std::ldexp(1.0L, Limits::max_exponent);
  if (std::abs(wanted) > 2 * beyond && kind_of(got) != Kind::infinite) return 1 / Limits::epsilon();
  const auto capped = [&](Long z) {
    return Long(std::clamp(z.real(), -beyond, beyond), std::clamp(z.imag(), -beyond, beyond));
  };
  const int exponent = std::max(std::ilogb(std::abs(wanted)) + 1, Limits::min_exponent);
  return static_cast<double>(
      std::ldexp(std::abs(capped(got) - capped(wanted)), Limits::digits - exponent));
}

template <class T>
double complex_ulps(std::complex<T> got, const Reference& wanted, Measure measure, bool may_flush) {
  if (wanted.promise == Promise::nothing) return 0;
  if (wanted.promise == Promise::kind) return kind_of(got) == kind_of(wanted.value) ? 0 : INFINITY;
  // Where denormals flush, so do the small terms of a result that is nearly one.
  const auto forgiven = [&](T part, long double exact) {
    const bool is_close = may_flush && std::abs(part - exact) < 4 * std::numeric_limits<T>::min();
    if (is_close && exact != 0) return static_cast<T>(exact);
    return wanted.promise == Promise::sizes ? static_cast<T>(std::copysign(part, exact)) : part;
  };
  const T x = forgiven(got.real(), wanted.value.real());
  const T y = forgiven(got.imag(), wanted.value.imag());
  if (measure == Measure::by_modulus)
    return ulps_of_modulus<T>({x, y}, wanted.value) / wanted.allowance;
  return std::max(ulps_between(x, wanted.value.real()), ulps_between(y, wanted.value.imag()));
}

template <class T>
struct WorstComplexError {
  double ulps = 0;
  ComplexPair<T> input{};
  std::complex<T> result;
};

template <class T>
WorstComplexError<T> worst_error(const ComplexCase<T>& f, const std::vector<ComplexPair<T>>& inputs,
                                 const std::vector<std::complex<T>>& results, bool may_flush) {
  const auto has_denormal = [](std::complex<T> z) {
    return std::fpclassify(z.real()) == FP_SUBNORMAL || std::fpclassify(z.imag()) == FP_SUBNORMAL;
  };
  WorstComplexError<T> worst;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto [z, w] = inputs[i];
    if (may_flush && (has_denormal(z) || (f.arity == 2 && has_denormal(w)))) continue;
    const double ulps = complex_ulps(results[i], f.exact(z, w), f.measure, may_flush);
    if (!(ulps <= worst.ulps)) worst = {std::isnan(ulps) ? INFINITY : ulps, inputs[i], results[i]};
  }
  return worst;
}

}  // namespace knap::test
