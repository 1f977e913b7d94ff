// `find_if` and the tests that are made of it. A small array is reduced, which takes one launch. In
// a large one, the groups take the tiles in turn, and each stops when an earlier tile has a match.
#include "knap/search.hpp"
#include "library/algorithms/runs.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/tiles.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/sort/order.hpp"
#include "library/tape/following.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

using detail::Question;

Var<bool> is_set(const Element& flag) { return as<bool>(flag.value[0]) & is_kept(flag); }

/// A bit for each of the item's elements.
Var<uint32_t> matches_in_tile(const Array& flags, const Tiling& tiling, const Index& first,
                              const Index& size) {
  Var<uint32_t> found;
  with_tile(flags, tiling, first, size, [&](const Elements& all) {
    for (size_t k = 0; k < all.size(); ++k) found |= select(is_set(all[k]), 1U << k, 0U);
  });
  return found;
}

/// `earliest[0]` starts as `size`, and becomes the position of the first match.
template <class Word>
void find_in_tiles(const Array& flags, const Array& earliest, const Index& size,
                   const Tiling& tiling, int tiles_at_once) {
  const int step = tiling.size() * tiles_at_once;
  for (const auto& first : range(group_id() * step, size, group_count() * step)) {
    const Var<bool> is_late = cast<int64_t>(atomic_load(earliest.at<Word>(0))) < first;
    Var<int> match = step;
    for (const auto& tile : range(0, cast<int>(min(size - first, step)), tiling.size())) {
      const Var<uint32_t> found = matches_in_tile(flags, tiling, first + tile, size);
      if_(found != 0U, [&] {
        const Var<int> k = countr_zero(found);
        match = min(match, tile + tiling.offsets()[0] +
                               k / tiling.vector_width * (tiling.lanes * tiling.vector_width) +
                               k % tiling.vector_width);
      });
    }
    const Var<bool> has_match = match < step;
    if_(subgroup::any(has_match), [&] {
      const Var<int> offset = subgroup::reduce(match, detail::MinOp{});
      if_(subgroup::lane() == 0,
          [&] { atomic_min(earliest.at<Word>(0), cast<Word>(first + offset)); });
    });
    if_(subgroup::any(has_match | is_late), [] { break_(); });
  }
}

/// What each element adds to the answer.
Scalars vote(const Formula& f) {
  const Var<bool> is_match = is_set(f.own(0));
  const auto question = static_cast<Question>(f.constant(0));
  if (question == Question::first_true)
    return detail::scalars_of(select(is_match, f.index(), f.size(0)));
  return detail::scalars_of(cast<int>(question == Question::is_any_true ? is_match : !is_match));
}

int64_t answer(Question question, int64_t size, int64_t earliest) {
  if (question == Question::first_true) return earliest;
  return (earliest < size) == (question == Question::is_any_true) ? 1 : 0;
}

Scalars answer_on_device(const Formula& f) {
  const Index earliest = as_index(f.own(0).value);
  const auto question = static_cast<Question>(f.constant(0));
  if (question == Question::first_true) return detail::scalars_of(earliest);
  return detail::scalars_of(question == Question::is_any_true ? earliest < f.size(0)
                                                              : earliest == f.size(0));
}

Results by_reducing(const ArrayCall& call, const HostArray& flags, Question question,
                    const Destination& to) {
  const auto size = static_cast<int>(flags->size());
  const Layout& number = detail::layout_of<int>();
  const HostArray votes =
      formula_array(call, number, size, vote, {{flags}, {size}, {static_cast<int>(question)}});
  const int start = static_cast<int>(answer(question, size, size));
  const UntypedSpan result = detail::reduce_array(
      votes, {&start, true},
      scalar_operator(question == Question::is_any_true ? ScalarOp::max : ScalarOp::min, number),
      to.out, call.options);
  return {.count = to.out == nullptr ? read_integer(call, span_of(result, number)) : 0};
}

/// The inputs are two arrays. Without a lambda, their members are compared.
Scalars mismatch(const Formula& f) {
  const Scalars a = listed_part(f.own(0).value, f.layout_of(0));
  const Scalars b = listed_part(f.own(1).value, f.layout_of(1));
  return detail::scalars_of(f.constant(0) != 0 ? !as<bool>(combine(f.lambda(), a, b)[0])
                                               : differ(a, b));
}

