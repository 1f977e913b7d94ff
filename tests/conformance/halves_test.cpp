#include "support/conformance.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

/// All NaNs are alike.
template <class H>
std::vector<int> bits_of(const std::vector<H>& halves) {
  std::vector<int> bits;
  for (const H each : halves)
    bits.push_back(std::isnan(float{each}) ? -1 : std::bit_cast<uint16_t>(each));
  return bits;
}

/// A bfloat16's denormals are a float's, which a device may flush.
template <class H>
bool is_safe(const Device& dev, double x) {
  return std::same_as<H, float16> || features_of(dev.target()).f32 != Exactness::none ||
         !(std::abs(x) < 0x1p-126) || x == 0;
}

template <class H, class From>
void expect_conversion(Conformance& test, std::vector<From> values) {
  std::erase_if(values, [&](From x) { return !is_safe<H>(test.dev, static_cast<double>(x)); });
  const Kernel narrow{"narrow",
                      [](View<const From> in, View<H> out) { out[item_id()] = in[item_id()]; }};
  const auto out = test.dev.alloc<H>(values.size());
  test.launch(narrow, Items{values.size()}, test.dev.upload(values), out);
  EXPECT_EQ(bits_of(out.download()), bits_of(std::vector<H>(values.begin(), values.end())));
}

/// Halfway between neighbouring halves, and the least bit to either side.
template <class H, class From>
std::vector<From> around_ties() {
  std::vector<From> values{INFINITY, -INFINITY, NAN, -0.0, std::numeric_limits<From>::max()};
  for (int bits = 0; bits < 0x10000; bits += bits % 0x80 < 3 || bits % 0x80 > 0x7C ? 1 : 61) {
    const From here = std::bit_cast<H>(static_cast<uint16_t>(bits));
    const From step = here - std::bit_cast<H>(static_cast<uint16_t>(bits ^ 1));
    const From tie = here + step / 2;
    values.insert(values.end(),
                  {here, tie, std::nextafter(tie, From{0}), std::nextafter(tie, 2 * tie)});
  }
  return values;
}

TEST_P(Conformance, FloatsRoundToTheNearestEvenHalf) {
  expect_conversion<float16>(*this, around_ties<float16, float>());
  expect_conversion<bfloat16>(*this, around_ties<bfloat16, float>());
}

TEST_P(Conformance, DoublesAndIntegersAreRoundedToHalvesOnce) {
  std::vector<int64_t> integers{0, 1, 2049, 2051, 65519, 65520, INT64_MIN, INT64_MAX};
  for (int shift = 0; shift < 54; ++shift) {
    for (const int64_t off : {-1, 0, 1})
      integers.insert(integers.end(),
                      {(int64_t{0x101} << shift) + off, off - (int64_t{0x103} << shift)});
  }
  expect_conversion<float16>(*this, integers);
  expect_conversion<bfloat16>(*this, integers);
  expect_conversion<bfloat16>(*this, std::vector<uint32_t>(integers.begin(), integers.end()));
  expect_conversion<float16>(*this, around_ties<float16, double>());
  expect_conversion<bfloat16>(*this, around_ties<bfloat16, double>());
}

