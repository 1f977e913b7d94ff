// `top_k`. The first k of a row lie in the k chunks whose own best keys come first. So one pass at
// the speed of a reduction turns a long row into two short problems: choosing those chunks, and
// choosing among their keys. A radix select solves each. It finds the last chosen key digit by
// digit, and keeps the chosen in their old order, so that a stable sort can finish. A CPU's is in
// serial_select.cpp.
#include "knap/order.hpp"
#include "library/algorithms/axes.hpp"
#include "library/algorithms/reduce.hpp"
#include "library/algorithms/shared_counters.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/collectives.hpp"
#include "library/group/phases.hpp"
#include "library/group/tiles.hpp"
#include "library/sort/reorder.hpp"
#include "library/sort/sort.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

constexpr int group_digit_bits = 8;
constexpr int wide_digit_bits = 11;

struct ChosenDigit {
  Var<int> digit;
  /// How many keys have a lower one.
  Index below;
};

/// The digit that the `wanted`th key has, counting from 1, given how many keys have each. Every
/// item must call this.
ChosenDigit digit_of_rank(const std::function<Index(const Var<int>&)>& count_of, int digits,
                          const Index& wanted) {
  const int share = static_cast<int>(divide_up(digits, group_size()));
  std::vector<Index> counts;
  Index own;
  for (int k = 0; k < share; ++k) {
    const Var<int> digit = local_id() * share + k;
    own += counts.emplace_back(select(digit < digits, count_of(min(digit, digits - 1)), 0));
  }
  Index below = workgroup::exclusive_scan(own, int64_t{0});
  const Var<bool> has_it = (below < wanted) & (wanted <= below + own);
  Var<int> digit = local_id() * share;
  Index reached = below;
  for (const Index& each : counts) {
    reached += each;
    digit += cast<int>(reached < wanted);
    below = select(reached < wanted, reached, below);
  }
  const Scalars found = broadcast_where({digit.knap_ref(), below.knap_ref()}, has_it);
  return {as<int>(found[0]), as<int64_t>(found[1])};
}

/// How far a select has come in writing its result.
struct Taken {
  Index next;
  /// How many more keys to take that equal the last.
  Index equals_left;
};

/// Writes the payload of the chosen among a tile's keys, and advances `taken`. An item's keys are
/// those from `first` on. Every item must call this.
template <class Key>
void take_chosen(const std::vector<Var<Key>>& keys, const Var<Key>& last, const Array& payload,
                 const Index& first, const Index& end, const Array& out, Taken& taken) {
  const auto count = static_cast<int>(keys.size());
  Var<uint32_t> lower, equal;
  for (int i = 0; i < count; ++i) {
    lower |= select(keys[i] < last, 1U << i, 0U);
    equal |= select(keys[i] == last, 1U << i, 0U);
  }
  const Var<uint32_t> existing = (1U << cast<int>(clamp(end - first, 0, count))) - 1U;
  lower &= existing;
  equal &= existing;
  const Prefix ranks = across_items(detail::scalars_of(popcount(lower) << 16 | popcount(equal)),
                                    by_scalar(ScalarOp::add));
  const Var<int> before =
      select(as<bool>(ranks.before.is_present), as<int>(ranks.before.value[0]), 0);
  const Var<int> total = as<int>(ranks.total[0]);
  const Var<int> equals = cast<int>(min(taken.equals_left, total & 0xFFFF));
  Index next = taken.next + ((before >> 16) + min(before & 0xFFFF, equals));
  Var<int> equals_left = equals - (before & 0xFFFF);
  Var<uint32_t> rest = lower | select(equals_left > 0, equal, 0U);
  // The reads of a round overlap.
  while_([&] { return rest != 0U; },
         [&] {
           std::vector<Position> positions;
           std::vector<Var<bool>> are_taken;
           Var<int> i;
           for (int k = 0; k < std::min(count, 4); ++k) {
             const Var<uint32_t> bit = rest & (0U - rest);
             i = select(bit != 0U, countr_zero(rest), i);
             rest ^= bit;
             equals_left -= cast<int>((equal & bit) != 0U);
             positions.push_back({(first + i).knap_ref()});
             are_taken.push_back(((lower & bit) != 0U) | ((bit != 0U) & (equals_left >= 0)));
           }
           for (size_t k = 0; const Element& each : payload.read(positions))
             if_(are_taken[k++], [&] { out.store(next++, each.value); });
         });
  taken.next += (total >> 16) + equals;
  taken.equals_left -= equals;
}

