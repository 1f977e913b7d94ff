#include "mpi/world.hpp"

namespace knap::test {
struct Labelled {
  uint32_t key;
  uint32_t label;
};
}  // namespace knap::test
KNAP_STRUCT(knap::test::Labelled, key);

namespace knap::test {
namespace {

using Affine = std::pair<uint32_t, uint32_t>;

const auto compose = [](const Var<Affine>& f, const Var<Affine>& g) {
  return Var<Affine>{f.first * g.first, f.second * g.first + g.second};
};

TEST_F(World, FoldsAndScansGiveTheResultOfOneDevice) {
  for (const int64_t count : {0, 2, 10'007}) {
    const auto x = random_below(1'000'000, count);
    const auto maps = evaluate(transform(x, [](auto v) { return Var<Affine>{v | 1U, v / 3U}; }));
    const Affine start{3, 5};
    for (const mpi::Share share : shares_of(count)) {
      EXPECT_EQ(mpi::sum(cluster, part(x, share)), sum(x));
      EXPECT_EQ(mpi::reduce(cluster, part(x, share), 7U, std::plus<>{}), sum(x) + 7);
      EXPECT_EQ(mpi::minimum(cluster, part(x, share)), minimum(x));
      EXPECT_EQ(mpi::maximum(cluster, part(x, share)), maximum(x));
      EXPECT_EQ(mpi::reduce(cluster, part(maps, share), start, compose),
                reduce(maps, start, compose));
      EXPECT_EQ(mpi::inclusive_scan(cluster, part(maps, share), compose).download(),
                part(inclusive_scan(maps, compose), share).download());
      EXPECT_EQ(mpi::exclusive_scan(cluster, part(maps, share), start, compose).download(),
                part(exclusive_scan(maps, start, compose), share).download());
    }
  }
}

TEST_F(World, ReproducibleFoldsHaveTheBitsOfOneDeviceForAnySharding) {
  constexpr Math exactly = Math::reproducible;
  const auto blend = [](auto a, auto b) { return a * 0.5f + b; };
  for (const int64_t count : {0, 17, 1030, 600'001}) {
    const auto x = evaluate(transform(random_below(1'000'000, count),
                                      [](auto v) { return cast<float>(v) * 0.001f - 400; }));
    const auto inclusive = inclusive_scan(x, exactly);
    const auto exclusive = exclusive_scan(x, 0.3f, exactly);
    for (const mpi::Share share : shares_of(count)) {
      EXPECT_EQ(mpi::sum(cluster, part(x, share), exactly), sum(x, exactly)) << count;
      EXPECT_EQ(mpi::reduce(cluster, part(x, share), 7.f, std::plus<>{}, exactly),
                reduce(x, 7.f, std::plus<>{}, exactly))
          << count;
      EXPECT_EQ(mpi::reduce(cluster, part(x, share), 7.f, blend, exactly),
                reduce(x, 7.f, blend, exactly))
          << count;
      EXPECT_EQ(mpi::inclusive_scan(cluster, part(x, share), exactly).download(),
                part(inclusive, share).download())
          << count;
      EXPECT_EQ(mpi::exclusive_scan(cluster, part(x, share), 0.3f, exactly).download(),
                part(exclusive, share).download())
          << count;
    }
    EXPECT_EQ(mpi::sum(cluster, is_last() ? Span(x) : Span<float>(), exactly), sum(x, exactly));
  }
}

TEST_F(World, ReproducibleWeightsAreAddedInRankOrder) {
  const auto weight_of = [](int rank) { return rank == 0 ? 1e8f : 3.f; };
  float expected = 0;
  for (int rank = 0; rank < cluster.size(); ++rank) expected += weight_of(rank);
  const auto weights = dev.upload({1.f, weight_of(cluster.rank())});
  EXPECT_EQ(mpi::histogram(cluster, dev.upload({0, 2}), weights, 3, Math::reproducible).download(),
            (std::vector<float>{static_cast<float>(cluster.size()), 0, expected}));
}

TEST_F(World, CallsOnAStreamFollowItsEarlierWork) {
  const Stream stream = dev.stream();
  const mpi::Share share = cluster.share_of(50'000);
  const auto all = evaluate(reverse(iota<int>(dev, 50'000)));
  dev.synchronize();
  const auto x = evaluate(part(all, share), stream);
  const auto in_order = mpi::sorted(cluster, x, stream);
  const auto scanned = mpi::inclusive_scan(cluster, x, {Math::fast, stream});
  const auto counts = mpi::histogram(cluster, in_order, 2, stream);
  EXPECT_EQ(mpi::sum(cluster, in_order, stream), sum(all));
  stream.synchronize();
  EXPECT_EQ(in_order.download(), part(evaluate(reverse(all)), ref_of(in_order.size())).download());
  EXPECT_EQ(scanned.download(), part(inclusive_scan(all), share).download());
  EXPECT_EQ(counts.download(), (std::vector<int64_t>{1, 1}));
}

TEST_F(World, AShardMayBeAChainOrASpanOfNoDevice) {
  const auto x = random_below(100, 1000);
  const auto is_odd = [](auto v) { return (v & 1U) != 0U; };
  const auto scanned =
      mpi::inclusive_scan(cluster, filter(part(x, cluster.share_of(1000)), is_odd));
  EXPECT_EQ(scanned.download(),
            part(inclusive_scan(filter(x, is_odd)), ref_of(scanned.size())).download());

  const Span<uint32_t> all_or_none = is_last() ? Span(x) : Span<uint32_t>();
  EXPECT_EQ(mpi::sum(cluster, all_or_none), sum(x));
  EXPECT_EQ(mpi::sum(cluster, mpi::exclusive_scan(cluster, all_or_none, 0)),
            sum(exclusive_scan(x, 0)));
  EXPECT_EQ(mpi::histogram(cluster, all_or_none, 9).download(), histogram(x, 9).download());
  EXPECT_EQ(mpi::sum(cluster, mpi::sorted(cluster, all_or_none)), sum(x));
}

TEST_F(World, HistogramsGiveTheResultOfOneDevice) {
  const auto bins = random_below(300, 5000);
  const auto weights = evaluate(transform(bins, [](auto v) { return cast<float>(v % 7U) - 3; }));
  for (const mpi::Share share : shares_of(5000)) {
    for (const int count : {0, 256}) {
      EXPECT_EQ(mpi::histogram(cluster, part(bins, share), count).download(),
                histogram(bins, count).download());
    }
    EXPECT_EQ(mpi::histogram(cluster, part(bins, share), part(weights, share), 256).download(),
              histogram(bins, weights, 256).download());
  }
}

TEST_F(World, ASortIsStableAndBalancedWhateverTheKeys) {
  for (const int64_t count : {0, 3, 20'011}) {
    for (const uint32_t distinct : {1U, 3U, UINT32_MAX}) {
      const auto keys = random_below(distinct, count);
      const auto origins = evaluate(iota<int>(dev, count));
      const auto expected_keys = evaluate(keys);
      const auto expected_origins = evaluate(origins);
      sort_by_key(expected_keys, expected_origins);
      for (const mpi::Share share : shares_of(count)) {
        const auto [my_keys, my_origins] =
            mpi::sorted_by_key(cluster, part(keys, share), part(origins, share));
        const mpi::Share place = ref_of(my_keys.size());
        const double even = static_cast<double>(count) / cluster.size();
        EXPECT_NEAR(place.size(), even, 1 + std::floor(even / 50));
        EXPECT_EQ(my_keys.download(), part(expected_keys, place).download());
        EXPECT_EQ(my_origins.download(), part(expected_origins, place).download());
      }
    }
  }
}

TEST_F(World, ASortHasTheOrdersOfOneDevice) {
  const auto numbers = random_below(9, 3001);
  const auto odd_ones =
      dev.upload({0.0F, -0.0F, NAN, -NAN, INFINITY, -1.0F, 1.0F, 2.0F, -INFINITY});
  const auto keys = evaluate(gather(odd_ones, numbers));
  const auto bits = [](const Span<float>& x) {
    return evaluate(transform(x, [](auto v) { return bit_cast<uint32_t>(v); })).download();
  };
  const auto check = [&](auto order) {
    const auto expected = evaluate(keys);
    sort(expected, order);
    const auto mine = mpi::sorted(cluster, part(keys, shares_of(3001)[1]), order);
    EXPECT_EQ(bits(mine), bits(part(expected, ref_of(mine.size()))));
  };
  check(descending);
  check(
      [](auto a, auto b) { return (bit_cast<uint32_t>(a) >> 31) < (bit_cast<uint32_t>(b) >> 31); });
}

TEST_F(World, MessagesMayBeLongerThanAPiece) {
  constexpr int64_t count = 9'000'001;
  const auto backwards = reverse(iota<int64_t>(dev, is_last() ? count : 0));
  const Buffer<int64_t> mine = mpi::sorted(cluster, backwards);
  const int64_t begin = ref_of(mine.size()).begin;
  EXPECT_EQ(minimum(transform(mine, iota(dev, mine.size()),
                              [&](auto v, auto i) { return cast<int>(v == i + param(begin)); })),
            1);
  const auto counts = mpi::histogram(cluster, mine, 2'500'000);
  EXPECT_EQ(std::pair(minimum(counts), maximum(counts)), (std::pair<int64_t, int64_t>(1, 1)));
}

TEST_F(World, CountsGoPast32Bits) {
  const int64_t count = (int64_t{1} << 32) + 9;
  const auto ones = generate(dev, is_last() ? count : 1, [](Index) { return Var<int64_t>(1); });
  EXPECT_EQ(mpi::sum(cluster, ones), count + cluster.size() - 1);
  EXPECT_EQ(mpi::histogram(cluster, ones, 2).read(1), count + cluster.size() - 1);
}

TEST_F(World, HugeShardsAreSorted) {
  const int64_t count = (int64_t{1} << 32) + 1000;  // with two ranks, over 2^31 of them move
  const auto keys = generate(dev, is_last() ? count : 0, [](Index i) { return cast<uint8_t>(i); });
  const Buffer<uint8_t> mine = mpi::sorted(cluster, keys);
  const mpi::Share place = ref_of(mine.size());
  const auto key_at = [](Index i) {
    return cast<uint8_t>(
        select(i < 232 * ((1LL << 24) + 4), i / ((1 << 24) + 4), (i - 232) / ((1 << 24) + 3)));
  };
  const double even = static_cast<double>(count) / cluster.size();
  EXPECT_NEAR(place.size(), even, even / 50);
  EXPECT_EQ(count_if(iota(dev, mine.size()),
                     [&](Index i) { return mine[i] != key_at(i + param(place.begin)); }),
            0);
}

TEST_F(World, ASortMovesUnlistedMembers) {
  std::vector<Labelled> mine;
  for (const uint32_t key : part(random_below(50, 999), cluster.share_of(999)).download())
    mine.push_back({key, key + 1});
  const auto by_key = [](auto a, auto b) { return a.key < b.key; };
  for (const Labelled each : mpi::sorted(cluster, dev.upload(mine), by_key).download())
    EXPECT_EQ(each.label, each.key + 1);
}

}  // namespace
}  // namespace knap::test
