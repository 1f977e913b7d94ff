#include <algorithm>
#include <cmath>

#include "runtime/devices/device_state.hpp"
#include "support/conformance.hpp"

namespace knap::test {
namespace {

template <class T>
void check_updates(Conformance& test, std::memory_order order) {
  const Kernel kernel{
      "updates", [=](View<T> global, View<T, 2> by_group) {
        const Shared<T> shared(8);
        const auto each_place = [&](auto action) {
          if_(local_id() < 8, [&] { action(shared[local_id()]); });
        };
        each_place([&](Var<T>& place) { atomic_store(place, 100); });
        barrier();
        const auto value = cast<T>(local_id() + 60);
        for (const View<T>& v : {global, View<T>(shared)}) {
          atomic_add(v[0], value, order);
          atomic_sub(v[1], 1, order, Scope::device);
          atomic_min(v[2], value, order);
          atomic_max(v[3], value, order);
          atomic_add(v[4], atomic_compare_exchange(v[5], 100, 7, order) == 100);
          if constexpr (std::integral<T>) {
            atomic_xor(v[6], atomic_or(v[7], 0, order) * 0 + 1, order);
            atomic_and(v[7], ~(value & 4), order);
          }
        }
        barrier();
        each_place([&](Var<T>& place) { by_group(group_id(), local_id()) = atomic_load(place); });
      }};
  const auto global = test.dev.upload(std::vector<T>(8, 100));
  const auto by_group = test.dev.alloc<T>(2, 8);
  test.launch(kernel, Groups{2, 45}, global, by_group);
  constexpr bool bits = std::integral<T>;
  EXPECT_EQ(global.download(), (std::vector<T>{7480, 10, 60, 104, 101, 7, 100, bits ? 96 : 100}));
  EXPECT_EQ(by_group.row(1).download(),
            (std::vector<T>{3790, 55, 60, 104, 101, 7, bits ? 101 : 100, bits ? 96 : 100}));
}

TEST_P(Conformance, Atomics32) {
  check_updates<int32_t>(*this, std::memory_order_relaxed);
  check_updates<uint32_t>(*this, std::memory_order_acq_rel);
  check_updates<float>(*this, std::memory_order_relaxed);
}

TEST_P(Conformance, Atomics64) {
  check_updates<int64_t>(*this, std::memory_order_relaxed);
  check_updates<uint64_t>(*this, std::memory_order_relaxed);
  check_updates<double>(*this, std::memory_order_seq_cst);
}

TEST_P(Conformance, AtomicsReturnEachOldValueOnce) {
  constexpr int count = 20'000;
  const Kernel kernel{"tickets", [](View<int> counters, View<int> tickets, View<int> chain) {
                        if_(item_id() % 2 == 0,
                            [&] { tickets[item_id() / 2] = atomic_add(counters[0], 1); });
                        chain[item_id()] = atomic_exchange(counters[1], item_id() + 1);
                      }};
  const auto counters = dev.zeros<int>(2);
  const auto tickets = dev.alloc<int>(count / 2);
  const auto chain = dev.alloc<int>(count);
  launch(kernel, Items{count}, counters, tickets, chain);
  std::vector<int> taken = tickets.download();
  std::ranges::sort(taken);
  EXPECT_EQ(taken, counting<int>(count / 2));
  std::vector<int> links = chain.download();
  links.push_back(counters.read(1));
  std::ranges::sort(links);
  EXPECT_EQ(links, counting<int>(count + 1));
}

TEST_P(Conformance, FloatAtomicsIgnoreNanAndOrderZeros) {
  const Kernel kernel{"extremes", [](View<const float> in, View<float> out) {
                        atomic_max(out[0], in[item_id()]);
                        atomic_min(out[1], -in[item_id()]);
                        atomic_max(out[2], in[item_id()] - 4);
                      }};
  const auto out = dev.upload({NAN, 5.0F, -INFINITY});
  launch(kernel, Items{5}, dev.upload({-9.0F, NAN, 0.0F, -0.0F, -6.0F}), out);
  EXPECT_EQ(out.download(), (std::vector<float>{0, 0, -4}));
  EXPECT_FALSE(std::signbit(out.read(0)));
  EXPECT_TRUE(std::signbit(out.read(1)));
}

TEST_P(Conformance, ReleaseAndAcquirePassDataBetweenGroups) {
  // A group waits only for one that took an earlier ticket, and so is already running.
  const Kernel kernel{
      "relay", [](View<int> ticket, View<int> ready, View<int> sums) {
        if_(local_id() != 0, [&] { return_(); });
        const Var<int> me = atomic_add(ticket[0], 1);
        Var<int> sum = me;
        if_(me > 0, [&] {
          while_([&] { return atomic_load(ready[me - 1], std::memory_order_acquire) == 0; }, [] {});
          sum += sums[me - 1];
        });
        sums[me] = sum;
        atomic_store(ready[me], 1, std::memory_order_release);
      }};
  const auto sums = dev.alloc<int>(300);
  launch(kernel, Groups{300, 32}, dev.zeros<int>(1), dev.zeros<int>(300), sums);
  EXPECT_EQ(sums.download(), tabulate<int>(300, [](int i) { return i * (i + 1) / 2; }));
}

TEST_P(Conformance, ByteHistogram) {
  const Kernel count_bytes{"count_bytes", [](View<const uint8_t> text, View<uint32_t> counts) {
                             const Shared<uint32_t> mine(256);
                             mine[local_id()] = 0;
                             barrier();
                             for (auto byte : parallel(text)) atomic_add(mine[byte], 1);
                             barrier();
                             atomic_add(counts[local_id()], mine[local_id()]);
                           }};
  const auto text = tabulate<uint8_t>(100'003, [](int i) { return int64_t{i} * i / 7; });
  std::vector<uint32_t> wanted(256);
  for (const uint8_t byte : text) ++wanted[byte];
  const auto counts = dev.zeros<uint32_t>(256);
  launch(count_bytes, Groups{8, 256}, dev.upload(text), counts);
  EXPECT_EQ(counts.download(), wanted);
}

}  // namespace
}  // namespace knap::test