/// One group selects from each row, whose keys it holds in registers.
template <class Key>
void select_in_group(const Array& keys, const Array& payload, const Array& out, const Index& length,
                     const Index& k, TilePolicy shape, int key_bits) {
  const ScalarRef row = group_id().knap_ref();
  const Var<int> first = local_id() * shape.per_item;
  const Var<int> own_count = cast<int>(length) - first;
  std::vector<Position> positions;
  for (int i = 0; i < shape.per_item; ++i)
    positions.push_back({row, min(Index(first + i), length - 1).knap_ref()});
  std::vector<Var<Key>> own;
  for (const Element& each : keys.read(positions)) own.push_back(as<Key>(each.value[0]));

  constexpr int digits = 1 << group_digit_bits;
  const Shared<int> counts(digits, "counts");
  Var<Key> last;
  Var<Key> known;
  Index wanted = k;
  for (const auto& shift :
       range(key_bits - group_digit_bits + cast<int>(hidden_zero(cast<int>(length))), -1,
             -group_digit_bits)) {
    each_item_below(digits, [&](const Var<int>& digit) { counts[digit] = 0; });
    barrier();
    for (int i = 0; i < shape.per_item; ++i)
      if_((i < own_count) & ((own[i] & known) == last),
          [&] { atomic_add(counts[cast<int>(own[i] >> shift) & (digits - 1)], 1); });
    barrier();
    const ChosenDigit chosen =
        digit_of_rank([&](const Var<int>& digit) { return Index(counts[digit]); }, digits, wanted);
    last |= cast<Key>(chosen.digit) << shift;
    known |= Var<Key>(Key{digits - 1}) << shift;
    wanted -= chosen.below;
    barrier();
  }

  Taken taken{group_id() * k, wanted};
  take_chosen(own, last, payload.row({row}), first, length, out, taken);
}

