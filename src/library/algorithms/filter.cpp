// Stream compaction. Each subgroup packs its kept elements in shared memory while the look-back
// finds the tile's output position, and then writes them out in whole rows.
#include "library/algorithms/filter.hpp"

#include "knap/order.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/collectives.hpp"
#include "library/group/lookback.hpp"
#include "library/group/tiles.hpp"
#include "library/tape/moves.hpp"
#include "target/target_info.hpp"

namespace knap::library {
namespace {

/// Writes out, in aligned rows, the elements that a subgroup has packed from index `run` on. Never
/// writes past `capacity`, even if a lambda reads memory that has changed since the count was
/// taken.
void write_packed(const Array& out, const Index& capacity, const Index& first,
                  const ScratchArray& packed, const Var<int>& run, const Var<int>& packed_count) {
  const Var<int> total = cast<int>(clamp(capacity - first, 0, cast<int64_t>(packed_count)));
  const Var<int> head = min(-cast<int>(first) & (subgroup::size() - 1), total);
  const auto write = [&](const Var<int>& i) { out.store(first + i, packed.load(run + i)); };
  subgroup::barrier();
  if_(subgroup::lane() < head, [&] { write(subgroup::lane()); });
  each_lane_below(total - head, [&](const Var<int>& i) { write(head + i); });
}

/// What becomes of the dropped elements. If they follow the kept ones, `count` already holds the
/// number of those.
enum class Dropped : uint8_t { vanish, follow };

/// The output position of a subgroup's first kept element. The launch's last item also stores the
/// total count.
Index first_position(const Index& tile, const Maybe& before, const Var<int>& total,
                     const Array& count, Dropped dropped) {
  const Index first = select(as<bool>(before.is_present), as_index(before.value), 0);
  if (dropped == Dropped::follow) return first;
  if_(tile == group_count() - 1 && local_id() == group_size() - 1,
      [&] { count.store(0, detail::scalars_of(first + total)); });
  return first;
}

struct Ranks {
  /// For each row: how many of the subgroup's elements are kept before this lane's part of the row.
  std::vector<Var<int>> before;
  /// How many are kept before each whole row, followed by the total.
  std::vector<Var<int>> before_row;
  Var<int> total;
};

// The counts of several rows are packed into one word, so that they share one scan.
Ranks rank_rows(const Var<uint32_t>& kept, const Tiling& tiling) {
  const int bits = std::bit_width(static_cast<unsigned>(tiling.lanes * tiling.vector_width));
  const uint32_t mask = (1U << bits) - 1;
  Ranks ranks;
  for (int first = 0; first < tiling.rows; first += 32 / bits) {
    const int rows = std::min(32 / bits, tiling.rows - first);
    Var<uint32_t> mine;
    for (int row = 0; row < rows; ++row)
      mine += cast<uint32_t>(popcount(kept & (((1U << tiling.vector_width) - 1)
                                              << ((first + row) * tiling.vector_width))))
              << (row * bits);
    const Var<uint32_t> so_far = subgroup::inclusive_scan(mine);
    const Var<uint32_t> all = subgroup::shuffle(so_far, tiling.lanes - 1);
    for (int row = 0; row < rows; ++row) {
      ranks.before_row.push_back(ranks.total);
      ranks.before.emplace_back(ranks.total + cast<int>((so_far - mine) >> (row * bits) & mask));
      ranks.total += cast<int>(all >> (row * bits) & mask);
    }
  }
  ranks.before_row.push_back(ranks.total);
  return ranks;
}

void compact_tile(const Array& in, const Array& out, const Array& count, const Lookback& memory,
                  const Index& size, const Index& out_size, const Tiling& tiling, int parts,
                  Scalar counter, Dropped dropped) {
  const Apply add = by_scalar(ScalarOp::add);
  const TileTurn turn(memory.turns);
  const Index& number = turn.tile();
  const ItemValues tile = read_tile(in, tiling, number * tiling.size(), size);
  const Ranks ranks = rank_rows(tile.kept, tiling);
  const Prefix in_tile = across_subgroups({detail::copy(ranks.total.knap_ref(), counter)}, add);
  const DecoupledLookback lookback(memory, turn, in_tile.total, add);

  const int at_a_time = std::max(tiling.rows / parts, 1);
  const int capacity = at_a_time * tiling.lanes * tiling.vector_width;
  const ScratchArray packed(detail::Space::shared, in.layout(), tiling.subgroups * capacity,
                            "packed");
  const Var<int> run = subgroup::id() * capacity;
  Index first;
  for (int row = 0; row < tiling.rows; row += at_a_time) {
    const int end = std::min(row + at_a_time, tiling.rows);
    const Var<int>& done = ranks.before_row[row];
    if (row > 0) subgroup::barrier();
    const Var<int> kept_here = ranks.before_row[end] - done;
    const int row_size = tiling.lanes * tiling.vector_width;
    Var<int> next;
    for (int k = row * tiling.vector_width; k < end * tiling.vector_width; ++k) {
      if (k % tiling.vector_width == 0) next = run + ranks.before[k / tiling.vector_width] - done;
      const Var<bool> is_kept = (tile.kept & (1U << k)) != 0;
      if (dropped == Dropped::follow) {
        const Var<int> place = (k / tiling.vector_width - row) * row_size +
                               subgroup::lane() * tiling.vector_width + k % tiling.vector_width;
        packed.store(select(is_kept, next, 2 * run + kept_here + place - next), tile.values[k]);
      } else {
        if_(is_kept, [&] { packed.store(next, tile.values[k]); });
      }
      next += cast<int>(is_kept);
    }
    if (row == 0)
      first =
          first_position(number, combine_present(add, lookback.exclusive_prefix(), in_tile.before),
                         ranks.total, count, dropped);
    write_packed(out, out_size, first + done, packed, run, kept_here);
    if (dropped == Dropped::vanish) continue;
    const Index passed = number * tiling.size() + subgroup::id() * tiling.run() + row * row_size;
    write_packed(out, out_size, as_index(count.load(0)) + passed - (first + done), packed,
                 run + kept_here, (end - row) * row_size - kept_here);
  }
}

/// A table that maps each byte to the positions of its set bits, lowest first, at four bits each.
Shared<uint32_t> lists_of_set_bits() {
  Shared<uint32_t> lists(256, "lists");
  each_lane_below(256, [&](const Var<int>& byte) {
    Var<uint32_t> list;
    for (uint32_t bit = 8; bit-- > 0;) list = select((byte >> bit & 1) != 0, list << 4 | bit, list);
    lists[byte] = list;
  });
  subgroup::barrier();
  return lists;
}

/// The CPU's kernel, whose group is one subgroup of up to 16 lanes. A shuffle packs each row, and
/// the whole row is stored.
void compact_rows(const Array& in, const Array& out, const Array& count, const Lookback& memory,
                  const Index& size, const Index& out_size, const Tiling& chunk, int /*parts*/,
                  Scalar counter, Dropped dropped) {
  const bool keeps_rest = dropped == Dropped::follow;
  const ScratchArray packed(detail::Space::shared, in.layout(), chunk.size() * (keeps_rest ? 2 : 1),
                            "packed");
  const Shared<uint32_t> lists = lists_of_set_bits();
  const auto pack = [&](const Scalars& value, const Var<uint32_t>& chosen, Var<int>& end) {
    const Var<uint64_t> high = cast<uint64_t>(lists[chosen >> 8] | 0x88888888U);
    const Var<uint64_t> list =
        cast<uint64_t>(lists[chosen & 255]) | high << (4 * popcount(chosen & 255));
    const Var<uint32_t> half =
        select(subgroup::lane() < 8, cast<uint32_t>(list), cast<uint32_t>(list >> 32));
    const Var<int> source = cast<int>(half >> (4 * subgroup::lane()));
    packed.store(end + subgroup::lane(), shuffle_each(detail::Shuffle::index, value, source));
    subgroup::barrier();
    end += popcount(chosen);
  };
  Var<int> total;
  Var<int> rest_end = chunk.size();
  const TileTurn turn(memory.turns);
  const Index& number = turn.tile();
  each_row(in, chunk, number * chunk.size(), size, [&](const Var<int>&, const Element& element) {
    const Var<uint32_t> kept = cast<uint32_t>(subgroup::ballot(is_kept(element)));
    pack(element.value, kept, total);
    if (keeps_rest) pack(element.value, kept ^ ((1U << chunk.lanes) - 1), rest_end);
  });
  const DecoupledLookback lookback(memory, turn, {detail::copy(total.knap_ref(), counter)},
                                   by_scalar(ScalarOp::add));
  const Index first = first_position(number, lookback.exclusive_prefix(), total, count, dropped);
  write_packed(out, out_size, first, packed, 0, total);
  if (keeps_rest)
    write_packed(out, out_size, as_index(count.load(0)) + number * chunk.size() - first, packed,
                 chunk.size(), rest_end - chunk.size());
}

void run_compaction(const ArrayCall& call, const HostArray& in, const HostArray& out,
                    const HostArray& count, Dropped dropped) {
  if (tape::is_followed(call, {in, out}))
    return tape::compact(call, in, out, count, dropped == Dropped::follow);
  FilterPolicy policy = filter_policy(call.target(), *in->layout, in->size());
  if (dropped == Dropped::follow && !call.is_on_gpu())
    policy.tile.per_item = (policy.tile.per_item + 1) / 2;
  const Tiling tiling =
      call.is_on_gpu() ? Tiling::of(call, in, 0, policy.tile) : Tiling::for_core(policy.tile);
  const int64_t tiles = tiling.tiles_in(in->size());
  const Layout& counter = position_layout(in->size());
  launch_with_lookback(call, tiles, counter, [&](const HostLookback& memory) {
    launch(call, {"filter", Groups{tiles, tiling.items()}},
           call.is_on_gpu() ? compact_tile : compact_rows, In{in}, Out{out}, Out{count}, memory,
           in->size(), out->size(), CompileTime{tiling}, CompileTime{policy.parts},
           CompileTime{counter.fields[0].type}, CompileTime{dropped});
  });
}

}  // namespace

void compact(const ArrayCall& call, const HostArray& in, const HostArray& out,
             const HostArray& count) {
  if (in->size() == 0)
    return detail::fill_array(count, std::array<int64_t, 1>{}.data(), call.options);
  if (in->prefix_length == nullptr) return run_compaction(call, in, out, count, Dropped::vanish);
  copy_prefix(call, in, out);
  const auto length = [](const Formula& f) {
    return detail::scalars_of(clamp(as_index(f.own(0).value), 0, f.size(0)));
  };
  copy_elements(call,
                formula_array(call, detail::layout_of<int64_t>(), 1, length,
                              {{in->prefix_length}, {in->size()}}),
                count);
}

}  // namespace knap::library

