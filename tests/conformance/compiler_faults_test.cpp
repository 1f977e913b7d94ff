// Kernels on which the fuzzer caught a vendor's compiler or knap's own.
#include <thread>

#include "platform/files.hpp"
#include "platform/process.hpp"
#include "platform/temporary_folder.hpp"
#include "support/conformance.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, ABoolsBitsAreATinyFloat) {
  const auto x = dev.upload({7, 7});
  const Kernel tiny{"tiny", [](View<int> v) {
                      const Var<float> f = bit_cast<float>(cast<int>(v[0] != 0));
                      v[0] = cast<int>(f);
                    }};
  launch(tiny, Items{1}, x);
  EXPECT_EQ(x.read(0), 0);
}

TEST_P(Conformance, TheLowHalfOfAFloatMadeAnInteger) {
  const auto x = dev.upload({0x1p33F + 0x1p12F, -0x1p40F - 0x1p20F});
  const auto out = dev.alloc<int>(2);
  const Kernel low{"low", [](View<const float> in, View<int> halves) {
                     halves[0] = cast<int>(cast<uint64_t>(in[0]));
                     halves[1] = cast<int>(cast<int64_t>(in[1]));
                   }};
  launch(low, Items{1}, x, out);
  EXPECT_EQ(out.download(), (std::vector{1 << 12, -(1 << 20)}));
}

TEST_P(Conformance, ZeroLessAnIntegerZeroIsPositive) {
  const auto x = dev.upload({0, 7});
  const Kernel less{"less", [](View<int> v) { v[1] = bit_cast<int>(0.0F - cast<float>(v[0])); }};
  launch(less, Items{1}, x);
  EXPECT_EQ(x.read(1), 0);
}

TEST_P(Conformance, HalfWordsReadOneByOneAndWrittenInPairs) {
  const auto x = dev.upload<int16_t>({1, 0});
  const Kernel grow{"grow", [](View<int16_t> v, Var<int> rounds) {
                      for ([[maybe_unused]] auto round : range(rounds)) {
                        const Var<int16_t> first = v[2 * item_id()];
                        v[2 * item_id()] = 3 * first;
                        v[2 * item_id() + 1] = first;
                      }
                    }};
  launch(grow, Groups{1, 1}, x, 4);
  EXPECT_EQ(x.download(), (std::vector<int16_t>{81, 27}));
}

TEST_P(Conformance, ItemsPartWaysAfterABarrierInABranch) {
  const Kernel part{"part", [](View<int> x, Var<bool> waits) {
                      Var<int> result = 5;
                      if_(waits, [&] {
                        barrier();
                        if_(x[item_id()] % 3 == 0, [&] { return_(); });
                        result = 9;
                      });
                      x[item_id()] = result;
                    }};
  const auto x = dev.upload(counting<int>(5));
  launch(part, Groups{1, 5}, x, true);
  EXPECT_EQ(x.download(), (std::vector{0, 9, 9, 3, 9}));
}

TEST_P(Conformance, ItemsPartWaysBeforeAnEarlyExitAndBeforeTheEnd) {
  const Kernel reverse{"reverse", [](View<int> x, View<int> skipped, Var<int> size) {
                         const Shared<int> held{8};
                         held[local_id()] = x[item_id()];
                         barrier();
                         if_(held[0] < 0, [&] {
                           if_(local_id() == 0, [&] { atomic_add(skipped[0], 1); });
                           return_();
                         });
                         barrier();
                         const Var<int> mirrored = held[7 - local_id()];
                         if_(local_id() < size, [&] { x[item_id()] = mirrored; });
                       }};
  const auto x = dev.upload(counting<int>(16, -8));
  const auto skipped = dev.zeros<int>(1);
  launch(reverse, Groups{2, 8}, x, skipped, 3);
  EXPECT_EQ(x.download(), (std::vector{-8, -7, -6, -5, -4, -3, -2, -1, 7, 6, 5, 3, 4, 5, 6, 7}));
  EXPECT_EQ(skipped.download(), std::vector{1});
}

TEST_P(Conformance, ASmallNegativeFloatThroughAnIntegerIsPositiveZero) {
  const auto x = dev.upload(std::vector(20, -0.5F));
  const Kernel whole{"whole", [](View<float> v, Var<float> one) {
                       const Index i = item_id();
                       v[i] = select(i == 0, cast<float>(cast<int>(one)),
                                     cast<float>(cast<int>(v[i])));
                     }};
  launch(whole, Items{20}, x, -0.5F);
  for (const float each : x.download()) EXPECT_EQ(std::bit_cast<uint32_t>(each), 0);
}

