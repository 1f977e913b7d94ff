#include "mpi/world.hpp"

namespace knap::test {
namespace {

TEST_F(World, HalosHoldTheNeighbouringSlices) {
  constexpr int cols = 5;
  for (const int64_t rows : {0, 2, 13}) {
    for (const mpi::Share share : shares_of(rows)) {
      for (const mpi::Halo halo : {mpi::Halo{0}, {1}, {3}, {1, true}, {3, true}}) {
        const int64_t extent = share.size() + 2 * halo.width;
        std::vector<int64_t> given;
        std::vector<int64_t> expected;
        for (int64_t i = 0; i < extent * cols; ++i) {
          int64_t row = share.begin - halo.width + i / cols;
          given.push_back(row >= share.begin && row < share.end ? row * cols + i % cols : -1);
          if (halo.periodic && rows > 0) row = (row + 2 * rows) % rows;
          expected.push_back(row >= 0 && row < rows ? row * cols + i % cols : -1);
        }
        const auto dense = dev.alloc<int64_t>(extent, cols);
        const auto columns = dev.alloc<int64_t>(cols, extent);
        for (const Span<int64_t, 2>& shard : {Span(dense), columns.transposed()}) {
          shard.upload(given);
          int calls = 0;
          mpi::exchange_halos(cluster, shard, halo, [&] { ++calls; });
          EXPECT_EQ(shard.download(), expected) << rows << " rows, width " << halo.width;
          EXPECT_EQ(calls, 1);
        }
      }
    }
  }
}

}  // namespace
}  // namespace knap::test
