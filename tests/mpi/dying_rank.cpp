// A sort in which rank 1 is killed once its keys are on their way.
#include <csignal>
#include <cstdio>
#include <knap/knap.hpp>
#include <knap/mpi.hpp>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's profiling interface
int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) {
    std::puts("rank 1 dies");
    std::fflush(stdout);
    std::raise(SIGKILL);
  }
  return PMPI_Waitall(count, requests, statuses);
}

int main(int argc, char** argv) try {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  const knap::mpi::Cluster cluster(MPI_COMM_WORLD);
  knap::mpi::sorted(cluster, knap::iota<int>(cluster.device(), 3'000'000));
  std::puts("the sort returned");
  MPI_Finalize();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
