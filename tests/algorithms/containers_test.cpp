// `Queue`, `HashMap`, and sizes that stay on the device.
#include <knap/all.hpp>
#include <map>

#include "algorithms/algorithms.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::ranges::sort(values);
  return values;
}

TEST_P(Conformance, AQueueHoldsEveryPush) {
  const Kernel keep_odd{"keep_odd", [](Queue<int> queue) {
                          if_(item_id() % 2 == 1, [&] {
                            queue.push(cast<int>(item_id()));  // push
                          });
                        }};
  const Kernel add_up{"add_up", [](Queue<int> queue, View<int> total) {
                        for (auto each : parallel(queue.view())) atomic_add(total[0], each);
                      }};
  const Queue<int> queue(dev, 500);
  launch(keep_odd, Items{1000}, queue);
  EXPECT_EQ(sorted(queue.download()), tabulate<int>(500, [](int i) { return 2 * i + 1; }));
  launch(keep_odd, Items{9}, queue);
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {line_tagged("push"), "full Queue"}));
  EXPECT_EQ(queue.size(), 500);
  queue.assign(filter(queue.elements(), [](auto v) { return v < 10; }));
  const auto total = dev.zeros<int>(1);
  launch(add_up, Groups{2, 32}, queue, total);
  EXPECT_EQ(total.read(0), 25);
  EXPECT_ERROR_HERE(
      (for_each(iota<int>(dev, 496), [&](auto v) { queue.push(v); }), dev.synchronize()),
      "full Queue, whose capacity is 500");
  EXPECT_ERROR_HERE((queue.assign(iota<int>(dev, 501)), dev.synchronize()),
                    "501 elements, which do not fit");
}

TEST_P(Conformance, AWholeBreadthFirstSearchIsOneRecording) {
  constexpr int side = 12;
  const auto depths =
      dev.upload(tabulate<int>(int64_t{side} * side, [](int i) { return i == 0 ? 0 : -1; }));
  const Queue<int> frontier(dev, 2 * side), next(dev, 2 * side);
  frontier.assign(iota<int>(dev, 1));
  const Recording level = dev.record([&] {
    next.clear();
    for_each(frontier.elements(), [&](auto v) {
      const auto visit = [&](const Var<int>& w) {
        if_(atomic_compare_exchange(depths[w], -1, atomic_load(depths[v]) + 1) == -1,
            [&] { next.push(w); });
      };
      if_(v % side < side - 1, [&] { visit(v + 1); });
      if_(v / side < side - 1, [&] { visit(v + side); });
    });
    frontier.assign(next.elements());
  });
  level.replay_while(frontier.count());
  EXPECT_EQ(depths.download(),
            tabulate<int>(depths.size(), [](int i) { return i / side + i % side; }));
  EXPECT_ERROR_HERE(level.replay_while(dev.upload({1})), "never writes this flag");
}

TEST_P(Conformance, AReplayLoopTestsItsFlagFirstAndEndsAtAFault) {
  const auto left = dev.upload({0}), rounds = dev.zeros<int>(1);
  const Queue<int> small(dev, 1000);
  const Recording step = dev.record([&] {
    for_each(iota(dev, 1), [&](auto) {
      left[0] -= 1;
      small.push(rounds[0]++);
    });
  });
  step.replay_while(left);
  EXPECT_EQ(rounds.read(0), 0);
  left.write(0, 900);
  step.replay_while(left);
  EXPECT_EQ(rounds.read(0), 900);
  left.write(0, 5000);
  EXPECT_TRUE(mentions(error_of([&] {
                         step.replay_while(left);
                         dev.synchronize();
                       }),
                       {"Queue"}));
  EXPECT_EQ(rounds.read(0), 1001);
}

