// Array algorithms across MPI ranks. Each rank passes its own shard, of any size, and the whole
// array is the concatenation of the shards in rank order. Link to `knap::mpi`.
//
// Every free function here is collective: all ranks must make the same calls in the same order, and
// each call waits for the other ranks. A call throws on every rank or on none. It throws if it
// fails on any rank, for the reasons in algorithms.hpp, or if the ranks differ in the call, the
// element types, the number of bins or the math mode. As in algorithms.hpp, the last argument may
// be a `Math` mode, a `Stream`, or `{mode, stream}`.
#pragma once

#include <mpi.h>

#include "knap/algorithms.hpp"
#include "knap/detail/cluster.hpp"

/// Array algorithms across MPI ranks.
namespace knap::mpi {

/// A range of indices, from `begin` up to, but not including, `end`.
struct Share {
  /// The first index.
  int64_t begin;
  /// One past the last index.
  int64_t end;

  /// The number of indices.
  int64_t size() const { return end - begin; }
};

/// Describes a shard's halos: the slices at each end of its first dimension that hold copies of
/// other shards' slices.
struct Halo {
  /// The number of slices at each end.
  int64_t width = 1;
  /// Whether the array's two ends are neighbours. If not, the outermost halos are left unchanged.
  bool periodic = false;
};

/// The ranks of an MPI communicator, each with a device. All ranks must construct and destroy their
/// `Cluster` together. Use a `Cluster` from one thread only.
class Cluster {
 public:
  /// Assigns a node's devices to its ranks round-robin. The devices are of the kind that
  /// `Device::open()` chooses. Throws if MPI is not running, if `ranks` is null or an
  /// intercommunicator, or if any rank cannot open its device.
  explicit Cluster(MPI_Comm ranks, detail::Caller here = {});
  /// The same, with `dev` as the device of this rank.
  Cluster(MPI_Comm ranks, const Device& dev, detail::Caller here = {});
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  /// Waits for the other ranks to destroy their `Cluster`, and meanwhile makes their collective
  /// calls throw. `MPI_Finalize` does the same for a `Cluster` that still exists.
  ~Cluster();

  /// This rank's number.
  int rank() const;
  /// The number of ranks.
  int size() const;
  /// This rank's device.
  const Device& device() const;

  /// This rank's part of `count` elements that are divided evenly. Does not communicate. Throws if
  /// `count` is negative.
  Share share_of(detail::Size count) const;

  /// Runs `work` as one collective call, which may contain other collective calls. If `work` throws
  /// on one rank, the other ranks throw an `Error` with that message.
  void together(const std::function<void()>& work, detail::Caller here = {}) const;

  // For knap's own use.
  detail::ClusterState& knap_state() const { return *state_; }

 private:
  std::unique_ptr<detail::ClusterState> state_;
};

/// `knap::reduce` of the whole array. Waits for the device, and returns the result on every rank.
template <detail::OnHost A, class Op, class Start = detail::ElementOf<A>>
detail::ReductionOf<detail::ElementOf<A>, Start> reduce(const Cluster& cluster, const A& shard,
                                                        const Start& start, Op op,
                                                        detail::CallOptions options = {});

/// `knap::sum` of the whole array, on every rank. Waits for the device. The last bits of a float
/// sum depend on the sharding, except in `Math::reproducible`.
template <detail::OnHost A>
detail::TotalOf<detail::ElementOf<A>> sum(const Cluster& cluster, const A& shard,
                                          detail::CallOptions options = {});

/// `knap::minimum` of the whole array, on every rank. Waits for the device.
template <detail::OnHost A>
detail::ElementOf<A> minimum(const Cluster& cluster, const A& shard,
                             detail::CallOptions options = {});

/// `knap::maximum` of the whole array, on every rank. Waits for the device.
template <detail::OnHost A>
detail::ElementOf<A> maximum(const Cluster& cluster, const A& shard,
                             detail::CallOptions options = {});

/// This rank's shard of the whole array's inclusive scan.
template <detail::OnHost A, detail::Functor Op = std::plus<>>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const Cluster& cluster, const A& shard,
                                                           Op op = {},
                                                           detail::CallOptions options = {});
