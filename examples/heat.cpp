// Heat spreads through a cube whose slabs are on MPI ranks, and must do so as on one device.
// usage: mpiexec -n RANKS heat [SIDE [STEPS]]
#include <cinttypes>
#include <cstdio>
#include <knap/knap.hpp>
#include <knap/mpi.hpp>
#include "arguments.hpp"

using namespace knap;

// Both views have a cold or a borrowed layer on every side. With `fma` written out, no compiler has
// a choice in how to round.
const Kernel diffuse{"diffuse", [](View<const float, 3> now, View<float, 3> next) {
                       const Index z = item_id(0) + 1, y = item_id(1) + 1, x = item_id(2) + 1;
                       const Var<float> around = now(z - 1, y, x) + now(z + 1, y, x) +
                                                 now(z, y - 1, x) + now(z, y + 1, x) +
                                                 now(z, y, x - 1) + now(z, y, x + 1);
                       next(z, y, x) = fma(0.125F, fma(-6.0F, now(z, y, x), around), now(z, y, x));
                     }};

/// Some planes of a cube that starts with a hot ball in it.
struct Slab {
  Slab(const Device& device, int64_t side, mpi::Share planes)
      : dev(device), depth(planes.size()), next(dev.zeros<float>(depth + 2, side + 2, side + 2)) {
    now = evaluate(generate(dev, {depth + 2, side + 2, side + 2}, [&](Index z, Index y, Index x) {
      const Var<Vec3f> place{cast<float>(z + param(planes.begin)), cast<float>(y), cast<float>(x)};
      return select(length(place / static_cast<float>(side + 1) - 0.5F) < 0.3F, 100.0F, 0.0F);
    }));
  }

  void advance(int64_t begin, int64_t end) const {
    if (begin >= end) return;
    dev.launch(diffuse, Items{end - begin, now.extent(1) - 2, now.extent(2) - 2},
               now.slice(begin, end + 2), next.slice(begin, end + 2));
  }

  Device dev;
  int64_t depth;
  Buffer<float, 3> now, next;
};

int simulate(int64_t side, int steps) {
  const mpi::Cluster cluster(MPI_COMM_WORLD);
  const mpi::Share mine = cluster.share_of(side);
  Slab slab(cluster.device(), side, mine);
  const int64_t first = std::min<int64_t>(1, slab.depth);
  const int64_t last = std::max(first, slab.depth - 1);
  for (int step = 0; step < steps; ++step) {
    mpi::exchange_halos(cluster, slab.now, {.width = 1}, [&] { slab.advance(first, last); });
    slab.advance(0, first);  // the two planes that need a neighbour's
    slab.advance(last, slab.depth);
    std::swap(slab.now, slab.next);
  }

  Slab whole(cluster.device(), side, {0, side});
  for (int step = 0; step < steps; ++step) {
    whole.advance(0, side);
    std::swap(whole.now, whole.next);
  }
  const Span<float, 3> result = slab.now.slice(1, slab.depth + 1);
  const auto differs = [](auto a, auto b) { return cast<int64_t>(a != b); };
  const int64_t wrong =
      mpi::sum(cluster, transform(result, whole.now.slice(mine.begin + 1, mine.end + 1), differs));
  const float hottest = mpi::maximum(cluster, result);
  if (cluster.rank() == 0) {
    std::printf("%d ranks on %s: the hottest cell is at %.9g, and %" PRId64
                " differ from one device's\n",
                cluster.size(), cluster.device().name().c_str(), hottest, wrong);
  }
  return wrong == 0 ? 0 : 1;
}

int main(int argc, char** argv) {
  int thread_level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
  int result = 1;
  try {
    result = simulate(
        argc > 1 ? example::whole_number(argv[1], "the side", 1, 4096) : 128,
        argc > 2 ? example::whole_number(argv[2], "the number of steps", 0, 1'000'000) : 500);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  MPI_Finalize();
  return result;
}
