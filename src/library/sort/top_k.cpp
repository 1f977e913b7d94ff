// `top_k`. The first k of a row lie in the k chunks whose own best keys come first. So one pass at
// the speed of a reduction turns a long row into two short problems: choosing those chunks, and
// choosing among their keys. A radix select solves each. It finds the last chosen key digit by
// digit, and keeps the chosen in their old order, so that a stable sort can finish.
#include "knap/order.hpp"
#include "library/algorithms/filter.hpp"
#include "library/algorithms/reduce.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/collectives.hpp"
#include "library/sort/reorder.hpp"
#include "library/sort/sort.hpp"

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

  // `wanted` is now the number of keys to take that equal the last.
  Var<uint32_t> lower, equal;
  for (int i = 0; i < shape.per_item; ++i) {
    lower |= select((i < own_count) & (own[i] < last), 1U << i, 0U);
    equal |= select((i < own_count) & (own[i] == last), 1U << i, 0U);
  }
  const Var<int> before = workgroup::exclusive_scan(popcount(lower) << 16 | popcount(equal), 0);
  Var<int> equals_left = cast<int>(wanted) - (before & 0xFFFF);
  Index next = group_id() * k + (before >> 16) + min(before & 0xFFFF, cast<int>(wanted));
  Var<uint32_t> rest = lower | equal;
  while_([&] { return rest != 0U; },
         [&] {
           const Var<int> i = countr_zero(rest);
           rest &= rest - 1U;
           equals_left -= cast<int>(equal >> i & 1U);
           if_(((lower >> i & 1U) != 0U) | (equals_left >= 0), [&] {
             out.store(next++, payload.read({{row, Index(first + i).knap_ref()}})[0].value);
           });
         });
}

/// The state of a select by several launches: the digits of the last key that are known, and how
/// many keys with those are still wanted.
const Layout& select_state() { return layout_for({Scalar::u64, Scalar::i64}); }

Var<uint64_t> wide_key(const Formula& f) {
  return as<uint64_t>(detail::copy(f.own(0).value[0], Scalar::u64));
}

/// The next digit of each key that has the known ones, and otherwise -1. The sizes are where the
/// digit starts and ends.
Scalars next_digit(const Formula& f) {
  const Var<uint64_t> rest = (wide_key(f) ^ as<uint64_t>(f.load(1, 0)[0])) >> f.size(0);
  return detail::scalars_of(
      select(rest < (Var<uint64_t>(1) << (f.size(1) - f.size(0))), cast<int>(rest), -1));
}

void choose_digit(const Array& counts, const Array& before, const Array& after,
                  const Index& shift) {
  const Scalars state = before.load(0);
  const ChosenDigit chosen =
      digit_of_rank([&](const Var<int>& digit) { return as_index(counts.load(digit)); },
                    1 << wide_digit_bits, as<int64_t>(state[1]));
  if_(local_id() == 0, [&] {
    after.store(0, {(as<uint64_t>(state[0]) | cast<uint64_t>(chosen.digit) << shift).knap_ref(),
                    (as<int64_t>(state[1]) - chosen.below).knap_ref()});
  });
}

/// With one input besides the keys and the state, the position of the last key to take.
Scalars is_chosen(const Formula& f) {
  const Var<uint64_t> key = wide_key(f), last = as<uint64_t>(f.load(1, 0)[0]);
  if (f.constant(0) == 0) return detail::scalars_of(key == last);
  return detail::scalars_of(
      (key < last) |
      ((key == last) & (f.index() <= as_index(f.load(2, as<int64_t>(f.load(1, 0)[1]) - 1)))));
}

/// For one row that no group can hold. The arrays have rank 1.
void select_in_passes(const ArrayCall& call, const HostArray& keys, const HostArray& payload,
                      const HostArray& out, int key_bits) {
  const SourceLocation here = call.options;
  const int64_t length = keys->size();
  const std::array<int64_t, 2> at_first{0, out->size()};
  HostArray state = detail::host_value(select_state(), at_first.data());
  for (int64_t end = key_bits; end > 0; end -= wide_digit_bits) {
    const int64_t shift = std::max<int64_t>(end - wide_digit_bits, 0);
    const HostArray digits = formula_array(call, detail::layout_of<int>(), length, next_digit,
                                           {{keys, state}, {shift, end}});
    const Layout& counter = position_layout(length);
    const HostArray counts = span_of(
        detail::count_bins(digits, nullptr, 1 << wide_digit_bits, counter, nullptr, here), counter);
    const HostArray before = std::exchange(state, call.allocate(select_state(), 1));
    launch(call, {"choose_digit", Groups{1, clamped(call.target(), 256, 1).items}}, choose_digit,
           In{counts}, In{before}, Out{state}, shift);
  }
  const Layout& flag = detail::layout_of<bool>();
  const HostArray count = call.allocate(detail::layout_of<int64_t>(), 1);
  const HostArray ties = call.allocate(position_layout(length), out->size());
  compact(call,
          masked(converted(positions(call, length), *ties->layout, here),
                 formula_array(call, flag, length, is_chosen, {{keys, state}, {}, {0}}), here),
          ties, count);
  compact(
      call,
      masked(payload, formula_array(call, flag, length, is_chosen, {{keys, state, ties}, {}, {1}}),
             here),
      out, count);
}

Position in_row(const Formula& f, const Index& i) {
  return {f.index(0).knap_ref(), min(i, f.size(0) - 1).knap_ref()};
}

/// The sizes are the row's length and a chunk's bits.
Scalars key_in_chunk(const Formula& f) {
  return f.load(0, in_row(f, (f.index(1) << f.size(1)) + f.index(2)));
}

/// The same sizes, and k. The inputs are the array and the chosen chunks. Past the row's end, a key
/// is the highest there is.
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
  reduce_into(reduction_of(call, {&highest, true}, scalar_operator(ScalarOp::min, key)),
              formula_array(call, key, {rows, chunks, policy.chunk}, key_in_chunk,
                            {{keys}, {length, chunk_bits}}),
              flat(bests, here), policy.chunk);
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

/// The first `k` of each row of a flat array.
HostArray first_columns(const ArrayCall& call, const HostArray& a, int64_t length, int64_t k) {
  const int64_t rows = a->size() / length;
  return span_of(
      a->span.reshape({rows, length}, call.options).tile({0, 0}, {rows, k}, call.options),
      *a->layout);
}

}  // namespace
}  // namespace knap::library

knap::detail::Results knap::detail::first_in_order(const HostArray& a, int64_t k,
                                                   const Order& order, const Destination& to) {
  using namespace library;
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
