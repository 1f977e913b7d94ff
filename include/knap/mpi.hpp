// Arrays that are sharded over MPI ranks. Each rank passes its own shard, of any size, and the
// whole array is the shards in the order of their ranks. Link to knap::mpi.
#pragma once

#include <mpi.h>

#include "knap/algorithms.hpp"

namespace knap::mpi {

/// The indices from `begin` to before `end`.
struct Share {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

/// The slices at each end of a shard's first dimension that hold copies of other shards'.
struct Halo {
  int64_t width = 1;
  /// The array's two ends meet. Otherwise what lies beyond them is left as it is.
  bool periodic = false;
};

class Cluster;

}  // namespace knap::mpi

namespace knap::detail {

class ClusterState;

struct NamedNumber {
  std::string_view name;
  int64_t value;
};

/// Runs one rank's part of a call that all make. The call has to be the same in its name, its
/// elements and these numbers.
void collective(const mpi::Cluster& cluster, std::string_view name, const Layout& layout,
                std::initializer_list<NamedNumber> numbers, const std::function<void()>& work,
                SourceLocation here);

// These are for that work.

/// All ranks' elements, of which there should be few.
UntypedSpan gather_shards(ClusterState& cluster, const UntypedSpan& mine, const Layout& layout,
                          SourceLocation here);
/// This rank's shard of the whole scan, from the inclusive scan of its own. It is exclusive if
/// there is a `start`.
UntypedSpan scan_shards(ClusterState& cluster, const UntypedSpan& scanned, const void* start,
                        const Callable& op, SourceLocation here);
void add_over_ranks(ClusterState& cluster, const UntypedSpan& numbers, const Layout& layout,
                    SourceLocation here);

struct SortedArray {
  UntypedSpan span;
  const Layout* layout;
};

/// It takes over the keys, and the values if there are any, and leaves new arrays in their place.
void sort_shards(ClusterState& cluster, std::span<SortedArray> arrays, const Order& order,
                 SourceLocation here);
void fill_halos(ClusterState& cluster, const UntypedSpan& shard, const Layout& layout,
                mpi::Halo halo, const std::function<void()>& meanwhile, SourceLocation here);

}  // namespace knap::detail

namespace knap::mpi {

/// The ranks of a communicator, each with a device. All of them make it, call the functions below
/// in the same order, and drop it. Such a call throws on every rank or on none. It is for one
/// thread.
class Cluster {
  using SourceLocation = detail::SourceLocation;

 public:
  /// The ranks on a node take its devices in turn, of the kind that `Device::open()` would choose.
  explicit Cluster(MPI_Comm ranks, SourceLocation here = SourceLocation::current());
  Cluster(MPI_Comm ranks, const Device& dev, SourceLocation here = SourceLocation::current());
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  /// It waits for the other ranks to drop theirs, and makes any call of theirs throw meanwhile.
  /// `MPI_Finalize` does the same for one that is still there.
  ~Cluster();

  /// This rank, the number of ranks, and this rank's device.
  int rank() const;
  int size() const;
  const Device& device() const;

  /// This rank's part of `count` elements that are dealt out evenly.
  Share share_of(detail::Size count) const;

  /// Runs your own work, which may call the functions below. If it throws on one rank, the others
  /// throw an `Error` with that rank's text.
  void together(const std::function<void()>& work,
                SourceLocation here = SourceLocation::current()) const;

  detail::ClusterState& knap_state() const { return *state_; }

