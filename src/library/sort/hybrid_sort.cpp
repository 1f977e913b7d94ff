// A hybrid radix sort for large arrays on a GPU, which moves each element three times however wide
// its key is:
//
// 1. A sample fits a map from keys to buckets of a few thousand keys each (hybrid_sample.cpp).
//    Consecutive buckets form up to 256 segments.
// 2. One pass splits the elements into segments. The sample estimates their sizes, so no
//    histogram is needed. A segment's space, its *room*, is a few per cent above the estimate.
// 3. A read counts each segment's buckets, and a second pass splits the segments into buckets.
// 4. One group sorts each bucket in shared memory (bucket_sort.cpp).
//
// Equal keys without values cannot be told apart, so their passes need not be stable and can rank
// keys with atomics. Keys that do not spread evenly are left to Onesweep, which also takes over if
// a segment overflows. The first pass only reads the array, so the array is still whole then.
#include "library/algorithms/shared_counters.hpp"
#include "library/group/tiles.hpp"
#include "library/sort/bucket_map.hpp"
#include "library/sort/hybrid_plan.hpp"
#include "library/sort/onesweep_sort.hpp"
#include "library/sort/stable_pass.hpp"
#include "library/sort/unstable_pass.hpp"

namespace knap::library {
namespace {

Var<bool> starts_with_stable_pass(const Array& state) {
  return is_method(word(state, first_method), Method::stable) ||
         (is_method(word(state, first_method), Method::unstable) &&
          word(state, has_special_keys) != 0U);
}

Var<bool> has_segments(const Array& state) {
  return !is_method(word(state, first_method), Method::onesweep) &&
         word(state, has_overflowed) == 0U;
}

/// The keys of a tile are all over the table, so the group copies it to shared memory. A barrier
/// must come before the first use.
template <class Key>
DigitsOf segments_of(const BucketMap<Key>& map, const Array& table, int cells, const Index& shift) {
  const Shared<uint32_t> copy(cells, "table");
  if_(map.has_table(), [&] {
    for (const auto& cell : workgroup::parallel(range(cells)))
      copy[cell] = table.at<uint32_t>(cell);
  });
  return [&map, &shift, entries = View<uint32_t>(copy)](const Scalars& keys) {
    std::vector<Var<int>> digits =
        map.buckets_of(keys, [&](const Var<int>& cell) { return Var<uint32_t>(entries[cell]); });
    for (Var<int>& each : digits) each >>= cast<int>(shift) & 31;
    return digits;
  };
}

/// The keys of one segment use only a few entries of the table. Padding maps past the segment, so
/// it is clamped to the last bucket.
template <class Key>
DigitsOf buckets_within(const BucketMap<Key>& map, const Array& table, const Index& first_bucket,
                        const Index& shift) {
  return [&](const Scalars& keys) {
    std::vector<Var<int>> digits = map.buckets_of(
        keys, [&](const Var<int>& cell) { return Var<uint32_t>(table.at<uint32_t>(cell)); });
    for (Var<int>& each : digits)
      each = min(each - cast<int>(first_bucket), (1 << cast<int>(shift)) - 1);
    return digits;
  };
}

/// Returns from the kernel if the tile is empty.
SegmentTile tile_in_segment(const Array& rooms, const Array& segment_cursors, const Index& number,
                            const Index& tiles_per_segment, int tile_size, Index& segment) {
  segment = cast<int64_t>(cast<uint32_t>(number) / cast<uint32_t>(tiles_per_segment));
  const Index in_segment = number - segment * tiles_per_segment;
  const Index first =
      cast<int64_t>(rooms.at<uint32_t>(segment)) * room_unit + in_segment * tile_size;
  const Index end = cast<int64_t>(segment_cursors.at<uint32_t>(segment));
  if_(first >= end, [] { return_(); });
  return {in_segment, first, cast<int>(min(end - first, tile_size))};
}

template <class Key>
void split_unstably(const Array& from, const Array& to, const Array& stored_map, const Array& table,
                    const Array& rooms, const Array& cursors, const Array& state, const Index& size,
                    const Index& shift, RadixKey key, const Tiling& tiling, int digits, int cells) {
  if_(!is_method(word(state, first_method), Method::unstable), [] { return_(); });
  const Index first = group_id() * tiling.size();
  const UnstablePass pass(from, first, cast<int>(min(size - first, tiling.size())), tiling, digits);
  const BucketMap<Key> map(key, stored_map);
  Var<bool> is_any_special = false;
  for (const ScalarRef each : pass.keys()) is_any_special |= key.is_special(each);
  if_(is_any_special, [&] { atomic_store(word(state, has_special_keys), 1U); });
  pass.run(to, segments_of(map, table, cells, shift), [&](const Var<uint32_t>& count) {
    const Var<uint32_t> start = atomic_add(cursors.at<uint32_t>(local_id()), count);
    const Var<bool> fits = start + count <= rooms.at<uint32_t>(local_id() + 1) * room_unit;
    if_(!fits, [&] { atomic_store(word(state, has_overflowed), 1U); });
    return select(fits, start, UnstablePass::no_room);
  });
}

template <class Key>
void split_stably(const Array& from, const Array& to, const Array& stored_map, const Array& table,
                  const Array& rooms, const Array& cursors, const Array& state,
                  const Array& tile_status, const std::optional<Array>& turns, const Index& size,
                  const Index& shift, RadixKey key, const RadixPolicy& policy, int cells) {
  if_(!starts_with_stable_pass(state), [] { return_(); });
  const TileTurn turn(turns);
  const BucketMap<Key> map(key, stored_map);
  const DigitsOf digits_of = segments_of(map, table, cells, shift);
  barrier();
  const Index& tile = turn.tile();
  const Index first = tile * policy.tile.size();
  const auto start_of_digit = [&] {
    return rooms.at<uint32_t>(local_id() % policy.digits) * room_unit;
  };
  const auto fits = [&](const Var<uint32_t>& end) {
    if_(tile == group_count() - 1, [&] { cursors.at<uint32_t>(local_id()) = end; });
    Var<bool> does = end <= rooms.at<uint32_t>(local_id() + 1) * room_unit;
    if_(!does, [&] { atomic_store(word(state, has_overflowed), 1U); });
    return does;
  };
  StablePass<uint32_t>{key, policy, turn, 0, digits_of, start_of_digit, fits}.run(
      from, to, tile_status, {tile, first, cast<int>(min(size - first, policy.tile.size()))});
}

template <class Key>
void count_buckets(const Array& keys, const Array& stored_map, const Array& table,
                   const Array& rooms, const Array& segment_cursors, const Array& counts,
                   const Array& state, const Array& tile_status, const Index& status_words,
                   const Index& chunks, const Index& shift, RadixKey key, const Tiling& tiling,
                   int chunk, int digits) {
  // The next pass, or Onesweep, needs the status words to be clear again.
  if_(starts_with_stable_pass(state), [&] {
    for (const auto& i : parallel(range(status_words))) tile_status.at<uint32_t>(i) = 0U;
  });
  if_(!has_segments(state), [] { return_(); });
  Index segment;
  const SegmentTile part =
      tile_in_segment(rooms, segment_cursors, group_id(), chunks, chunk, segment);
  const BucketMap<Key> map(key, stored_map);
  const Index first_bucket = segment << shift;
  const DigitsOf digits_of = buckets_within(map, table, first_bucket, shift);
  const SharedCounters own(detail::layout_of<uint32_t>(), digits, 1);
  each_tile(keys, tiling, part.first, part.first + part.size, [&](const Elements& all) {
    Scalars bits;
    for (const Element& each : all) bits.push_back(each.value[0]);
    each_digit(bits, digits_of, [&](int i, const Var<int>& digit) {
      if_(is_kept(all[i]), [&] { own.add(digit, detail::ref_of(1)); });
    });
  });
  own.each_total(digits, [&](const Var<int>& digit, ScalarRef total) {
    atomic_add(counts.at<uint32_t>(first_bucket + digit), as<uint32_t>(total));
  });
}

/// One group for each segment, with an item for each digit.
void find_bucket_starts(const Array& rooms, const Array& segment_cursors, const Array& cursors,
                        const Array& starts, const Array& state, const Index& shift) {
  if_(!has_segments(state), [] { return_(); });
  if_(item_id() == 0, [&] {
    word(state, final_method) =
        select(starts_with_stable_pass(state), code_of(Method::stable), code_of(Method::unstable));
  });
  const Var<uint32_t> own_segment =
      segment_cursors.at<uint32_t>(local_id()) - rooms.at<uint32_t>(local_id()) * room_unit;
  const Var<uint32_t> earlier = workgroup::reduce(select(local_id() < group_id(), own_segment, 0U));
  const Index bucket = (group_id() << shift) + local_id();
  const Var<bool> has_bucket = local_id() >> shift == 0;
  Var<uint32_t> count;
  if_(has_bucket, [&] { count = cursors.at<uint32_t>(bucket); });
  const Var<uint32_t> start = earlier + workgroup::exclusive_scan(count, 0U);
  if_(has_bucket, [&] {
    cursors.at<uint32_t>(bucket) = start;
    starts.at<uint32_t>(bucket + 1) = start + count;
  });
}

template <class Key>
void split_segments_unstably(const Array& from, const Array& to, const Array& stored_map,
                             const Array& table, const Array& rooms, const Array& segment_cursors,
                             const Array& cursors, const Array& state,
                             const Index& tiles_per_segment, const Index& shift, RadixKey key,
                             const Tiling& tiling, int digits) {
  if_(!is_method(word(state, final_method), Method::unstable), [] { return_(); });
  Index segment;
  const SegmentTile tile = tile_in_segment(rooms, segment_cursors, group_id(), tiles_per_segment,
                                           tiling.size(), segment);
  const UnstablePass pass(from, tile.first, tile.size, tiling, digits);
  const BucketMap<Key> map(key, stored_map);
  const Index first_bucket = segment << shift;
  pass.run(to, buckets_within(map, table, first_bucket, shift), [&](const Var<uint32_t>& count) {
    return atomic_add(cursors.at<uint32_t>(first_bucket + local_id()), count);
  });
}

template <class Key>
void split_segments_stably(const Array& from, const Array& to, const Array& stored_map,
                           const Array& table, const Array& rooms, const Array& segment_cursors,
                           const Array& starts, const Array& state, const Array& tile_status,
                           const std::optional<Array>& turns, const Index& tiles_per_segment,
                           const Index& shift, RadixKey key, const RadixPolicy& policy) {
  if_(!is_method(word(state, final_method), Method::stable), [] { return_(); });
  const TileTurn turn(turns);
  Index segment;
  const SegmentTile tile = tile_in_segment(rooms, segment_cursors, turn.tile(), tiles_per_segment,
                                           policy.tile.size(), segment);
  const BucketMap<Key> map(key, stored_map);
  const Index first_bucket = segment << shift;
  const auto start_of_digit = [&] {
    return Var<uint32_t>(
        starts.at<uint32_t>(first_bucket + min(local_id(), 1 << cast<int>(shift))));
  };
  StablePass<uint32_t>{
      key, policy, turn, 0, buckets_within(map, table, first_bucket, shift), start_of_digit}
      .run(from, to, tile_status, tile);
}

template <class Key>
void split_into_buckets(const HybridPlan& plan) {
  const ArrayCall& call = plan.call;
  const HybridPolicy& policy = plan.policy;
  const auto [home, spare] = plan.buffers;
  const bool may_be_unstable = home->layout->fields.size() == 1;
  const int64_t shift = std::countr_zero<unsigned>(policy.buckets_per_segment);
  const CompileTime key{plan.key};
  const CompileTime digits{policy.stable.digits};
  const CompileTime cells{policy.sample.cells()};
  const In map{plan.map};
  const In table{plan.table};
  const In rooms{plan.rooms};
  const Tiling tiling = Tiling::of(call, keys_of(spare), 0, policy.unstable);
  const TilePolicy stable = policy.stable.tile;
  const auto for_segments = [&](std::string_view name, int64_t tiles, int items, int registers) {
    return LaunchConfig{name, Groups{policy.segments * tiles, items}, registers};
  };

  if (may_be_unstable) {
    launch(call,
           {"split_unstably", Groups{tiling.tiles_in(plan.size), tiling.items()},
            policy.unstable_registers},
           split_unstably<Key>, In{home}, Out{spare}, map, table, rooms, Out{plan.segment_cursors},
           Out{plan.state}, plan.size, shift, key, CompileTime{tiling}, digits, cells);
  }
  const int64_t first_tiles = divide_up(plan.size, stable.size());
  launch_turns(call, first_tiles, [&](const HostTileTurns& turns) {
    launch(call, {"split_stably", Groups{first_tiles, stable.items}, policy.stable.max_registers},
           split_stably<Key>, In{home}, Out{spare}, map, table, rooms, Out{plan.segment_cursors},
           Out{plan.state}, Out{plan.tile_status}, turns, plan.size, shift, key,
           CompileTime{policy.stable}, cells);
  });

  const In ends{plan.segment_cursors};
  const Tiling counting = Tiling::of(call, keys_of(spare), 0, policy.counting);
  const int chunk = 4 * counting.size();
  const int64_t chunks = divide_up(plan.max_room, chunk);
  launch(call, for_segments("count_buckets", chunks, counting.items(), 0), count_buckets<Key>,
         In{keys_of(spare)}, map, table, rooms, ends, Out{plan.bucket_cursors}, In{plan.state},
         Out{plan.tile_status}, plan.tile_status->size(), chunks, shift, key, CompileTime{counting},
         CompileTime{chunk}, digits);
  launch(call, for_segments("find_bucket_starts", 1, digits.value, 0), find_bucket_starts, rooms,
         ends, Out{plan.bucket_cursors}, Out{plan.bucket_starts}, Out{plan.state}, shift);

  if (may_be_unstable) {
    const int64_t unstable_tiles = tiling.tiles_in(plan.max_room);
    launch(call,
           for_segments("split_segments_unstably", unstable_tiles, tiling.items(),
                        policy.unstable_registers),
           split_segments_unstably<Key>, In{spare}, Out{home}, map, table, rooms, ends,
           Out{plan.bucket_cursors}, In{plan.state}, unstable_tiles, shift, key,
           CompileTime{tiling}, digits);
  }
  const int64_t tiles = divide_up(plan.max_room, stable.size());
  launch_turns(call, policy.segments * tiles, [&](const HostTileTurns& turns) {
    launch(call,
           for_segments("split_segments_stably", tiles, stable.items, policy.stable.max_registers),
           split_segments_stably<Key>, In{spare}, Out{home}, map, table, rooms, ends,
           In{plan.bucket_starts}, In{plan.state}, Out{plan.tile_status}, turns, tiles, shift, key,
           CompileTime{policy.stable});
  });
}

/// An upper bound on the sum of the rooms that `choose_method` gives, by the concavity of the root.
int64_t capacity_for(int64_t size, const HybridPolicy& policy) {
  const double per_segment = policy.sample.tile.size();
  const double slack = (5 * std::sqrt(per_segment) + 26) / per_segment;
  return static_cast<int64_t>(static_cast<double>(size) * (1 + slack)) +
         int64_t{2} * room_unit * policy.segments;
}

}  // namespace

HybridPlan::HybridPlan(const ArrayCall& array_call, const HostArray& elements, RadixKey radix_key,
                       const HybridPolicy& hybrid)
    : call(array_call),
      key(radix_key),
      policy(hybrid),
      size(elements->size()),
      samples(int64_t{policy.segments} * policy.sample.tile.size()),
      capacity(capacity_for(size, policy)),
      max_room(capacity / policy.segments * 6 / 5),
      buffers{elements, allocate_like(call, elements, capacity)},
      map(call.allocate(*keys_of(elements)->layout, BucketMap<uint32_t>::stored_size)) {
  const int digits = policy.stable.digits;
  const int64_t status_words =
      std::max(policy.segments * divide_up(max_room, policy.stable.tile.size()) * digits,
               divide_up(size, policy.fallback.tile.size()) * policy.fallback.digits);
  const std::initializer_list<std::pair<HostArray*, int64_t>> parts{
      {&table, policy.sample.cells()},
      {&state, state_words},
      {&rooms, digits + 1},
      {&segment_cursors, digits},
      {&bucket_cursors, policy.buckets()},
      {&bucket_starts, policy.buckets() + 1},
      {&hard_list, policy.buckets()},
      {&cell_counts, policy.sample.cells()},
      {&segment_counts, digits},
      {&onesweep_counters, library::onesweep_counters(key, policy.fallback)},
      {&tile_status, status_words}};
  int64_t words = 0;
  for (const auto& [array, count] : parts) words += divide_up(count, 32) * 32;
  const HostArray zeros = call.allocate(detail::layout_of<uint32_t>(), words, true);
  for (int64_t first = 0; const auto& [array, count] : parts) {
    *array = part_of(call, zeros, first, count);
    first += divide_up(count, 32) * 32;
  }
}

HostArray hybrid_sort(const ArrayCall& call, const HostArray& elements, RadixKey key,
                      const HybridPolicy& policy) {
  const HybridPlan plan(call, elements, key, policy);
  plan_from_sample(plan);
  ir::size_of(key.type) == 8 ? split_into_buckets<uint64_t>(plan)
                             : split_into_buckets<uint32_t>(plan);
  sort_buckets(plan);
  run_onesweep(call, {elements, plan.buffers.to}, key, policy.fallback, plan.onesweep_counters,
               plan.tile_status, part_of(call, plan.state, final_method, 1));
  return plan.state;
}

}  // namespace knap::library