/// Whether the next element comes before this one.
Scalars descent(const Formula& f) {
  const Layout& layout = f.layout_of(0);
  const Scalars own = listed_part(f.own(0).value, layout);
  return combine(f.lambda(), listed_part(f.load(0, f.index() + 1), layout), own);
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

Results ask_flags(const HostArray& given, Question question, const Destination& to) {
  const ArrayCall call({given, to.out}, to.options);
  const HostArray readable = call.readable(given);
  const tape::ModeScope detached(tape::Mode::detached);

  const HostArray flags = question == Question::first_true
                              ? flat(readable, call.options)
                              : flat_in_any_order(readable, call.options);
  const int64_t size = flags->size();
  const FindPolicy policy = find_policy(call.target(), flags->widest_element);
  if (size <= policy.most_to_reduce) return by_reducing(call, flags, question, to);

  const HostArray out = to.out != nullptr ? Output(call, to.out, *to.element, 1).array() : nullptr;
  const bool is_direct = question == Question::first_true && out != nullptr &&
                         out->kind().is_memory && out->layout == &layout_of<int64_t>() &&
                         call.target().has_64_bit_atomics && !may_clobber(out, {flags});
  const bool is_small = !is_direct && size <= UINT32_MAX;
  const HostArray earliest =
      is_direct ? flat(out, call.options)
                : call.allocate(is_small ? layout_of<uint32_t>() : layout_of<int64_t>(), 1);
  fill_array(earliest, &size, call.options);
  const Tiling tiling = Tiling::of(call, flags, 0, policy.tile);
  const int64_t groups = std::min(policy.groups > 0 ? policy.groups : host_threads(*call.device),
                                  divide_up(tiling.tiles_in(size), policy.tiles_at_once));
  launch(call, {"find", Groups{groups, tiling.items()}},
         is_small ? find_in_tiles<uint32_t> : find_in_tiles<int64_t>, In{flags}, Out{earliest},
         size, CompileTime{tiling}, CompileTime{policy.tiles_at_once});
  if (is_direct) return {};
  if (to.out == nullptr) return {.count = answer(question, size, read_integer(call, earliest))};
  return copy_result(call, to,
                     formula_array(call, *to.element, 1, answer_on_device,
                                   {{earliest}, {size}, {static_cast<int>(question)}}));
}

Results find_first(const HostArray& a, const Callable& test, const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  return ask_flags(transformed({call.dense(a)}, test, call.options), Question::first_true, to);
}

Results compare_arrays(const HostArray& given_a, const HostArray& given_b, const Apply& equal,
                       const Destination& to) {
  const ArrayCall call({given_a, given_b, to.out}, to.options);
  const HostArray a = call.dense(given_a), b = call.dense(given_b);
  const Layout& flag = layout_of<bool>();
  const bool have_one_shape = given_a->span.rank == 1 || given_b->span.rank == 1
                                  ? a->size() == b->size()
                                  : extents_of(given_a) == extents_of(given_b);
  if (!have_one_shape)
    return to.out == nullptr ? Results{} : copy_result(call, to, host_value(flag, &have_one_shape));
  const auto lambda =
      equal
          ? call.trace({&with_no_unlisted(*a->layout), &with_no_unlisted(*b->layout)}, flag, equal)
          : nullptr;
  return ask_flags(
      formula_array(call, flag, a->size(), mismatch, {{a, b}, {}, {equal ? 1 : 0}, lambda}),
      Question::is_none_true, to);
}

Results check_order(const HostArray& given, const Order& order, const Destination& to) {
  const ArrayCall call({given, to.out}, to.options);
  const HostArray a = call.dense(given);
  const Layout& key = with_no_unlisted(*a->layout);
  const int64_t pairs = std::max<int64_t>(a->size() - 1, 0);
  return ask_flags(
      formula_array(call, layout_of<bool>(), pairs, descent,
                    {{a}, {}, {}, call.trace(std::array{&key, &key}, comparison_of(call, order))}),
      Question::is_none_true, to);
}

}  // namespace knap::detail