template <detail::OnHost A>
auto inclusive_scan(const Cluster& cluster, const A& shard, detail::CallOptions options) {
  return inclusive_scan(cluster, shard, std::plus<>{}, options);
}

/// This rank's shard of the whole array's exclusive scan.
template <detail::OnHost A, detail::Functor Op = std::plus<>,
          class Start = detail::SumOf<detail::ElementOf<A>>>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const Cluster& cluster,
                                                                  const A& shard,
                                                                  const Start& start, Op op = {},
                                                                  detail::CallOptions options = {});
template <detail::OnHost A, class Start = detail::SumOf<detail::ElementOf<A>>>
auto exclusive_scan(const Cluster& cluster, const A& shard, const Start& start,
                    detail::CallOptions options) {
  return exclusive_scan(cluster, shard, start, std::plus<>{}, options);
}

/// `knap::histogram` of the whole array. Every rank gets all the bins.
template <detail::IndexArray A>
Buffer<int64_t> histogram(const Cluster& cluster, const A& bin_indices, detail::Size bins,
                          detail::CallOptions options = {});

/// The sum of the weights in each bin, over the whole array. Every rank gets all the bins.
template <detail::IndexArray A, detail::OnHost W>
  requires detail::Number<detail::ElementOf<W>>
Buffer<detail::SumOf<detail::ElementOf<W>>> histogram(const Cluster& cluster, const A& bin_indices,
                                                      const W& weights, detail::Size bins,
                                                      detail::CallOptions options = {});

/// This rank's shard of the whole array, stably sorted as by `knap::sort`. The input is unchanged.
/// The new shards have about equal sizes, whatever the keys and the old sizes are.
template <detail::OnHost K, detail::Functor Comparison = detail::Ascending>
  requires(detail::rank_of<K> == 1)
Buffer<detail::ElementOf<K>> sorted(const Cluster& cluster, const K& keys, Comparison order = {},
                                    detail::CallOptions options = {});
template <detail::OnHost K>
auto sorted(const Cluster& cluster, const K& keys, detail::CallOptions options) {
  return sorted(cluster, keys, detail::Ascending{}, options);
}

/// Like `sorted`, but returns a pair of the sorted keys and their values.
template <detail::OnHost K, detail::OnHost V, detail::Functor Comparison = detail::Ascending>
  requires(detail::rank_of<K> == 1)
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::ElementOf<V>>> sorted_by_key(
    const Cluster& cluster, const K& keys, const V& values, Comparison order = {},
    detail::CallOptions options = {});
template <detail::OnHost K, detail::OnHost V>
auto sorted_by_key(const Cluster& cluster, const K& keys, const V& values,
                   detail::CallOptions options) {
  return sorted_by_key(cluster, keys, values, detail::Ascending{}, options);
}

/// Fills the halos of `shard` from the neighbouring shards, as the stream's earlier work leaves
/// them. Later work on the stream sees the filled halos.
///
/// The kernels that `meanwhile` launches overlap the transfer. They must not access a halo, or
/// write to `shard` within `halo.width` slices of one. Throws if the width is negative, if the
/// shard has no room for two halos, or if `meanwhile` makes a collective call.
template <class T, int Rank>
void exchange_halos(const Cluster& cluster, const Span<T, Rank>& shard, Halo halo = {},
                    const std::function<void()>& meanwhile = {}, detail::CallOptions options = {});

}  // namespace knap::mpi

// Implementation. Nothing below this line is part of the interface.

