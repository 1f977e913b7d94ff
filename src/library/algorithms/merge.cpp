// Merges and set operations. A search along the merge path cuts the result into tiles, and on a GPU
// each tile into the items' parts. A set operation pairs the nth copy of a key in one array with
// the nth in the other, so its cuts follow a *balanced path* (Baxter, 2013), which never parts a
// pair.
//
// The kernels see both inputs as one array, in which the second starts at `middle`.
#include "knap/merge.hpp"

#include "library/algorithms/load_balance.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/group/collectives.hpp"
#include "library/group/lookback.hpp"
#include "library/group/tiles.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/sort/merge_path.hpp"
#include "library/sort/order.hpp"
#include "library/tape/moves.hpp"

namespace knap::library {
namespace {

using detail::MergeKind;

/// Two sorted runs that lie one after the other, from 0 to `end`.
template <class Integer>
struct TwoRuns {
  /// Where the two runs go on after `position` elements, or after one more if that completes a
  /// pair.
  std::array<Var<Integer>, 2> cut(const Var<Integer>& position, MergeKind kind,
                                  Probes probes = {}) const {
    Var<Integer> left = split_of<Integer>(load, comes_before, 0, middle, end, position, probes);
    Var<Integer> right = middle + position - left;
    if (kind == MergeKind::all) return {left, right};
    if_(right < end, [&] {
      // The first run's copies of this key are all before the cut, since ties go to that run.
      const Scalars key = load(right);
      const auto copies_before = [&](const Var<Integer>& at, const Var<Integer>& limit) {
        return gallop(limit, [&](const Var<Integer>& k) {
          return !precedes(comes_before, load(at - 1 - k), key);
        });
      };
      const Var<Integer> in_first = copies_before(left, left);
      const Var<Integer> in_second = copies_before(right, right - middle);
      const Var<Integer> copies = in_first + in_second;
      const Var<Integer> wanted = max(copies >> 1, in_second);
      const Var<Integer> available =
          in_second +
          gallop<Integer>(min(wanted + 1 - in_second, end - right), [&](const Var<Integer>& k) {
            return !precedes(comes_before, key, load(right + k));
          });
      const Var<Integer> taken = min(wanted, available);
      left -= taken - in_second;
      right += taken - in_second + cast<Integer>((copies == 2 * taken + 1) & (taken < available));
    });
    return {left, right};
  }

  struct Step {
    Var<bool> takes_left, takes_right, is_kept;
  };

  /// `a` and `b` are the keys at `left` and `right`, or any keys if a run has ended.
  Step step(const Var<Integer>& left, const Scalars& a, const Var<Integer>& right, const Scalars& b,
            MergeKind kind) const {
    const Var<bool> only_right = (right < end) & ((left >= middle) | precedes(comes_before, b, a));
    if (kind == MergeKind::all) return {!only_right, only_right, true};
    const Var<bool> only_left = (!only_right) & ((right >= end) | precedes(comes_before, a, b));
    const Var<bool> is_single = only_left | only_right;
    return {!only_right, !only_left,
            kind == MergeKind::either       ? Var<bool>(true)
            : kind == MergeKind::both       ? !is_single
            : kind == MergeKind::only_first ? only_left
                                            : is_single};
  }

