// The type-erased interface to src/mpi, which knap/mpi.hpp calls.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "knap/detail/library.hpp"

namespace knap::mpi {
class Cluster;
struct Halo;
}  // namespace knap::mpi

namespace knap::detail {

class ClusterState;

/// An argument that must be equal on all ranks, with its name for the error message.
struct NamedNumber {
  std::string_view name;
  int64_t value;
};

/// Runs `work`, which is this rank's part of a collective call. Throws on every rank if `work`
/// throws on any, or if the ranks differ in `name`, `layout`, `numbers` or the math mode.
void collective(const mpi::Cluster& cluster, std::string_view name, const Layout& layout,
                std::initializer_list<NamedNumber> numbers, const std::function<void()>& work,
                CallOptions options);

// Only the `work` of a `collective` may call the following.

Shards shards_of(ClusterState& cluster, CallOptions options);
/// The concatenation of all ranks' elements. Meant for a few elements only.
UntypedSpan gather_shards(ClusterState& cluster, const UntypedSpan& mine, const Layout& layout,
                          CallOptions options);
/// This rank's shard of the global scan, which is exclusive if `start` is not null.
UntypedSpan scan_shards(ClusterState& cluster, const HostArray& shard, const void* start,
                        const Callable& op, CallOptions options);
/// Replaces each of `numbers` by its sum over all ranks.
void add_over_ranks(ClusterState& cluster, const UntypedSpan& numbers, const Layout& layout,
                    CallOptions options);

/// The keys or the values of a sort.
struct SortedArray {
  UntypedSpan span;
  const Layout* layout;
};

/// Consumes `arrays`, which are the keys and any values, and replaces them by the sorted shards.
void sort_shards(ClusterState& cluster, std::span<SortedArray> arrays, const Order& order,
                 CallOptions options);
/// The type-erased form of `mpi::exchange_halos`.
void fill_halos(ClusterState& cluster, const UntypedSpan& shard, const Layout& layout,
                mpi::Halo halo, const std::function<void()>& meanwhile, CallOptions options);

}  // namespace knap::detail