/// One phase counts each digit, another the keys that each chunk gives, and the last writes them.
/// Each task works out the digit that the phase before has counted for.
template <class Key, class Word>
void select_in_chunks(const Array& keys, const Array& payload, const Array& out,
                      const Array& counts, const Array& states, const Array& totals,
                      const Phases& phases, const Index& length, const Index& k, const Index& chunk,
                      TilePolicy shape, int key_bits) {
  constexpr int digits = 1 << wide_digit_bits;
  const auto passes = static_cast<int>(divide_up(key_bits, wide_digit_bits));
  const auto shift_of = [&](const Var<int>& pass) { return (passes - 1 - pass) * wide_digit_bits; };
  const Var<int> chunks = cast<int>((length + chunk - 1) / chunk);
  const Tiling tiling{subgroup::size(), shape.items / subgroup::size(), shape.per_item, 1};
  phases.run(
      passes + 2, [&](const Var<int>&) { return Var<int>(chunks); },
      [&](const Var<int>& phase, const Var<int>& task) {
        const Var<int> pass = min(phase, passes);
        Var<Key> last;
        Index wanted = k;
        if_(pass > 1, [&] {
          last = cast<Key>(states.at<int64_t>(2 * (pass - 1)));
          wanted = states.at<int64_t>(2 * (pass - 1) + 1);
        });
        if_(pass > 0, [&] {
          const ChosenDigit chosen = digit_of_rank(
              [&](const Var<int>& digit) {
                return cast<int64_t>(counts.at<Word>((pass - 1) * digits + digit));
              },
              digits, wanted);
          last |= cast<Key>(chosen.digit) << shift_of(pass - 1);
          wanted -= chosen.below;
        });
        if_(task == 0 && local_id() == 0 && phase < passes, [&] {
          states.at<int64_t>(2 * pass) = cast<int64_t>(last);
          states.at<int64_t>(2 * pass + 1) = wanted;
        });
        const Index begin = task * chunk, end = min(begin + chunk, length);
        const auto each_key =
            [&](const std::function<void(const Var<Key>&, const Var<bool>&)>& use) {
              each_tile(keys, tiling, begin, end, [&](const Elements& all) {
                for (const Element& each : all) use(as<Key>(each.value[0]), is_kept(each));
              });
            };
        if_(phase < passes, [&] {
          const SharedCounters own(detail::layout_of<uint32_t>(), digits, 1);
          each_key([&](const Var<Key>& key, const Var<bool>& exists) {
            const Var<Key> rest = (key ^ last) >> shift_of(pass);
            if_(exists & (rest < Key{digits}),
                [&] { own.add(cast<int>(rest), detail::ref_of(1)); });
          });
          own.each_total(digits, [&](const Var<int>& digit, ScalarRef total) {
            atomic_add(counts.at<Word>(pass * digits + digit), cast<Word>(as<uint32_t>(total)));
          });
        });
        if_(phase == passes, [&] {
          Var<Vec2i> found;
          each_key([&](const Var<Key>& key, const Var<bool>& exists) {
            found.x += cast<int>(exists & (key < last));
            found.y += cast<int>(exists & (key == last));
          });
          found = workgroup::reduce(found, std::plus<>{});
          if_(local_id() == 0, [&] { totals.store(task, detail::scalars_of(found)); });
        });
        if_(phase > passes, [&] {
          Var<Vec<int64_t, 2>> before;
          each_item_below(task, [&](const Var<int>& earlier) {
            const Scalars found = totals.load(earlier);
            before.x += as<int>(found[0]);
            before.y += as<int>(found[1]);
          });
          before = workgroup::reduce(before, std::plus<>{});
          Taken taken{before.x + min(before.y, wanted), max(wanted - before.y, 0)};
          for (const auto& tile : range(begin, end, shape.size())) {
            const Index first = tile + local_id() * shape.per_item;
            std::vector<Position> positions;
            for (int i = 0; i < shape.per_item; ++i)
              positions.push_back({min(first + i, end - 1).knap_ref()});
            std::vector<Var<Key>> own;
            for (const Element& each : keys.read(positions)) own.push_back(as<Key>(each.value[0]));
            take_chosen(own, last, payload, first, end, out, taken);
          }
        });
      });
}

/// For one row that no group can hold. The arrays have rank 1.
void select_in_passes(const ArrayCall& call, const HostArray& keys, const HostArray& payload,
                      const HostArray& out, int key_bits) {
  const int64_t length = keys->size();
  const int64_t passes = divide_up(key_bits, wide_digit_bits);
  const auto [shape, chunk] = long_select_policy(call.target(), length);
  const int64_t chunks = divide_up(length, chunk);
  const Layout& counter = position_layout(length);
  const HostArray zeros = call.allocate(counter, 4 + (passes << wide_digit_bits), true);
  UntypedSpan of_phases = zeros->span;
  of_phases.element_size = 4;
  of_phases.extents[0] = HostPhases::words;
  const HostArray states = call.allocate(detail::layout_of<int64_t>(), 2 * passes);
  const HostArray totals = call.allocate(detail::layout_of<Vec2i>(), chunks);
  const bool is_wide = keys->layout->size == 8;
  const auto body = counter.size == 4 ? is_wide ? select_in_chunks<uint64_t, uint32_t>
                                                : select_in_chunks<uint32_t, uint32_t>
                    : is_wide ? select_in_chunks<uint64_t, int64_t>
                                      : select_in_chunks<uint32_t, int64_t>;
  launch_phases(call, passes + 2, span_of(of_phases, detail::layout_of<int>()),
                [&](const HostPhases& phases) {
                  launch(call, {"select", Groups{chunks, shape.items}}, body, In{keys}, In{payload},
                         Out{out}, Out{part_of(call, zeros, 4, passes << wide_digit_bits)},
                         Out{states}, Out{totals}, phases, length, out->size(), chunk,
                         CompileTime{shape}, CompileTime{key_bits});
                });
}

Position in_row(const Formula& f, const Index& i) {
  return {f.index(0).knap_ref(), min(i, f.size(0) - 1).knap_ref()};
}