  std::function<Scalars(const Var<Integer>&)> load;
  Apply comes_before;
  Var<Integer> middle, end;
};

Apply on_listed_fields(const Apply& comes_before, const Layout& key) {
  return [comes_before, &key](const Scalars& both) {
    const auto second = both.begin() + std::ssize(key.fields);
    return combine(comes_before, listed_part({both.begin(), second}, key),
                   listed_part({second, both.end()}, key));
  };
}

/// A pair can make a tile one longer.
int cut_spacing(TilePolicy shape, MergeKind kind) {
  return shape.size() - (kind == MergeKind::all ? 0 : 1);
}

/// Twice the cut's position in the first array, plus 1 if the cut comes one element late.
Scalars tile_cut(const Formula& f) {
  const TwoRuns<int64_t> runs{[&](const Index& i) { return f.load(0, i); },
                              on_listed_fields(f.lambda(), f.layout_of(0)), f.size(0), f.size(1)};
  const Index position = min(f.index() * f.size(2), runs.end);
  const auto [left, right] =
      runs.cut(position, static_cast<MergeKind>(f.constant(1)), probes_of(f));
  return detail::scalars_of(2 * left + (left + right - runs.middle - position));
}

/// A tile's part of each input. Unsorted inputs leave both parts inside their arrays.
struct MergeRanges {
  MergeRanges(const Array& cuts, const Index& tile, const Index& middle, const Index& end,
              int spacing) {
    const auto [before, after] = cuts_around(cuts, tile);
    const Index position = tile * spacing + (before & 1);
    left = before >> 1;
    right = position - left;
    count = cast<int>(max(min((tile + 1) * spacing, end) + (after & 1) - position, 0));
    from_left = cast<int>(clamp((after >> 1) - left, max(count - (end - middle - right), 0),
                                min(middle - left, count)));
  }

  /// Reads from one of the two arrays that `both` joins.
  static Scalars load_part(const Array& both, size_t part, const Index& i) {
    return conformed(both.part(part).load(i), both.part(part).layout(), both.layout());
  }

  /// An element of the tile. Going to the parts directly saves arithmetic in 64 bits.
  Scalars load(const Array& both, const Var<int>& i) const {
    Scalars element = detail::constants(both.layout(), nullptr);
    if_(i < from_left, [&] {
      detail::assign_each(element, load_part(both, 0, left + i));
    }).else_([&] { detail::assign_each(element, load_part(both, 1, right - from_left + i)); });
    return element;
  }

  /// Where the tile starts in each array.
  Index left, right;
  Var<int> from_left, count;
};

/// What a kernel needs to write its tile's results.
struct MergeOutput {
  /// Every item must call this. Returns where the tile's results go, and how many of them fit.
  std::pair<Index, Var<int>> place(const Index& tile, const DecoupledLookback& lookback,
                                   const Var<int>& kept) const {
    const Maybe before = lookback.exclusive_prefix();
    const Index first = as_index(uniform(
        detail::scalars_of(select(as<bool>(before.is_present), as_index(before.value), 0))));
    if_(tile == group_count() - 1 && local_id() == 0,
        [&] { count.store(0, detail::scalars_of(min(first + kept, bound))); });
    return {first, cast<int>(clamp(capacity - first, 0, kept))};
  }

  Array out, count;
  Index capacity, bound;
};

struct HostMergeOutput {
  std::function<MergeOutput()> add_to(KernelPlan& plan) const {
    const std::tuple makers{plan.add(Out{out}), plan.add(Out{count}), plan.add(out->size()),
                            plan.add(bound)};
    return [makers] {
      return std::apply([](const auto&... make) { return MergeOutput{make()...}; }, makers);
    };
  }

  HostArray out, count;
  int64_t bound;
};

struct MergeForm {
  MergeKind kind;
  bool has_values;

