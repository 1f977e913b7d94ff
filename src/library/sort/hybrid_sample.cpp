// The first step of the hybrid sort: fit the bucket map to a random sample of the keys, and predict
// from the sample whether the buckets will be even enough.
#include "library/algorithms/shared_counters.hpp"
#include "library/group/collectives.hpp"
#include "library/sort/bucket_map.hpp"
#include "library/sort/hybrid_plan.hpp"

namespace knap::library {
namespace {

Index sample_number(SamplePolicy policy, int row) {
  return group_id() * policy.tile.size() + (local_id() + row * policy.tile.items);
}

/// The finaliser of MurmurHash3 picks the positions, so that no period of the data can hide from
/// them.
Index position_of_sample(const Index& number, const Index& size) {
  Var<uint32_t> bits = cast<uint32_t>(number) + 1U;
  bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
  bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
  return cast<int64_t>(high_product(bits ^ bits >> 16, cast<uint32_t>(size)));
}

Scalars own_samples(const Array& samples, SamplePolicy policy) {
  Scalars all;
  for (int row = 0; row < policy.tile.per_item; ++row)
    all.push_back(samples.load(sample_number(policy, row))[0]);
  return all;
}

/// The lowest finite key, the complement of the highest, and the least magnitude above zero.
template <class Key>
using Extremes = Vec<Key, 3>;

template <class Key>
Var<Extremes<Key>> least_in_group(const Var<Extremes<Key>>& own) {
  return workgroup::reduce(own, [](const auto& a, const auto& b) { return min(a, b); });
}

template <class Key>
void take_samples(const Array& keys, const Array& samples, const Array& extremes,
                  const Array& state, const Index& size, RadixKey key, SamplePolicy policy) {
  constexpr Key none = ~Key{0};
  std::vector<Position> positions;
  for (int row = 0; row < policy.tile.per_item; ++row)
    positions.push_back({position_of_sample(sample_number(policy, row), size).knap_ref()});
  Var<Extremes<Key>> least{none, none, none};
  Var<bool> is_any_special = false;
  for (int row = 0; const Element& each : keys.read(positions)) {
    samples.store(sample_number(policy, row++), each.value);
    const Var<Key> own = key.of<Key>(each.value[0]);
    Var<Extremes<Key>> seen{own, ~own, none};
    if (ir::is_float(key.type)) {
      const auto zero = static_cast<Key>(key.zero());
      const Var<Key> magnitude = max(own, zero) - min(own, zero);
      seen.z = select(magnitude == 0U, none, magnitude);
      seen = select(magnitude < static_cast<Key>(key.infinity()), seen, least);
      is_any_special |= key.is_special(each.value[0]);
    }
    least = min(least, seen);
  }
  least = least_in_group<Key>(least);
  if_(is_any_special, [&] { atomic_store(word(state, has_special_keys), 1U); });
  if_(local_id() == 0, [&] { extremes.store(group_id(), detail::scalars_of(least)); });
}

/// Each item loads one group's extremes. That covers them all, because a group has at least as many
/// items as there are groups.
template <class Key>
BucketMap<Key> map_onto_cells(const Array& extremes, RadixKey key, SamplePolicy policy) {
  const Var<Extremes<Key>> least = least_in_group<Key>(
      detail::adopt<Extremes<Key>>(extremes.load(min(local_id(), group_count() - 1))));
  // There may be no finite sample, or none but zeros.
  return {key, least.x, max(least.x, ~least.y), select(least.z == ~Key{0}, Key{1}, least.z),
          policy.cells()};
}

template <class Key>
void count_cells(const Array& samples, const Array& extremes, const Array& cell_counts,
                 RadixKey key, SamplePolicy policy) {
  const Scalars own = own_samples(samples, policy);
  const BucketMap<Key> map = map_onto_cells<Key>(extremes, key, policy);
  const SharedCounters counts(detail::layout_of<uint32_t>(), policy.cells(), 1);
  for (const ScalarRef each : own) counts.add(map.cell_of(key.of<Key>(each)), detail::ref_of(1));
  counts.each_total(policy.cells(), [&](const Var<int>& cell, ScalarRef total) {
    atomic_add(cell_counts.at<uint32_t>(cell), as<uint32_t>(total));
  });
}

struct Evenness {
  /// The cells differ by no more than chance would make them.
  Var<bool> is_flat;
  /// Some cell is too full for the table.
  Var<bool> has_peak;
};

Evenness fill_table(const View<uint32_t>& table, const Array& cell_counts, SamplePolicy policy) {
  const Var<uint32_t> samples = cast<uint32_t>(group_count() * policy.tile.size());
  const Var<float> mean = cast<float>(samples) / static_cast<float>(policy.cells());
  const Var<int> first = local_id() * policy.cells_per_item;
  std::vector<Var<uint32_t>> before(1);
  Var<Vec2f> squares_and_peaks;
  for (int k = 0; k < policy.cells_per_item; ++k) {
    const Var<uint32_t> count = cell_counts.at<uint32_t>(first + k);
    before.push_back(before.back() + count);
    squares_and_peaks.x += (cast<float>(count) - mean) * (cast<float>(count) - mean);
    squares_and_peaks.y += cast<float>(count >= samples / 17U);
  }
  const Var<uint32_t> earlier = workgroup::exclusive_scan(before.back(), 0U);
  // Rounding down keeps the last share below 1.
  const Var<uint64_t> per_sample =
      ((uint64_t{1} << (32 + share_bits)) - 1) / cast<uint64_t>(samples);
  const auto share = [&](size_t k) {
    return cast<uint32_t>(cast<uint64_t>(earlier + before[k]) * per_sample >> 32);
  };
  for (int k = 0; k < policy.cells_per_item; ++k)
    table[first + k] =
        share(k) << cell_share_bits | min(share(k + 1) - share(k), (1U << cell_share_bits) - 1);
  squares_and_peaks = workgroup::reduce(squares_and_peaks);
  barrier();
  // Pearson's chi-squared test, at five standard deviations.
  const auto cells = static_cast<float>(policy.cells());
  return {squares_and_peaks.x <= mean * (cells + 5 * std::sqrt(2 * cells)),
          squares_and_peaks.y > 0};
}

/// Counts the samples of each segment. Each item also puts one sample into its bucket: the number
/// of pairs that meet there estimates the size of the average key's bucket.
template <class Key>
void try_map(const Array& keys, const Array& samples, const Array& extremes,
             const Array& cell_counts, const Array& stored_map, const Array& stored_table,
             const Array& segment_counts, const Array& bucket_counts, const Array& state,
             const Index& size, const Index& segment_shift, RadixKey key, SamplePolicy policy,
             int digits) {
  const Var<int> shift = cast<int>(segment_shift);
  const Var<uint32_t> bucket_count = cast<uint32_t>(group_count()) << shift;
  // Also sample a nearby key, to see whether neighbours share a segment and would contend for its
  // counter.
  constexpr int neighbour = 64;
  Scalars own = own_samples(samples, policy);
  own.push_back(
      keys.load(min(position_of_sample(sample_number(policy, 0), size) + neighbour, size - 1))[0]);

  BucketMap<Key> map = map_onto_cells<Key>(extremes, key, policy);
  const Shared<uint32_t> table(policy.cells(), "table");
  const Evenness cells = fill_table(table, cell_counts, policy);
  // Onesweep needs only two passes for a narrow range.
  if_(cells.has_peak || map.range() < static_cast<Key>(digits * digits), [&] {
    if_(item_id() == 0, [&] { word(state, is_unsuitable) = 1U; });
    return_();
  });
  if_(!ir::is_float(key.type) && cells.is_flat, [&] {
    map.use_equal_buckets(bucket_count);
  }).else_([&] { map.use_table(bucket_count); });
  if_(group_id() == 0, [&] {
    for (const auto& cell : workgroup::parallel(range(policy.cells())))
      stored_table.at<uint32_t>(cell) = table[cell];
    if_(local_id() == 0, [&] { map.store(stored_map); });
  });

  const std::vector<Var<int>> buckets =
      map.buckets_of(own, [&](const Var<int>& cell) { return Var<uint32_t>(table[cell]); });
  const Var<uint32_t> met = atomic_add(bucket_counts.at<uint32_t>(buckets[0]), 1U);
  const SharedCounters counts(detail::layout_of<uint32_t>(), digits, 1);
  for (int row = 0; row < policy.tile.per_item; ++row)
    counts.add(buckets[row] >> shift, detail::ref_of(1));
  counts.each_total(digits, [&](const Var<int>& segment, ScalarRef total) {
    atomic_add(segment_counts.at<uint32_t>(segment), as<uint32_t>(total));
  });
  const Var<Vec3u> found = workgroup::reduce(
      Var<Vec3u>{met, cast<uint32_t>(buckets[0] >> shift == buckets.back() >> shift), met + 1U},
      [](const auto& a, const auto& b) { return Var<Vec3u>{a.x + b.x, a.y + b.y, max(a.z, b.z)}; });
  if_(local_id() == 0, [&] {
    atomic_add(word(state, collisions), found.x);
    atomic_add(word(state, alike_neighbours), found.y);
    atomic_max(word(state, fullest_bucket), found.z);
  });
}

/// The limits on what `try_map` finds.
struct Verdicts {
  uint32_t max_collisions;
  uint32_t max_in_bucket;
  uint32_t max_alike_neighbours;
  uint32_t max_room_units;
  uint32_t capacity_units;
  float units_per_sample;
};

/// A segment's room is five standard deviations above its estimated size.
void choose_method(const Array& segment_counts, const Array& rooms, const Array& cursors,
                   const Array& state, const Index& segments, const Scalars& limits,
                   bool has_values) {
  const auto limit = [&](size_t offset) { return as<uint32_t>(limits[offset / 4]); };
  const Var<float> count = cast<float>(segment_counts.at<uint32_t>(local_id()));
  const Var<uint32_t> room =
      select(local_id() < segments,
             cast<uint32_t>((count + 5 * sqrt(count) + 25) * as<float>(limits.back())) + 1U, 0U);
  const Var<uint32_t> start = workgroup::exclusive_scan(room, 0U);
  if_(local_id() == 0, [&] { rooms.at<uint32_t>(0) = 0U; });
  rooms.at<uint32_t>(local_id() + 1) = start + room;
  cursors.at<uint32_t>(local_id()) = start * room_unit;
  const Var<int> misfits =
      workgroup::reduce(cast<int>(room > limit(offsetof(Verdicts, max_room_units)) ||
                                  start + room > limit(offsetof(Verdicts, capacity_units))));
  if_(local_id() == 0, [&] {
    const Var<bool> is_suitable =
        misfits == 0 && word(state, is_unsuitable) == 0U &&
        word(state, collisions) <= limit(offsetof(Verdicts, max_collisions)) &&
        word(state, fullest_bucket) <= limit(offsetof(Verdicts, max_in_bucket));
    // The unstable passes rank keys with atomics, which are slow if neighbours share a counter.
    const Var<bool> is_stable =
        has_values || word(state, has_special_keys) != 0U ||
        word(state, alike_neighbours) > limit(offsetof(Verdicts, max_alike_neighbours));
    word(state, first_method) =
        select(is_suitable, select(is_stable, code_of(Method::stable), code_of(Method::unstable)),
               code_of(Method::onesweep));
  });
}

Verdicts verdicts_for(const HybridPlan& plan) {
  const double tried = static_cast<double>(plan.policy.segments) * plan.policy.sample.tile.items;
  const double per_bucket = tried / plan.policy.buckets();
  return {// A typical key's bucket may be 1.4 times the mean size. Up to that, most buckets fit one
          // group.
          .max_collisions = static_cast<uint32_t>(1.4 * tried * per_bucket / 2),
          // One group sorts a bucket however large it is, so none may take much of the whole time.
          .max_in_bucket =
              static_cast<uint32_t>(per_bucket + 5 * std::sqrt(per_bucket) + 6 + tried / 4096),
          .max_alike_neighbours = static_cast<uint32_t>(tried / 4),
          .max_room_units = static_cast<uint32_t>(plan.max_room / room_unit),
          .capacity_units = static_cast<uint32_t>(plan.capacity / room_unit),
          .units_per_sample =
              static_cast<float>(plan.size) / static_cast<float>(plan.samples * room_unit)};
}

template <class Key>
void plan_for_keys(const HybridPlan& plan) {
  const ArrayCall& call = plan.call;
  const HybridPolicy& policy = plan.policy;
  const Groups shape{policy.segments, policy.sample.tile.items};
  const CompileTime key{plan.key};
  const CompileTime sample{policy.sample};
  // Nothing else uses these two arrays yet.
  const HostArray samples = part_of(call, keys_of(plan.buffers.to), 0, plan.samples);
  const HostArray& bucket_counts = plan.hard_list;
  const HostArray extremes = call.allocate(detail::layout_of<Extremes<Key>>(), policy.segments);
  launch(call, {"take_samples", shape}, take_samples<Key>, In{keys_of(plan.buffers.from)},
         Out{samples}, Out{extremes}, Out{plan.state}, plan.size, key, sample);
  launch(call, {"count_cells", shape}, count_cells<Key>, In{samples}, In{extremes},
         Out{plan.cell_counts}, key, sample);
  launch(call, {"try_map", shape}, try_map<Key>, In{keys_of(plan.buffers.from)}, In{samples},
         In{extremes}, In{plan.cell_counts}, Out{plan.map}, Out{plan.table},
         Out{plan.segment_counts}, Out{bucket_counts}, Out{plan.state}, plan.size,
         int64_t{std::countr_zero<unsigned>(policy.buckets_per_segment)}, key, sample,
         CompileTime{policy.stable.digits});
  const Verdicts verdicts = verdicts_for(plan);
  using enum Scalar;
  launch(call, {"choose_method", Groups{1, policy.stable.digits}}, choose_method,
         In{plan.segment_counts}, Out{plan.rooms}, Out{plan.segment_cursors}, Out{plan.state},
         int64_t{policy.segments}, HostValue{layout_for({u32, u32, u32, u32, u32, f32}), &verdicts},
         CompileTime{plan.buffers.from->layout->fields.size() > 1});
}

}  // namespace

void plan_from_sample(const HybridPlan& plan) {
  ir::size_of(plan.key.type) == 8 ? plan_for_keys<uint64_t>(plan) : plan_for_keys<uint32_t>(plan);
}

}  // namespace knap::library
