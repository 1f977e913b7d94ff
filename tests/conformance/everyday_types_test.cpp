// Enums, comparisons of vectors and of mixed signs, helpers that serve both sides, and tables.
#include <knap/table.hpp>

#include "support/conformance.hpp"

enum class Phase : int8_t { solid = -1, liquid, gas };
enum Suit { clubs, hearts, spades };  // NOLINT(performance-enum-size)
struct Sample {
  Phase phase;
  Suit suit;
  knap::float16 weight;
  bool is_used;
  int64_t serial;
  bool operator==(const Sample&) const = default;
};
KNAP_STRUCT(Sample, phase, suit, weight, is_used, serial);

namespace knap::test {
namespace {

TEST_P(Conformance, Enums) {
  const auto phases = dev.upload({Phase::gas, Phase::solid, Phase::liquid});
  const auto suits = dev.upload({clubs, spades, hearts});
  const Kernel kernel{"enums", [](View<Phase> phase, View<Suit> suit, Var<Phase> limit) {
                        Var<Phase>& p = phase[item_id()];
                        Var<Suit>& s = suit[item_id()];
                        s = select(p < limit, select(s != hearts, clubs, spades), cast<int>(s) + 1);
                        s = select(Phase::gas == p, spades, s);
                        p = select(p == Phase::gas, Phase::solid, cast<Phase>(cast<int>(p) + 1));
                      }};
  launch(kernel, Items{3}, phases, suits, Phase::liquid);
  EXPECT_EQ(phases.download(), (std::vector{Phase::solid, Phase::liquid, Phase::gas}));
  EXPECT_EQ(suits.download(), (std::vector{spades, clubs, spades}));
}

TEST_P(Conformance, SignedAndUnsignedCompareByTheirTrueValues) {
  const std::vector<int64_t> signed_ones{INT64_MIN, -1, 0, 5, INT32_MAX, INT64_MAX};
  const std::vector<uint64_t> unsigned_ones{0, 5, UINT32_MAX, uint64_t{1} << 63, UINT64_MAX};
  const Kernel kernel{
      "compare", [](View<const int64_t> a, View<const uint64_t> b, View<int, 2> out) {
        const Index i = a[item_id(0)];
        const Var<uint64_t> u = b[item_id(1)];
        out(item_id(0), item_id(1)) =
            (i < u) + 2 * (u <= i) + 4 * (i == u) + 8 * (cast<int>(i) > cast<uint32_t>(u)) +
            16 * (i < size_t{5}) + 32 * (SIZE_MAX > i) + 64 * (cast<int>(i) != UINT32_MAX);
      }};
  const auto out = dev.alloc<int>(6, 5);
  launch(kernel, Items{6, 5}, dev.upload(signed_ones), dev.upload(unsigned_ones), out);
  EXPECT_EQ(out.download(), tabulate<int>(30, [&](int k) {
              const int64_t i = signed_ones[k / 5];
              const uint64_t u = unsigned_ones[k % 5];
              return std::cmp_less(i, u) + 2 * std::cmp_less_equal(u, i) +
                     4 * std::cmp_equal(i, u) +
                     8 * std::cmp_greater(static_cast<int>(i), static_cast<uint32_t>(u)) +
                     16 * (i < 5) + 32 + 64;
            }));
}

TEST_P(Conformance, OneTemplateServesTheHostAndTheDevice) {
  const auto helper = [](auto v) {
    const auto inside = clamp(v, -1, Vec3f{1, 2, 3});
    const auto mixed = lerp(min(v, 0), max(inside, v.y), select(any(v > 2.0F), 1, 0.25F));
    return select(all((v >= -1.0F) & (v < Vec3f{1, 2, 3})), mixed,
                  select(inside <= v, mixed, 7.0F));
  };
  const std::vector<Vec3f> inputs{{0, 1, 2}, {-4, 0.5F, 8}, {-2, -0.0F, 1}, {NAN, 1, 1}};
  const auto bits = [](const std::vector<Vec3f>& all) {
    return tabulate<std::array<uint32_t, 3>>(
        4, [&](int i) { return std::bit_cast<std::array<uint32_t, 3>>(all[i]); });
  };
  EXPECT_EQ(helper(inputs[1]), (Vec3f{7, 0.5F, 3}));
  EXPECT_EQ(bits(transform(dev.upload(inputs), helper).download()),
            bits(tabulate<Vec3f>(4, [&](int i) { return helper(inputs[i]); })));
  static_assert(select(true, 1, [] { return 2.5; }) == 1 && clamp(7, 0, 2.5) == 2.5 &&
                min(NAN, 1.0F) == 1);
  EXPECT_TRUE(std::signbit(min(0.0, -0.0)) && !std::signbit(max(-0.0, 0.0)));
  EXPECT_EQ(knap::lerp(1e20F, 1.0F, 1), 1);
}

TEST_P(Conformance, AtomicsAndEqualityOfVectors) {
  const auto totals = dev.zeros<Vec2i>(3);
  launch(Kernel{"vectors",
                [](View<Vec2i> out) {
                  const Var<Vec2i> mine{item_id(), item_id() % 2};
                  atomic_add(out[0], mine);
                  atomic_max(out[1], mine);
                  atomic_add(out[2], Var<Vec2i>{any(mine == 1), all(mine == Vec2i{1, 1})});
                }},
         Items{100}, totals);
  EXPECT_EQ(totals.download(), (std::vector<Vec2i>{{4950, 50}, {99, 1}, {50, 1}}));
}

TEST_P(Conformance, ConstantTables) {
  const auto samples = tabulate<Sample>(300, [](int i) {
    return Sample{static_cast<Phase>(i % 3 - 1), static_cast<Suit>(i % 2), float16(i / 4.0F),
                  i % 5 == 0, int64_t{-i} << 33};
  });
  const ConstantTable large(samples);
  const ConstantTable small{1.5F, -0.0F, INFINITY};
  const Function in_function{"entry", [=](Index i) { return small[i % 3]; }};
  const Kernel kernel{
      "tables", [=](View<Sample> out, View<float> floats) {
        const Index i = item_id();
        out[i] = large[i * 7 % large.size()];
        // The lanes that skip this branch have indices that are out of range.
        if_(i % 50 < 3,
            [&] { floats[i] = small[i % 50] + in_function(i) + small[0] + small[Var<int>(1)]; });
      }};
  const auto out = dev.alloc<Sample>(300);
  const auto floats = dev.zeros<float>(300);
  launch(kernel, Items{300}, out, floats);
  EXPECT_EQ(out.download(), tabulate<Sample>(300, [&](int i) { return samples[i * 7 % 300]; }));
  EXPECT_EQ(floats.download(), tabulate<float>(300, [&](int i) {
              return i % 50 < 3 ? small[i % 50] + small[i % 3] + 1.5F : 0;
            }));
  EXPECT_EQ(generate(dev, 2, [&](Index i) { return large[i + 1].serial; }).download(),
            (std::vector{samples[1].serial, samples[2].serial}));
}

TEST_P(Conformance, ATableThatIsFirstUsedInARecording) {
  const ConstantTable table{5, 7};
  const Kernel kernel{"add", [=](View<int> x) { x[item_id()] += table[item_id()]; }};
  const auto x = dev.zeros<int>(2);
  const Recording recording = dev.record([&] { dev.launch(kernel, Items{2}, x); });
  dev.stream().launch(kernel, Items{2}, x);
  dev.synchronize();
  recording.replay();
  EXPECT_EQ(x.download(), (std::vector{10, 14}));
}

TEST_P(Conformance, TheLargestConstantTable) {
  const ConstantTable table(random_ints(64 << 10, -1000, 1000));
  const auto out = dev.alloc<int>(table.size());
  launch(Kernel{"largest", [=](View<int> all) { all[item_id()] = table[item_id()]; }},
         Items{table.size()}, out);
  EXPECT_EQ(out.download(), random_ints(64 << 10, -1000, 1000));
}

TEST_P(Conformance, UnrolledLoopsKeepTheirIterations) {
  const auto visit = [](auto& total, const auto& i) { total = total * 31U + i; };
  const Kernel kernel{"unrolled", [=](View<uint32_t> out, Var<int> step) {
                        const Var<int> n = cast<int>(item_id()) - 2;
                        Var<uint32_t> total;
                        for (auto i : range(n).unrolled(4)) {
                          for (auto j : range(i, -4, step).unrolled(3))
                            visit(total, cast<uint32_t>(j));
                        }
                        for (auto i : range(INT32_MAX - 5, INT32_MAX).unrolled(5))
                          visit(total, cast<uint32_t>(i));
                        for (auto i : range(n, 0, -1).unrolled(2)) {
                          if_(i == 9, [] { break_(); });
                          visit(total, cast<uint32_t>(i));
                        }
                        out[item_id()] = total;
                      }};
  const auto out = dev.alloc<uint32_t>(21);
  launch(kernel, Items{21}, out, -2);
  EXPECT_EQ(out.download(), tabulate<uint32_t>(21, [&](int item) {
              uint32_t total = 0;
              for (int i = 0; i < item - 2; ++i) {
                for (int j = i; j > -4; j -= 2) visit(total, j);
              }
              for (int i = INT32_MAX - 5; i < INT32_MAX; ++i) visit(total, i);
              for (int i = item - 2; i > 0 && i != 9; --i) visit(total, i);
              return total;
            }));
}

}  // namespace
}  // namespace knap::test