/// The sizes are the row's length, a chunk's bits and the first chunk. The constant says whether a
/// chunk can pass the end.
Scalars key_in_chunk(const Formula& f) {
  const Index i = ((f.size(2) + f.index(1)) << f.size(1)) + f.index(2);
  return f.load(0,
                f.constant(0) != 0 ? in_row(f, i) : Position{f.index(0).knap_ref(), i.knap_ref()});
}

/// The sizes are the length, the bits and k. The inputs are the array and the chosen chunks. Past
/// the row's end, a key is the highest there is.
Scalars candidate(const Formula& f) {
  const Index chunk = as_index(f.load(1, f.index(0) * f.size(2) + (f.index(1) >> f.size(1))));
  const Index i = (chunk << f.size(1)) + (f.index(1) & ((Index(1) << f.size(1)) - 1));
  Scalars element = f.load(0, in_row(f, i));
  if (const int key_bits = f.constant(0); key_bits > 0)
    element = select_each(i < f.size(0), element,
                          {detail::constant(type_of(element[0]), UINT64_MAX >> (64 - key_bits))});
  return element;
}

HostArray positions_in_rows(const ArrayCall& call, const Layout& layout, const Extents& shape) {
  return formula_array(call, layout, shape,
                       [](const Formula& f) { return detail::scalars_of(f.index(1)); }, {});
}

/// Writes the payload of the `k` lowest keys of each row, in their order in the row. `keys` and
/// `payload` have rank 2, and `out` rank 1.
void select_lowest(const ArrayCall& call, const HostArray& keys, const HostArray& payload,
                   int64_t k, const HostArray& out, int key_bits) {
  const SourceLocation here = call.options;
  const int64_t rows = keys->span.extents[0], length = keys->span.extents[1];
  const Layout& key = *keys->layout;
  const SelectPolicy policy = select_policy(call.target(), key.size, rows, length, k);
  if (policy.chunk == 0) {
    if (!call.is_on_gpu()) return select_serially(call, keys, payload, k, out);
    if (length > policy.tile.size())
      return select_in_passes(call, flat(keys, here), flat(payload, here), out, key_bits);
    return launch(call, {"select", Groups{rows, policy.tile.items}},
                  key.size == 8 ? select_in_group<uint64_t> : select_in_group<uint32_t>, In{keys},
                  In{payload}, Out{out}, length, k, CompileTime{policy.tile},
                  CompileTime{key_bits});
  }
  const int64_t chunks = divide_up(length, policy.chunk);
  const int64_t chunk_bits = std::countr_zero(static_cast<uint64_t>(policy.chunk));
  const HostArray bests = call.allocate(key, {rows, chunks});
  const uint64_t highest = UINT64_MAX;
  const auto find_bests = [&](int64_t first, int64_t end, bool may_pass_end) {
    reduce_into(reduction_of(call, {&highest, true}, scalar_operator(ScalarOp::min, key)),
                formula_array(call, key, {rows, end - first, policy.chunk}, key_in_chunk,
                              {{keys}, {length, chunk_bits, first}, {may_pass_end ? 1 : 0}}),
                flat(span_of(bests->span.tile({0, first}, {rows, end - first}, here), key), here),
                policy.chunk);
  };
  // A CPU would gather at a clamped index, whereas a GPU would rather save a launch.
  const int64_t whole = call.is_on_gpu() ? 0 : length / policy.chunk;
  find_bests(0, whole, false);
  find_bests(whole, chunks, true);
  const HostArray chosen = call.allocate(position_layout(chunks), rows * k);
  select_lowest(call, bests, positions_in_rows(call, *chosen->layout, {rows, chunks}), k, chosen,
                key_bits);
  const auto candidates = [&](const HostArray& of, int bits) {
    return formula_array(call, *of->layout, {rows, k * policy.chunk}, candidate,
                         {{of, chosen}, {length, chunk_bits, k}, {bits}});
  };
  select_lowest(call, candidates(keys, key_bits), candidates(payload, 0), k, out, key_bits);
}

Scalars radix_key(const Formula& f) {
  return {sort_key(f.own(0).value[0], f.layout_of(0).fields[0].type, f.constant(0) != 0)};
}