TEST_P(Conformance, ALoopDownToANegatedRemainder) {
  const Kernel down{"down", [](View<const uint8_t> in, View<int> out) {
                      Var<int> digits;
                      for ([[maybe_unused]] auto i : range(0, -(in[item_id()] % 5), -1))
                        digits = digits * 10 + 1;
                      out[item_id()] = digits;
                    }};
  const auto out = dev.alloc<int>(5);
  launch(down, Groups{1, 5}, dev.upload(counting<uint8_t>(5, 250)), out);
  EXPECT_EQ(out.download(), (std::vector{0, 1, 11, 111, 1111}));
}

TEST_P(Conformance, LoopsByEachStepToANegatedBound) {
  for (const int step : {-3, -1, 2, 7}) {
    const Kernel count{"count", [=](View<const int> in, View<int> out) {
                         const Var<int> x = in[item_id()];
                         Var<int> rounds, k;
                         while_([&] { return step < 0 ? k > -x : k < -x; },
                                [&] {
                                  rounds += 100;
                                  k += step;
                                });
                         for ([[maybe_unused]] auto i : range(0, -x, step)) rounds += 1;
                         out[item_id()] = rounds;
                       }};
    const auto in = tabulate<int>(40, [&](int i) { return step < 0 ? i : -i; });
    const auto out = dev.alloc<int>(40);
    launch(count, Groups{1, 40}, dev.upload(in), out);
    const int stride = std::abs(step);
    EXPECT_EQ(out.download(),
              tabulate<int>(40, [&](int i) { return (i + stride - 1) / stride * 101; }));
  }
}

TEST_P(Conformance, AStepOfZeroCountsNoRounds) {
  const Kernel count{
      "count", [](View<const uint32_t> in, View<uint32_t> out) {
        const Var<int> step = cast<int>(in[item_id()] % 5U) - 2;
        const Var<int> middle = cast<int>(in[0] % 7U);
        Var<uint32_t> rounds;
        for ([[maybe_unused]] auto i : range(middle + 4, middle + local_id() % 5 * 2, step))
          rounds += 1U;
        out[item_id()] = rounds;
      }};
  const auto out = dev.alloc<uint32_t>(5);
  launch(count, Groups{1, 5}, dev.upload<uint32_t>({0, 2, 2, 3, 2}), out);
  EXPECT_EQ(out.download(), (std::vector{2U, 0U, 0U, 2U, 0U}));
}

TEST_P(Conformance, TheSmallestFloatTruncatesToZero) {
  const Kernel truncate{"truncate", [](View<const float> in, View<uint32_t> out) {
                          const Var<float> tiny = bit_cast<float>(cast<int>(in[item_id()] >= 0));
                          out[item_id()] = cast<uint32_t>(tiny) % 3U + 7U;
                        }};
  const auto out = dev.zeros<uint32_t>(2);
  launch(truncate, Items{2}, dev.upload({1.0F, -1.0F}), out);
  EXPECT_EQ(out.download(), (std::vector{7U, 7U}));
}

TEST_P(Conformance, ALoopByTwosBetweenNegatedBounds) {
  const Kernel twos{"twos", [](View<const uint8_t> in, View<int> out, Var<bool> short_) {
                      const Var<int> from = in[item_id()];
                      Var<int> digits;
                      for ([[maybe_unused]] auto i : range(-from - 4, -(from + short_ * 2), 2))
                        digits = digits * 10 + 1;
                      out[item_id()] = digits;
                    }};
  const auto out = dev.alloc<int>(2);
  launch(twos, Groups{1, 2}, dev.upload<uint8_t>({0, 255}), out, true);
  EXPECT_EQ(out.download(), (std::vector{1, 1}));
}

TEST_P(Conformance, LoopsUpToANegatedChoice) {
  const Kernel up{"up", [](View<const int64_t> in, View<int> out) {
                    const Index x = in[item_id()];
                    const Index end = -select(x >= 5, x - 5, -min(5 - x, 1000));
                    Var<int> digits;
                    for ([[maybe_unused]] auto i : range(end)) digits = digits * 10 + 1;
                    Index k;
                    while_([&] { return k < end; },
                           [&] {
                             digits = digits * 10 + 2;
                             ++k;
                           });
                    out[item_id()] = digits;
                  }};
  const auto out = dev.alloc<int>(3);
  launch(up, Groups{1, 3}, dev.upload<int64_t>({1, 3, 7}), out);
  EXPECT_EQ(out.download(), (std::vector{11112222, 1122, 0}));
}

