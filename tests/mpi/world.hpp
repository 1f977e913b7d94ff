#pragma once

#include <gtest/gtest.h>

#include <knap/knap.hpp>
#include <knap/mpi.hpp>
#include <random>

#include "support/errors.hpp"

namespace knap::test {

/// All ranks run each test. An ASSERT would leave the others waiting, so they only EXPECT.
class World : public testing::Test {
 public:
  /// Ways to cut `count` elements: evenly, unevenly, with empty shards, and all on the last rank.
  std::vector<mpi::Share> shares_of(int64_t count) const {
    const int64_t ranks = cluster.size();
    const auto by = [&](auto start_of) {
      return mpi::Share{start_of(cluster.rank()), start_of(cluster.rank() + 1)};
    };
    return {cluster.share_of(count),
            by([&](int64_t rank) { return count * rank * rank / (ranks * ranks); }),
            by([&](int64_t rank) { return count * ((rank + 1) / 2) / ((ranks + 1) / 2); }),
            by([&](int64_t rank) { return rank == ranks ? count : 0; })};
  }

  /// Where a shard of this size lies in the whole array.
  static mpi::Share ref_of(int64_t size) {
    int64_t end = 0;
    MPI_Scan(&size, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return {end - size, end};
  }

  template <class T>
  static Span<T> part(const Span<T>& whole, mpi::Share share) {
    return whole.slice(share.begin, share.end);
  }

  /// The same on every rank.
  Buffer<uint32_t> random_below(uint32_t limit, int64_t count) const {
    std::mt19937 engine(limit + count);
    std::vector<uint32_t> values(count);
    for (uint32_t& each : values) each = engine() % limit;
    return dev.upload(values);
  }

  bool is_last() const { return cluster.rank() == cluster.size() - 1; }

  mpi::Cluster cluster{MPI_COMM_WORLD};
  Device dev = cluster.device();
};

}  // namespace knap::test