 private:
  std::unique_ptr<detail::ClusterState> state_;
};

}  // namespace knap::mpi

namespace knap::detail {

template <class A, class Op, class First>
auto reduce_shards(const mpi::Cluster& cluster, std::string_view name, const A& shard,
                   const First& first, Op op, SourceLocation here) {
  using T = ReducedIn<ElementOf<A>, First>;
  auto result = host_cast<T>(first);
  const auto work = [&] {
    const UntypedSpan mine = may_repeat<Op>(result)
                                 ? fold<T>(shard, result, op, nullptr, here)
                                 : total_if_any(erased(shard), operator_on<T>(op), here);
    const Span<T> all(gather_shards(cluster.knap_state(), mine, layout_of<T>(), here));
    result = knap::reduce(all, result, op, here);
  };
  collective(cluster, name, layout_of<T>(), {}, work, here);
  return host_cast<Reduced<ElementOf<A>, First>>(result);
}

}  // namespace knap::detail

namespace knap::mpi {

/// As `knap::reduce`, with the result on every rank.
template <detail::OnHost A, class Op, class First = detail::ElementOf<A>>
auto reduce(const Cluster& cluster, const A& shard, const First& start, Op op,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::reduce_shards(cluster, "reduce", shard, start, op, here);
}

/// These three are as knap's own.
template <detail::OnHost A>
auto sum(const Cluster& cluster, const A& shard,
         detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::reduce_shards(cluster, "sum", shard, detail::TotalOf<detail::ElementOf<A>>{},
                               std::plus<>{}, here);
}

template <detail::OnHost A>
auto minimum(const Cluster& cluster, const A& shard,
             detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::reduce_shards(cluster, "minimum", shard,
                               detail::bound_of<detail::ElementOf<A>>(true), detail::Least{}, here);
}

template <detail::OnHost A>
auto maximum(const Cluster& cluster, const A& shard,
             detail::SourceLocation here = detail::SourceLocation::current()) {
  return detail::reduce_shards(cluster, "maximum", shard,
                               detail::bound_of<detail::ElementOf<A>>(false), detail::Greatest{},
                               here);
}

/// This rank's shard of the whole array's inclusive scan.
template <detail::OnHost A, detail::NotArray Op = std::plus<>>
auto inclusive_scan(const Cluster& cluster, const A& shard, Op op = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  Buffer<T> scanned;
  const auto work = [&] {
    const UntypedSpan own = scan_array(erased(shard), nullptr, operator_on<T>(op), nullptr, here);
    scanned = Buffer<T>(scan_shards(cluster.knap_state(), own, nullptr, operator_on<T>(op), here));
  };
  collective(cluster, "inclusive_scan", layout_of<T>(), {}, work, here);
  return scanned;
}

/// This rank's shard of the whole array's exclusive scan.
template <detail::OnHost A, detail::NotArray Op = std::plus<>,
          class First = detail::SumOf<detail::ElementOf<A>>>
auto exclusive_scan(const Cluster& cluster, const A& shard, const First& start, Op op = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using T = SumOf<ElementOf<A>, First>;
  Buffer<T> scanned;
  const auto work = [&] {
    const T first = host_cast<T>(start);
    const UntypedSpan own = scan_array(erased(shard), nullptr, operator_on<T>(op), nullptr, here);
    scanned = Buffer<T>(scan_shards(cluster.knap_state(), own, &first, operator_on<T>(op), here));
  };
  collective(cluster, "exclusive_scan", layout_of<T>(), {}, work, here);
  return scanned;
}

/// The whole array's histogram, on every rank.
template <detail::IndexArray A>
Buffer<int64_t> histogram(const Cluster& cluster, const A& bin_indices, detail::Size bins) {
  using namespace detail;
  Buffer<int64_t> counts;
  const auto work = [&] {
    counts = knap::histogram(bin_indices, bins, bins.here);
    add_over_ranks(cluster.knap_state(), counts.knap_span(), layout_of<int64_t>(), bins.here);
  };
  collective(cluster, "histogram", layout_of<int64_t>(), {{"bins", bins.value}}, work, bins.here);
  return counts;
}

/// The sum of the weights in each bin, on every rank.
template <detail::IndexArray A, detail::OnHost W>
  requires detail::Number<detail::ElementOf<W>>
auto histogram(const Cluster& cluster, const A& bin_indices, const W& weights, detail::Size bins) {
  using namespace detail;
  using T = SumOf<ElementOf<W>>;
  Buffer<T> totals;
  const auto work = [&] {
    totals = knap::histogram(bin_indices, weights, bins, bins.here);
    add_over_ranks(cluster.knap_state(), totals.knap_span(), layout_of<T>(), bins.here);
  };
  collective(cluster, "histogram", layout_of<T>(), {{"bins", bins.value}}, work, bins.here);
  return totals;
}

/// This rank's shard of the whole array in `knap::sort`'s order. The new shards are of about one
/// size, whatever the keys and the old shards were.
template <detail::OnHost K, detail::NotArray Comparison = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
auto sorted(const Cluster& cluster, const K& keys, Comparison order = {},
            detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  using Key = ElementOf<K>;
  std::array arrays{SortedArray{{}, &layout_of<Key>()}};
  const auto work = [&] {
    arrays[0].span = evaluate_array(erased(keys), here);
    sort_shards(cluster.knap_state(), arrays, order_of<Key>(order), here);
  };
  collective(cluster, "sorted", layout_of<Key>(), {{"descending", order_of<Key>(order).descending}},
             work, here);
  return Buffer<Key>(arrays[0].span);
}

/// The same, as a pair of the keys and the values that went with them.
template <detail::OnHost K, detail::OnHost V, detail::NotArray Comparison = detail::Ascending>
  requires(detail::KindOf<K>::rank == 1)
auto sorted_by_key(const Cluster& cluster, const K& keys, const V& values, Comparison order = {},
                   detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  check_side_by_side<K, V>();
  using Key = ElementOf<K>;
  using Value = ElementOf<V>;
  std::array arrays{SortedArray{{}, &layout_of<Key>()}, SortedArray{{}, &layout_of<Value>()}};
  const auto work = [&] {
    arrays[0].span = evaluate_array(erased(keys), here);
    arrays[1].span = evaluate_array(erased(values), here);
    sort_shards(cluster.knap_state(), arrays, order_of<Key>(order), here);
  };
  collective(cluster, "sorted_by_key", layout_of<std::pair<Key, Value>>(),
             {{"descending", order_of<Key>(order).descending}}, work, here);
  return std::pair(Buffer<Key>(arrays[0].span), Buffer<Value>(arrays[1].span));
}

/// Fills the shard's halos with what the main stream's work so far leaves in the other shards.
/// What `meanwhile` launches overlaps that, so it may neither touch a halo nor write to `shard`
/// within a halo's width of one.
template <class T, int Rank>
void exchange_halos(const Cluster& cluster, const Span<T, Rank>& shard, Halo halo = {},
                    const std::function<void()>& meanwhile = {},
                    detail::SourceLocation here = detail::SourceLocation::current()) {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "knap: this span is read-only");
  const UntypedSpan& span = shard.knap_span();
  collective(
      cluster, "exchange_halos", layout_of<T>(),
      {{"width", halo.width},
       {"periodic", halo.periodic},
       {"extent(1)", span.extents[1]},
       {"extent(2)", span.extents[2]}},
      [&] { fill_halos(cluster.knap_state(), span, layout_of<T>(), halo, meanwhile, here); }, here);
}

}  // namespace knap::mpi
