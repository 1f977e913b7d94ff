// Scalar operations at the edges of every type, against plain C++.
#include <bit>
#include <clocale>
#include <cmath>
#include <limits>

#include "platform/fma.hpp"
#include "support/conformance.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
std::vector<T> edges() {
  if constexpr (std::floating_point<T>) {
    return {0,
            -T{0},
            1,
            T(-2.5),
            T(0.5),
            T(300.7),
            T(3e9),
            T(-1e20),
            Limits<T>::infinity(),
            Limits<T>::quiet_NaN()};
  } else {
    return {0, 1, 3, 33, T(-1), T(-7), Limits<T>::max(), Limits<T>::min()};
  }
}

template <class T>
bool same(T a, T b) {
  if constexpr (std::floating_point<T>) {
    return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
  } else {
    return a == b;
  }
}

template <class T>
Var<bool> same(const Var<T>& a, T b) {
  if constexpr (std::floating_point<T>) {
    return std::isnan(b) ? isnan(a) : a == b && signbit(a) == std::signbit(b);
  } else {
    return a == b;
  }
}

bool has_exact_floats(const Device& dev) {
  const Features& features = features_of(dev.target());
  return std::min(features.f32, features.f64) == Exactness::full;
}

/// Vulkan promises no more of a double than of a float.
auto is_close(const auto& value, double wanted) {
  using std::abs;
  return abs(value - wanted) <= 4 * Limits<float>::epsilon() * abs(wanted);
}

/// Checks `device(a, b)` against `host(a, b)` for all pairs of edge values, as loaded operands and
/// as constants, and for some with only `b` a constant. The first few results may be
/// approximations, on a device without exact floats.
template <class T, class Out, class OnDevice, class OnHost>
void check_pairs(Conformance& test, OnDevice device, OnHost host, int inexact_results = 0) {
  const std::vector<T> values = edges<T>();
  const int n = static_cast<int>(values.size());
  const int results = static_cast<int>(host(values[0], values[0]).size());
  const std::array constants{values[0], values[4]};
  const bool is_exact = has_exact_floats(test.dev);
  const auto body = [=](View<const T> in, View<Out, 3> out, View<int> first_wrong_fold) {
    const Index i = local_id();
    const auto store = [&](const Index& row, const Var<T>& b) {
      const std::vector<Var<Out>> all = device(in[i], b);
      for (int k = 0; k < results; ++k) out(row, k, i) = all[k];
    };
    for (auto row : range(n)) store(row, in[(i + row) % n]);
    for (int c = 0; c < 2; ++c) store(n + c, constants[c]);

    Var<int> wrong = -1;  // as the decimal digits of a, b and the result's number
    for (int pair = n * n - 1; pair >= 0; --pair) {
      const std::vector<Var<Out>> all = device(values[pair / n], values[pair % n]);
      const std::vector<Out> wanted = host(values[pair / n], values[pair % n]);
      for (int k = 0; k < results; ++k) {
        Var<bool> is_right = same(all[k], wanted[k]);
        if constexpr (std::floating_point<Out>) {
          if (!is_exact && k < inexact_results) is_right = is_right || is_close(all[k], wanted[k]);
        }
        wrong = select(is_right, wrong, pair / n * 1000 + pair % n * 100 + k);
      }
    }
    if_(i == 0, [&] { first_wrong_fold[0] = wrong; });
  };
  const auto out = test.dev.alloc<Out>(n + 2, results, n);
  const auto first_wrong_fold = test.dev.alloc<int>(1);
  test.launch(Kernel{"pairs", body, {.math = is_exact ? Math::reproducible : Math::precise}},
              Groups{1, n}, test.dev.upload(values), out, first_wrong_fold);

  EXPECT_EQ(first_wrong_fold.read(0), -1);
  const std::vector<Out> got = out.download();
  for (int row = 0; row < n + 2; ++row) {
    for (int i = 0; i < n; ++i) {
      const T b = row < n ? values[(i + row) % n] : constants[row - n];
      const std::vector<Out> wanted = host(values[i], b);
      for (int k = 0; k < results; ++k) {
        const Out value = got[(row * results + k) * n + i];
        ASSERT_TRUE(same(value, wanted[k]) ||
                    (!is_exact && k < inexact_results && is_close(value, wanted[k])))
            << "result " << k << " of " << +values[i] << " and " << +b << " in row " << row
            << " is " << +value << ", not " << +wanted[k];
      }
    }
  }
}

