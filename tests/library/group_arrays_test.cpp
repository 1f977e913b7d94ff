// The barriers and the shared memory that a group's arrays get.
#include <knap/knap.hpp>

#include "support/errors.hpp"

namespace knap::test {
namespace {

template <class Body>
auto kernel_of(Body body) {
  return Kernel{"k",
                [=](View<const float> in, View<float> out) { body(block(in, 256, 0, 0.0F), out); }};
}

/// Having run it under check, which would report one that is missing.
template <class Body>
int barriers_in(Body body) {
  const Device dev = Device::open("check");
  dev.launch(kernel_of(body), Groups{1, 128}, dev.zeros<float>(256), dev.zeros<float>(256));
  dev.synchronize();
  const std::string source = emit(kernel_of(body), Target::parse("cuda:sm_90"), Groups{1, 128});
  int count = 0;
  for (size_t at = 0; (at = source.find("__syncthreads", at + 1)) != std::string::npos;) ++count;
  return count;
}

template <class Body>
int64_t shared_bytes_of(Body body) {
  return Device::open("check").compile(kernel_of(body), Groups{1, 128}).shared_bytes;
}

using workgroup::force;
using Floats = Pull<float>;

TEST(Barriers, OnlyWhereAnotherItemsElementIsRead) {
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) { workgroup::copy(a, out); }), 0);
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) { workgroup::copy(force(force(a)), out); }),
            0);
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) { workgroup::copy(reverse(force(a)), out); }),
            1);
  EXPECT_EQ(
      barriers_in([](Floats a, View<float> out) { workgroup::copy(slice(force(a), 1, 9), out); }),
      1);
}

TEST(Barriers, OneServesSeveralArraysAndTheUsersOwnCounts) {
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) {
              const Floats first = force(a);
              workgroup::copy(transform(reverse(first), reverse(force(a)), std::plus<>{}), out);
            }),
            1);
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) {
              const Floats forced = force(a);
              barrier();
              workgroup::copy(reverse(forced), out);
            }),
            1);
}

TEST(Barriers, ALoopGetsOneBeforeItOverwritesWhatWasRead) {
  EXPECT_EQ(barriers_in([](Floats a, View<float> out) {
              Var<float> total;
              for (auto i : range(3)) total += force(a)[i];
              out[local_id()] = total;
            }),
            2);
}

TEST(SharedMemory, IsReusedOnceDead) {
  const auto chain = [](Floats a, View<float> out) {
    for (int k = 0; k < 20; ++k) a = force(reverse(a));
    workgroup::copy(reverse(a), out);
  };
  EXPECT_EQ(barriers_in(chain), 20);
  EXPECT_EQ(shared_bytes_of(chain), 2 * 1024);
  const auto kept_alive = [](Floats a, View<float> out) {
    const Floats first = force(a);
    a = force(reverse(force(reverse(force(reverse(first))))));
    workgroup::copy(transform(reverse(a), first, std::plus<>{}), out);
  };
  EXPECT_EQ(barriers_in(kept_alive), 4);
  EXPECT_EQ(shared_bytes_of(kept_alive), 3 * 1024);
}

TEST(GroupArrays, MisuseIsReportedAtItsLine) {
  const auto trace = [](auto body) { shared_bytes_of(body); };
  EXPECT_ERROR_HERE(trace([](Floats, View<float> out) { force(out); }), "nothing bounds its size");
  EXPECT_ERROR_HERE(trace([](Floats a, auto) { if_(local_id() < 3, [&] { force(a); }); }),
                    "can skip");
  EXPECT_ERROR_HERE(trace([](Floats a, auto) { if_(group_id() < 3, [&] { a = reverse(a); }); }),
                    "is assigned in another");
  EXPECT_ERROR_HERE(trace([](Floats a, auto) { zip(a, slice(a, 0, 3)); }), "256 and 3");
  EXPECT_ERROR_HERE(trace([](Floats a, auto) { slice(a, 0, 257); }), "out of range");
  EXPECT_ERROR_HERE(trace([](Floats a, auto) { workgroup::copy(a, Shared<float>(8)); }),
                    "view of 8");
  EXPECT_ERROR_HERE(trace([](Floats, View<float> out) { Floats(out).static_size(); }), "run time");
}

TEST(GroupArrays, ASubgroupsBarrierOrdersOnlyItsOwnLanes) {
  const Device dev = Device::open("check:4");
  const Kernel swap{"swap", [](View<int> x, Var<int> distance) {
                      const Shared<int> box(8);
                      box[local_id()] = 1;
                      subgroup::barrier();
                      x[local_id()] = box[local_id() ^ distance];  // reads
                    }};
  const auto x = dev.alloc<int>(8);
  dev.launch(swap, Groups{1, 8}, x, 3);
  EXPECT_EQ(sum(x), 8);
  dev.launch(swap, Groups{1, 8}, x, 4);
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {line_tagged("reads"), "race"}));
}

}  // namespace
}  // namespace knap::test