  /// The type in which results are counted.
  Scalar counter;
};

void merge_in_tile(const Array& keys, const Array& values, const Array& cuts,
                   const MergeOutput& result, const Lookback& memory, const Apply& comes_before,
                   const Index& middle, const Index& end, TilePolicy shape, MergeForm form) {
  const bool keeps_all = form.kind == MergeKind::all;
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const MergeRanges ranges(cuts, tile, middle, end, cut_spacing(shape, form.kind));
  const ScratchArray staged(detail::Space::shared, keys.layout(), shape.size(), "keys");
  const auto read = [&](const std::vector<Var<int>>& offsets, bool is_whole) {
    Elements elements;
    for (const Var<int>& i : offsets) {
      const bool may_be_missing = is_whole && !keeps_all && &i == &offsets.back();
      elements.push_back({ranges.load(keys, may_be_missing ? min(i, ranges.count - 1) : i)});
    }
    return elements;
  };
  // The last pair can leave the last tile empty.
  if_(ranges.count > 0, [&] {
    read_by_turns(shape, ranges.count > shape.size() - (keeps_all ? 1 : shape.items),
                  ranges.count - 1, read,
                  [&](const Var<int>& i, const Scalars& key) { staged.store(i, key); });
  }).else_([&] {
    if (!keeps_all)
      each_item_below(shape.size(), [&](const Var<int>& i) { staged.store(i, keys.load(0)); });
  });
  barrier();

  const TwoRuns<int> runs{[&](const Var<int>& i) { return staged.load(i); },
                          on_listed_fields(comes_before, keys.layout()), ranges.from_left,
                          ranges.count};
  const auto load = [&](const Var<int>& i) { return staged.load(min(i, shape.size() - 1)); };
  const Var<int> own_first = local_id() * shape.per_item;
  auto [left, right] = runs.cut(min(own_first, ranges.count), form.kind);
  const Var<int> stop = min(own_first + shape.per_item, ranges.count) + runs.middle;
  Scalars a = load(left), b = load(right);
  std::vector<std::pair<Scalars, Var<int>>> own;
  Var<uint32_t> kept;
  for (int k = 0; k < shape.per_item; ++k) {
    const auto step = runs.step(left, a, right, b, form.kind);
    own.emplace_back(select_each(step.takes_left, a, b),
                     min(select(step.takes_left, left, right), shape.size() - 1));
    kept |= select(step.is_kept & (left + right < stop), 1U << k, 0U);
    left += cast<int>(step.takes_left);
    right += cast<int>(step.takes_right);
    const Scalars next = load(select(step.takes_left, left, right));
    a = select_each(step.takes_left, next, a);
    b = keeps_all ? select_each(step.takes_left, b, next) : load(right);
  }
  barrier();

  if (keeps_all) {
    const ScratchArray sources(detail::Space::shared,
                               layout_for({small_shared_type(target(), Scalar::u16)}),
                               form.has_values ? shape.size() : 1, "sources");
    for (int k = 0; k < shape.per_item; ++k) {
      staged.store(own_first + k, own[k].first);
      if (form.has_values) sources.store(own_first + k, detail::scalars_of(own[k].second));
    }
    barrier();
    std::vector<Scalars> moved(shape.per_item);
    for (int k = 0; k < shape.per_item && form.has_values; ++k)
      moved[k] = ranges.load(
          values,
          cast<int>(as_index(sources.load(min(local_id() + k * shape.items, ranges.count - 1)))));
    for (int k = 0; k < shape.per_item; ++k) {
      const Var<int> i = local_id() + k * shape.items;
      if_(i < ranges.count, [&] {
        result.out.store(tile * shape.size() + i, detail::joined({staged.load(i), moved[k]}));
      });
    }
    return;
  }
  const Apply add = by_scalar(ScalarOp::add);
  const Prefix ranks = across_items(detail::scalars_of(popcount(kept)), add);
  const DecoupledLookback lookback(memory, turn, {detail::copy(ranks.total[0], form.counter)}, add);
  Var<int> next = select(as<bool>(ranks.before.is_present), as<int>(ranks.before.value[0]), 0);
  for (int k = 0; k < shape.per_item; ++k)
    if_((kept & 1U << k) != 0U, [&] { staged.store(next++, own[k].first); });
  barrier();
  const auto [first, fitting] = result.place(tile, lookback, as<int>(ranks.total[0]));
  each_in_tile(shape, fitting, [&, &first = first](const Var<int>& i) {
    result.out.store(first + i, staged.load(i));
  });
}

/// The CPU's kernel, in which one item runs through the tile with no branches. A step waits for the
/// one before it, so the item takes turns between several parts of the tile.
void merge_in_chunk(const Array& keys, const Array& values, const Array& cuts,
                    const MergeOutput& result, const Lookback& memory, const Apply& comes_before,
                    const Index& middle, const Index& end, TilePolicy shape, MergeForm form) {
  const bool keeps_all = form.kind == MergeKind::all;
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const MergeRanges ranges(cuts, tile, middle, end, cut_spacing(shape, form.kind));
  const auto stage = [&](const Array& from, std::string_view name) {
    const ScratchArray staged(detail::Space::shared, from.layout(), shape.size() + 1, name);
    each_lane_below(ranges.from_left, [&](const Var<int>& i) {
      staged.store(i, MergeRanges::load_part(from, 0, ranges.left + i));
    });
    each_lane_below(ranges.count - ranges.from_left, [&](const Var<int>& i) {
      staged.store(ranges.from_left + i, MergeRanges::load_part(from, 1, ranges.right + i));
    });
    if_(local_id() == 0, [&] { staged.store(ranges.count, from.load(0)); });
    return staged;
  };
  const ScratchArray staged = stage(keys, "keys");
  const std::optional<ScratchArray> staged_values =
      form.has_values ? std::optional(stage(values, "values")) : std::nullopt;
  const auto element = [&](const Var<int>& i) {
    return detail::joined({staged.load(i), staged_values ? staged_values->load(i) : Scalars{}});
  };
  constexpr int parts = 4;
  const int part_size = static_cast<int>(divide_up(shape.size(), parts)) + 1;
  const Shared<int> sources(parts * part_size, "sources");
  const Shared<int> kept(parts, "kept");
  barrier();
  if_(local_id() == 0, [&] {
    const TwoRuns<int> runs{[&](const Var<int>& i) { return staged.load(i); },
                            on_listed_fields(comes_before, keys.layout()), ranges.from_left,
                            ranges.count};
    const Var<int> share = (ranges.count + (parts - 1)) / parts;
    std::vector<std::array<Var<int>, 2>> cursors;
    std::vector<Var<int>> next;
    for (int p = 0; p < parts; ++p) {
      cursors.push_back(runs.cut(min(p * share, ranges.count), form.kind));
      next.emplace_back(p * part_size);
    }
    for ([[maybe_unused]] const auto& round : range(share)) {
      for (int p = 0; p < parts; ++p) {
        auto& [left, right] = cursors[p];
        const Var<int> is_live =
            cast<int>(left + right < min((p + 1) * share, ranges.count) + runs.middle);
        const auto step = runs.step(left, staged.load(left), right, staged.load(right), form.kind);
        sources[next[p]] = right ^ ((left ^ right) & -cast<int>(step.takes_left));
        next[p] += cast<int>(step.is_kept) & is_live;
        left += cast<int>(step.takes_left) & is_live;
        right += cast<int>(step.takes_right) & is_live;
      }
    }
    for (int p = 0; p < parts; ++p) kept[p] = next[p] - p * part_size;
  });
  barrier();
  Var<int> total;
  for (int p = 0; p < parts; ++p) total += kept[p];
  std::pair<Index, Var<int>> place{tile * shape.size(), total};
  if (!keeps_all) {
    const DecoupledLookback lookback(memory, turn, {detail::copy(total.knap_ref(), form.counter)},
                                     by_scalar(ScalarOp::add));
    place = result.place(tile, lookback, total);
  }
  if_(local_id() == 0, [&] {
    // These are made inside the branch, so that they are scalars.
    Index next = place.first;
    Var<int> room = place.second;
    for (const auto& p : range(parts)) {
      const Var<int> size = min(Var<int>(kept[p]), room);
      for (const auto& i : range(size))
        result.out.store(next + i, element(sources[p * part_size + i]));
      next += size;
      room -= size;
    }
  });
}

/// Merges keys that carry their positions, and then gathers `elements`, which has both inputs.
void merge_on_tape(const ArrayCall& call, MergeKind kind, const HostArray& keys,
                   const HostArray& elements, const detail::Order& order, const HostArray& out,
                   const HostArray& count) {
  const SourceLocation here = call.options;
  const Layout &key = with_no_unlisted(*keys->layout), &number = detail::layout_of<int64_t>();
  const int64_t middle = keys->inputs[0]->size(), size = keys->size();
  const HostArray tagged = zipped(converted(keys, key, here), positions(call, size), here);
  const HostArray merged = call.allocate(*tagged->layout, out->size());
  const auto by_key = [compare = comparison_of(call, order).apply](const Scalars& two) {
    const auto second = two.begin() + std::ssize(two) / 2;
    return combine(compare, {two.begin(), second - 1}, {second, two.end() - 1});
  };
  {
    const tape::ModeScope detached(tape::Mode::detached);
    detail::merge_arrays(
        kind, {detail::sliced(tagged, 0, middle, 1, here)},
        {detail::sliced(tagged, middle, size, 1, here)}, {false, by_key},
        {merged, kind == MergeKind::all ? nullptr : count, tagged->layout, call.options});
  }
  const HostArray origins = taken_from(merged, key.fields.size(), number, here);
  if (kind == MergeKind::all)
    return copy_elements(call, gathered_unchecked(elements, origins, here), out);
  tape::gather_prefix(call, elements, origins, count, out);
}

int64_t most_results(MergeKind kind, int64_t a, int64_t b) {
  return kind == MergeKind::both ? std::min(a, b) : kind == MergeKind::only_first ? a : a + b;
}

}  // namespace
}  // namespace knap::library

