// The communication that reductions, scans and histograms need. The data is small, so it goes
// through the host.
#include "ir/types.hpp"
#include "knap/control.hpp"
#include "mpi/transport.hpp"

namespace knap::detail {
namespace {

/// All-gathers the ranks' elements, and returns those of the ranks before `end`.
UntypedSpan gather_before(int end, ClusterState& cluster, const UntypedSpan& mine,
                          const Layout& layout, SourceLocation here) {
  std::vector<std::byte> own(mine.size() * layout.size);
  download(mine, layout, own.data(), here);
  std::vector<int> sizes;
  std::vector<int> starts{0};
  for (const int64_t bytes : cluster.roll_call(std::ssize(own), here)) {
    if (bytes > INT32_MAX - starts.back())
      ir::fail(here, "elements of {} bytes are too large to gather", layout.size);
    sizes.push_back(static_cast<int>(bytes));
    starts.push_back(starts.back() + sizes.back());
  }
  std::vector<std::byte> all(starts.back());
  check_mpi(MPI_Allgatherv(own.data(), sizes[cluster.rank], MPI_BYTE, all.data(), sizes.data(),
                           starts.data(), MPI_BYTE, cluster.ranks),
            here);
  const UntypedSpan gathered =
      allocate(cluster.device().knap_state(), layout.size, starts[end] / layout.size, false, here);
  upload(gathered, layout, all.data(), gathered.size(), here);
  return gathered;
}

/// Signed integers are summed as unsigned ones, so that they wrap.
MPI_Datatype datatype_of(Scalar type) {
  const bool is_wide = ir::size_of(type) == 8;
  if (ir::is_float(type)) return is_wide ? MPI_DOUBLE : MPI_FLOAT;
  return is_wide ? MPI_UINT64_T : MPI_UINT32_T;
}

}  // namespace

UntypedSpan gather_shards(ClusterState& cluster, const UntypedSpan& mine, const Layout& layout,
                          SourceLocation here) {
  return gather_before(cluster.size, cluster, mine, layout, here);
}

UntypedSpan scan_shards(ClusterState& cluster, const UntypedSpan& scanned, const void* start,
                        const Callable& op, SourceLocation here) {
  const Layout& layout = *op.result;
  const int64_t size = scanned.size();
  const UntypedSpan total = scanned.slice(std::max<int64_t>(size - 1, 0), size, 1, here);
  const UntypedSpan earlier = gather_before(cluster.rank, cluster, total, layout, here);
  if (size == 0 || (earlier.size() == 0 && start == nullptr)) return scanned;

  const HostArray totals = array_of(earlier, layout, false);
  const UntypedSpan carry = start != nullptr
                                ? reduce_array(totals, {start, false}, op, nullptr, here)
                                : total_if_any(totals, op, here);
  const auto element_in = [&](const UntypedSpan& array, const Index& i) {
    return copy(element(capture(array, layout), std::array{i.knap_ref()}));
  };
  if (start == nullptr) {
    const auto with_carry = [&](const Scalars& own) {
      return op.apply(joined({element_in(carry, 0), own}));
    };
    const HostArray all = array_of(scanned, layout, true);
    copy_array(transformed({all}, {with_carry, &layout}, here), all, nullptr, here);
    return scanned;
  }
  const auto before = [&](const Scalars& position) {
    const Index i = adopt<int64_t>(position);
    Scalars result = element_in(carry, 0);
    if_(i > 0,
        [&] { assign_each(result, op.apply(joined({result, element_in(scanned, i - 1)}))); });
    return result;
  };
  return evaluate_array(generated(cluster.device().knap_state(), size, 1, {before, &layout}, here),
                        here);
}

void add_over_ranks(ClusterState& cluster, const UntypedSpan& numbers, const Layout& layout,
                    SourceLocation here) {
  const Span<uint8_t> all = bytes_of(numbers);
  const Stream& stream = cluster.side_stream();
  stream.wait_for(cluster.device().main_stream().event(here), here);
  for (int64_t done = 0; done < all.size(); done += piece_bytes) {
    const Span<uint8_t> piece = all.slice(done, std::min(done + piece_bytes, all.size()));
    const Pinned<uint8_t> staged = cluster.staging(piece.size(), here).slice(0, piece.size());
    stream.download(piece, staged, here);
    stream.synchronize(here);
    cluster.roll_call(0, here);
    check_mpi(
        MPI_Allreduce(MPI_IN_PLACE, staged.data(), static_cast<int>(piece.size() / layout.size),
                      datatype_of(layout.fields[0].type), MPI_SUM, cluster.ranks),
        here);
    stream.upload(staged, piece, here);
  }
  stream.synchronize(here);
}

}  // namespace knap::detail
