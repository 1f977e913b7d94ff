#include "mpi/world.hpp"

namespace knap::test {
namespace {

class Failing : public World {
 public:
  void TearDown() override { EXPECT_EQ(mpi::sum(cluster, iota(dev, 3)), 3 * cluster.size()); }

  /// What the ranks that did not fail are told.
  std::string blame() const {
    return is_last() ? "" : "rank " + std::to_string(cluster.size() - 1) + " failed";
  }
};

TEST_F(Failing, OneRanksErrorInACallReachesAll) {
  const auto x = evaluate(iota<int>(dev, 100));
  const auto asserting = transform(x, [&](auto v) {
    assert_(!param(is_last()), "bad data");
    return v;
  });
  EXPECT_TRUE(mentions(error_of([&] { mpi::sorted(cluster, asserting).download(); }),
                       {blame(), "bad data", "errors_test.cpp"}));
  EXPECT_TRUE(mentions(error_of([&] { mpi::sum(cluster, asserting); }), {blame(), "bad data"}));
  const Span<int> shard = x.slice(0, is_last() ? 1 : 100);
  EXPECT_ERROR_HERE(mpi::exchange_halos(cluster, shard), blame(), "extent 1 has no room");
}

TEST_F(Failing, SoDoesOneInTheMiddleOfAnExchange) {
  const auto x = dev.zeros<int>(4, 100'000);
  const auto meanwhile = [&] {
    if (is_last()) mpi::sum(cluster, x);
  };
  EXPECT_TRUE(mentions(error_of([&] { mpi::exchange_halos(cluster, x, {}, meanwhile); }),
                       {blame(), "overlaps an exchange"}));
}

TEST_F(Failing, SoDoesOneInTheUsersOwnWork) {
  const auto work = [&] {
    if (is_last()) throw std::invalid_argument("no such file");
    cluster.together([&] { mpi::sum(cluster, iota(dev, 1)); });
  };
  if (is_last()) {
    EXPECT_THROW(cluster.together(work), std::invalid_argument);
  } else {
    EXPECT_TRUE(mentions(error_of([&] { cluster.together(work); }), {blame(), "no such file"}));
  }
}

TEST_F(Failing, ARankThatLeavesEndsTheOthersCalls) {
  const std::string error = error_of([&] {
    const mpi::Cluster own(MPI_COMM_WORLD, dev);
    if (is_last()) throw Error("its own error");
    mpi::sum(own, iota(dev, 1));
  });
  EXPECT_TRUE(mentions(error, {is_last() ? "its own error" : "has dropped its Cluster"}));
}

TEST_F(Failing, CallsThatDifferAreNamed) {
  if (cluster.size() == 1) GTEST_SKIP() << "it needs two ranks";
  const auto x = dev.zeros<int>(10);
  EXPECT_ERROR_HERE(mpi::histogram(cluster, x, is_last() ? 5 : 4), "histogram(bins = 4)",
                    "histogram(bins = 5)");
  EXPECT_ERROR_HERE(mpi::sum(cluster, x, is_last() ? Math::reproducible : Math::precise),
                    "sum(Math::reproducible)");
  const auto sum_or_sort = [&] {
    is_last() ? void(mpi::sum(cluster, x)) : void(mpi::sorted(cluster, x));
  };
  EXPECT_TRUE(mentions(error_of(sum_or_sort), {"rank 0 is in sorted", "in sum"}));
  EXPECT_ERROR_HERE(is_last() ? mpi::sum(cluster, x) : mpi::minimum(cluster, x), "sum", "minimum");
}

TEST_F(World, AClusterIsOfTheUsersCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, cluster.rank() % 2, 0, &half);
  const mpi::Cluster own(half);
  MPI_Comm_free(&half);
  EXPECT_EQ(mpi::sum(own, iota(dev, 2)), (cluster.size() + 1 - cluster.rank() % 2) / 2);
  EXPECT_ERROR_HERE(mpi::Cluster none(MPI_COMM_NULL), "null");
}

}  // namespace
}  // namespace knap::test
