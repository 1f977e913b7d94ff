// Shapes, sizes, threads, lifetimes, and what a device refuses.
#include <pthread.h>

#include <thread>

#include "runtime/devices/device_state.hpp"
#include "support/conformance.hpp"
#include "target/target_info.hpp"

namespace knap::test {
namespace {

const Kernel saxpy{"saxpy", [](Var<float> a, View<const float> x, View<float> y) {
                     const Index i = item_id();
                     y[i] = a * x[i] + y[i];
                   }};

TEST_P(Conformance, ItemsOfAnyCount) {
  for (const int n : {1, 3, 4, 17, 1023, 1025, 70'001}) {
    const auto y = dev.upload(std::vector<float>(n + 1, 1));
    launch(saxpy, Items{n}, 2, dev.upload(counting<float>(n)), y);
    ASSERT_EQ(y.download(), tabulate<float>(n + 1, [&](int i) { return i < n ? 2 * i + 1 : 1; }))
        << n;
  }
}

const Kernel number_items{"number_items", [](View<int, 3> x) {
                            x(item_id(0), item_id(1), item_id(2)) +=
                                (item_id(0) * item_count(1) + item_id(1)) * item_count(2) +
                                item_id(2);
                          }};

TEST_P(Conformance, ItemsOfAnyShape) {
  for (const auto [a, b, c] : {std::array{3, 5, 7},
                               {2, 9, 132},
                               {1, 1, 300},
                               {600'000, 1, 1},
                               {1, 600'000, 12},
                               {70, 2, 40}}) {
    const auto x = dev.zeros<int>(a, b, c);
    launch(number_items, Items{a, size_t(b), int64_t{c}}, x);
    ASSERT_TRUE(x.download() == counting<int>(x.size())) << a << " x " << b << " x " << c;
  }
}

TEST_P(Conformance, SeventyThousandGroupsInAnyDimension) {
  for (const auto [a, b, c] : {std::array{70'000, 1, 2}, {2, 70'000, 1}, {1, 2, 70'000}}) {
    const auto x = dev.zeros<int>(a * 2, b, c * 3);
    launch(number_items, Groups{{a, b, c}, {2, 1, 3}}, x);
    ASSERT_TRUE(x.download() == counting<int>(x.size())) << a << " x " << b << " x " << c;
  }
}

TEST_P(Conformance, NothingToDo) {
  const auto none = dev.upload(std::vector<float>{});
  const auto flat = dev.zeros<int>(0, 7, 1);
  launch(saxpy, Items{0}, 2, none, Span<float>());
  launch(number_items, Items{0, 7, 1}, flat);
  launch(number_items, Groups{{7, 0, 1}, {1, 1, 32}}, flat);
  EXPECT_TRUE(none.reversed().slice(0, 0).download().empty());
  EXPECT_TRUE(flat.transposed().reshape(0).download().empty());

  const Kernel sum{"sum", [](View<const float> x, View<float> out) {
                     for (const auto& each : x) out[0] += each;
                   }};
  const auto out = dev.zeros<float>(1);
  launch(sum, Items{1}, none, out);
  EXPECT_EQ(out.read(0), 0);
}

TEST_P(Conformance, ArraysPastFourGigabytes) {
  if (!is_fast()) GTEST_SKIP() << "it is slow, so only GPUs and the CPU's widest target run it";
  const Kernel find{"find", [](View<const uint8_t> x, View<int64_t> where) {
                      if_(x[item_id()] != 0, [&] { where[0] = item_id(); });
                    }};
  const int64_t limit = dev.knap_state().driver->max_allocation_bytes;
  constexpr int64_t four = (int64_t{1} << 32) + 9;
  constexpr int64_t two = (int64_t{1} << 31) + 9;
  if (limit < four) {
    EXPECT_ERROR_HERE(dev.zeros<uint8_t>(four), "allocation limit is " + std::to_string(limit));
  }
  const auto x = dev.zeros<uint8_t>(std::min(limit, four));
  for (const int64_t n : {x.size(), std::min(limit, two)}) {
    const auto where = dev.zeros<int64_t>(1);
    x.slice(n - 1, n).upload({1});
    launch(find, Items{n}, x.slice(0, n), where);
    EXPECT_EQ(where.read(0), n - 1);
  }
  if (limit < four) return;
  EXPECT_EQ(x.slice(8, x.size(), int64_t{1} << 31).download(), (std::vector<uint8_t>{0, 1, 1}));
}

TEST_P(Conformance, SixHundredBuffers) {
  constexpr int count = 600;
  const Kernel kernel{"many", [](const std::array<View<const int>, count>& all, View<int> sum) {
                        Var<int> total;
                        for (const auto& each : all) total += each[0];
                        sum[0] = total;
                      }};
  std::array<Buffer<int>, count> buffers;
  for (int i = 0; i < count; ++i) buffers[i] = dev.upload({i});
  const auto sum = dev.alloc<int>(1);
  if (const int64_t most = limits_of(dev.target()).max_argument_bytes / 8; most <= 2 * count + 2) {
    EXPECT_TRUE(mentions(error_of([&] { launch(kernel, Items{1}, buffers, sum); }),
                         {"takes " + std::to_string(most)}));
    return;
  }
  launch(kernel, Items{1}, buffers, sum);
  EXPECT_EQ(sum.read(0), count * (count - 1) / 2);
}

void on_a_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{256} * 1024);
  pthread_t thread{};
  const auto run = [](void* f) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(f))());
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_P(Conformance, ALongChainAndBigArraysOnASmallStack) {
  if (!is_fast()) GTEST_SKIP() << "it is slow, so only GPUs and the CPU's widest target run it";
  // NVIDIA's Vulkan driver would take minutes over the longer one.
  const int length = dev.target().dialect == Dialect::glsl ? 10'000 : 100'000;
  const Kernel chain{"chain", [=](View<const float> in, View<float> out) {
                       Var<float> s;
                       for (int i = 0; i < length; ++i) s = s + in[0];
                       out[0] = s;
                     }};
  const Kernel arrays{"arrays", [](View<float> out) {
                        const Local<float> mine(2000);
                        for (auto& each : mine) each = out[0];
                        barrier();
                        if_(local_id() == 0, [&] { out[1] = mine[cast<int>(out[0]) % 2000]; });
                      }};
  const auto out = dev.alloc<float>(2);
  on_a_small_stack([&] {
    launch(chain, Items{1}, dev.upload({2.0F}), out);
    launch(arrays, Groups{1, 128}, out);
  });
  EXPECT_EQ(out.download(), std::vector<float>(2, 2.0F * length));
}

TEST_P(Conformance, EightThreadsShareOneKernel) {
  const Kernel fill{"fill", [](View<int> x, Var<int> value) { x[item_id()] += value; }};
  std::array<std::vector<int>, 8> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int t = 0; t < 8; ++t) {
      threads.emplace_back([&, t] {
        const auto x = dev.zeros<int>(9000);
        for (int round = 0; round < 20; ++round)
          dev.launch(fill, Items{9000}, t % 2 == 0 ? Span<int>(x) : x.reversed(), t);
        results[t] = x.download();
      });
    }
  }
  for (int t = 0; t < 8; ++t) EXPECT_EQ(results[t], std::vector(9000, 20 * t));
}

TEST_P(Conformance, KernelsWithOneNameAreToldApart) {
  const auto scale = [](int factor, Math math) {
    return Kernel{"same", [=](View<int> x) { x[0] *= factor; }, {.math = math}};
  };
  const auto x = dev.upload({1});
  for (const int factor : {2, 3, 2}) launch(scale(factor, Math::precise), Items{1}, x);
  launch(scale(2, Math::fast), Items{1}, x);
  EXPECT_EQ(x.read(0), 24);
}

TEST_P(Conformance, AKernelIsTracedOnceForEachGroupShape) {
  auto traces = std::make_shared<int>(0);
  const Kernel kernel{"counted",
                      [=](View<int> x) {
                        ++*traces;
                        x[item_id()] = 1;
                      },
                      {.retrace = false}};
  const auto x = dev.alloc<int>(64);
  dev.launch(kernel, Groups{1, 32}, x);
  dev.launch(kernel, Groups{2, 32}, x.reversed());
  EXPECT_EQ(*traces, 1);
  dev.launch(kernel, Groups{1, 64}, x);
  EXPECT_EQ(*traces, 2);
}

TEST_P(Conformance, MemoryLivesAsLongAsItIsNeeded) {
  const int64_t before = dev.memory_used();
  {
    const Span<float> kept = dev.upload(counting<float>(1000)).slice(500, 1000);
    for (int round = 0; round < 10; ++round) {
      launch(saxpy, Items{500}, 1, dev.upload(std::vector<float>(500, 1)), kept);
      launch(saxpy, Items{500}, 1, kept, dev.zeros<float>(500));
    }
    EXPECT_EQ(dev.memory_used(), before + 4000);
    EXPECT_EQ(kept.download(), counting<float>(500, 510));
    EXPECT_GT(dev.time([&] { dev.launch(saxpy, Items{500}, 1, kept, kept); }).count(), 0);
  }
  EXPECT_EQ(dev.memory_used(), before);
}

TEST_P(Conformance, ARefusalLeavesTheDeviceUsable) {
  const auto x = dev.upload({1.0F});
  const Device other = Device::open(dev.name() == "cpu:generic" ? "check" : "cpu:generic");
  EXPECT_ERROR_HERE(dev.launch(saxpy, Items{1}, 1, other.upload({1.0F}), x), other.name());
  EXPECT_ERROR_HERE(dev.launch(saxpy, Groups{1, 2048}, 1, x, x), "2048",
                    "1 to " + std::to_string(dev.target().max_group_size));
  EXPECT_ERROR_HERE(dev.alloc<float>(int64_t{1} << 40), "out of memory", "4398046511104");
  EXPECT_ERROR_HERE(dev.zeros<float>(1 << 30, 1 << 30, 1 << 30), "out of memory");
  const Kernel greedy{"greedy", [] {
                        const Shared<float> fits(100);
                        const Shared<float> too_much(1 << 26);  // too much
                      }};
  EXPECT_TRUE(mentions(error_of([&] { dev.launch(greedy, Groups{1, 32}); }),
                       {line_tagged("too much"), std::to_string(dev.target().max_shared_bytes)}));
  launch(saxpy, Items{1}, 2, x, x);
  EXPECT_EQ(x.read(0), 3);
}

}  // namespace
}  // namespace knap::test