template <class T>
void check_integers(Conformance& test) {
  using P = decltype(+T{});
  using U = std::make_unsigned_t<P>;
  using Bits = std::make_unsigned_t<T>;
  check_pairs<T, P>(
      test,
      [](const Var<T>& a, const Var<T>& b) -> std::vector<Var<P>> {
        return {a + b,  a - b,       a * b,          a / b,          a % b,      a << b,
                a >> b, a & b,       a | b,          a ^ b,          -a,         ~a,
                abs(a), min(a, b),   max(a, b),      a < b,          a >= b,     a == b,
                !a,     popcount(a), countl_zero(a), countr_zero(a), rotl(a, b), rotr(a, b)};
      },
      [](T a, T b) {
        const P x = a;
        const P y = b;
        const int shift = static_cast<int>(U(y) % (8 * sizeof(P)));
        const bool by_minus_one = std::cmp_equal(y, -1);
        const int turn = static_cast<int>(U(y) % (8 * sizeof(T)));
        return std::vector<P>{P(U(x) + U(y)),
                              P(U(x) - U(y)),
                              P(U(x) * U(y)),
                              y == 0         ? 0
                              : by_minus_one ? P(0 - U(x))
                                             : x / y,
                              y == 0         ? x
                              : by_minus_one ? 0
                                             : x % y,
                              P(U(x) << shift),
                              x >> shift,
                              x & y,
                              x | y,
                              x ^ y,
                              P(0 - U(x)),
                              ~x,
                              std::cmp_less(x, 0) ? P(0 - U(x)) : x,
                              std::min(x, y),
                              std::max(x, y),
                              x < y,
                              x >= y,
                              x == y,
                              x == 0,
                              P(std::popcount(Bits(a))),
                              P(std::countl_zero(Bits(a))),
                              P(std::countr_zero(Bits(a))),
                              T(std::rotl(Bits(a), turn)),
                              T(std::rotr(Bits(a), turn))};
      });
}

TEST_P(Conformance, SmallIntegers) {
  check_integers<int8_t>(*this);
  check_integers<uint16_t>(*this);
}

TEST_P(Conformance, Integers32) {
  check_integers<int32_t>(*this);
  check_integers<uint32_t>(*this);
}

TEST_P(Conformance, Integers64) {
  check_integers<int64_t>(*this);
  check_integers<uint64_t>(*this);
}

template <class T>
void check_floats(Conformance& test) {
  check_pairs<T, T>(
      test,
      [](const Var<T>& a, const Var<T>& b) -> std::vector<Var<T>> {
        return {a / b,     sqrt(a), fma(a, b, b), a * b + a, a + b,    a - b,    a * b,
                -a,        abs(a),  floor(a),     ceil(a),   trunc(a), rint(a),  min(a, b),
                max(a, b), a < b,   !(a >= b),    a != b,    isnan(a), isinf(a), isfinite(a)};
      },
      [](T a, T b) {
        const bool zeros = a == 0 && b == 0;
        const volatile T product = a * b;
        return std::vector<T>{a / b,
                              std::sqrt(a),
                              platform::fma(a, b, b),
                              product + a,
                              a + b,
                              a - b,
                              a * b,
                              -a,
                              std::abs(a),
                              std::floor(a),
                              std::ceil(a),
                              std::trunc(a),
                              std::rint(a),
                              zeros ? (std::signbit(a) ? a : b) : std::fmin(a, b),
                              zeros ? (std::signbit(a) ? b : a) : std::fmax(a, b),
                              T(a < b),
                              T(!(a >= b)),
                              T(a != b),
                              T(std::isnan(a)),
                              T(std::isinf(a)),
                              T(std::isfinite(a))};
      },
      4);
}

TEST_P(Conformance, Floats) {
  check_floats<float>(*this);
  check_floats<double>(*this);
}

template <class To, class From>
uint64_t saturated(From x) {
  const long double wide = std::isnan(x) ? 0 : std::trunc(x);
  return static_cast<uint64_t>(
      static_cast<To>(std::clamp<long double>(wide, Limits<To>::min(), Limits<To>::max())));
}

template <class T>
void check_float_to_integer(Conformance& test) {
  check_pairs<T, uint64_t>(
      test,
      [](const Var<T>& a, const Var<T>&) -> std::vector<Var<uint64_t>> {
        return {cast<int8_t>(a),   cast<uint8_t>(a), cast<int16_t>(a),  cast<int32_t>(a),
                cast<uint32_t>(a), cast<int64_t>(a), cast<uint64_t>(a), cast<bool>(a)};
      },
      [](T a, T) {
        return std::vector{saturated<int8_t>(a),   saturated<uint8_t>(a),  saturated<int16_t>(a),
                           saturated<int32_t>(a),  saturated<uint32_t>(a), saturated<int64_t>(a),
                           saturated<uint64_t>(a), uint64_t{a != 0}};
      });
}

TEST_P(Conformance, FloatToIntegerSaturates) {
  check_float_to_integer<float>(*this);
  check_float_to_integer<double>(*this);
}

TEST_P(Conformance, IntegerConversions) {
  check_pairs<int64_t, double>(
      *this,
      [](const Var<int64_t>& a, const Var<int64_t>&) -> std::vector<Var<double>> {
        return {cast<int8_t>(a),
                cast<uint8_t>(a),
                cast<uint16_t>(cast<int8_t>(a)),
                cast<int32_t>(a),
                cast<float>(cast<uint32_t>(a)),
                cast<float>(a),
                cast<uint64_t>(a),
                cast<bool>(cast<uint8_t>(a))};
      },
      [](int64_t a, int64_t) {
        return std::vector<double>{double(int8_t(a)),           double(uint8_t(a)),
                                   double(uint16_t(int8_t(a))), double(int32_t(a)),
                                   float(uint32_t(a)),          float(a),
                                   double(uint64_t(a)),         double(uint8_t(a) != 0)};
      });
}