/// Forms that a compiler turns into single operations of its own. `T` is unsigned.
template <class T, class V>
std::vector<V> idioms(const V& a, const V& b) {
  using Signed = std::make_signed_t<T>;
  const auto as = []<class U>(U, const auto& x) {
    if constexpr (std::same_as<V, T>) {
      return static_cast<U>(x);
    } else {
      return cast<U>(x);
    }
  };
  const auto wrapped = [&](const auto& x) { return as(T{}, x); };
  const auto wide = [&](const V& x) { return as(int64_t{}, as(Signed{}, x)) >> (sizeof(T) / 8); };
  constexpr T top = std::numeric_limits<T>::max();
  constexpr int64_t limit = top / 2;
  const V sum = wrapped(a + b), difference = wrapped(a - b);
  return {wrapped(max(a, b) - b),
          wrapped(a - min(a, b)),
          wrapped(max(a, T{7}) - T{7}),
          select(a > b, difference, T{0}),
          select(a != T{0}, wrapped(a - T{1}), T{0}),
          select(sum < a, top, sum),
          select(a == top, top, wrapped(a + T{1})),
          select(a > b, difference, wrapped(b - a)),
          select(as(Signed{}, a) < Signed{0}, wrapped(T{0} - a), a),
          wrapped(clamp(wide(a) + wide(b), -limit - 1, limit)),
          wrapped(clamp(wide(a) - wide(b), -limit - 1, limit)),
          wrapped(a << 3 | a >> (8 * sizeof(T) - 3)),
          wrapped(a << (4 * sizeof(T)) | a >> (4 * sizeof(T))),
          wrapped(as(uint16_t{}, as(uint16_t{}, a) * 256 + as(uint16_t{}, a) / 256))};
}

template <class T>
void expect_right_idioms(Conformance& test) {
  const Device& dev = test.dev;
  const Kernel all{"idioms", [](View<const T> x, View<T, 2> out, View<double> roots) {
                     const Var<T> a = x[item_id() / 4], b = x[item_id() % 4];
                     for (int k = 0; const Var<T>& each : idioms<T>(a, b))
                       out(item_id(), k++) = each;
                     Var<T> rounds;
                     for ([[maybe_unused]] auto i : range(cast<T>(a & 7), cast<T>(b & 7)))
                       rounds += 1;
                     out(item_id(), 14) = rounds;
                     roots[item_id()] = sqrt(cast<double>(a));
                   }};
  const std::vector<T> x{0, 3, std::numeric_limits<T>::max() / 2 - 1,
                         std::numeric_limits<T>::max()};
  std::vector<T> expected;
  for (const T a : x) {
    for (const T b : x) {
      std::ranges::copy(idioms<T>(a, b), std::back_inserter(expected));
      expected.push_back(static_cast<T>(std::max(a & 7, b & 7) - (a & 7)));
    }
  }
  const auto out = dev.alloc<T>(16, 15);
  test.launch(all, Groups{1, 16}, dev.upload(x), out, dev.alloc<double>(16));
  const std::vector<T> got = out.download();
  for (size_t i = 0; i < got.size(); ++i)
    EXPECT_EQ(+got[i], +expected[i]) << "form " << i % 15 << " of " << +x[i / 60] << " and "
                                     << +x[i / 15 % 4] << " in " << sizeof(T) << " bytes";
}

// NVIDIA's Vulkan driver optimises once more if it has to link in a long routine, such as the root
// of a double or a 64-bit division.
TEST_P(Conformance, IntegerIdiomsBesideALongRoutine) {
  expect_right_idioms<uint8_t>(*this);
  expect_right_idioms<uint16_t>(*this);
  expect_right_idioms<uint32_t>(*this);
  expect_right_idioms<uint64_t>(*this);
}

TEST_P(Conformance, ProductsOfABitBesideAWideDivision) {
  const Kernel bits{"bits", [](View<int64_t> x, Var<int64_t> factor) {
                      const Local<int> picked(6);
                      for (int i = 0; i < 6; ++i) picked[i] = i / 2;
                      const Var<uint32_t> mine = cast<uint32_t>(x[item_id()]);
                      picked[cast<int>(picked[cast<int>(mine % 3U) * 2 + 1] >= 0) * 2] = 7;
                      x[item_id()] = cast<int64_t>(mine % 2U) * factor + factor / -3 + picked[2];
                    }};
  const auto x = dev.upload(counting<int64_t>(4));
  launch(bits, Items{4}, x, int64_t{300});
  EXPECT_EQ(x.download(), (std::vector<int64_t>{-93, 207, -93, 207}));
}

