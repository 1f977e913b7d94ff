// Sample sort. Each rank sorts its shard, cuts it at splitters that all ranks agree on, sends the
// parts to their ranks, and sorts what it receives. Equal keys are told apart by their positions in
// the concatenation of the sorted shards, so they are split as evenly as other keys and keep their
// order.
#include <numeric>

#include "knap/control.hpp"
#include "mpi/transport.hpp"

namespace knap::detail {
namespace {

void sort_here(std::span<const SortedArray> arrays, const Order& order, CallOptions options) {
  const auto array = [](const SortedArray& each) {
    return array_of(each.span, *each.layout, true);
  };
  sort_arrays(array(arrays[0]), arrays.size() > 1 ? array(arrays[1]) : nullptr, order, options);
}

/// A rank's count of keys before a splitter is known to within one stride. So with 128 P^2 samples
/// for P ranks, each shard ends up within about 1/64 of an even share.
int64_t sample_stride(int64_t total, int64_t ranks) {
  return std::max<int64_t>(1, total / std::min<int64_t>(128 * ranks * ranks, 1 << 20));
}

/// Where each rank's part of the sorted shard begins, followed by the shard's end.
std::vector<int64_t> cuts_in(ClusterState& cluster, const SortedArray& keys, const Order& order,
                             CallOptions options) {
  const int64_t size = keys.span.size();
  const std::vector<int64_t> sizes = cluster.roll_call(size, options);
  const int64_t start = std::reduce(sizes.begin(), sizes.begin() + cluster.rank);
  const int64_t stride = sample_stride(std::reduce(sizes.begin(), sizes.end()), cluster.size);
  const int64_t first = std::min(size, (stride - start % stride) % stride);
  const UntypedSpan samples =
      gather_shards(cluster, keys.span.slice(first, size, stride, options), *keys.layout, options);
  std::vector<int64_t> cuts(cluster.size + 1);
  if (size == 0) return cuts;

  const Device& dev = cluster.device();
  const Buffer<int64_t> numbers = evaluate(iota(dev, samples.size()), options);
  sort_here(std::array{SortedArray{samples, keys.layout},
                       SortedArray{numbers.knap_span(), &layout_of<int64_t>()}},
            order, options);
  const Apply compare = comparison_for(order);
  const auto comes_before = [&](const Scalars& a, const Scalars& b) {
    return adopt<bool>(compare(joined({a, b})));
  };
  const auto key_in = [&](const UntypedSpan& array, const Index& i) {
    return copy(element(capture(array, *keys.layout), std::array{i.knap_ref()}));
  };
  const auto cut_after = [&](const Index& rank) {
    const Index sample = (rank + 1) * param(samples.size()) / param(cluster.size);
    const Scalars splitter = key_in(samples, sample);
    const Index position = numbers[sample] * param(stride) - param(start);
    Index low = 0;
    Index high = param(size);
    while_([&] { return low < high; },
           [&] {
             const Index middle = (low + high) >> 1;
             const Scalars key = key_in(keys.span, middle);
             const Var<bool> is_before = select(middle < position, !comes_before(splitter, key),
                                                comes_before(key, splitter));
             low = select(is_before, middle + 1, low);
             high = select(is_before, high, middle);
           });
    return low;
  };
  std::ranges::copy(
      evaluate(generate(dev, cluster.size - 1, cut_after, options), options).download(options),
      cuts.begin() + 1);
  cuts.back() = size;
  if (!std::ranges::is_sorted(cuts))
    ir::fail(options, "the lambda does not put the keys in one order; it must be strict, as < is");
  return cuts;
}

/// Where the part from each rank begins in this rank's new shard, followed by the shard's end.
std::vector<int64_t> arrivals_for(ClusterState& cluster, const std::vector<int64_t>& cuts,
                                  CallOptions options) {
  std::vector<int64_t> sent(cuts.size());
  std::vector<int64_t> arrivals(cuts.size());
  std::adjacent_difference(cuts.begin(), cuts.end(), sent.begin());
  cluster.roll_call(0, options);
  check_mpi(MPI_Alltoall(&sent[1], 1, MPI_INT64_T, &arrivals[1], 1, MPI_INT64_T, cluster.ranks),
            options);
  std::partial_sum(arrivals.begin(), arrivals.end(), arrivals.begin());
  return arrivals;
}

}  // namespace

void sort_shards(ClusterState& cluster, std::span<SortedArray> arrays, const Order& order,
                 CallOptions options) {
  sort_here(arrays, order, options);
  if (cluster.size == 1) return;
  const std::vector<int64_t> cuts = cuts_in(cluster, arrays[0], order, options);
  const std::vector<int64_t> arrivals = arrivals_for(cluster, cuts, options);
  const Stream stream = cluster.stream_of(options);
  for (SortedArray& array : arrays) {
    const UntypedSpan fresh = allocate({cluster.device().knap_state(), options.stream},
                                       array.layout->size, arrivals.back(), false, options);
    const auto leaving = [&](int to) {
      return bytes_of(array.span.slice(cuts[to], cuts[to + 1], 1, options));
    };
    const auto arriving = [&](int from) {
      return bytes_of(fresh.slice(arrivals[from], arrivals[from + 1], 1, options));
    };
    std::vector<Phase> phases;
    for (int distance = 1; distance < cluster.size; ++distance) {
      const int to = (cluster.rank + distance) % cluster.size;
      const int from = (cluster.rank + cluster.size - distance) % cluster.size;
      phases.push_back({{{to, leaving(to)}}, {{from, arriving(from)}}});
    }
    cluster.side_stream().wait_for(stream.event(options), options);
    transport(
        cluster, phases,
        [&] { stream.copy(leaving(cluster.rank), arriving(cluster.rank), options); }, options);
    stream.wait_for(cluster.side_stream().event(options), options);
    array.span = fresh;
  }
  sort_here(arrays, order, options);
}

}  // namespace knap::detail
