// What the calls on arrays of any rank refuse, and what they compile.
#include <knap/all.hpp>
#include <knap/dlpack.hpp>
#include <sstream>

#include "support/conformance.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

TEST(Shapes, BadShapesAndAxesNameTheShapes) {
  const Device dev = Device::open("check");
  const auto a = dev.zeros<int>(2, 3, 4);
  const auto b = dev.zeros<int>(3, 5);
  EXPECT_ERROR_HERE(a + b, "2 x 3 x 4", "3 x 5", "broadcast");
  EXPECT_ERROR_HERE((void)(a == b), "2 x 3 x 4", "3 x 5");
  EXPECT_ERROR_HERE(select(a > 0, a, b), "2 x 3 x 4", "3 x 5");
  EXPECT_ERROR_HERE(pow(cast<float>(a), cast<float>(b)), "2 x 3 x 4", "3 x 5");
  EXPECT_ERROR_HERE(broadcast(b, a.shape()), "2 x 3 x 4", "3 x 5");
  EXPECT_ERROR_HERE(broadcast(b, {-1, 3, 5}), "-1");
  EXPECT_ERROR_HERE(broadcast(b, {int64_t{1} << 44, 3, 5}), "2^45");
  EXPECT_ERROR_HERE(sum(a, Axes{3}), "Axes{3}", "out of range", "2 x 3 x 4");
  EXPECT_ERROR_HERE(maximum(a, Axes{0, -3}), "Axes{0, -3}", "repeated", "2 x 3 x 4");
  EXPECT_ERROR_HERE(inclusive_scan(a, Axes{-4}), "out of range", "2 x 3 x 4");
  EXPECT_ERROR_HERE(sort(b, Axes{2}), "out of range", "3 x 5");
  EXPECT_ERROR_HERE(sum(a, Axes{0}, b), "3 x 4", "3 x 5");
  EXPECT_ERROR_HERE(argmax(dev.zeros<int>(2, 0), Axes{1}), "at least one", "2 x 0");
  EXPECT_ERROR_HERE(a.permuted(0, 1, 1), "0, 1, 1");
  EXPECT_ERROR_HERE(a.permuted(0, 1, 3), "0, 1, 3");
  EXPECT_ERROR_HERE((a * 2).permuted(-1, 1, 2), "-1, 1, 2");
  EXPECT_ERROR_HERE(dev.launch(Kernel{"none", [] {}}, Items{dev.zeros<int>(1, 2, 3, 4).shape()}),
                    "at most 3 dimensions");
}

TEST(Shapes, BadSizesOfTheFamiliesLeaveTheDestination) {
  const Device dev = Device::open("check");
  const auto x = dev.upload({1, 2, 3, 4}), small = dev.upload({7, 7});
  const auto places = dev.zeros<int64_t>(2);
  EXPECT_ERROR_HERE(top_k(x, -1), "-1");
  EXPECT_ERROR_HERE(top_k(x, 3, zip(small, places)), "destination of 2");
  EXPECT_ERROR_HERE(bucket(x, -1), "-1");
  EXPECT_ERROR_HERE(histogram_even(x, 3, 3, 4), "from 3 to 3");
  EXPECT_ERROR_HERE(histogram_even(x, 0, INFINITY, 4), "finite");
  EXPECT_ERROR_HERE(histogram_even(x, 0, 1, -2), "-2");
  EXPECT_ERROR_HERE(histogram_range(x, x.slice(0, 0)), "edge");
  EXPECT_ERROR_HERE(merge(x, x, small), "destination of 2");
  EXPECT_ERROR_HERE(set_union(x, x, small), "destination of 2");
  EXPECT_ERROR_HERE(merge_by_key(x, small, x, x), "4 and 2");
  EXPECT_ERROR_HERE(partition(x, [](auto v) { return v > 1; }, small, places), "destination of 2");
  EXPECT_ERROR_HERE(lower_bound(x, x, places), "destination of 2");
  EXPECT_ERROR_HERE(argsort(x, places), "destination of 2");
  EXPECT_ERROR_HERE(group_by(x, small), "4 and 2");
  EXPECT_ERROR_HERE(expand(x, small), "4 and 2");
  EXPECT_ERROR_HERE(expand(x, x - 2), "count 0 is -1");
  EXPECT_ERROR_HERE(inclusive_scan(segments(x, x.slice(0, 0))), "one more offset");
  EXPECT_ERROR_HERE(evaluate(gather_rows(x.reshape(2, 2), x)).download(), "out of range");
  EXPECT_ERROR_HERE(Queue<int>(dev, -1), "-1");
  EXPECT_ERROR_HERE((HashMap<int, int>(dev, int64_t{1} << 31)), "2^30");
  EXPECT_ERROR_HERE(equal(x, Device::open("check:8").upload({1, 2, 3, 4})), "check:8");
  EXPECT_EQ(small.download(), (std::vector{7, 7}));
  EXPECT_EQ(places.download(), (std::vector<int64_t>{0, 0}));
}