template <class H>
void expect_arithmetic(Conformance& test) {
  static constexpr int count = 8;
  const auto results = [](const auto& a, const auto& b) {
    using V = std::remove_cvref_t<decltype(a)>;
    static_assert(std::same_as<decltype(a * 2), V> &&
                  std::same_as<detail::Held<decltype(a * 2.0F)>, float>);
    V total = a;
    total += 1;
    return std::array<V, count>{a + b, a - b, a * b,    a / b,
                                -a,    total, a * 0.1F, V(a < b) + (a == b) * 2};
  };
  const Kernel all{"all", [results](View<const H> a, View<const H> b,
                                    View<std::array<H, count>> out, View<float> wide) {
                     const Index i = item_id();
                     const auto each = results(a[i], b[i]);
                     for (int k = 0; k < count; ++k) out[i][k] = each[k];
                     wide[i] = a[i];
                   }};
  std::array<std::vector<H>, 2> in;
  std::vector<H> wanted;
  for (int i = 0; i < 0x10000; i += test.is_fast() ? 1 : 8) {
    const H a = std::bit_cast<H>(static_cast<uint16_t>(i));
    const H b = std::bit_cast<H>(static_cast<uint16_t>(i % 3 == 0 ? i * 7919 : i + i % 1021));
    const auto each = results(a, b);
    const auto safe = [&](double x) { return is_safe<H>(test.dev, x); };
    // Such a device may also divide by way of a reciprocal.
    if (!std::ranges::all_of(std::array{1.0 * a * b, 1.0 * a / b, 0.1 * a, 1.0 / b, 1.0 * a - b,
                                        1.0 * a + b, 1.0 * b},
                             safe))
      continue;
    in[0].push_back(a);
    in[1].push_back(b);
    wanted.insert(wanted.end(), each.begin(), each.end());
  }
  const auto out = test.dev.alloc<std::array<H, count>>(in[0].size());
  const auto wide = test.dev.alloc<float>(in[0].size());
  test.launch(all, Items{in[0].size()}, test.dev.upload(in[0]), test.dev.upload(in[1]), out, wide);
  std::vector<H> got;
  for (const auto& each : out.download()) got.insert(got.end(), each.begin(), each.end());
  EXPECT_EQ(bits_of(got), bits_of(wanted));
  EXPECT_TRUE(std::ranges::equal(wide.download(), in[0], [](float x, float y) {
    return x == y || (std::isnan(x) && std::isnan(y));
  }));
}

TEST_P(Conformance, Float16ArithmeticIsThatOfTheHost) { expect_arithmetic<float16>(*this); }
TEST_P(Conformance, Bfloat16ArithmeticIsThatOfTheHost) { expect_arithmetic<bfloat16>(*this); }

/// Integers at and beside the ties between halves, of every size.
template <class H, class N>
std::vector<N> hard_integers() {
  constexpr uint64_t tie = (1 << std::numeric_limits<H>::digits) + 1;
  std::vector<N> integers{0, 1, 3, std::numeric_limits<N>::min(), std::numeric_limits<N>::max()};
  for (size_t shift = 0; shift < 8 * sizeof(N); ++shift) {
    for (const uint64_t each : {tie << shift, (tie + 2) << shift, (tie << shift) + 1,
                                (tie << shift) - 1, (uint64_t{1} << shift) + 1})
      integers.push_back(static_cast<N>(integers.size() % 3 == 0 ? 0 - each : each));
  }
  return integers;
}

template <class H, class N>
void expect_arithmetic_with_integers(Conformance& test) {
  static constexpr int count = 10;
  const auto results = [](const auto& h, const auto& n) {
    using V = std::remove_cvref_t<decltype(h)>;
    V total = h;
    total -= n;
    return std::array<V, count>{h + n,
                                n - h,
                                h * n,
                                h / n,
                                n / h,
                                total,
                                h / 100000,
                                2049 + h,
                                V(h < n) + (n == h) * 2 + (h >= 65537) * 4,
                                V(V(n) > n) + (V(n) != n) * 2};
  };
  const Kernel all{"all",
                   [results](View<const H> h, View<const N> n, View<std::array<H, count>> out) {
                     const auto each = results(h[item_id()], n[item_id()]);
                     for (int k = 0; k < count; ++k) out[item_id()][k] = each[k];
                   }};
  std::vector<H> halves;
  std::vector<N> integers;
  std::vector<H> wanted;
  std::mt19937 engine(3);
  for (const N n : hard_integers<H, N>()) {
    const auto any = [&] { return std::bit_cast<H>(static_cast<uint16_t>(engine())); };
    const H tiny = std::numeric_limits<H>::min();
    for (const H h : {H(0), H(-0.0), H(1), H(INFINITY), tiny, -tiny, H(n), -H(n), any(), any()}) {
      const auto safe = [&](double x) { return is_safe<H>(test.dev, x); };
      if (!std::ranges::all_of(std::array{1.0 * h, 1.0 * h / n, 1.0 * n / h}, safe)) continue;
      halves.push_back(h);
      integers.push_back(n);
      std::ranges::copy(results(h, n), std::back_inserter(wanted));
    }
  }
  const auto out = test.dev.alloc<std::array<H, count>>(halves.size());
  test.launch(all, Items{halves.size()}, test.dev.upload(halves), test.dev.upload(integers), out);
  std::vector<H> got;
  for (const auto& each : out.download()) got.insert(got.end(), each.begin(), each.end());
  const std::vector<int> got_bits = bits_of(got);
  const std::vector<int> wanted_bits = bits_of(wanted);
  for (size_t i = 0; i < got.size(); ++i) {
    if (!is_safe<H>(test.dev, wanted[i])) continue;
    // Without double, arithmetic may round twice. The last two results are comparisons.
    const bool is_exact = test.dev.target().has_double || i % count >= count - 2;
    ASSERT_NEAR(got_bits[i], wanted_bits[i], is_exact ? 0 : 1)
        << i % count << " of " << float{halves[i / count]} << " and " << integers[i / count];
  }
}