TEST_P(Conformance, CountsStayOnTheDeviceThroughAQuery) {
  const auto x = dev.upload({4, -1, 4, 2, -7, 2, 9});
  const auto out = dev.zeros<int>(7), more = dev.zeros<int>(12), sums = dev.zeros<int>(7);
  const auto count = dev.alloc<int>(1), more_count = dev.alloc<int>(1);
  const Recording query = dev.record([&] {
    unique(filter(x, [](auto v) { return v > 0; }), out, count);
    inclusive_scan(take(out, count), sums);
    expand(x, abs(x) % 3, more, more_count);  // expand
  });
  query.replay();
  EXPECT_EQ(take(out, count).download(), (std::vector{4, 2, 9}));
  EXPECT_EQ(sums.download(), (std::vector{4, 6, 15, 0, 0, 0, 0}));
  EXPECT_EQ(take(more, more_count).download(), (std::vector{4, -1, 4, 2, 2, -7, 2, 2}));
  fill(x, 2);
  query.replay();
  EXPECT_TRUE(
      mentions(error_of([&] { dev.synchronize(); }),
               {line_tagged("expand"), "14 elements, which do not fit a destination of 12"}));
  EXPECT_EQ(more_count.read(0), 12);
}

template <class K>
void expect_counted_keys(const Device& dev, const std::vector<K>& distinct) {
  const auto size = std::ssize(distinct);
  const auto keys = dev.upload(distinct);
  const HashMap<K, int> counts(dev, size - 1);
  for_each(gather(keys, iota(dev, 5 * (size - 1)) % (size - 1)),
           [&](auto key) { atomic_add(counts[key], 1); });
  EXPECT_EQ(counts.size(), size - 1);
  std::vector<int> expected(size, 5);
  expected.back() = -1;
  EXPECT_TRUE(
      same(transform(keys, [&](auto key) { return counts.find(key, -1); }).download(), expected));
  const auto entries = counts.entries().download();
  EXPECT_EQ(std::ssize(entries), size - 1);
  for (const auto& [key, count] : entries)
    EXPECT_TRUE(count == 5 && std::ranges::count(distinct, key) == 1);
}

TEST_P(Conformance, AMapTakesKeysOfAnySize) {
  expect_counted_keys<int>(dev, {0, -1, INT32_MIN, INT32_MAX, 1});
  expect_counted_keys(dev, random_bits<uint64_t>(700));
  expect_counted_keys(
      dev, tabulate<Vec3i>(512, [](int i) { return Vec3i{i % 8 - 4, i / 8 % 8, -i / 64}; }));
}

TEST_P(Conformance, OneInsertionOfAKeyWins) {
  const Kernel insert{"insert",
                      [](HashMap<float, Affine> map, View<const float> keys, View<int> wins) {
                        const Var<uint32_t> own = cast<uint32_t>(item_id());
                        if_(map.insert(keys[item_id() % 3], Var<Affine>{own, own}),
                            [&] { atomic_add(wins[0], 1); });
                      }};
  const HashMap<float, Affine> map(dev, 2);
  const auto wins = dev.zeros<int>(1);
  launch(insert, Items{3000}, map, dev.upload({0.0F, -0.0F, 2.5F}), wins);
  EXPECT_EQ(wins.read(0), 2);
  for (const auto& [key, value] : map.entries().download())
    EXPECT_TRUE(value.scale == value.shift && (key == 2.5F) == (value.scale % 3 == 2));
  map.clear();
  EXPECT_FALSE(any_of(iota<float>(dev, 3), [&](auto key) { return map.contains(key); }));
}

TEST_P(Conformance, AFullMapIsAnErrorAndNoHang) {
  const int64_t keys = library::is_miniature(dev.target()) ? 2000 : 300'000;
  for (const int64_t capacity : {int64_t{0}, keys / 10, keys - 1}) {
    const HashMap<int, int> map(dev, capacity);
    EXPECT_ERROR_HERE(
        (for_each(iota<int>(dev, keys), [&](auto key) { map.insert(key, 1); }), dev.synchronize()),
        "full HashMap");
    EXPECT_FALSE(any_of(iota<int>(dev, keys), [&](auto key) { return map.contains(-1 - key); }));
  }
}

}  // namespace
}  // namespace knap::test