namespace knap::detail {

template <class A, class Op, class First>
auto reduce_shards(const mpi::Cluster& cluster, std::string_view name, const A& shard,
                   const First& first, Op op, CallOptions options) {
  using T = ReductionAccumulator<ElementOf<A>, First>;
  auto result = host_cast<T>(first);
  const auto work = [&] {
    if (is_in_fixed_order(layout_of<T>(), options)) {
      result = only_element<T>(
          reduce_in_global_order(shards_of(cluster.knap_state(), options), erased(shard),
                                 {&result, may_repeat<Op>(result)}, operator_on<T>(op), options),
          options);
      return;
    }
    const UntypedSpan mine = may_repeat<Op>(result)
                                 ? fold<T>(shard, result, op, nullptr, options)
                                 : total_if_any(erased(shard), operator_on<T>(op), options);
    const Span<T> all(gather_shards(cluster.knap_state(), mine, layout_of<T>(), options));
    result = knap::reduce(all, result, op, options);
  };
  collective(cluster, name, layout_of<T>(), {}, work, options);
  return host_cast<ReductionOf<ElementOf<A>, First>>(result);
}

}  // namespace knap::detail

namespace knap::mpi {

template <detail::OnHost A, class Op, class Start>
detail::ReductionOf<detail::ElementOf<A>, Start> reduce(const Cluster& cluster, const A& shard,
                                                        const Start& start, Op op,
                                                        detail::CallOptions options) {
  return detail::reduce_shards(cluster, "reduce", shard, start, op, options);
}

template <detail::OnHost A>
detail::TotalOf<detail::ElementOf<A>> sum(const Cluster& cluster, const A& shard,
                                          detail::CallOptions options) {
  return detail::reduce_shards(cluster, "sum", shard, detail::TotalOf<detail::ElementOf<A>>{},
                               std::plus<>{}, options);
}

template <detail::OnHost A>
detail::ElementOf<A> minimum(const Cluster& cluster, const A& shard, detail::CallOptions options) {
  return detail::reduce_shards(cluster, "minimum", shard,
                               detail::extreme_value<detail::ElementOf<A>>(true), detail::MinOp{},
                               options);
}

template <detail::OnHost A>
detail::ElementOf<A> maximum(const Cluster& cluster, const A& shard, detail::CallOptions options) {
  return detail::reduce_shards(cluster, "maximum", shard,
                               detail::extreme_value<detail::ElementOf<A>>(false), detail::MaxOp{},
                               options);
}

template <detail::OnHost A, detail::Functor Op>
Buffer<detail::SumOf<detail::ElementOf<A>>> inclusive_scan(const Cluster& cluster, const A& shard,
                                                           Op op, detail::CallOptions options) {
  using namespace detail;
  using T = SumOf<ElementOf<A>>;
  Buffer<T> scanned;
  const auto work = [&] {
    scanned = Buffer<T>(
        scan_shards(cluster.knap_state(), erased(shard), nullptr, operator_on<T>(op), options));
  };
  collective(cluster, "inclusive_scan", layout_of<T>(), {}, work, options);
  return scanned;
}

template <detail::OnHost A, detail::Functor Op, class Start>
Buffer<detail::SumOf<detail::ElementOf<A>, Start>> exclusive_scan(const Cluster& cluster,
                                                                  const A& shard,
                                                                  const Start& start, Op op,
                                                                  detail::CallOptions options) {
  using namespace detail;
  using T = SumOf<ElementOf<A>, Start>;
  Buffer<T> scanned;
  const auto work = [&] {
    const T first = host_cast<T>(start);
    scanned = Buffer<T>(
        scan_shards(cluster.knap_state(), erased(shard), &first, operator_on<T>(op), options));
  };
  collective(cluster, "exclusive_scan", layout_of<T>(), {}, work, options);
  return scanned;
}

template <detail::IndexArray A>
Buffer<int64_t> histogram(const Cluster& cluster, const A& bin_indices, detail::Size bins,
                          detail::CallOptions options) {
  using namespace detail;
  Buffer<int64_t> counts;
  const auto work = [&] {
    counts = knap::histogram(bin_indices, bins, options);
    add_over_ranks(cluster.knap_state(), counts.knap_span(), layout_of<int64_t>(), options);
  };
  collective(cluster, "histogram", layout_of<int64_t>(), {{"bins", bins.value}}, work, options);
  return counts;
}

template <detail::IndexArray A, detail::OnHost W>
  requires detail::Number<detail::ElementOf<W>>
Buffer<detail::SumOf<detail::ElementOf<W>>> histogram(const Cluster& cluster, const A& bin_indices,
                                                      const W& weights, detail::Size bins,
                                                      detail::CallOptions options) {
  using namespace detail;
  using T = SumOf<ElementOf<W>>;
  Buffer<T> totals;
  const auto work = [&] {
    totals = knap::histogram(bin_indices, weights, bins, options);
    add_over_ranks(cluster.knap_state(), totals.knap_span(), layout_of<T>(), options);
  };
  collective(cluster, "histogram", layout_of<T>(), {{"bins", bins.value}}, work, options);
  return totals;
}

template <detail::OnHost K, detail::Functor Comparison>
  requires(detail::rank_of<K> == 1)
Buffer<detail::ElementOf<K>> sorted(const Cluster& cluster, const K& keys, Comparison order,
                                    detail::CallOptions options) {
  using namespace detail;
  using Key = ElementOf<K>;
  std::array<SortedArray, 1> arrays;
  arrays[0].layout = &layout_of<Key>();
  const auto work = [&] {
    arrays[0].span = evaluate_array(erased(keys), options);
    sort_shards(cluster.knap_state(), arrays, order_of<Key>(order), options);
  };
  collective(cluster, "sorted", layout_of<Key>(), {{"descending", order_of<Key>(order).descending}},
             work, options);
  return Buffer<Key>(arrays[0].span);
}

template <detail::OnHost K, detail::OnHost V, detail::Functor Comparison>
  requires(detail::rank_of<K> == 1)
std::pair<Buffer<detail::ElementOf<K>>, Buffer<detail::ElementOf<V>>> sorted_by_key(
    const Cluster& cluster, const K& keys, const V& values, Comparison order,
    detail::CallOptions options) {
  using namespace detail;
  check_side_by_side<K, V>();
  using Key = ElementOf<K>;
  using Value = ElementOf<V>;
  std::array<SortedArray, 2> arrays;
  arrays[0].layout = &layout_of<Key>();
  arrays[1].layout = &layout_of<Value>();
  const auto work = [&] {
    arrays[0].span = evaluate_array(erased(keys), options);
    arrays[1].span = evaluate_array(erased(values), options);
    sort_shards(cluster.knap_state(), arrays, order_of<Key>(order), options);
  };
  collective(cluster, "sorted_by_key", layout_of<std::pair<Key, Value>>(),
             {{"descending", order_of<Key>(order).descending}}, work, options);
  return std::pair(Buffer<Key>(arrays[0].span), Buffer<Value>(arrays[1].span));
}

template <class T, int Rank>
void exchange_halos(const Cluster& cluster, const Span<T, Rank>& shard, Halo halo,
                    const std::function<void()>& meanwhile, detail::CallOptions options) {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "knap: this span is read-only");
  const UntypedSpan& span = shard.knap_span();
  Sizes of_a_row = span.extents;
  of_a_row[0] = 1;
  collective(
      cluster, "exchange_halos", layout_of<T>(),
      {{"width", halo.width},
       {"periodic", halo.periodic},
       {"extent(1)", span.extents[1]},
       {"extent(2)", span.extents[2]},
       {"elements per row", of_a_row.product()}},
      [&] { fill_halos(cluster.knap_state(), span, layout_of<T>(), halo, meanwhile, options); },
      options);
}

}  // namespace knap::mpi