TEST(Shapes, AnIndexOfAnyTypeIsCheckedWhole) {
  const Device dev = Device::open("check");
  const auto x = dev.upload({1, 2, 3});
  EXPECT_ERROR_HERE(gather(x, dev.upload<int8_t>({0, -3})).download(), "index -3");
  EXPECT_ERROR_HERE(gather(x, dev.upload<uint32_t>({0, UINT32_MAX})).download(),
                    "index 4294967295");
  EXPECT_ERROR_HERE(gather(x, dev.upload<int64_t>({int64_t{1} << 32})).download(),
                    "index 4294967296");
  EXPECT_ERROR_HERE(gather(x.slice(0, 0), dev.upload({0})).download(), "size of 0");
  EXPECT_ERROR_HERE(gather(iota(dev, int64_t{1} << 33), dev.upload({-1})).download(), "index -1");
  EXPECT_EQ(sum(gather(iota(dev, int64_t{1} << 33), dev.upload<uint32_t>({UINT32_MAX}))),
            UINT32_MAX);
}

// With no compiler, a kernel that the rehearsal did not make would be an error.
TEST(Shapes, AnExpressionIsOneKernelWhateverItsNumbers) {
  const Folder folder;
  const auto total = [](const Device& dev, float offset) {
    const auto a = dev.upload({1.0F, 2.0F}), b = dev.upload({3.0F, 4.0F});
    return sum(a * b + offset);
  };
  write_bundle(folder.path / "sum.knap", {"cpu:generic"},
               [&](const Device& dev) { total(dev, 0); });
  const Setting no_compiler("KNAP_CC", "none");
  const Device shipped = Bundle(folder.path / "sum.knap").open();
  for (const float offset : {1.0F, 2.5F}) EXPECT_EQ(total(shipped, offset), 11 + 2 * offset);
}

TEST(Shapes, TheFamiliesCanBeBundledAndRecorded) {
  const Folder folder;
  const auto work = [](const Device& dev) {
    const auto x = dev.upload({3, 1, 3, 2}), out = dev.zeros<int>(4), totals = dev.zeros<int>(4);
    const auto count = dev.zeros<int>(1), offsets = dev.upload({0, 1, 4});
    dev.record([&] {
         sort_rows(segments(x, offsets));
         group_by(x, x, zip(out, totals), count);
       })
        .replay();
    return totals.download();
  };
  write_bundle(folder.path / "work.knap", {"cpu:generic"}, work);
  const Setting no_compiler("KNAP_CC", "none");
  EXPECT_EQ(work(Bundle(folder.path / "work.knap").open()), (std::vector{1, 2, 6, 0}));
}

TEST(Shapes, HighRanksArePrintedExchangedAndChecked) {
  const Device dev = Device::open("check");
  const Span<int, 8> a = dev.upload(counting<int>(12)).reshape(1, 2, 1, 1, 3, 1, 1, 2);
  const Span<int, 8> turned = a.permuted(7, 1, 2, 3, 4, 5, 6, 0);
  const Span<int, 8> back = from_dlpack<int, 8>(dev, to_dlpack(turned));
  EXPECT_EQ(back.shape(), turned.shape());
  EXPECT_EQ(back.download(), (std::vector{0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));

  std::ostringstream text;
  text << a.reshape(2, 1, 3, 2);
  EXPECT_TRUE(mentions(text.str(), {"[[[[ 0", "11]]]]"}));

  const Kernel past{"past", [](View<int, 8> v) { v(0, 1, 0, 0, 3, 0, 0, 1) = 0; }};  // here
  dev.launch(past, Items{1}, a);
  EXPECT_TRUE(mentions(error_of([&] { dev.synchronize(); }), {line_tagged("here"), "3"}));
}

}  // namespace
}  // namespace knap::test