TEST_P(Conformance, Float16WithIntegersIsAsOnTheHost) {
  expect_arithmetic_with_integers<float16, int16_t>(*this);
  expect_arithmetic_with_integers<float16, int64_t>(*this);
}

TEST_P(Conformance, Bfloat16WithIntegersIsAsOnTheHost) {
  expect_arithmetic_with_integers<bfloat16, int32_t>(*this);
  expect_arithmetic_with_integers<bfloat16, uint64_t>(*this);
}

TEST_P(Conformance, AnIntegerIsNotRoundedBeforeItMeetsAHalf) {
  const Kernel mixed{"mixed", [](Var<float16> h, Var<bfloat16> tiny, Var<int> n, View<float> out) {
                       out[0] = h / 100000;
                       out[1] = h / n;
                       out[2] = fma(h, -333, n);
                       out[3] = fma(n, n / 1000, tiny) / 65536;
                       out[4] = tiny + 257;
                       out[5] = 259 - tiny;
                       out[6] = (Var<Vec<float16, 2>>{h, h} / n)[1];
                     }};
  const auto out = dev.alloc<float>(7);
  launch(mixed, Items{1}, 300, 1e-30F, 100000, out);
  const float small = float16(0.003);
  EXPECT_EQ(out.download(), (std::vector<float>{small, small, 100, 153, 258, 258, small}));
}

TEST_P(Conformance, HalvesAsConstantsArgumentsAndInFunctions) {
  const Function twice{"twice", [](Var<float16> x) { return 2 * x; }};
  const Kernel mixed{"mixed", [twice](Var<float16> given, Var<bfloat16> brain, View<int> out) {
                       out[0] = bit_cast<uint16_t>(cast<float16>(1 + 3 * 0x1p-11F));
                       out[1] = Var<float16>(NAN) <= 2;
                       out[2] = cast<int>(twice(given) * brain);
                       out[3] = bit_cast<int16_t>(exp(given));
                       out[4] = isinf(given * 30000) && !isnan(given) && signbit(-brain);
                       out[5] =
                           cast<int>(dot(Var<Vec<float16, 2>>{given, 1}, Vec<float16, 2>{2, 4}));
                       out[6] = bit_cast<uint16_t>(cast<bfloat16>(max(given, sqrt(given))));
                     }};
  const auto out = dev.alloc<int>(7);
  launch(mixed, Items{1}, 2.5F, 3, out);
  EXPECT_EQ(out.download(), (std::vector{0x3C02, 0, 15, 0x4A17, 1, 9, 0x4020}));
}

TEST_P(Conformance, HalvesGoThroughSharedMemoryAndShuffles) {
  const Kernel share{"share", [](View<float16> x) {
                       const Shared<float16> copy(40);
                       copy[local_id()] = x[local_id()];
                       barrier();
                       x[local_id()] =
                           workgroup::inclusive_scan(copy[39 - local_id()], std::plus<>{});
                     }};
  const auto x = dev.upload(tabulate<float16>(40, [](int i) { return i * 0.5; }));
  launch(share, Groups{1, 40}, x);
  EXPECT_EQ(bits_of(x.download()),
            bits_of(tabulate<float16>(40, [](int i) { return (i + 1) * (78 - i) * 0.25; })));
}

}  // namespace
}  // namespace knap::test
