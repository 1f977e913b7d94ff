// Times the sharded algorithms on a fixed amount of work, and counts what each rank sends.
// usage: mpiexec -n RANKS scaling [ELEMENTS]
#include <cmath>
#include <cstdio>
#include <knap/knap.hpp>
#include <knap/mpi.hpp>

namespace {

using namespace knap;

int64_t bytes_sent = 0;

/// A collective counts as a message to each other rank, whatever route MPI gives it.
void count_sent(int count, MPI_Datatype type, MPI_Comm to_all_of) {
  int size = 0;
  int ranks = 2;
  MPI_Type_size(type, &size);
  if (to_all_of != MPI_COMM_NULL) MPI_Comm_size(to_all_of, &ranks);
  bytes_sent += int64_t{count} * size * (ranks - 1);
}

void report(const mpi::Cluster& cluster, const char* name, const std::function<void()>& work) {
  std::array<double, 11> times{};
  for (double& seconds : times) {  // the median leaves out the first, which compiles
    MPI_Barrier(MPI_COMM_WORLD);
    bytes_sent = 0;
    const double start = MPI_Wtime();
    work();
    cluster.device().synchronize();
    MPI_Barrier(MPI_COMM_WORLD);
    seconds = MPI_Wtime() - start;
  }
  std::ranges::sort(times);
  int64_t most = 0;
  MPI_Reduce(&bytes_sent, &most, 1, MPI_INT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
  if (cluster.rank() > 0) return;
  std::printf("%-12s %3d ranks on %s %10.3f ms %12ld bytes from a rank\n", name, cluster.size(),
              cluster.device().name().c_str(), 1e3 * times[times.size() / 2], most);
}

void run_rows(int64_t count) {
  const mpi::Cluster cluster(MPI_COMM_WORLD);
  const Device& dev = cluster.device();
  const mpi::Share mine = cluster.share_of(count);
  const auto keys = evaluate(
      generate(dev, mine.size(), [&](Index i) { return Random{1, i + param(mine.begin)}.bits(); }));
  const auto equal = dev.zeros<uint32_t>(mine.size());
  report(cluster, "sum", [&] { mpi::sum(cluster, keys); });
  report(cluster, "scan", [&] { mpi::inclusive_scan(cluster, keys); });
  report(cluster, "histogram", [&] {
    mpi::histogram(cluster, transform(keys, [](auto key) { return key >> 24; }), 256);
  });
  report(cluster, "sort", [&] { mpi::sorted(cluster, keys); });
  report(cluster, "sort_equal", [&] { mpi::sorted(cluster, equal); });

  const Kernel smooth{"smooth", [](View<const float, 3> in, View<float, 3> out) {
                        const Index z = item_id(0) + 1, y = item_id(1) + 1, x = item_id(2) + 1;
                        out(z, y, x) =
                            (in(z, y, x) + in(z - 1, y, x) + in(z + 1, y, x) + in(z, y - 1, x) +
                             in(z, y + 1, x) + in(z, y, x - 1) + in(z, y, x + 1)) *
                            (1.0F / 7);
                      }};
  const auto side = std::llround(std::cbrt(count));
  const int64_t depth = cluster.share_of(side).size();
  if (side < 2 * cluster.size())
    throw Error("there are too few elements for a stencil on these ranks");
  const auto in = dev.zeros<float>(depth + 2, side + 2, side + 2);
  const auto out = dev.zeros<float>(depth + 2, side + 2, side + 2);
  const auto advance = [&](int64_t begin, int64_t end) {
    dev.launch(smooth, Items{end - begin, side, side}, in.slice(begin, end + 2),
               out.slice(begin, end + 2));
  };
  report(cluster, "stencil", [&] {
    mpi::exchange_halos(cluster, in, {}, [&] { advance(1, depth - 1); });
    advance(0, 1);
    advance(depth - 1, depth);
  });
  report(cluster, "  no overlap", [&] {
    mpi::exchange_halos(cluster, in);
    advance(0, depth);
  });
}

}  // namespace

// MPI's profiling interface lets these stand in front of the calls that knap::mpi sends with.

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  count_sent(count, type, MPI_COMM_NULL);
  return PMPI_Isend(from, count, type, peer, tag, ranks, request);
}

int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int room,
                  MPI_Datatype as, MPI_Comm ranks) {
  count_sent(count, type, ranks);
  return PMPI_Allgather(from, count, type, to, room, as, ranks);
}

int MPI_Allgatherv(const void* from, int count, MPI_Datatype type, void* to, const int* rooms,
                   const int* starts, MPI_Datatype as, MPI_Comm ranks) {
  count_sent(count, type, ranks);
  return PMPI_Allgatherv(from, count, type, to, rooms, starts, as, ranks);
}

int MPI_Alltoall(const void* from, int count, MPI_Datatype type, void* to, int room,
                 MPI_Datatype as, MPI_Comm ranks) {
  count_sent(count, type, ranks);
  return PMPI_Alltoall(from, count, type, to, room, as, ranks);
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm ranks) {
  count_sent(count, type, ranks);
  return PMPI_Allreduce(from, to, count, type, op, ranks);
}

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  int result = 0;
  try {
    run_rows(argc > 1 ? std::stoll(argv[1]) : 1 << 24);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    result = 1;
  }
  MPI_Finalize();
  return result;
}
