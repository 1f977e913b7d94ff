// The communication that reductions, scans and histograms need. The data is small, so it goes
// through the host.
#include "ir/types.hpp"
#include "knap/control.hpp"
#include "mpi/transport.hpp"

namespace knap::detail {
namespace {

/// All-gathers the ranks' elements, and returns those of the ranks before `end`.
UntypedSpan gather_before(int end, ClusterState& cluster, const UntypedSpan& mine,
                          const Layout& layout, CallOptions options) {
  std::vector<std::byte> own(mine.size() * layout.size);
  download(mine, layout, own.data(), options);
  std::vector<int> sizes;
  std::vector<int> starts{0};
  for (const int64_t bytes : cluster.roll_call(std::ssize(own), options)) {
    if (bytes > INT32_MAX - starts.back())
      ir::fail(options, "elements of {} bytes are too large to gather", layout.size);
    sizes.push_back(static_cast<int>(bytes));
    starts.push_back(starts.back() + sizes.back());
  }
  std::vector<std::byte> all(starts.back());
  check_mpi(MPI_Allgatherv(own.data(), sizes[cluster.rank], MPI_BYTE, all.data(), sizes.data(),
                           starts.data(), MPI_BYTE, cluster.ranks),
            options);
  const UntypedSpan gathered = allocate({cluster.device().knap_state(), options.stream},
                                        layout.size, starts[end] / layout.size, false, options);
  upload(gathered, layout, all.data(), gathered.size(), options);
  return gathered;
}

/// Signed integers are summed as unsigned ones, so that they wrap.
MPI_Datatype datatype_of(Scalar type) {
  const bool is_wide = ir::size_of(type) == 8;
  if (ir::is_float(type)) return is_wide ? MPI_DOUBLE : MPI_FLOAT;
  return is_wide ? MPI_UINT64_T : MPI_UINT32_T;
}

/// MPI may add floats in any grouping, and in another on each rank.
void add_in_rank_order(ClusterState& cluster, const UntypedSpan& numbers, const Layout& layout,
                       CallOptions options) {
  UntypedSpan all = gather_before(cluster.size, cluster, numbers, layout, options);
  all.rank = 2;
  all.extents[0] = numbers.size();
  all.extents[1] = cluster.size;
  all.strides[0] = 1;
  all.strides[1] = numbers.size();
  const uint64_t zero = 0;
  const auto add = [type = layout.fields[0].type](const Scalars& two) {
    return Scalars{apply(ScalarOp::add, type, {two[0], two[1]})};
  };
  reduce_array_rows(array_of(all, layout, false), {&zero, true}, {add, &layout}, layout,
                    array_of(numbers, layout, true), options);
}

}  // namespace

UntypedSpan gather_shards(ClusterState& cluster, const UntypedSpan& mine, const Layout& layout,
                          CallOptions options) {
  return gather_before(cluster.size, cluster, mine, layout, options);
}

UntypedSpan scan_shards(ClusterState& cluster, const HostArray& shard, const void* start,
                        const Callable& op, CallOptions options) {
  const Layout& layout = *op.result;
  if (is_in_fixed_order(layout, options))
    return scan_in_global_order(shards_of(cluster, options), shard, start, op, options);
  UntypedSpan scanned = scan_array(shard, nullptr, op, nullptr, options);
  const int64_t size = scanned.size();
  const UntypedSpan total = scanned.slice(std::max<int64_t>(size - 1, 0), size, 1, options);
  const UntypedSpan earlier = gather_before(cluster.rank, cluster, total, layout, options);
  if (size == 0 || (earlier.size() == 0 && start == nullptr)) return scanned;

  const HostArray totals = array_of(earlier, layout, false);
  const UntypedSpan carry = start != nullptr
                                ? reduce_array(totals, {start, false}, op, nullptr, options)
                                : total_if_any(totals, op, options);
  const auto element_in = [&](const UntypedSpan& array, const Index& i) {
    return copy(element(capture(array, layout), std::array{i.knap_ref()}));
  };
  if (start == nullptr) {
    const auto with_carry = [&](const Scalars& own) {
      return op.apply(joined({element_in(carry, 0), own}));
    };
    const HostArray all = array_of(scanned, layout, true);
    copy_array(transformed({all}, {with_carry, &layout}, options), all, nullptr, options);
    return scanned;
  }
  const auto before = [&](const Scalars& position) {
    const Index i = adopt<int64_t>(position);
    Scalars result = element_in(carry, 0);
    if_(i > 0,
        [&] { assign_each(result, op.apply(joined({result, element_in(scanned, i - 1)}))); });
    return result;
  };
  return evaluate_array(
      generated(cluster.device().knap_state(), size, 1, {before, &layout}, options), options);
}

void add_over_ranks(ClusterState& cluster, const UntypedSpan& numbers, const Layout& layout,
                    CallOptions options) {
  if (is_in_fixed_order(layout, options))
    return add_in_rank_order(cluster, numbers, layout, options);
  const Span<uint8_t> all = bytes_of(numbers);
  const Stream& stream = cluster.side_stream();
  stream.wait_for(cluster.stream_of(options).event(options), options);
  for (int64_t done = 0; done < all.size(); done += piece_bytes) {
    const Span<uint8_t> piece = all.slice(done, std::min(done + piece_bytes, all.size()));
    const Pinned<uint8_t> staged = cluster.staging(piece.size(), options).slice(0, piece.size());
    stream.download(piece, staged, options);
    stream.synchronize(options);
    cluster.roll_call(0, options);
    check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, staged.data(), static_cast<int>(piece.size() / layout.size),
                      datatype_of(layout.fields[0].type), MPI_SUM, cluster.ranks),
        options);
    stream.upload(staged, piece, options);
  }
  stream.synchronize(options);
}

}  // namespace knap::detail
