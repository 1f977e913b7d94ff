// Builds the kernels of the commonest calls on large arrays, whose machine code
// support/compile_for_gpu.sh inspects.
#include <knap/merge.hpp>

#include "algorithms/algorithms.hpp"
#include "support/compile_only.hpp"

namespace knap::test {
namespace {

template <class T>
void record_large_calls(const Device& dev) {
  constexpr int64_t size = 25'000'000;
  const auto x = dev.alloc<T>(size), y = dev.alloc<T>(size), z = dev.alloc<T>(size);
  const auto count = dev.alloc<int64_t>(1);
  dev.record([&] {
    sum(x, y.slice(0, 1));
    inclusive_scan(x, y);
    copy(filter(x, [](auto v) { return v > T{7}; }), y, count);
    reduce_by_key(x, x, std::plus<>{}, zip(y, z), count);
    merge(x.slice(0, size / 2), x.slice(size / 2, size), y);
    sort(x);
    sort_by_key(x, y);
    sort(x, [](auto a, auto b) { return b < a; });
  });
}

TEST_P(Conformance, LargeCallsFitAProfilesLimits) {
  const bool is_profile =
      GetParam().find("-as-") != std::string::npos && dev.target().dialect != Dialect::interpreted;
  if (!is_profile && GetParam() != "radv") GTEST_SKIP() << "it is for the stand-ins of other GPUs";
  const Device twin = is_profile ? source_only(dev.target()) : pipelines_only();
  EXPECT_NO_THROW(record_large_calls<uint32_t>(twin));
  EXPECT_NO_THROW(record_large_calls<float>(twin));
  EXPECT_NO_THROW(record_large_calls<uint64_t>(twin));
}

}  // namespace
}  // namespace knap::test
