// Halo exchange. A halo may span several shards, because shards can be thin or empty.
#include <numeric>

#include "mpi/transport.hpp"

namespace knap::detail {
namespace {

/// Consecutive slices of a rank's halo that one rank owns, with their positions in both shards.
struct Run {
  int from;
  int to;
  int64_t source;
  int64_t destination;
  int64_t count;
};

/// The runs that this rank sends or receives, in an order that all ranks share.
std::vector<Run> runs_for(int rank, const std::vector<int64_t>& owned, mpi::Halo halo) {
  std::vector<int64_t> starts(owned.size() + 1);
  std::partial_sum(owned.begin(), owned.end(), starts.begin() + 1);
  const int64_t total = starts.back();
  std::vector<Run> runs;
  for (int to = 0; to < std::ssize(owned) && total > 0; ++to) {
    for (const int64_t first : {starts[to] - halo.width, starts[to + 1]}) {
      const int64_t end = halo.periodic ? first + halo.width : std::min(first + halo.width, total);
      for (int64_t next = halo.periodic ? first : std::max<int64_t>(first, 0); next < end;) {
        const int64_t slice = (next % total + total) % total;
        const auto from =
            static_cast<int>(std::ranges::upper_bound(starts, slice) - starts.begin() - 1);
        const int64_t count = std::min(end - next, starts[from + 1] - slice);
        if (from == rank || to == rank)
          runs.push_back(
              {from, to, slice - starts[from] + halo.width, next - starts[to] + halo.width, count});
        next += count;
      }
    }
  }
  return runs;
}

void run_mid_exchange(ClusterState& cluster, const std::function<void()>& work) {
  cluster.is_mid_exchange = true;
  const auto finish = [](ClusterState* state) { state->is_mid_exchange = false; };
  const std::unique_ptr<ClusterState, decltype(finish)> until_the_end(&cluster);
  if (work) work();
}

}  // namespace

void fill_halos(ClusterState& cluster, const UntypedSpan& shard, const Layout& layout,
                mpi::Halo halo, const std::function<void()>& meanwhile, CallOptions options) {
  if (halo.width < 0) ir::fail(options, "a halo cannot have a width of {}", halo.width);
  if (halo.width > shard.extents[0] / 2)
    ir::fail(options, "a shard of extent {} has no room for two halos of width {}",
             shard.extents[0], halo.width);
  const Stream stream = cluster.stream_of(options);
  const Stream& side = cluster.side_stream();
  side.wait_for(stream.event(options), options);
  // A GPU can start the overlapped work now. On a CPU that work would delay the messages.
  std::function<void()> overlapped = [&] { run_mid_exchange(cluster, meanwhile); };
  if (!cluster.is_synchronous) std::exchange(overlapped, nullptr)();

  const auto copy_part = [&](const UntypedSpan& from, const UntypedSpan& to) {
    copy_span(side.knap_state(), from, to, layout, options);
  };
  const auto dense_like = [&](const UntypedSpan& part) {
    return part.spacing() == 1 ? part
                               : allocate({cluster.device().knap_state(), &side.knap_state()},
                                          layout.size, part.size(), false, options);
  };
  Phase phase;
  std::vector<std::pair<UntypedSpan, UntypedSpan>> to_unpack;
  for (const Run& run : runs_for(
           cluster.rank, cluster.roll_call(shard.extents[0] - 2 * halo.width, options), halo)) {
    const auto part_at = [&](int64_t first) {
      return shard.slice(first, first + run.count, 1, options);
    };
    if (run.from == run.to) {
      copy_part(part_at(run.source), part_at(run.destination));
      continue;
    }
    const bool is_sent = run.from == cluster.rank;
    const UntypedSpan part = part_at(is_sent ? run.source : run.destination);
    const UntypedSpan dense = dense_like(part);
    if (dense != part) is_sent ? copy_part(part, dense) : to_unpack.push_back({dense, part});
    (is_sent ? phase.sends : phase.receives)
        .push_back({is_sent ? run.to : run.from, bytes_of(dense)});
  }
  transport(cluster, {&phase, 1}, overlapped, options);
  for (const auto& [dense, part] : to_unpack) copy_part(dense, part);
  stream.wait_for(side.event(options), options);
}

}  // namespace knap::detail
