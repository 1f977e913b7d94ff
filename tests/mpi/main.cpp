#include "mpi/world.hpp"

/// Exits with 77, which CTest may take as a skip, if the device is not there.
int main(int argc, char** argv) {
  using namespace knap::test;
  const std::string too_early = error_of([] { knap::mpi::Cluster early(MPI_COMM_WORLD); });
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  testing::InitGoogleTest(&argc, argv);
  int result = mentions(too_early, {"main.cpp", "call MPI_Init"}) ? 0 : 1;
  try {
    std::printf("%s\n", knap::mpi::Cluster(MPI_COMM_WORLD).device().name().c_str());
    result |= RUN_ALL_TESTS();
  } catch (const std::exception& error) {
    std::printf("Nothing was tested: %s\n", error.what());
    result = 77;
  }
  // Over TCP, MPICH 4.0 can hang in MPI_Finalize, since a rank that has closed its own
  // connections no longer answers the others.
  if (std::getenv("KNAP_TEST_NO_FINALIZE") != nullptr) {
    MPI_Barrier(MPI_COMM_WORLD);
    return result;
  }
  // The last rank finalizes with its Cluster still there, while the others are in a call.
  const knap::mpi::Cluster last(MPI_COMM_WORLD, knap::Device::open("check"));
  if (last.rank() + 1 < last.size())
    result |= mentions(error_of([&] { last.together([] {}); }), {"has dropped"}) ? 0 : 1;
  MPI_Finalize();
  return result;
}