TEST_P(Conformance, GapsInCppAreClosed) {
  const auto rules = [](View<int64_t> out, Var<int> minus_seven, Var<int> most, Var<uint32_t> three,
                        Var<float> low) {
    const std::vector<Var<int64_t>> all{
        minus_seven % 3,      three << 33,           most + 1,
        most + 1 > most,      minus_seven / 0,       minus_seven % 0,
        (most + 1) / -1,      (most + 1) % -1,       cast<uint32_t>(low),
        cast<int>(sqrt(low)), cast<int>(low * -1e20)};
    for (size_t i = 0; i < all.size(); ++i) out[i] = all[i];
  };
  const std::vector<int64_t> wanted{-1, 6, INT32_MIN, 0, 0, -7, INT32_MIN, 0, 0, 0, INT32_MAX};
  const auto out = dev.alloc<int64_t>(wanted.size());
  launch(Kernel{"rules", rules}, Items{1}, out, -7, INT32_MAX, 3, -2.5);
  EXPECT_EQ(out.download(), wanted);
  EXPECT_EQ(run_one<int64_t>(11, [=](View<int64_t> view) { rules(view, -7, INT32_MAX, 3, -2.5); }),
            wanted);
}

struct CommaForPoint : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_P(Conformance, ConstantsKeepTheirBitsInAnyLocale) {
  const std::vector<uint64_t> doubles{0x7FF0000000000000,
                                      0xFFF0000000000000,
                                      0x7FF8000000000123,
                                      0x8000000000000000,
                                      0,
                                      0x3FF0000000000001,
                                      1,
                                      0x40C81C8000000000};
  const std::vector<uint32_t> floats{0x7F800000, 0xFFC00123, 0x80000000, 0,
                                     0x3F800001, 1,          0x7F7FFFFF, 0x4B800000};
  const Kernel kernel{"constants", [=](View<double> d, View<float> f, View<int64_t> i) {
                        for (size_t k = 0; k < doubles.size(); ++k) {
                          d[k] = std::bit_cast<double>(doubles[k]);
                          f[k] = std::bit_cast<float>(floats[k]);
                        }
                        i[0] = cast<int>(i[0]) + INT32_MIN;
                        i[1] += INT64_MIN;
                      }};
  const auto d = dev.alloc<double>(doubles.size());
  const auto f = dev.alloc<float>(floats.size());
  const auto i = dev.zeros<int64_t>(2);
  const std::locale before =
      std::locale::global(std::locale(std::locale::classic(), new CommaForPoint));
  launch(kernel, Items{1}, d, f, i);
  std::locale::global(before);
  for (size_t k = 0; k < doubles.size(); ++k) {
    EXPECT_EQ(std::bit_cast<uint64_t>(d.read(k)), doubles[k]);
    EXPECT_EQ(std::bit_cast<uint32_t>(f.read(k)), floats[k]);
  }
  EXPECT_EQ(i.download(), (std::vector<int64_t>{INT32_MIN, INT64_MIN}));
}

TEST_P(Conformance, BitCastsAndPromotedBytes) {
  const Kernel kernel{
      "pack", [](View<const uint8_t> bytes, View<float> out) {
        const Var<uint32_t> word = (bytes[3] << 24) | 0U;
        out[0] = bit_cast<float>(word | (bytes[2] << 16) | (bytes[1] << 8) | bytes[0]);
        out[1] = bit_cast<double>(bit_cast<int64_t>(cast<double>(out[0])) ^ INT64_MIN);
        out[2] = clamp(sqrt(out[1]), 2.0, 3.0) + signbit(out[1]);
      }};
  const auto out = dev.alloc<float>(3);
  launch(kernel, Items{1}, dev.upload<uint8_t>({0, 0, 0xC0, 0x3F}), out);
  EXPECT_EQ(out.download(), (std::vector{1.5F, -1.5F, 3.0F}));
}

template <class A, class B>
using Sum = decltype(std::declval<A>() + std::declval<B>());
static_assert(std::same_as<Sum<Var<float>, double>, Var<float>>);
static_assert(std::same_as<Sum<Var<float>, Var<double>>, Var<double>>);
static_assert(std::same_as<Sum<float, Var<int>>, Var<float>>);
static_assert(std::same_as<Sum<Var<int8_t>, Var<int8_t>>, Var<int>>);
static_assert(std::same_as<Sum<Var<uint32_t>, int>, Var<uint32_t>>);
static_assert(std::same_as<Sum<Var<uint32_t>, Index>, Index>);
static_assert(std::derived_from<Sum<Var<uint8_t>, Var<uint8_t>>, Var<int>>);

}  // namespace
}  // namespace knap::test
