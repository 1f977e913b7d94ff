
#include <fmt/format.h>
#include <fstream>
#include <thread>

#include "platform/shared_library.hpp"
#include "runtime/devices/device_state.hpp"
#include "support/conformance.hpp"
#include "support/slow_store.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, AnEventOrdersTwoStreams) {
  const SlowStore store(*this);
  const Stream first = dev.stream();
  const Stream second = dev.stream();
  const auto x = dev.zeros<int>(64);
  const auto total = dev.alloc<int>(1);
  sum(x, total, second);  // compiles it
  second.synchronize();
  store(first, x, 3);
  const Event stored = first.event();
  second.wait_for(stored);
  sum(x, total, second);
  EXPECT_EQ(total.read(0), 192);
  stored.wait();
  EXPECT_TRUE(stored.is_done() && Event().is_done());
}

TEST_P(Conformance, ABufferDroppedWhileAStreamWritesItIsNotReusedEarly) {
  const SlowStore store(*this);
  std::vector<Buffer<int>> later;
  for (int round = 0; round < 2; ++round) {
    const Stream writer = dev.stream();
    for (int i = 0; i < 12; ++i) store(writer, dev.alloc<int>(61), 7);
    std::array<Buffer<int>, 12> many;
    for (Buffer<int>& each : many) store(writer, each = dev.alloc<int>(61), 7);
    many = {};
    for (int i = 0; i < 12; ++i) later.push_back(dev.zeros<int>(61));
  }
  dev.synchronize();
  for (const Buffer<int>& each : later) EXPECT_EQ(each.download(), std::vector(61, 0));
}

TEST_P(Conformance, AStreamWaitsForANewBufferAndADownloadForTheStream) {
  const SlowStore store(*this);
  const Stream other = dev.stream();
  const auto busy = dev.alloc<int>(32);
  store(other, busy, 1);
  EXPECT_EQ(busy.read(31), 1);
  store(dev.main_stream(), busy, 2);
  const auto x = dev.zeros<int>(4);
  const Pinned<int> host = dev.pinned<int>(4);
  host[3] = 9;
  other.upload(host, x);
  EXPECT_EQ(x.download(), (std::vector{0, 0, 0, 9}));
  for (const int value : {4, 5}) {  // the first compiles
    store(other, busy, value);
    EXPECT_EQ(sum(evaluate(busy, other)), 32 * value);
  }
}

TEST_P(Conformance, PinnedCopiesTakeSlicesAndSpansWithGaps) {
  const Stream stream = dev.stream();
  const auto m = dev.zeros<int>(3, 2);
  const Pinned<int> back = dev.pinned<int>(9);
  {
    const Pinned<int> dropped = dev.pinned<int>(8);
    std::iota(dropped.begin(), dropped.end(), 0);
    stream.upload(dropped.slice(2, 8), m.transposed());
  }
  stream.download(m, back.slice(0, 6));
  stream.download(m.col(1).reversed(), back.slice(6, 9));
  stream.download(dev.alloc<int>(0), back.slice(9, 9));
  stream.synchronize();
  EXPECT_EQ(std::vector(back.begin(), back.end()), (std::vector{2, 5, 3, 6, 4, 7, 7, 6, 5}));
  EXPECT_ERROR_HERE(stream.upload(back, m), "9 elements", "6");
  EXPECT_ERROR_HERE(back.slice(5, 10), "from 5 to 10");
  EXPECT_ERROR_HERE(dev.pinned<int>(-1), "-1");
}

TEST_P(Conformance, SpansAreCopiedWithinAndBetweenDevices) {
  const Device other = Device::open("check:2");
  const Stream stream = dev.stream();
  const auto x = dev.upload(counting<int>(6));
  stream.copy(x.slice(0, 4), x.slice(2, 6));
  const auto there = other.zeros<int>(2, 3);
  stream.copy(x.reversed(), there);
  EXPECT_EQ(there.download(), (std::vector{3, 2, 1, 0, 1, 0}));
  stream.copy(there.col(0), x.slice(0, 4, 2));
  EXPECT_EQ(x.download(), (std::vector{3, 1, 0, 1, 2, 3}));
  EXPECT_ERROR_HERE(stream.copy(there, x.slice(0, 5)), "6 elements", "5");
  EXPECT_ERROR_HERE(stream.copy(there, there), "a stream of", "check:2");
  EXPECT_ERROR_HERE(fill(there, 1, stream), "a stream of", "check:2");
}

