#include "support/complex_errors.hpp"
#include "support/conformance.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

/// A row of results for each of `complex_cases`.
template <class T>
std::vector<std::vector<std::complex<T>>> complex_results(Conformance& test, Math mode,
                                                          const std::vector<ComplexPair<T>>& in) {
  const auto results = test.dev.alloc<std::complex<T>>(complex_cases<T>().size(), in.size());
  test.launch(complex_kernel<T>(mode), Items{in.size()}, test.dev.upload(in), results);
  std::vector<std::vector<std::complex<T>>> rows;
  for (size_t i = 0; i < complex_cases<T>().size(); ++i) rows.push_back(results.row(i).download());
  return rows;
}

/// A result that must be met exactly, with the sign of each zero.
template <class T>
struct KnownValue {
  std::string function;
  std::complex<T> z, w, result;
};

template <class T>
std::vector<KnownValue<T>> known_values() {
  constexpr T inf = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  constexpr T most = std::numeric_limits<T>::max();
  constexpr T least = std::numeric_limits<T>::min();
  return {{"pow", -2, 3, -8},
          {"pow", {-2, -0.0}, 3, {-8, -0.0}},
          {"pow", -2, -3, {-0.125, -0.0}},
          {"pow", -2, 101, -0x1p101},
          {"pow", -4, 0.5, {0, 2}},
          {"pow", {-4, -0.0}, 0.5, {0, -2}},
          {"pow", {1, 2}, 2, {-3, 4}},
          {"pow", {2, 1}, 10, {-237, -3116}},
          {"pow", {1, 1}, -2, {0, -0.5}},
          {"pow", {0, 1}, 1000001, {0, 1}},
          {"pow", {most, least}, 1, {most, least}},
          {"pow", {0x1p60, 0x1p-100}, 2, {0x1p120, 0x1p-39}},
          {"pow", 0, -2, {inf, -0.0}},
          {"pow", 0, 2.5, 0},
          {"pow", 0, 0, 1},
          {"pow", {nan, nan}, 0, 1},
          {"pow", -inf, 3, -inf},
          {"pow_real", -2, 3, -8},
          {"pow_real", 9, 1.5, 27},
          {"exp", 1000, {}, inf},
          {"exp", {nan, -0.0}, {}, {nan, -0.0}},
          {"exp", {inf, inf}, {}, {inf, nan}},
          {"log", {1, 0x1p-30}, {}, {0x1p-61, 0x1p-30}},
          {"log", {1, -0.0}, {}, {0, -0.0}},
          {"log", {-inf, nan}, {}, {inf, nan}},
          {"sqrt", {3, 4}, {}, {2, 1}},
          {"sqrt", {-4, -0.0}, {}, {0, -2}},
          {"sqrt", {nan, -inf}, {}, {inf, -inf}},
          {"sin", {-0.0, 1000}, {}, {-0.0, inf}},
          {"cos", {0, 1000}, {}, {inf, -0.0}},
          {"cos", {nan, inf}, {}, {inf, nan}},
          {"quotient", {-5, 10}, {3, 4}, {1, 2}},
          {"quotient", {most, most}, {most, most}, 1},
          {"quotient", {least, -least}, {least, least}, {0, -1}},
          {"quotient", {1, -1}, 0, {inf, -inf}},
          {"quotient", {1, 1}, {inf, nan}, 0}};
}

template <class T>
void expect_complex_functions(Conformance& test) {
#ifdef __MINGW32__
  GTEST_SKIP() << "the reference is the C library, and MinGW's is too inexact";
#endif
  const std::vector<ComplexCase<T>> cases = complex_cases<T>();
  const std::vector<KnownValue<T>> known = known_values<T>();
  std::vector<ComplexPair<T>> inputs = complex_inputs<T>(3000, 7);
  const size_t first_known = inputs.size();
  for (const KnownValue<T>& each : known) inputs.push_back({each.z, each.w});
  const auto rows = complex_results(test, Math::precise, inputs);

  for (size_t i = 0; i < cases.size(); ++i) {
    const auto [ulps, at, got] =
        worst_error(cases[i], inputs, rows[i], flushes_denormals<T>(test.dev));
    EXPECT_LE(ulps, cases[i].bound)
        << cases[i].name << " of " << std::hexfloat << at[0] << ", " << at[1] << " is " << got;
  }
  for (size_t i = 0; i < known.size(); ++i) {
    const auto& [function, z, w, result] = known[i];
    const auto row = std::ranges::find(cases, function, &ComplexCase<T>::name) - cases.begin();
    const std::complex<T> got = rows.at(row)[first_known + i];
    EXPECT_EQ(complex_ulps(got, {result}, Measure::by_part, false), 0)
        << function << " of " << z << ", " << w << " is " << got;
  }
}

TEST_P(Conformance, ComplexFloatFunctionsAreWithinTheirBounds) {
  expect_complex_functions<float>(*this);
}
TEST_P(Conformance, ComplexDoubleFunctionsAreWithinTheirBounds) {
  expect_complex_functions<double>(*this);
}

TEST_P(Conformance, FastComplexFunctionsAreClose) {
  const auto inputs = tabulate<ComplexPair<float>>(64, [](int i) {
    const auto x = static_cast<float>(i);
    return ComplexPair<float>{{{x / 9 - 3.3F, 2.1F - x / 17}, {1.5F - x / 13, x / 31 - 0.7F}}};
  });
  const std::vector<ComplexCase<float>> cases = complex_cases<float>();
  const auto rows = complex_results(*this, Math::fast, inputs);
  for (size_t i = 0; i < cases.size(); ++i) {
    ComplexCase<float> f = cases[i];
    f.measure = Measure::by_modulus;
    EXPECT_LE(worst_error(f, inputs, rows[i], true).ulps, 1 << 13) << f.name;
  }
}

TEST_P(Conformance, ReproducibleComplexFunctionsHaveTheInterpretersBits) {
  if (features_of(dev.target()).f32 != Exactness::full) GTEST_SKIP() << "inexact floats";
  const auto inputs = complex_inputs<float>(1000, 9);
  const auto rows = complex_results(*this, Math::reproducible, inputs);
  const Device check = Device::open("check");
  const auto results = check.alloc<std::complex<float>>(rows.size(), inputs.size());
  check.launch(complex_kernel<float>(Math::reproducible), Items{inputs.size()},
               check.upload(inputs), results);
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto wanted = results.row(row).download();
    for (size_t i = 0; i < inputs.size(); ++i) {
      ASSERT_EQ(complex_ulps(rows[row][i], {wanted[i]}, Measure::by_part, false), 0)
          << complex_cases<float>()[row].name << " of " << inputs[i][0] << ", " << inputs[i][1];
    }
  }
}

TEST_P(Conformance, ComplexFunctionsOfConstants) {
  using Z = std::complex<float>;
  const std::vector<Z> got = run_one<Z>(5, [](View<Z> out) {
    out[0] = pow(Var<Z>(-2), 3);
    out[1] = pow(Var<Z>(0), -2);
    out[2] = exp(Var<Z>(100));
    out[3] = 1 / Var<Z>(0, 2);
    out[4] = log(Var<Z>(1, 1e-4F));
  });
  EXPECT_EQ(std::vector(got.begin(), got.begin() + 4),
            (std::vector<Z>{-8, INFINITY, INFINITY, {0, -0.5}}));
  EXPECT_FLOAT_EQ(got[4].real(), 5e-9F);
}

}  // namespace
}  // namespace knap::test