// A first pass counts the elements that pass, so that the second knows where the others go.
knap::detail::Results knap::detail::partition_array(const HostArray& a, const Callable& test,
                                                    const Destination& to) {
  using namespace library;
  const ArrayCall call({a, to.out, to.count}, to.options);
  const Layout& number = layout_of<int64_t>();
  const HostArray count = to.count == nullptr ? nullptr : Output(call, to.count, number, 1).array();
  const HostArray in = call.dense(a);
  const HostArray flags = call.readable(transformed({in}, test, call.options));
  const int64_t zero = 0;
  const HostArray marked = masked(in, flags, call.options);
  const bool counts_directly = count != nullptr && count->layout == &number &&
                               !may_clobber(count, {marked}) &&
                               (to.out == nullptr || !may_clobber(count, {to.out}));
  if (to.out != nullptr) const Output must_fit(call, to.out, *in->layout, in->size());
  const HostArray passing = counts_directly ? flat(count, call.options) : call.allocate(number, 1);
  reduce_array(flags, {&zero, true}, scalar_operator(ScalarOp::add, number), passing, call.options);
  Results results = write_result(
      call, to, {in->layout}, in->size(), {{marked}},
      [&](const HostArray& out) { run_compaction(call, marked, out, passing, Dropped::follow); });
  if (count != nullptr && !counts_directly) copy_elements(call, passing, count);
  results.count = count == nullptr ? read_integer(call, passing) : 0;
  return results;
}
