#include "support/conformance.hpp"
#include "support/math_errors.hpp"

namespace knap::test {
namespace {

template <class T>
void expect_within_bounds(Conformance& test) {
#ifdef __MINGW32__
  GTEST_SKIP() << "the reference is the C library, and MinGW's is too inexact";
#endif
  const auto inputs = math_inputs<T>(3000, 7);
  const std::vector<MathCase<T>> cases = math_cases<T>();
  const auto results = test.dev.alloc<T>(cases.size(), inputs.size());
  test.launch(math_kernel<T>(Math::precise), Items{inputs.size()}, test.dev.upload(inputs),
              results);
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto [ulps, at] =
        worst_error(cases[i], inputs, results.row(i).download(), flushes_denormals<T>(test.dev));
    EXPECT_LE(ulps, cases[i].bound())
        << cases[i].name << " at " << std::hexfloat << at[0] << ", " << at[1];
  }
}

TEST_P(Conformance, FloatFunctionsAreWithinTheirBounds) { expect_within_bounds<float>(*this); }
TEST_P(Conformance, DoubleFunctionsAreWithinTheirBounds) { expect_within_bounds<double>(*this); }

TEST_P(Conformance, FastFunctionsAreClose) {
  const auto inputs = tabulate<std::array<float, 2>>(64, [](int i) {
    return std::array{0.2F + static_cast<float>(i) / 90, 3 - static_cast<float>(i) / 11};
  });
  const std::vector<MathCase<float>> cases = math_cases<float>();
  const auto results = dev.alloc<float>(cases.size(), inputs.size());
  launch(math_kernel<float>(Math::fast), Items{inputs.size()}, dev.upload(inputs), results);
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_LE(worst_error(cases[i], inputs, results.row(i).download(), true).ulps, 1 << 12)
        << cases[i].name;
}

TEST_P(Conformance, ExactResultsAreExactFromMemoryAndFromConstants) {
  const Kernel exact{
      "exact", [](View<const float> in, View<float> out) {
        int at = 0;
        for (const Var<float>& one : {Var<float>(1), in[0]}) {
          for (const Var<float>& result :
               {pow(-2 * one, 3), pow(10 * one, 7.0), pow(49, one / 2), tanh(100 * one),
                cbrt(-27 * one), log10(1000 * one), log2(one / 8), exp2(10 * one),
                hypot(3 * one, 4), round(-2.5 * one), sin(1e6 * one)})
            out[at++] = result;
        }
      }};
  const auto out = dev.alloc<float>(22);
  launch(exact, Items{1}, dev.upload({1.0F}), out);
  for (const int first : {0, 11}) {
    EXPECT_EQ(out.slice(first, first + 10).download(),
              (std::vector<float>{-8, 1e7, 7, 1, -3, 3, -3, 1024, 5, -3}));
    EXPECT_FLOAT_EQ(out.read(first + 10), -0.34999350F);
  }
}

template <class T>
void expect_exact_factorials(Conformance& test, int last) {
  const auto values = test.dev.upload(counting<T>(last + 1, 1));
  test.launch(Kernel{"factorial", [](View<T> x) { x[item_id()] = tgamma(x[item_id()]); }},
              Items{last + 1}, values);
  T factorial = 1;
  for (int n = 0; n <= last; factorial *= static_cast<T>(++n))
    EXPECT_EQ(values.read(n), factorial) << n;
}

TEST_P(Conformance, EveryFactorialThatATypeHoldsIsExact) {
  expect_exact_factorials<float>(*this, 13);
  expect_exact_factorials<double>(*this, 22);
}

template <class T>
void expect_parts_as_on_the_host(Conformance& test) {
  const auto inputs = math_inputs<T>(500, 3);
  const std::vector<int> powers = tabulate<int>(std::ssize(inputs), [](int i) {
    constexpr int reach = 5 * std::numeric_limits<T>::max_exponent / 2;
    return i % 97 == 0 ? INT32_MAX : i % 97 == 1 ? INT32_MIN : i * 37 % (2 * reach) - reach;
  });
  const Kernel parts{
      "parts", [](View<const std::array<T, 2>> in, View<int> power, View<std::array<T, 2>> out) {
        const Index i = item_id();
        out[i][0] = ldexp(in[i][1], power[i]);
        out[i][1] = frexp(in[i][1], &power[i]);
      }};
  const auto exponents = test.dev.upload(powers);
  const auto out = test.dev.alloc<std::array<T, 2>>(inputs.size());
  test.launch(parts, Items{inputs.size()}, test.dev.upload(inputs), exponents, out);
  const auto got = out.download();
  const auto got_exponents = exponents.download();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const T x = inputs[i][1];
    const T scaled = std::ldexp(x, powers[i]);
    if (flushes_denormals<T>(test.dev) &&
        (std::fpclassify(x) == FP_SUBNORMAL || std::fpclassify(scaled) == FP_SUBNORMAL))
      continue;
    int exponent = 0;
    ASSERT_EQ(ulps_between(got[i][0], scaled), 0) << x << " times 2^" << powers[i];
    ASSERT_EQ(ulps_between(got[i][1], std::frexp(x, &exponent)), 0) << x;
    ASSERT_EQ(got_exponents[i], std::isfinite(x) ? exponent : 0) << x;
  }
}