/// The inputs are a flat array, and `k` positions in each of its rows. The sizes are `k` and the
/// rows' length.
Scalars chosen_in_row(const Formula& f) {
  return f.load(0, f.index() / f.size(0) * f.size(1) + as_index(f.own(1).value));
}

/// The first `k` of each row of a flat array.
HostArray first_columns(const ArrayCall& call, const HostArray& a, int64_t length, int64_t k) {
  const int64_t rows = a->size() / length;
  return span_of(
      a->span.reshape({rows, length}, call.options).tile({0, 0}, {rows, k}, call.options),
      *a->layout);
}

Results first_in_rows(const HostArray& a, int64_t k, const detail::Order& order,
                      const Destination& to) {
  using detail::layout_of;
  const ArrayCall call({a, to.out}, to.options);
  const SourceLocation here = call.options;
  if (k < 0) ir::fail(here, "top_k cannot give {} elements", k);
  const HostArray in = a->is_sparse ? call.dense(a) : call.readable(a);
  Extents shape = extents_of(in);
  const int64_t length = shape[shape.rank - 1];
  k = shape.sizes[shape.rank - 1] = std::min(k, length);
  const Layout& value = *in->layout;
  // The result is written last, so it may overlap the input.
  return write_result(
      call, to, {&value, &layout_of<int64_t>()}, shape, {}, [&](const HostArray& out) {
        if (tape::is_followed(call, {in, out})) {
          HostArray places;
          {
            const tape::ModeScope detached(tape::Mode::detached);
            places = flat(
                span_of(first_in_rows(in, k, order, {nullptr, nullptr, to.element, call.options})
                            .arrays[1],
                        layout_of<int64_t>()),
                here);
          }
          const HostArray values = formula_array(call, value, out->size(), chosen_in_row,
                                                 {{flat(in, here), places}, {k, length}});
          return copy_elements(call, zipped(call.evaluated(values), places, here), flat(out, here));
        }
        const tape::ModeScope detached(tape::Mode::detached);
        const int64_t rows = in->size() / length;
        const bool is_number =
            !order.comes_before && value.fields.size() == 1 && value.whole == nullptr;
        if (!is_number || select_policy(call.target(), value.size, rows, length, k).sorts) {
          const SortedCopy sorted = sorted_copy(call, flat(in, here), length, order);
          return copy_elements(call,
                               flat(zipped(first_columns(call, sorted.keys, length, k),
                                           first_columns(call, sorted.origins, length, k), here),
                                    here),
                               flat(out, here));
        }
        const HostArray matrix = in->span.rank == 1
                                     ? rearranged(in, {new_dimension, 0}, here)
                                     : merged(in, all_seams(in->span.rank - 1), here);
        const Layout& key = value.size == 8 ? layout_of<uint64_t>() : layout_of<uint32_t>();
        const HostArray keys = formula_array(call, key, {rows, length}, radix_key,
                                             {{matrix}, {}, {order.descending ? 1 : 0}});
        const HostArray payload =
            zipped(matrix, positions_in_rows(call, layout_of<int64_t>(), {rows, length}), here);
        const bool is_direct = out->inputs.size() == 2 && out->inputs[0]->layout == &value &&
                               out->inputs[0]->kind().is_memory && out->is_flat() &&
                               !may_clobber(out, {in});
        const HostArray chosen = is_direct
                                     ? flat(out, here)
                                     : zipped(call.allocate(value, rows * k),
                                              call.allocate(layout_of<int64_t>(), rows * k), here);
        select_lowest(call, keys, payload, k, chosen, static_cast<int>(8 * value.size));
        sort_equal_rows(call, chosen->inputs[0], chosen->inputs[1], k, order);
        if (!is_direct) copy_elements(call, chosen, flat(out, here));
      });
}

}  // namespace
}  // namespace knap::library

knap::detail::Results knap::detail::first_in_order(const HostArray& a, int64_t k, int64_t axis,
                                                   const Order& order, const Destination& to) {
  return library::along_axis(a, axis, to, {a->layout, &layout_of<int64_t>()},
                             [&](const HostArray& rows, const Destination& into) {
                               return library::first_in_rows(rows, k, order, into);
                             });
}
