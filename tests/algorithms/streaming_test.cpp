#include "algorithms/algorithms.hpp"
#include "library/values.hpp"

namespace knap::test {
namespace {

TEST_P(Conformance, AStreamingStoreWritesAsAPlainOneDoes) {
  const Kernel write{"stream", [](View<int> narrow, View<double> wide) {
                       library::with_streaming_stores(true, [&] {
                         narrow[item_id()] = cast<int>(item_id());
                         wide[item_id()] = cast<double>(item_id());
                       });
                     }};
  for (const int offset : {0, 1}) {
    const auto narrow = dev.zeros<int>(100 + offset).slice(offset, 100 + offset);
    const auto wide = dev.zeros<double>(100 + offset).slice(offset, 100 + offset);
    launch(write, Items{100}, narrow, wide);
    EXPECT_EQ(narrow.download(), counting<int>(100));
    EXPECT_EQ(wide.download(), counting<double>(100));
  }
}

TEST_P(Conformance, CopiesTooLargeForTheCaches) {
  if (!is_fast()) GTEST_SKIP() << "it needs a GPU or the widest CPU target";
  constexpr int n = (1 << 24) + 3;
  ASSERT_TRUE(library::should_stream_output(Target::parse("cpu"), int64_t{4} * n));
  EXPECT_TRUE(same(evaluate(iota<int64_t>(dev, n)).download(), counting<int64_t>(n)));
  const auto unaligned = dev.alloc<int>(n + 1).slice(1, n + 1);
  copy(iota<int>(dev, n), unaligned);
  EXPECT_TRUE(same(unaligned.download(), counting<int>(n)));
  const auto filled = dev.alloc<int>(n);
  fill(filled, 7);
  EXPECT_TRUE(same(filled.download(), std::vector<int>(n, 7)));
}

}  // namespace
}  // namespace knap::test