knap::detail::Results knap::detail::merge_arrays(MergeKind kind, const std::array<HostArray, 2>& a,
                                                 const std::array<HostArray, 2>& b,
                                                 const Order& order, const Destination& to) {
  using namespace library;
  const ArrayCall call({a[0], a[1], b[0], b[1], to.out, to.count}, to.options);
  const bool has_values = a[1] != nullptr;
  if (has_values) common_shape(a, call.options), common_shape(b, call.options);
  const HostArray keys = concatenated(call.dense(a[0]), call.dense(b[0]), call.options);
  const HostArray values =
      has_values ? concatenated(call.dense(a[1]), call.dense(b[1]), call.options) : keys;
  const int64_t middle = keys->inputs[0]->size(), size = keys->size();
  const int64_t bound = most_results(kind, middle, size - middle);
  const Layout& key = with_no_unlisted(*keys->layout);
  const auto comes_before = call.trace(std::array{&key, &key}, comparison_of(call, order));

  const auto compute = [&](const HostArray& out, const HostArray& count) {
    if (size == 0) return fill_array(count, std::array<int64_t, 1>{}.data(), call.options);
    if (tape::is_followed(call, {keys, values, out}))
      return merge_on_tape(call, kind, keys, has_values ? zipped(keys, values, call.options) : keys,
                           order, out, count);
    const tape::ModeScope detached(tape::Mode::detached);
    const TilePolicy shape =
        merge_tile_policy(call.target(), *keys->layout, has_values ? values->layout : nullptr,
                          keys->cost + comes_before->cost, size);
    const int spacing = cut_spacing(shape, kind);
    const int64_t tiles = divide_up(size, spacing);
    const HostArray cuts =
        prepared_cuts(call, tiles + 1, tile_cut,
                      {{keys}, {middle, size, spacing}, {static_cast<int>(kind)}, comes_before});
    const Layout& counter = position_layout(size);
    const auto run = [&](const HostLookback& memory) {
      launch(call, {"merge", Groups{tiles, shape.items}},
             call.is_on_gpu() ? merge_in_tile : merge_in_chunk, In{keys}, In{values}, In{cuts},
             HostMergeOutput{out, count, bound}, memory, comes_before, middle, size,
             CompileTime{shape}, CompileTime{MergeForm{kind, has_values, counter.fields[0].type}});
    };
    if (kind == MergeKind::all) return run({{count}, {}});
    launch_with_lookback(call, tiles, counter, run);
  };
  const ResultParts parts{keys->layout, has_values ? values->layout : nullptr};
  const std::initializer_list<Reads> reads{{keys, false, comes_before.get()}, {values}};
  if (kind != MergeKind::all) return write_counted(call, to, parts, bound, reads, compute);
  return write_result(call, to, parts, size, reads, [&](const HostArray& out) {
    compute(out, call.allocate(layout_of<int64_t>(), 0));
  });
}