TEST_P(Conformance, AFaultReachesTheStreamThatMadeIt) {
  const Stream stream = dev.stream();
  stream.launch(Kernel{"fails", [] { assert_(item_id() > 0, "first"); }}, Items{2});
  dev.main_stream().synchronize();
  EXPECT_TRUE(mentions(error_of([&] { stream.synchronize(); }), {"failed an assertion: first"}));
  dev.synchronize();
}

TEST_P(Conformance, ARecordingReplaysLaunchesCopiesAndArrayCalls) {
  const Kernel add{"add", [](View<int> x, Var<std::array<int, 100>> many) {
                     for (const auto& each : many) x[item_id()] += each;
                   }};
  const Pinned<int> host = dev.pinned<int>(300);
  const auto x = dev.upload(std::vector(300, -1));
  const auto seen = dev.zeros<int>(2);
  const Recording work = dev.record([&] {
    dev.main_stream().upload(host, x);
    dev.launch(add, Items{300}, x, std::array<int, 100>{1, 2});
    const Buffer<int> own = dev.zeros<int>(300);
    dev.launch(add, Items{300}, own, std::array<int, 100>{4});
    inclusive_scan(transform(x, own, std::plus<>{}), x);
    seen.slice(1, 2).upload({5});
    dev.main_stream().download(x, host);
  });
  EXPECT_EQ(x.read(0), -1);
  work.replay();
  dev.synchronize();
  EXPECT_EQ(host[299], 2100);
  std::ranges::fill(host, 1);
  dev.record([&] { work.replay(); }).replay(dev.stream());
  EXPECT_EQ(x.read(299), 2400);
  EXPECT_EQ(seen.download(), (std::vector{0, 5}));
}

TEST_P(Conformance, ARecordingReportsFaultsAndRefusesToWait) {
  const auto x = dev.zeros<int>(1);
  const Kernel count{"count", [](View<int> v) { assert_(++v[0] < 2, "twice"); }};
  const Recording once = dev.record([&] { dev.launch(count, Items{1}, x); });
  once.replay();
  EXPECT_EQ(x.read(0), 1);
  once.replay();
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {"twice"}));
  EXPECT_ERROR_HERE(dev.record([&] { x.read(0); }), "cannot be recorded");
  EXPECT_ERROR_HERE(dev.record([&] { dev.record([] {}); }), "already recording");
  dev.record([] {}).replay();
  EXPECT_EQ(x.read(0), 2);
}

/// Zero except on Linux.
int64_t resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  int64_t kibibytes = 0;
  while (status >> word && word != "VmRSS:") continue;
  status >> kibibytes;
  return kibibytes << 10;
}

TEST_P(Conformance, AMillionBuffersFromEightThreadsLeaveMemoryFlat) {
  if (!is_fast()) GTEST_SKIP() << "it needs a GPU or the widest CPU target";
  const Kernel mark{"mark", [](View<int> x, View<int> count) {
                      x[0] = 1;
                      count[0] += x[0];
                    }};
  const auto counts = dev.zeros<int>(8, 4);
  const auto cycles = [&](int each) {
    std::vector<std::jthread> threads;
    for (int t = 0; t < 8; ++t) {
      threads.emplace_back([&, t] {
        const Stream stream = t % 2 == 0 ? dev.stream() : dev.main_stream();
        for (int i = 0; i < each; ++i)
          stream.launch(mark, Items{1}, dev.alloc<int>(1 + i * 37 % 1000), counts.row(t));
      });
    }
    threads.clear();
    dev.synchronize();
  };
  cycles(25'000);
  const int64_t used = dev.memory_used();
  const int64_t spare = dev.knap_state().pool.spare_bytes();
  const int64_t resident = resident_bytes();
  cycles(100'000);
  EXPECT_EQ(counts.col(0).download(), std::vector(8, 125'000));
  EXPECT_EQ(dev.memory_used(), used);
  EXPECT_LT(dev.knap_state().pool.spare_bytes() - spare, 1 << 20);
  fmt::print("The host holds {} more bytes, and the pool {}\n", resident_bytes() - resident,
             dev.knap_state().pool.spare_bytes() - spare);
  // AddressSanitizer keeps what has been freed.
  if (platform::find_loaded_symbol("__asan_init") != nullptr) return;
  EXPECT_LT(resident_bytes() - resident, 32 << 20);
}

}  // namespace
}  // namespace knap::test
