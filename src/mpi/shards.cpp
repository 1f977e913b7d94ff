// Lets each rank read any range of a sharded array.
#include <numeric>

#include "mpi/transport.hpp"

namespace knap::detail {
namespace {

std::vector<int64_t> starts_of_shards(ClusterState& cluster, int64_t size, SourceLocation here) {
  std::vector<int64_t> starts = cluster.roll_call(size, here);
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

HostArray fetch(ClusterState& cluster, const HostArray& own, const Layout& layout,
                mpi::Share wanted, CallOptions options) {
  const std::vector<int64_t> starts = starts_of_shards(cluster, shape_of(own).size(), options);
  const std::vector<int64_t> begins = cluster.roll_call(wanted.begin, options);
  const std::vector<int64_t> ends = cluster.roll_call(wanted.end, options);
  const auto held_for = [&](int owner, int reader) {
    const auto within = [&](int64_t i) { return std::clamp(i, begins[reader], ends[reader]); };
    return mpi::Share{within(starts[owner]), within(starts[owner + 1])};
  };
  const auto own_part = [&](int reader) {
    const mpi::Share part = held_for(cluster.rank, reader);
    const int64_t first = part.size() > 0 ? part.begin - starts[cluster.rank] : 0;
    return sliced(own, first, first + part.size(), 1, options);
  };
  const mpi::Share kept = held_for(cluster.rank, cluster.rank);
  const UntypedSpan received = allocate({cluster.device().knap_state(), options.stream},
                                        layout.size, wanted.size() - kept.size(), false, options);
  Phase phase;
  for (int64_t filled = 0, peer = 0; peer < cluster.size; ++peer) {
    const auto other = static_cast<int>(peer);
    if (other == cluster.rank) continue;
    if (held_for(cluster.rank, other).size() > 0)
      phase.sends.push_back({other, bytes_of(evaluate_array(own_part(other), options))});
    const int64_t count = held_for(other, cluster.rank).size();
    phase.receives.push_back({other, bytes_of(received.slice(filled, filled + count, 1, options))});
    filled += count;
  }
  const Stream stream = cluster.stream_of(options);
  cluster.side_stream().wait_for(stream.event(options), options);
  transport(cluster, {&phase, 1}, nullptr, options);
  stream.wait_for(cluster.side_stream().event(options), options);

  const HostArray others = array_of(received, layout, false);
  const int64_t before = kept.begin - wanted.begin;
  return concatenated(
      concatenated(sliced(others, 0, before, 1, options), own_part(cluster.rank), options),
      sliced(others, before, received.size(), 1, options), options);
}

}  // namespace

Shards shards_of(ClusterState& cluster, CallOptions options) {
  return {
      cluster.device().knap_state(),
      [&cluster, options](int64_t size) {
        const std::vector<int64_t> starts = starts_of_shards(cluster, size, options);
        return std::array{starts[cluster.rank], starts.back()};
      },
      [&cluster, options](const HostArray& own, const Layout& layout, int64_t begin, int64_t end) {
        return fetch(cluster, own, layout, {begin, end}, options);
      }};
}

}  // namespace knap::detail
