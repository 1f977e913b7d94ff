// A stable least-significant-digit radix sort for GPUs. One read of the keys counts all their
// digits, and finds which digits can be skipped. Each other digit then takes one stable pass.
//
// The host does not know how many digits are needed, so it launches a kernel for each. The nth
// kernel sorts by the nth needed digit. If that leaves the keys in the spare buffer, the next
// kernel copies them back, and the remaining kernels return at once.
#include "library/sort/onesweep_sort.hpp"

#include "library/algorithms/shared_counters.hpp"
#include "library/group/tiles.hpp"
#include "library/sort/stable_pass.hpp"

namespace knap::library {
namespace {

/// The layout of the counters: each digit's totals, and then a few words that plan the passes.
struct Counters {
  Counters(RadixKey key, int digit_values)
      : digits(digit_values),
        bits(std::countr_zero<unsigned>(digits)),
        passes(static_cast<int>(divide_up(ir::bits_of(key.type), bits))) {}

  int digits;
  int bits;
  int passes;
  /// Bit `p` is set if some key differs from the first key in digit `p`.
  int varying = passes * digits;
  /// Bit `p` is set if, without the digits below `p`, some key is half the radix away from the
  /// first.
  int distant = varying + 1;
  /// Each digit of the first key.
  int of_first_key = distant + 1;
  int size = (of_first_key + passes + 3) / 4 * 4;
  int launches = passes + passes % 2;
};

template <class Word, class Key>
void count_all_digits(const Array& from, const Array& counters, const Array& is_sorted,
                      const Index& size, const Index& chunk_tiles, const Tiling& tiling, int digits,
                      int copies, RadixKey key) {
  if_(as<bool>(detail::copy(is_sorted.load(0)[0], Scalar::boolean)), [] { return_(); });
  const Counters at(key, digits);
  const SharedCounters counts(detail::layout_of<uint32_t>(), at.passes * digits, copies);
  const auto digit = [&](const Var<Key>& of, int pass) {
    return cast<int>(of >> (pass * at.bits)) & (digits - 1);
  };
  const Var<Key> first = key.of<Key>(from.load(0)[0]);
  Var<Key> lowest = first;
  Var<Key> highest = first;
  Var<Key> differing;
  const Index begin = group_id() * chunk_tiles * tiling.size();
  each_tile(from, tiling, begin, min(begin + chunk_tiles * tiling.size(), size),
            [&](const Elements& all) {
              for (const Element& each : all) {
                const Var<Key> own = key.of<Key>(each.value[0]);
                lowest = min(lowest, own);
                highest = max(highest, own);
                differing |= own ^ first;
                if_(is_kept(each), [&] {
                  for (int pass = 0; pass < at.passes; ++pass)
                    counts.add(pass * digits + digit(own, pass), detail::ref_of(1));
                });
              }
            });
  counts.each_total(at.passes * digits, [&](const Var<int>& bin, ScalarRef total) {
    atomic_add(counters.at<Word>(bin), cast<Word>(as<uint32_t>(total)));
  });

  Var<Vec2u> found;
  for (int pass = 0; pass < at.passes; ++pass) {
    const int shift = pass * at.bits;
    const Var<Key> reach =
        max((highest >> shift) - (first >> shift), (first >> shift) - (lowest >> shift));
    found.x |= select(digit(differing, pass) != 0, 1U << pass, 0U);
    found.y |= select(reach >= static_cast<Key>(digits / 2), 1U << pass, 0U);
  }
  found = workgroup::reduce(found, std::bit_or<>{});
  if_(local_id() == 0, [&] {
    atomic_or(counters.at<Word>(at.varying), cast<Word>(found.x));
    atomic_or(counters.at<Word>(at.distant), cast<Word>(found.y));
    if_(group_id() == 0, [&] {
      for (int pass = 0; pass < at.passes; ++pass)
        counters.at<Word>(at.of_first_key + pass) = cast<Word>(digit(first, pass));
    });
  });
}

void copy_tile(const Array& from, const Array& to, const SegmentTile& tile, TilePolicy shape) {
  constexpr int in_flight = 8;
  for (const auto& first : range(local_id(), tile.size, in_flight * shape.items)) {
    std::vector<Position> positions;
    for (int k = 0; k < in_flight; ++k)
      positions.push_back({(tile.first + min(first + k * shape.items, tile.size - 1)).knap_ref()});
    const Elements all = from.read(positions);
    for (int k = 0; k < in_flight; ++k)
      if_(first + k * shape.items < tile.size, [&] { to.write(positions[k], all[k].value); });
  }
}

SegmentTile tile_of(const Index& tile, const Index& size, const RadixPolicy& policy) {
  const int tile_size = policy.tile.size();
  return {tile, tile * tile_size, cast<int>(min(size - tile * tile_size, tile_size))};
}

/// The `number`th pass of a sort, by digit `pass`, whose values are taken from `lowest` on.
template <class Word>
void run_pass(const Array& from, const Array& to, const Array& counters, const Array& tile_status,
              const TileTurn& turn, const Index& size, const Var<int>& number, const Var<int>& pass,
              const std::function<Var<int>()>& lowest_digit, RadixKey key,
              const RadixPolicy& policy) {
  const Counters at(key, policy.digits);
  const auto digits_of = [&](const Scalars& keys) {
    std::vector<Var<int>> digits;
    for (const ScalarRef each : keys)
      digits.push_back(digit_of(each, key, pass * at.bits, at.digits));
    return digits;
  };
  const auto start_of_digit = [&] {
    const Var<int> lowest = lowest_digit();
    const Var<Word> total =
        select(local_id() < at.digits, counters.at<Word>(pass * at.digits + local_id() % at.digits),
               Word{0});
    const Var<Word> below = workgroup::exclusive_scan(total, 0);
    return below - workgroup::broadcast(below, lowest) +
           select(local_id() < lowest, cast<Word>(size), Word{0});
  };
  StablePass<Word>{key, policy, turn, number, digits_of, start_of_digit}.run(
      from, to, tile_status, tile_of(turn.tile(), size, policy));
}

/// Keys that lie close together can differ in their high digits, as -1 and 1 do. The lowest digit
/// that spans all the keys then orders them, if its values are taken in a rotated order.
template <class Word>
void sort_by_nth_needed(const Array& from, const Array& to, const Array& counters,
                        const Array& tile_status, const std::optional<Array>& turns,
                        const Index& size, const Index& nth, RadixKey key,
                        const RadixPolicy& policy) {
  const Counters at(key, policy.digits);
  const TileTurn turn(turns);
  const Var<uint32_t> varying = cast<uint32_t>(counters.at<Word>(at.varying));
  const Var<int> top = countr_zero(~cast<uint32_t>(counters.at<Word>(at.distant)));
  Var<uint32_t> needed = varying & ((2U << top) - 1);
  const Var<int> number = cast<int>(nth);
  const Var<int> passes = popcount(needed);
  if_(number >= passes, [&] {
    if_(number == passes && passes % 2 == 1,
        [&] { copy_tile(from, to, tile_of(turn.tile(), size, policy), policy.tile); });
    return_();
  });
  for (int k = 0; k < at.passes - 1; ++k)
    needed = select(k < number, needed & (needed - 1), needed);
  const Var<int> pass = countr_zero(needed);
  const auto lowest = [&] {
    return select(pass == top && varying >> top > 1U,
                  cast<int>(counters.at<Word>(at.of_first_key + pass)) ^ (at.digits / 2), 0);
  };
  run_pass<Word>(from, to, counters, tile_status, turn, size, number, pass, lowest, key, policy);
}

template <class Word>
void sort_by_nth_digit(const Array& from, const Array& to, const Array& counters,
                       const Array& tile_status, const std::optional<Array>& turns,
                       const Index& size, const Index& nth, RadixKey key,
                       const RadixPolicy& policy) {
  run_pass<Word>(
      from, to, counters, tile_status, TileTurn(turns), size, cast<int>(nth), cast<int>(nth),
      [] { return Var<int>(0); }, key, policy);
}

/// Counts the digits, and then has `pass` take the elements from each of the `stops` to the next.
template <class Word>
void launch_passes(const ArrayCall& call, std::span<const HostArray> stops,
                   decltype(&sort_by_nth_digit<Word>) pass, RadixKey key, const RadixPolicy& policy,
                   const HostArray& counters, const HostArray& tile_status,
                   const HostArray& is_sorted) {
  const Counters at(key, policy.digits);
  const int64_t size = stops[0]->size();

  const HostArray keys = keys_of(stops[0]);
  // The kernel ends with a reduction of two words over as many as 1,024 items.
  const int64_t for_reducing = 10 * kib / call.target().subgroup_size + 64;
  const HistogramPolicy counting =
      histogram_policy(call.target(), int64_t{at.passes} * at.digits, 4, keys->widest_element, size,
                       std::min(for_reducing, call.target().max_shared_bytes / 2));
  const Tiling tiling = Tiling::of(call, keys, 0, counting.tile);
  const int64_t chunk_tiles = counting.tiles_per_group(tiling.size(), size, at.passes);
  launch(call,
         {"count_digits", Groups{divide_up(tiling.tiles_in(size), chunk_tiles), tiling.items()}},
         ir::size_of(key.type) == 8 ? count_all_digits<Word, uint64_t>
                                    : count_all_digits<Word, uint32_t>,
         In{keys}, Out{counters}, In{is_sorted}, size, chunk_tiles, CompileTime{tiling},
         CompileTime{at.digits}, CompileTime{counting.copies}, CompileTime{key});

  const int64_t tiles = divide_up(size, policy.tile.size());
  const LaunchConfig config{"onesweep", Groups{tiles, policy.tile.items}, policy.max_registers};
  for (int64_t nth = 0; nth + 1 < std::ssize(stops); ++nth) {
    launch_turns(call, tiles, [&](const HostTileTurns& turns) {
      launch(call, config, pass, In{stops[nth]}, Out{stops[nth + 1]}, In{counters},
             Out{tile_status}, turns, size, nth, CompileTime{key}, CompileTime{policy});
    });
  }
}

template <class Word>
void sort_with_own_memory(const ArrayCall& call, std::span<const HostArray> stops,
                          bool skips_digits, RadixKey key, const RadixPolicy& policy) {
  const int64_t counters = onesweep_counters(key, policy);
  const int64_t status = divide_up(stops[0]->size(), policy.tile.size()) * policy.digits;
  const HostArray zeros = call.allocate(detail::layout_of<Word>(), 4 + counters + status, true);
  launch_passes<Word>(call, stops,
                      skips_digits ? sort_by_nth_needed<Word> : sort_by_nth_digit<Word>, key,
                      policy, part_of(call, zeros, 4, counters),
                      part_of(call, zeros, 4 + counters, status), part_of(call, zeros, 0, 1));
}

void sort_through(const ArrayCall& call, std::span<const HostArray> stops, bool skips_digits,
                  RadixKey key, const RadixPolicy& policy) {
  // The last tile is padded, and its padding is counted too.
  (stops[0]->size() + policy.tile.size() < CounterLookback<uint32_t>::limit
       ? sort_with_own_memory<uint32_t>
       : sort_with_own_memory<uint64_t>)(call, stops, skips_digits, key, policy);
}

std::vector<HostArray> there_and_back(DoubleBuffer buffers, RadixKey key,
                                      const RadixPolicy& policy) {
  std::vector<HostArray> stops;
  for (int nth = 0; nth <= Counters(key, policy.digits).launches; ++nth, buffers.swap())
    stops.push_back(buffers.from);
  return stops;
}

}  // namespace

int64_t onesweep_counters(RadixKey key, const RadixPolicy& policy) {
  return Counters(key, policy.digits).size;
}

void run_onesweep(const ArrayCall& call, const DoubleBuffer& buffers, RadixKey key,
                  const RadixPolicy& policy, const HostArray& counters,
                  const HostArray& tile_status, const HostArray& is_sorted) {
  launch_passes<uint32_t>(call, there_and_back(buffers, key, policy), sort_by_nth_needed<uint32_t>,
                          key, policy, counters, tile_status, is_sorted);
}

void onesweep_sort(const ArrayCall& call, const HostArray& elements, RadixKey key) {
  const RadixPolicy policy =
      onesweep_policy(call.target(), *elements->layout, key.type, elements->size());
  sort_through(
      call,
      there_and_back({elements, allocate_like(call, elements, elements->size())}, key, policy),
      true, key, policy);
}

void sort_low_digits(const ArrayCall& call, const HostArray& from, const HostArray& to,
                     RadixKey key, int bits) {
  const RadixPolicy policy = onesweep_policy(call.target(), *from->layout, key.type, from->size());
  std::vector<HostArray> stops{from};
  const int64_t passes = divide_up(bits, Counters(key, policy.digits).bits);
  for (int64_t pass = 1; pass < passes; ++pass)
    stops.push_back(pass > 2 ? stops[pass - 2] : allocate_like(call, from, from->size()));
  stops.push_back(to);
  sort_through(call, stops, false, key, policy);
}

}  // namespace knap::library