TEST_P(Conformance, ALongChainOfSelectsCompiles) {
  const auto swapped = [](auto a, auto b) {
    for (int round = 0; round < 60; ++round) {
      const auto keeps = a < (b ^ (round * 37 % 16));
      const auto first = select(keeps, a, b);
      b = select(keeps, b, a);
      a = first;
    }
    return a - b;
  };
  const Kernel chain{"chain", [&](View<int> x) { x[0] = swapped(Var<int>(x[0]), Var<int>(x[1])); }};
  const auto x = dev.upload({3, 9});
  launch(chain, Items{1}, x);
  EXPECT_EQ(x.read(0), swapped(3, 9));
}

TEST_P(Conformance, TheBitsOfAByteBesideAWideDivision) {
  const Kernel count{"count", [](View<const uint8_t> in, View<int64_t> out, Var<int64_t> divisor) {
                       out[2 * item_id()] = popcount(in[item_id()]);
                       out[2 * item_id() + 1] = item_id() / divisor;
                     }};
  const auto out = dev.alloc<int64_t>(2);
  launch(count, Groups{1, 1}, dev.upload<uint8_t>({255}), out, 3);
  EXPECT_EQ(out.download(), (std::vector<int64_t>{8, 0}));
}

TEST_P(Conformance, LargeDoublesLoseTheirFractions) {
  const Kernel whole{"whole", [](View<Vec3d> v) {
                       const Var<double> x = v[item_id()].x;
                       v[item_id()] = Var<Vec3d>{floor(x), ceil(x), trunc(x)};
                     }};
  const auto v = dev.upload({Vec3d{1e9 + 0.75, 0, 0}, Vec3d{-1e9 - 0.25, 0, 0}, Vec3d{1e9, 0, 0}});
  launch(whole, Items{3}, v);
  EXPECT_EQ(v.download(),
            (std::vector<Vec3d>{{1e9, 1e9 + 1, 1e9}, {-1e9 - 1, -1e9, -1e9}, {1e9, 1e9, 1e9}}));
}

// Half of the items skip the loop, and run ahead while the others wait for their atomics.
TEST_P(Conformance, ALoopOfAtomicsBeforeABarrierAndTwoCalls) {
  const Function mix{"mix", [](Var<int> a, Var<int> b) { return select(a > b, a * 3, a ^ b); }};
  const Kernel kernel{"tickets", [=](View<int> counts, View<int> marks, View<int> out, Var<int> end,
                                     Var<int> step) {
                        const Var<int> t = local_id();
                        Var<int> drawn;
                        Var<int> i = t;
                        while_([&] { return i < end; },
                               [&] {
                                 drawn += atomic_add(counts[t], 1);
                                 i += step;
                               });
                        if_(step % 3 != 0, [&] { marks[t] = t; });
                        barrier();
                        Var<int> mixed = mix(marks[31 - t], end);
                        if_(mixed >= step, [&] { mixed += mix(t, step); });
                        out[t] = drawn * 1000 + mixed;
                      }};
  const auto out = dev.alloc<int>(32);
  launch(kernel, Groups{1, 32}, dev.zeros<int>(32), dev.zeros<int>(32), out, 16, 1);
  std::vector<int> wanted;
  const auto host_mix = [](int a, int b) { return a > b ? a * 3 : a ^ b; };
  for (int t = 0; t < 32; ++t) {
    const int rounds = std::max(16 - t, 0);
    const int mixed = host_mix(31 - t, 16);
    wanted.push_back(rounds * (rounds - 1) / 2 * 1000 + mixed + (mixed >= 1 ? host_mix(t, 1) : 0));
  }
  EXPECT_EQ(out.download(), wanted);
}

