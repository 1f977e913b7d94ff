// Kernels with the bad accesses that people write, on the check device.
#include <knap/table.hpp>

#include "support/check_device.hpp"

struct Body {
  float mass;
  int id;
};
KNAP_STRUCT(Body, mass, id);

namespace knap::test {
namespace {

TEST_F(CheckDevice, TheLastGroupHasNoGuard) {
  const auto body = [](View<int> x) {
    x[item_id()] = 1;  // bug
  };
  EXPECT_BUG(report(body, Groups{4, 32}, ints(100)), "item 4 of group 3 writes arg0[100]",
             "a size of 100");
}

TEST_F(CheckDevice, AGuardIsOffByOne) {
  const auto body = [](View<int> x) {
    if_(item_id() <= x.size(), [&] {
      x[item_id()] = 1;  // bug
    });
  };
  EXPECT_BUG(report(body, Groups{1, 32}, ints(20)), "item 20 of group 0 writes arg0[20]");
}

TEST_F(CheckDevice, AStencilReadsBeforeTheStart) {
  const auto body = [](View<const int> in, View<int> out) {
    const Index i = item_id();
    out[i] = in[i] - in[i - 1];  // bug
  };
  EXPECT_BUG(report(body, Items{8}, ints(8), ints(8)), "item 0 reads arg0[-1]");
}

TEST_F(CheckDevice, RowAndColumnAreSwappedButStayInsideTheBuffer) {
  const auto body = [](View<int, 2> m) {
    m(item_id(1), item_id(0)) = 1;  // bug
  };
  EXPECT_BUG(report(body, Items{3, 2}, dev.zeros<int>(3, 2)), "item (2, 0) writes arg0(0, 2)",
             "extents of 3 x 2");
}

TEST_F(CheckDevice, ATileOverhangsItsRow) {
  const auto body = [](View<int, 2> m) {
    const auto tile = m.tile({0, 4 * group_id(1)}, {4, 4});
    tile(local_id(0), local_id(1)) = 1;  // bug
  };
  EXPECT_BUG(report(body, Groups{{1, 2}, {4, 4}}, dev.zeros<int>(8, 6)),
             "item (0, 2) of group (0, 1)", "6 in an extent of 6");
}

TEST_F(CheckDevice, SharedMemoryIsSizedForASmallerGroup) {
  const auto body = [] {
    const Shared<int> partial(64, "partial");
    partial[local_id()] = 0;  // bug
  };
  EXPECT_BUG(report(body, Groups{1, 128}), "writes partial[64]");
}

TEST_F(CheckDevice, SharedMemoryIsIndexedByTheGlobalId) {
  const auto body = [] {
    const Shared<int> tile(32);  // made
    tile[item_id()] = 0;         // bug
  };
  EXPECT_BUG(report(body, Groups{2, 32}),
             "element 32 of the Shared array made at " + line_tagged("made"));
}

TEST_F(CheckDevice, AStackOverflows) {
  const auto body = [](Var<int> depth) {
    const Local<int> stack(8, "stack");
    for (auto k : range(depth)) {
      stack[k] = k;  // bug
    }
  };
  EXPECT_BUG(report(body, Items{1}, 9), "writes stack[8]");
}

TEST_F(CheckDevice, ASignedByteIsABin) {
  const auto body = [](View<const int8_t> text, View<int> counts) {
    atomic_add(counts[text[item_id()]], 1);  // bug
  };
  EXPECT_BUG(report(body, Items{2}, dev.upload<int8_t>({'a', -61}), ints(256)),
             "item 1 atomically updates arg1[-61]");
}

TEST_F(CheckDevice, AnIndexOverflowsThirtyTwoBits) {
  const auto body = [](Var<int> row, View<int> x) {
    x[row * 65536] = 1;  // bug
  };
  EXPECT_BUG(report(body, Items{1}, 32768, ints(4)), "writes arg1[-2147483648]");
}

TEST_F(CheckDevice, SelectReadsBothArms) {
  const auto body = [](View<const int> in, View<int> out) {
    const Index i = item_id();
    out[i] = select(i < in.size(), in[i], 0);  // bug
  };
  EXPECT_BUG(report(body, Items{4}, ints(3), ints(4)), "item 3 reads arg0[3]");
}

TEST_F(CheckDevice, AVectorHasNoFourthComponent) {
  const auto body = [](Var<Vec3i> v, View<int> out) {
    out[item_id()] = v[item_id()];  // bug
  };
  EXPECT_BUG(report(body, Items{4}, Vec3i{}, ints(4)), "element 3 of a vector");
}

TEST_F(CheckDevice, AHelperFunctionReadsPastARow) {
  const Function total{"total", [](View<const int> row) {
                         Var<int> sum;
                         for (auto k : range(row.size() + 1)) {
                           sum += row[k];  // bug
                         }
                         return sum;
                       }};
  const auto body = [total](View<const int, 2> m, View<int> out) { out[0] = total(m.row(0)); };
  EXPECT_BUG(report(body, Items{1}, dev.zeros<int>(2, 3), ints(1)), "[3]", "a size of 3");
}

TEST_F(CheckDevice, AnAccumulatorIsNeverCleared) {
  const auto body = [](View<int> sums) {
    sums[item_id()] += 1;  // bug
  };
  EXPECT_BUG(report(body, Items{4}, dev.alloc<int>(4)),
             "reads arg0[0], which has never been written");
}

TEST_F(CheckDevice, ReusedMemoryIsUnwrittenAgain) {
  const auto body = [](View<int> counter) {
    atomic_add(counter[0], 1);  // bug
  };
  EXPECT_EQ(report(body, Items{4}, ints(1)), no_report);
  EXPECT_BUG(report(body, Items{4}, dev.alloc<int>(1)), "never been written");
}

TEST_F(CheckDevice, OnlyTheFirstGroupClearsSharedMemory) {
  const auto body = [](View<int> out) {
    const Shared<int> bins(32, "bins");
    if_(item_id() < 32, [&] { bins[local_id()] = 0; });
    barrier();
    out[item_id()] = bins[local_id()];  // bug
  };
  EXPECT_BUG(report(body, Groups{2, 32}, ints(64)), "item 0 of group 1 reads bins[0]", "never");
}

TEST_F(CheckDevice, ALocalArrayDoesNotOutliveItsRound) {
  const auto body = [](View<int> out) {
    for (auto k : range(2)) {
      const Local<int> cache(1, "cache");
      if_(k == 0, [&] { cache[0] = 1; });
      out[k] = cache[0];  // bug
    }
  };
  EXPECT_BUG(report(body, Items{1}, ints(2)), "reads cache[0], which has never been written");
}

TEST_F(CheckDevice, OneMemberOfAStructIsLeftUnset) {
  const auto body = [](View<Body> bodies, View<int> ids) {
    bodies[0].mass = 1;
    ids[0] = bodies[0].id;  // bug
  };
  EXPECT_BUG(report(body, Items{1}, dev.alloc<Body>(1), ints(1)), "reads arg0[0]", "never");
}

TEST_F(CheckDevice, AFalseAssumeUniform) {
  const auto body = [](View<const int> lengths) {
    const Var<int> rounds = assume_uniform(lengths[local_id()]);  // bug
    for ([[maybe_unused]] auto k : range(rounds)) barrier();
  };
  EXPECT_BUG(report(body, Groups{1, 3}, dev.upload({2, 2, 5})),
             "item 2 of group 0 gives assume_uniform 5, but item 0 of group 0 gives it 2");
}

TEST_F(CheckDevice, AShuffleFromTheLastLaneOfAPartialSubgroup) {
  const auto body = [](View<int> out) {
    out[item_id()] = subgroup::shuffle(local_id(), subgroup::size() - 1);  // bug
  };
  EXPECT_BUG(report(body, Groups{1, 40}, ints(40)), "item 32", "lane 31, which is not there");
}

TEST_F(CheckDevice, AWidthOfThirtyTwoIsTakenForGranted) {
  const auto body = [] {
    const Shared<int> partial(group_size() / 32, "partial");
    if_(subgroup::lane() == 0, [&] {
      partial[subgroup::id()] = 1;  // bug
    });
  };
  EXPECT_EQ(report(body, Groups{1, 128}), no_report);
  dev = Device::open("check:16");
  EXPECT_BUG(report(body, Groups{1, 128}), "writes partial[4]");
}

TEST_F(CheckDevice, ALoopForgetsToAdvance) {
  const auto body = [](Var<int> n) {
    Var<int> k;
    while_([&] { return k < n; }, [&] { k += n / 8; });  // bug
  };
  EXPECT_BUG(report(body, Items{1}, 7), "never leaves this loop");
}

TEST_F(CheckDevice, RawTextIsRefusedByName) {
  EXPECT_ERROR_HERE(dev.launch(Kernel{"k", [] { raw<int>("1"); }}, Items{1}), "raw text", "check");
}

TEST_F(CheckDevice, FindsUnwrittenMemoryThatIsDownloadedOrCopied) {
  const auto x = dev.alloc<int>(4);
  x.slice(0, 3).upload({1, 2, 3});
  const Stream stream = dev.main_stream();
  EXPECT_ERROR_HERE(x.download(), "element 3", "never been written");
  EXPECT_ERROR_HERE(x.reversed().download(), "element 0", "never been written");
  EXPECT_ERROR_HERE((stream.copy(x, ints(4)), stream.synchronize()), "element 3");
  EXPECT_ERROR_HERE((stream.download(x, dev.pinned<int>(4)), stream.synchronize()), "element 3");
  EXPECT_EQ(x.slice(0, 3).download(), (std::vector{1, 2, 3}));
}

TEST_F(CheckDevice, TablesAndReinterpretedSpansOfTheWrongSize) {
  const ConstantTable table{1, 2, 3};
  const auto past_the_end = [=](View<int> x) {
    x[0] = table[item_id() + 3];  // bug
  };
  EXPECT_BUG(report(past_the_end, Items{1}, ints(1)), "out of range");
  EXPECT_ERROR_HERE(table[3], "index 3 is out of range for a table of 3");
  const ConstantTable large(std::vector<uint8_t>(70'000));
  EXPECT_ERROR_HERE(generate(dev, 1, [&](Index i) { return large[i]; }), "280000 bytes", "upload");
  const auto bytes = dev.zeros<uint8_t>(12);
  EXPECT_ERROR_HERE(bytes.as<double>(), "12 bytes", "elements of 8 bytes");
  EXPECT_ERROR_HERE(bytes.slice(1, 9).as<int>(), "multiple of 4");
  EXPECT_ERROR_HERE(bytes.reversed().as<int>(), "contiguous");
  EXPECT_ERROR_HERE(bytes.reshape(2, 6).tile({0, 0}, {2, 4}).as<int>(), "a stride is 6 bytes");
  EXPECT_ERROR_HERE(bytes.write(12, 0), "out of range");
}

}  // namespace
}  // namespace knap::test
