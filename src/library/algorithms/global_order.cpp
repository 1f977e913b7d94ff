// The folds of fixed_order.hpp for an array that is spread over processes. At each level, a chunk
// or a run is folded by the process that has its last element, which fetches the few that it lacks.
#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/reduce.hpp"

namespace knap::library {
namespace {

using detail::Shards;

/// An empty shard may be on no device.
HostArray anchor_on(const Shards& shards, CallOptions options) {
  return span_of(detail::allocate({shards.device, options.stream}, 1, 0, false, options),
                 detail::layout_of<uint8_t>());
}

HostArray dense_shard(const ArrayCall& call, const HostArray& own, const Layout& layout) {
  return own->size() == 0 ? call.allocate(layout, 0)
                          : converted(call.dense(own), layout, call.options);
}

/// `flags`, unless it is null, says which of the values are there.
void reduce_level(const Shards& shards, const Reduction& reduction, const HostArray& values,
                  const HostArray& flags, const HostArray& out) {
  const ArrayCall& call = reduction.call;
  const auto fetch = [&](int64_t begin, int64_t end) {
    const HostArray in = shards.fetch(values, *values->layout, begin, end);
    return flags == nullptr
               ? in
               : masked(in, shards.fetch(flags, *flags->layout, begin, end), call.options);
  };
  const auto [begin, total] = shards.locate(values->size());
  const FixedChunk chunk = fixed_chunk(reduction.commutes, total);
  if (total <= chunk.size) return reduce_in_fixed_order(reduction, fetch(0, total), out, total);

  const auto boundary = [&, total = total](int64_t i) {
    return i == total ? i : i - i % chunk.size;
  };
  const HostArray in = fetch(boundary(begin), boundary(begin + values->size()));
  const Reduction::Partials totals =
      reduction.partials(divide_up(in->size(), chunk.size) * chunk.totals);
  if (in->size() > 0) fold_chunks(reduction, in, totals, 1, in->size(), chunk);
  if (totals.initial == InitialValue::identity)
    return reduce_level(shards, reduction, totals.written, nullptr, out);
  reduce_level(shards, reduction, totals.written->inputs[0], totals.written->inputs[1], out);
}

HostArray scan_level(const Shards& shards, const ArrayCall& call, const HostArray& own,
                     const void* start, const std::shared_ptr<const tracing::Lambda>& op) {
  const Layout& layout = *own->layout;
  const auto [begin, total] = shards.locate(own->size());
  const int64_t end = begin + own->size();
  // The kernel takes its first run for the array's first, so a spare run comes before the own.
  const int64_t first_run = begin / run_length;
  const int64_t spare_run = std::max<int64_t>(first_run - 1, 0);
  const HostArray in = shards.fetch(own, layout, spare_run * run_length, end);
  const HostArray own_runs =
      detail::sliced(in, (first_run - spare_run) * run_length, in->size(), 1, call.options);
  HostArray totals = fold_runs(call, own_runs, end / run_length - first_run, op);
  if (total > run_length)
    totals = call.evaluated(shards.fetch(scan_level(shards, call, totals, nullptr, op), layout,
                                         spare_run, end / run_length));
  const HostArray out = call.allocate(layout, in->size());
  if (own->size() > 0) scan_runs(call, in, out, totals, HostValue::optional(layout, start), op);
  return detail::sliced(out, in->size() - own->size(), in->size(), 1, call.options);
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

UntypedSpan reduce_in_global_order(const Shards& shards, const HostArray& own, Start start,
                                   const Callable& op, CallOptions options) {
  const ArrayCall call({own, anchor_on(shards, options)}, options);
  const HostArray out = call.allocate(*op.result, 1);
  reduce_level(shards, reduction_of(call, start, op), dense_shard(call, own, *op.result), nullptr,
               out);
  return out->span;
}

UntypedSpan scan_in_global_order(const Shards& shards, const HostArray& own, const void* start,
                                 const Callable& op, CallOptions options) {
  const ArrayCall call({own, anchor_on(shards, options)}, options);
  return call
      .evaluated(
          scan_level(shards, call, dense_shard(call, own, *op.result), start, call.trace(op)))
      ->span;
}

}  // namespace knap::detail
