// Whatever moves whole elements moves the members that KNAP_STRUCT does not list.
#include "algorithms/algorithms.hpp"

namespace knap::test {
struct Star {
  float mass;
  int64_t tag;
  char band;
  bool operator==(const Star&) const = default;
};
struct Padded {
  char band;
  double mass;
};
}  // namespace knap::test
KNAP_STRUCT(knap::test::Star, mass);
KNAP_STRUCT(knap::test::Padded, band, mass);

namespace knap::test {
namespace {

using Stars = std::vector<Star>;
const Star nine{9, 900, 'n'};
const Star four{4, 400, 'f'};
const Star six{6, 600, 's'};
const auto by_mass = [](auto a, auto b) { return a.mass < b.mass; };

static_assert(!detail::Members<Padded>::may_have_others, "padding is not worth moving");

TEST_P(Conformance, SortsMoveUnlistedMembers) {
  const auto stars = dev.upload({nine, four, six});
  sort(stars, by_mass);
  EXPECT_EQ(stars.download(), (Stars{four, six, nine}));
  sort_by_key(dev.upload({3, 1, 2}), stars);
  EXPECT_EQ(stars.download(), (Stars{six, nine, four}));
  const auto numbers = dev.upload({0, 1, 2});
  sort(zip(stars, numbers), [](auto a, auto b) { return by_mass(get<0>(a), get<0>(b)); });
  EXPECT_EQ(stars.download(), (Stars{four, six, nine}));
  EXPECT_EQ(numbers.download(), (std::vector{2, 0, 1}));
}

TEST_P(Conformance, ChainsMoveUnlistedMembers) {
  const auto stars = dev.upload({nine, four, six});
  const auto order = dev.upload({2, 0, 1});
  const auto heavy = filter(stars, [](auto s) { return s.mass > 5; });
  EXPECT_EQ(evaluate(concat(heavy, reverse(stars))).download(),
            (Stars{nine, six, six, four, nine}));
  EXPECT_EQ(evaluate(interleave(stars, heavy)).download(), (Stars{nine, nine, four, six, six}));
  EXPECT_EQ(evaluate(gather(stars, order)).download(), (Stars{six, nine, four}));
  EXPECT_EQ(evaluate(scatter(stars, order, 4)).download(), (Stars{four, six, nine, {}}));
  const auto [same_stars, same_order] =
      unzip(filter(zip(stars, order), [](auto both) { return get<1>(both) > 0; }));
  EXPECT_EQ(evaluate(same_stars).download(), (Stars{nine, six}));
  EXPECT_EQ(evaluate(same_order).download(), (std::vector{2, 1}));
  EXPECT_EQ(reduce_by_key(dev.upload({nine, Star{9, 1, 'x'}, six}), order).first.download(),
            (Stars{nine, six}));
}

TEST_P(Conformance, CopiesMoveUnlistedMembers) {
  const auto stars = dev.upload({nine, four, six});
  copy(reverse(stars), stars);
  EXPECT_EQ(stars.reversed().download(), (Stars{nine, four, six}));
  stars.slice(0, 3, 2).upload({four, six});
  EXPECT_EQ(stars.download(), (Stars{four, four, six}));
  fill(stars.slice(1, 3), nine);
  EXPECT_EQ(stars.download(), (Stars{four, nine, nine}));
}

TEST_P(Conformance, AComputedElementLeavesUnlistedMembersAlone) {
  const auto stars = dev.upload({nine, four});
  const auto others = dev.upload({six, six});
  const auto lighter = transform(reverse(stars), [](auto s) { return Var<Star>{s.mass - 1}; });
  EXPECT_EQ(evaluate(lighter).download(), (Stars{{3, 0, 0}, {8, 0, 0}}));
  copy(zip(lighter, stars), zip(stars, others));
  EXPECT_EQ(stars.download(), (Stars{{3, 900, 'n'}, {8, 400, 'f'}}));
  EXPECT_EQ(others.download(), (Stars{nine, four}));
}

TEST_P(Conformance, AGroupMovesUnlistedMembers) {
  const Kernel kernel{"sort_stars", [](View<Star> stars) {
                        const Shared<Star> tile(3);
                        const auto heavy =
                            filter(block(stars, 4, 0), [](auto s) { return s.mass > 1; });
                        workgroup::copy(workgroup::sort(heavy, by_mass), tile);
                        workgroup::copy(reverse(tile), stars);
                      }};
  const auto stars = dev.upload({four, Star{1, 1, 'x'}, nine, six});
  launch(kernel, Groups{1, 2}, stars);
  EXPECT_EQ(stars.download(), (Stars{nine, six, four, six}));
}

}  // namespace
}  // namespace knap::test