TEST_P(Conformance, EarlyReturnsOfUniformValues) {
  if (!dev.target().has_double) GTEST_SKIP() << "the device has no double";
  const auto series = [](auto x) { return (((0.31 * x + 0.123) * x + 0.457) * x + 0.789) * x; };
  const Function leaf{"leaf",
                      [=](Var<double>& changed, Var<double> x, Var<double> same, Var<int> n) {
                        changed = series(x);
                        if_((n & 4) == 0, [&] { return_(same); });
                        changed = series(changed) / (1 + x * x);
                        if_((n & 1) == 0, [&] { return_(x); });
                        return series(changed);
                      }};
  const Function outer{"outer",
                       [=](Var<double>& changed, Var<double> x, Var<double> same, Var<int> n) {
                         const Var<double> first = leaf(changed, x, same, n);
                         if_((n & 2) == 0, [&] { return_(same); });
                         return series(leaf(changed, first, x, n + 1));
                       }};
  const Kernel kernel{"returns", [=](View<double> out, Var<double> same) {
                        Var<double> changed;
                        const Var<double> got = outer(changed, cast<double>(item_id()) / 64, same,
                                                      cast<int>(item_id()));
                        out[item_id()] = got + changed;
                      }};
  const auto out = dev.alloc<double>(64);
  launch(kernel, Items{64}, out, 0.25);
  const auto host_leaf = [&](double& changed, double x, double same, int n) {
    changed = (n & 4) == 0 ? series(x) : series(series(x)) / (1 + x * x);
    return (n & 4) == 0 ? same : (n & 1) == 0 ? x : series(changed);
  };
  const std::vector<double> got = out.download();
  for (int n = 0; n < 64; ++n) {
    double changed = 0;
    const double first = host_leaf(changed, n / 64.0, 0.25, n);
    const double result = (n & 2) == 0 ? 0.25 : series(host_leaf(changed, first, n / 64.0, n + 1));
    EXPECT_NEAR(got[n], result + changed, 1e-9) << "for item " << n;
  }
}

TEST_P(Conformance, AnExchangeOfAConvertedDouble) {
  const auto x = dev.zeros<double>(3);
  launch(Kernel{"exchange",
                [](View<const uint8_t> in, View<double> out) {
                  atomic_exchange(out[group_id()], cast<double>(in[group_id()]));
                }},
         Groups{3, 1}, dev.upload<uint8_t>({1, 2, 255}), x);
  EXPECT_EQ(x.download(), (std::vector{1.0, 2.0, 255.0}));
}

// The scan of a last tile that is not full has a loop in a branch, and then tests what it read.
TEST_P(Conformance, AShortLastRunOfKeys) {
  const auto runs = reduce_by_key(dev.upload({0, 0, 0, 1, 1, 1, 2, 2, 2, 3}), iota<int>(dev, 10));
  EXPECT_EQ(runs.second.download(), (std::vector{3, 12, 21, 9}));
}

TEST_P(Conformance, TwoBitCastsBetweenIntegers) {
  const auto x = dev.upload({0xFFFFFFF9U, 0U});
  const Kernel twice{"twice",
                     [](View<uint32_t> v) { v[1] = bit_cast<int>(bit_cast<float>(v[0])) / 2; }};
  launch(twice, Items{1}, x);
  EXPECT_EQ(x.read(1), 0xFFFFFFFDU);
}

TEST_P(Conformance, AMaskThatIsKnownWhileCompiling) {
  const Kernel few{"few", [](View<const float> in, View<int> out) {
                     if_(cast<uint32_t>(in[2 * item_id() + 1]) % int64_t{3} == 1, [&] {
                       out[item_id()] = 1;
                       return_();
                     });
                     out[item_id()] = 2;
                   }};
  const auto out = dev.alloc<int>(6);
  launch(few, Groups{2, 3}, dev.upload(counting<float>(12)), out);
  EXPECT_EQ(out.download(), (std::vector{1, 2, 2, 1, 2, 2}));
}

TEST_P(Conformance, ProcessesBuildTheSameKernelAtOnce) {
  if (!KNAP_IS_ON_LINUX) GTEST_SKIP() << "it starts its own program, as only Linux itself can";
  const platform::TemporaryFolder caches;
  const std::vector<std::string> command{"env",
                                         "KNAP_TEST_DEVICES=" + GetParam(),
                                         "KNAP_CACHE_LIMIT=8",
                                         "KNAP_CACHE_DIR=" + caches.path("knap"),
                                         "POCL_CACHE_DIR=" + caches.path(""),
                                         "GTEST_TOTAL_SHARDS=1",
                                         "GTEST_SHARD_INDEX=0",
                                         std::filesystem::read_symlink("/proc/self/exe").string(),
                                         "--gtest_filter=*.ABoolsBitsAreATinyFloat/*"};
  std::vector<std::jthread> processes;
  for (const char* log : {"a", "b", "c"}) {
    processes.emplace_back([&, path = caches.path(log)] {
      EXPECT_TRUE(platform::run_program(command, path));
      EXPECT_TRUE(mentions(platform::read_file(path, 1 << 20), {"PASSED  ] 1 test"}));
    });
  }
}

}  // namespace
}  // namespace knap::test
