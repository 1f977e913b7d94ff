// A chain gives what it would if every step were stored, however often a call's kernels read it.
#include "algorithms/algorithms.hpp"
#include "library/algorithms/filter.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, ThePassesOfACallAgree) {
  const auto x = dev.upload(std::vector<float>(50, 7));
  const auto scaled = transform(x, [](auto v) { return v * 0.3F; });
  const auto reaches = [](auto v) { return v - 7 * 0.3F >= 0; };
  for (const Math mode : {Math::precise, Math::fast}) {
    EXPECT_EQ(evaluate(filter(scaled, reaches), mode).download(), std::vector(50, 7 * 0.3F));
    EXPECT_EQ(count_if(scaled, reaches, mode), 50);
  }
  const auto places =
      transform(scaled, iota(dev, 50), [&](auto v, auto i) { return i + !reaches(v) * 99; });
  const auto pairs = evaluate(scatter(zip(x, scaled), places)).download();
  EXPECT_EQ(pairs, std::vector(50, std::tuple(7.0F, 7 * 0.3F)));
}

TEST_P(Conformance, AChainHasTheBitsOfItsStoredSteps) {
  const auto x = dev.upload(tabulate<float>(999, [](int i) { return 1 + i / 999.0F; }));
  const auto first = [](auto v) { return (v * v + 0.1F) * 1.7F; };
  const auto second = [](auto v) { return v - 1.3F; };
  const auto stored = evaluate(transform(evaluate(transform(x, first)), second));
  const auto chain = transform(transform(x, first), second);
  EXPECT_TRUE(same(evaluate(chain).download(), stored.download()));
  const auto all = [](auto v) { return v > 0; };
  EXPECT_TRUE(
      same(evaluate(slice(evaluate(interleave(filter(chain, all), x)), 0, 1998, 2)).download(),
           stored.download()));
}

TEST_P(Conformance, AFilterNeverWritesPastItsDestination) {
  // No valid chain keeps more than was counted, so the kernel is given too little room directly.
  const auto room = dev.upload(std::vector(100, -1));
  const auto all = filter(iota<int>(dev, 100), [](auto v) { return v >= 0; });
  const library::ArrayCall call({detail::erased(room)}, detail::SourceLocation::current());
  library::compact(call, detail::erased(all), detail::erased(room.slice(0, 3)),
                   detail::erased(dev.alloc<int64_t>(1)));
  EXPECT_EQ(room.download(), tabulate<int>(100, [](int i) { return i < 3 ? i : -1; }));
}

TEST_P(Conformance, ALambdaWithAnEffectRunsOnceForEachElement) {
  constexpr int n = 1003;
  const auto runs = dev.zeros<int>(n);
  const auto counted = generate(dev, n, [&](Index i) {
    runs[i] += 1;
    return cast<int>(i) % 7;
  });
  const auto is_odd = [](auto v) { return v % 2 == 1; };
  const std::vector<std::function<void()>> calls{
      [&] { EXPECT_EQ(sum(counted), 3004); },
      [&] { evaluate(counted); },
      [&] { evaluate(filter(counted, is_odd)); },
      [&] { exclusive_scan(counted, 0); },
      [&] { histogram(counted, counted, 7); },
      [&] { reduce_by_key(counted, counted); },
      [&] { evaluate(scatter(zip(counted, counted), counted)); },
      [&] { evaluate(zip(slice(counted, 1, n), slice(counted, 0, n - 1))); },
      [&] { evaluate(gather(counted, counted)); },
      [&] { argmax(counted); },
  };
  for (const auto& call : calls) {
    fill(runs, 0);
    call();
    EXPECT_EQ(runs.download(), std::vector(n, 1)) << "call " << &call - calls.data();
  }
}

TEST_P(Conformance, AnEffectAfterAFilterRunsOnlyForWhatIsKept) {
  const auto calls = dev.zeros<int>(2);
  const auto kept = filter(iota<int>(dev, 1001), [&](auto v) {
    atomic_add(calls[0], 1);
    return v % 10 == 0;
  });
  const auto doubled = transform(kept, [&](auto v) {
    atomic_add(calls[1], 1);
    return 2 * v;
  });
  EXPECT_EQ(evaluate(doubled).download(), tabulate<int>(101, [](int i) { return 20 * i; }));
  EXPECT_EQ(calls.download(), (std::vector{1001, 101}));

  testing::internal::CaptureStdout();
  sum(transform(iota<int>(dev, 3), [](auto v) {
    print("{}", v);
    return v;
  }));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "0\n1\n2\n");
}

TEST_P(Conformance, TheHolesOfAScatterAreZeros) {
  const auto spread = scatter(dev.upload({7, 8}), dev.upload({0, 3}), 6);
  EXPECT_EQ(count_if(spread, [](auto v) { return v == 0; }), 4);
  const auto out = dev.upload(std::vector(5, -1));
  copy(transform(scatter(dev.upload({7, 8}), dev.upload({0, 3})), [](auto v) { return v + 1; }),
       out);
  EXPECT_EQ(out.download(), (std::vector{8, 1, 1, 9, 1}));
}

TEST_P(Conformance, ARunKeepsItsFirstKey) {
  const auto [keys, totals] =
      reduce_by_key(dev.upload({-0.0F, 0.0F, 1.0F, 0.0F, -0.0F}), dev.upload({1, 2, 3, 4, 5}));
  EXPECT_TRUE(same(keys.download(), {-0.0F, 1.0F, 0.0F}));
  EXPECT_EQ(totals.download(), (std::vector{3, 3, 9}));
}

// PoCL 3.1 lost the flag that marks where a run starts.

TEST_P(Conformance, GatherReportsABadIndex) {
  const auto x = dev.upload({1, 2, 3});
  const auto far = dev.upload({0, 2'000'000'000, 1});
  EXPECT_ERROR_HERE(evaluate(gather(x, far)).download(), "index 2000000000", "size of 3");
  EXPECT_ERROR_HERE(sum(gather(x, dev.upload({-1}))), "index -1");
  EXPECT_ERROR_HERE(sum(gather(x.slice(0, 0), dev.upload({0}))), "size of 0");
  EXPECT_EQ(sum(gather(x, filter(far, [](auto i) { return i < 3; }))), 3);

  const auto out = dev.alloc<int>(3);
  const Recording step = dev.record([&] { copy(gather(x, far), out); });
  for (const Stream& stream : {dev.main_stream(), dev.stream()}) {
    step.replay(stream);
    EXPECT_TRUE(mentions(error_of([&] { stream.synchronize(); }), {"index 2000000000"}));
  }
}

TEST_P(Conformance, StepsThatEachReadThreeNeighboursDoNotExplode) {
  std::vector<uint32_t> wanted = counting<uint32_t>(300);
  Lazy<uint32_t> a = transform(dev.upload(wanted), [](auto v) { return v; });
  const auto mix = [](auto left, auto middle, auto right) { return left * 3U + (middle ^ right); };
  for (int n = 300; n > 260; n -= 2) {
    a = transform(slice(a, 0, n - 2), slice(a, 1, n - 1), slice(a, 2, n), mix);
    wanted = tabulate<uint32_t>(
        n - 2, [&](int i) { return mix(wanted[i], wanted[i + 1], wanted[i + 2]); });
  }
  EXPECT_EQ(evaluate(a).download(), wanted);
}

}  // namespace
}  // namespace knap::test
