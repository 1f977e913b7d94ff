// The hybrid sort's paths, which the miniature policies bring within reach of small arrays.
#include "algorithms/algorithms.hpp"
#include "library/sort/hybrid_plan.hpp"
#include "support/present.hpp"
#include "support/sort_keys.hpp"

namespace knap::test {
namespace {

using library::Method;

struct Paths {
  Method first;
  Method final;
  bool has_overflowed;
  uint32_t hard_buckets;
};

std::optional<Device> miniature_gpu(const Conformance& test) {
  if (execution_of(test.dev.target()) != Execution::gpu || test.GetParam() == "metal")
    return std::nullopt;
  return library::is_miniature(test.dev.target())
             ? test.dev
             : Conformance::open(test.GetParam() + "-miniature");
}

/// Expects the right result, and returns how it came about.
template <class T>
Paths sort_hybridly(const Device& dev, const std::vector<T>& host, bool has_values,
                    bool descends = false) {
  using namespace library;
  const Buffer<T> keys = dev.upload(host);
  const Buffer<int> values = dev.upload(counting<int>(keys.size()));
  std::vector<uint32_t> state;
  {
    const HostArray bits = span_of(keys.knap_span(), layout_for({ir::unsigned_of_size(sizeof(T))}));
    const ArrayCall call({bits}, {});
    const HostArray all = has_values ? zipped(bits, detail::erased(values), call.options) : bits;
    const HybridPolicy policy =
        present(hybrid_policy(dev.target(), *all->layout, detail::scalar<T>, keys.size()));
    state = Span<uint32_t>(hybrid_sort(call, all, {detail::scalar<T>, descends}, policy)->span)
                .download();
  }
  const std::vector<int> order = sorted_positions(host, descends);
  EXPECT_TRUE(same(keys.download(), permuted(host, order)));
  if (has_values) {
    EXPECT_TRUE(same(values.download(), order));
  }
  return {static_cast<Method>(state[first_method]), static_cast<Method>(state[final_method]),
          state[has_overflowed] != 0, state[hard_buckets]};
}

constexpr int size = 20'011;

TEST_P(Conformance, HybridSortChoosesItsMethodByTheKeys) {
  const std::optional<Device> gpu = miniature_gpu(*this);
  if (!gpu) GTEST_SKIP() << "only a GPU has the hybrid sort";
  const auto paths_for = [&](Keys kind) {
    return sort_hybridly(*gpu, make_keys<uint32_t>(kind, size, 1), false);
  };
  EXPECT_EQ(paths_for(Keys::uniform).final, Method::unstable);
  EXPECT_EQ(paths_for(Keys::below_a_million).final, Method::unstable);
  EXPECT_EQ(paths_for(Keys::sorted).final, Method::stable);
  EXPECT_EQ(paths_for(Keys::constant).first, Method::onesweep);
  EXPECT_EQ(paths_for(Keys::few_distinct).first, Method::onesweep);

  // Keys at the sampled positions are spread evenly, and most of the others are equal.
  std::vector<uint32_t> deceptive = make_keys<uint32_t>(Keys::uniform, size, 2);
  std::vector<bool> is_sampled(size);
  for (uint32_t number = 1; number <= size / 4; ++number) {
    uint32_t bits = (number ^ number >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    is_sampled[uint64_t{bits ^ bits >> 16} * size >> 32] = true;
  }
  for (int i = 0; i < size; i += 2) deceptive[i] = is_sampled[i] ? deceptive[i] : 12345;
  const Paths deceived = sort_hybridly(*gpu, deceptive, false);
  EXPECT_NE(deceived.first, Method::onesweep);
  EXPECT_TRUE(deceived.has_overflowed);

  // Too few keys are equal for a segment to overflow, but enough to fill several tiles.
  std::vector<uint32_t> crowded = make_keys<uint32_t>(Keys::uniform, size, 3);
  for (int i = 0; i < 700; ++i) crowded[i] = is_sampled[i] ? crowded[i] : 0x80000000U + (i % 300);
  EXPECT_GT(sort_hybridly(*gpu, crowded, false).hard_buckets, 0U);
}

TEST_P(Conformance, HybridSortKeepsZerosAndNansInOrder) {
  const std::optional<Device> gpu = miniature_gpu(*this);
  if (!gpu) GTEST_SKIP() << "only a GPU has the hybrid sort";
  const auto paths_for = [&](Keys kind) {
    return sort_hybridly(*gpu, make_keys<float>(kind, size, 1), false, true);
  };
  const Paths late = paths_for(Keys::rarely_special);
  EXPECT_EQ(late.first, Method::unstable);
  EXPECT_EQ(late.final, Method::stable);
  const Paths early = paths_for(Keys::special);
  EXPECT_EQ(early.first, Method::stable);
  EXPECT_GT(early.hard_buckets, 0U);
  EXPECT_EQ(paths_for(Keys::normal).final, Method::unstable);
}

TEST_P(Conformance, HybridSortOfWideKeysWithValuesIsStable) {
  const std::optional<Device> gpu = miniature_gpu(*this);
  if (!gpu) GTEST_SKIP() << "only a GPU has the hybrid sort";
  for (const Keys kind : {Keys::uniform, Keys::clumps, Keys::below_a_million, Keys::normal})
    EXPECT_EQ(sort_hybridly(*gpu, make_keys<int64_t>(kind, size, 1), true).final, Method::stable);
  EXPECT_EQ(sort_hybridly(*gpu, make_keys<int64_t>(Keys::around_zero, size, 1), true).final,
            Method::onesweep);
}

}  // namespace
}  // namespace knap::test
