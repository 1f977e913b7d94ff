#include "mpi/world.hpp"

namespace knap::test {
namespace {

TEST(Manual, ShardedArrays) {
  const int64_t n = 100;
#include "listings/mpi_sort.cpp.inc"
  EXPECT_EQ(total, 4950);
  EXPECT_EQ(in_order.read(0), n - 1 - World::ref_of(in_order.size()).begin);

  const auto slab = dev.zeros<int>(mine.size() + 2, 3);
  fill(slab.slice(1, mine.size() + 1), 1);
  const auto advance = [](int64_t, int64_t) {};
#include "listings/mpi_halos.cpp.inc"
  EXPECT_EQ(sum(slab.row(0)), cluster.rank() > 0 ? 3 : 0);
}

}  // namespace
}  // namespace knap::test