TEST_P(Conformance, FrexpAndLdexpOfFloats) { expect_parts_as_on_the_host<float>(*this); }
TEST_P(Conformance, FrexpAndLdexpOfDoubles) { expect_parts_as_on_the_host<double>(*this); }

TEST_P(Conformance, FunctionsTakeVectorsAndGoInFunctionsOfTheSameName) {
  const Function own{"exp", [](Var<Vec2f> v) { return pow(exp(v), 2); }};
  const Kernel by_element{"log", [own](View<Vec2f> v) { v[0] = log(own(v[0])); }};
  const auto v = dev.upload({Vec2f{1, -3}});
  launch(by_element, Items{1}, v);
  EXPECT_FLOAT_EQ(v.read(0).x, 2);
  EXPECT_FLOAT_EQ(v.read(0).y, -6);
}

TEST_P(Conformance, ComplexNumbersBehaveAsOnTheHost) {
  using Complex = std::complex<float>;
  static constexpr int count = 14;
  const auto results = [](const auto& a, const auto& b) {
    using namespace std::complex_literals;
    using std::polar;
    using Z = std::remove_cvref_t<decltype(a)>;
    Z changed = a;
    changed *= b;
    changed -= 2.0F;
    changed.imag(changed.imag() + 1);
    return std::array<Z, count>{a + b - 1.0if,
                                a / b,
                                2.0F / a * b.real(),
                                -conj(a) * 1e30F / (b * 1e30F),
                                Z{abs(a), arg(a)},
                                Z{norm(b)},
                                exp(a),
                                log(a),
                                sqrt(a),
                                pow(a, b),
                                sin(a) + cos(b),
                                polar(abs(b), imag(a)),
                                changed,
                                real(a) * 2.0if};
  };
  const Kernel all{"all", [results](View<const Complex> in, Var<Complex> b, View<Complex, 2> out) {
                     const auto each = results(in[item_id()], b);
                     for (int k = 0; k < count; ++k)
                       out(item_id(), k) = select(b == b && b != each[k], each[k], b);
                   }};
  const std::vector<Complex> inputs{{1, 2}, {-3, 0.5}, {-4, -0.0F}, {0.25, -2}, {0, 1}};
  const auto out = dev.alloc<Complex>(inputs.size(), count);
  for (const Complex b : {Complex{0.5, -1.5}, Complex{-2, 0.25}}) {
    launch(all, Items{inputs.size()}, dev.upload(inputs), b, out);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::vector<Complex> got = out.row(i).download();
      const auto wanted = results(inputs[i], b);
      for (int k = 0; k < count; ++k)
        EXPECT_LE(std::abs(got[k] - wanted[k]), 2e-6 * std::abs(wanted[k]))
            << k << " of " << inputs[i];
    }
  }
}

}  // namespace
}  // namespace knap::test
