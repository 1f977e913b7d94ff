// `reduce_by_key`: a segmented scan that restarts at each new key, and a filter that keeps the last
// result of each run. Usually one kernel does both in a single pass.
#include "library/algorithms/reduce_by_key.hpp"

#include "library/algorithms/filter.hpp"
#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/runs.hpp"
#include "library/graph/output.hpp"
#include "library/group/collectives.hpp"
#include "library/group/lookback.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

/// Keys that compare equal can differ, as -0.0 and 0.0 do. For such types, the scan carries each
/// run's first key along.
size_t carried_fields(const Layout& key) {
  return has_floats(key) || key.whole != nullptr ? key.fields.size() : 0;
}

/// The operator of the scan. An operand is the carried key, the total since the last start of a
/// run, and either whether there was such a start or how many.
Apply within_runs(const Apply& op, size_t carried) {
  return [op, carried = static_cast<std::ptrdiff_t>(carried)](const Scalars& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Scalars sum =
        combine(op, {both.begin() + carried, middle - 1}, {middle + carried, both.end() - 1});
    Scalars total =
        select_each(as<bool>(detail::copy(both.back(), Scalar::boolean)), {middle, both.end() - 1},
                    detail::joined({{both.begin(), both.begin() + carried}, sum}));
    const Scalar starts = type_of(both.back());
    total.push_back(detail::apply(starts == Scalar::boolean ? ScalarOp::bit_or : ScalarOp::add,
                                  starts, {middle[-1], both.back()}));
    return total;
  };
}

/// How the scalars of an element, which is a key and a value, make an operand of `within_runs`.
struct RunFormat {
  Scalars key_of(const Scalars& element) const {
    return {element.begin(), element.begin() + key_fields};
  }
  /// The part of an element that the scan combines.
  Scalars scanned(const Scalars& element) const {
    return {element.begin() + (key_fields - carried), element.end()};
  }
  Scalars operand(const Scalars& element, const Var<int>& starts) const {
    return detail::joined(
        {scanned(element),
         {detail::copy(starts.knap_ref(), is_long != 0 ? Scalar::i64 : Scalar::u32)}});
  }
  const Layout& operand_layout(const Layout& element) const {
    return layout_for(operand(detail::constants(element, nullptr), 0));
  }

  int key_fields;
  int carried;
  /// Whether runs are counted in 64 bits.
  int is_long;
};

/// A tile's runs, packed in shared memory before the look-back, which then has to complete only run
/// 0, the one that began in an earlier tile.
class PackedRuns {
 public:
  /// A gap after every `between_gaps` runs avoids bank conflicts when runs are short. 0 means none.
  PackedRuns(const Layout& element, int capacity, int between_gaps) : between_gaps_(between_gaps) {
    for (const Scalar field : types_of(element))
      fields_.emplace_back(detail::Space::shared, layout_for({field}),
                           capacity + (between_gaps > 0 ? capacity / between_gaps : 0) + 1, "runs");
  }

  void store(const Var<int>& run, const Scalars& element) const {
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i].store(slot(run), {element[i]});
  }
  Scalars load(const Var<int>& run) const {
    Scalars element;
    for (const ScratchArray& field : fields_) element.push_back(field.load(slot(run))[0]);
    return element;
  }

  /// Every item must call this. It writes the runs that end in the tile, and at the last tile their
  /// count.
  void write_out(const Array& out, const Index& out_size, const Array& count, const Index& tile,
                 const Maybe& before, const Apply& scan, RunFormat format) const {
    barrier();
    const Index run_0 =
        select(tile > 0, as<int64_t>(detail::copy(before.value.back(), Scalar::i64)), 0) - 1;
    if_(tile == group_count() - 1 && local_id() == 0,
        [&] { count.store(0, detail::scalars_of(run_0 + ended[1])); });
    each_item_below(
        cast<int>(clamp(out_size - run_0, 0, cast<int64_t>(ended[1]))), [&](const Var<int>& run) {
          if_(run >= ended[0], [&] {
            const Scalars element = load(run);
            if_(run == 0, [&] {
              const Scalars whole = combine(scan, before.value, format.operand(element, 0));
              detail::assign_each(format.scanned(element), {whole.begin(), whole.end() - 1});
            });
            out.store(run_0 + run, element);
          });
        });
  }

  /// The first run that ends in the tile, and the one after the last.
  const Shared<int> ended{2, "ended"};

 private:
  Var<int> slot(const Var<int>& run) const {
    return between_gaps_ == 0
               ? run
               : run + cast<int>(cast<uint32_t>(run) / static_cast<uint32_t>(between_gaps_));
  }

  std::vector<ScratchArray> fields_;
  const int between_gaps_;
};

/// The CPU's kernel, in which one item folds the chunk with no branches. If the elements take work
/// to compute, vectors compute them first. Otherwise the item reads them, and so overlaps the wait
/// for memory with its own work.
void reduce_chunk_by_key(const Array& in, const Array& out, const Array& count,
                         const Lookback& memory, const Apply& op, const Index& size,
                         const Index& out_size, const Tiling& chunk, RunFormat format) {
  const Apply scan = within_runs(op, format.carried);
  const Layout& operand = format.operand_layout(in.layout());
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const Index first = tile * chunk.size();
  const Var<int> length = cast<int>(clamp(size - first, 0, chunk.size()));
  const PackedRuns runs(in.layout(), chunk.size(), 0);
  const bool is_staged = !in.is_cheap();
  if (is_staged)
    each_lane_below(length, [&](const Var<int>& i) { runs.store(i + 1, in.load(first + i)); });
  const auto element = [&](const Var<int>& i) {
    return is_staged ? runs.load(i + 1) : in.load(first + i);
  };
  const ScratchArray total(detail::Space::shared, operand, 1, "total");
  barrier();
  if_(local_id() == 0, [&] {
    const Scalars run = element(0);
    const Scalars key = detail::copy(format.key_of(run));
    Var<int> number =
        cast<int>((first == 0) | differ(format.key_of(in.load(max(first - 1, 0))), key));
    runs.ended[0] = number;
    for (const auto& i : range(1, length)) {
      const Scalars next = element(i);
      runs.store(number, run);
      const Var<bool> starts = differ(key, format.key_of(next));
      const Scalars sum =
          combine(scan, format.operand(run, 0), format.operand(next, cast<int>(starts)));
      detail::assign_each(key, format.key_of(next));
      if (format.carried == 0) detail::assign_each(format.key_of(run), key);
      detail::assign_each(format.scanned(run), {sum.begin(), sum.end() - 1});
      number += cast<int>(starts);
    }
    runs.store(number, run);
    const Index after = first + length;
    runs.ended[1] = number + cast<int>((after == size) |
                                       differ(key, format.key_of(in.load(min(after, size - 1)))));
    total.store(0, format.operand(run, number));
  });
  barrier();
  const DecoupledLookback lookback(memory, turn, total.load(0), scan);
  runs.write_out(out, out_size, count, tile, lookback.exclusive_prefix(), scan, format);
}

/// The GPU's kernel, in which each item takes consecutive elements.
void reduce_tile_by_key(const Array& in, const Array& out, const Array& count,
                        const Lookback& memory, const Apply& op, const Index& size,
                        const Index& out_size, const Tiling& tiling, RunFormat format) {
  const Apply scan = within_runs(op, format.carried);
  const auto key_of = [&](const Scalars& element) { return format.key_of(element); };
  const TileTurn turn(memory.turns);
  const Index& tile = turn.tile();
  const Index first = tile * tiling.size();
  const int per_item = tiling.per_item();
  const Index own_first = first + local_id() * per_item;
  const Var<int> own_count = cast<int>(clamp(size - own_first, 0, per_item + 1));
  const std::vector<Scalars> own =
      made_consecutive(read_tile(in, tiling, first, size).values, tiling);
  const Scalars key_before = key_of(in.load(clamp(own_first - 1, 0, size - 1)));
  const Scalars key_after = key_of(in.load(min(own_first + per_item, size - 1)));
  // Bit k says whether a run starts at element k, or the array ends there.
  Var<uint32_t> edges = cast<uint32_t>(own_first == 0);
  for (int k = 0; k <= per_item; ++k)
    edges |= select(differ(k == 0 ? key_before : key_of(own[k - 1]),
                           k == per_item ? key_after : key_of(own[k])),
                    1U << k, 0U);
  const Var<uint32_t> starts = edges & ((1U << own_count) - 1);
  const Var<uint32_t> ends = (starts | 1U << own_count) >> 1;
  const auto operand_at = [&](int k) {
    return format.operand(own[k], cast<int>((starts >> k & 1U) != 0U));
  };

  Scalars own_total = operand_at(0);
  for (int k = 1; k < per_item; ++k) own_total = combine(scan, own_total, operand_at(k));
  const Prefix in_tile = across_items(own_total, scan);
  const DecoupledLookback lookback(memory, turn, in_tile.total, scan);

  const PackedRuns runs(in.layout(), tiling.size(), per_item);
  const auto starts_in = [](const Scalars& total) {
    return as<int>(detail::copy(total.back(), Scalar::i32));
  };

  Scalars so_far = combine_present(scan, in_tile.before, operand_at(0));
  for (int k = 0; k < per_item; ++k) {
    if (k > 0) so_far = combine(scan, so_far, operand_at(k));
    if_((ends >> k & 1U) != 0U, [&] {
      runs.store(starts_in(so_far), detail::joined({format.carried > 0 ? Scalars() : key_of(own[k]),
                                                    {so_far.begin(), so_far.end() - 1}}));
    });
  }
  if_(local_id() == 0, [&] { runs.ended[0] = cast<int>(starts & 1U); });
  if_(local_id() == tiling.items() - 1, [&] {
    runs.ended[1] =
        starts_in(in_tile.total) + cast<int>(own_count <= per_item || starts >> per_item != 0U);
  });
  runs.write_out(out, out_size, count, tile, lookback.exclusive_prefix(), scan, format);
}

/// The same result as a lazy array, after a scan into scratch memory.
HostArray lazy_runs(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                    const Callable& op, const Layout& pair) {
  const CallOptions& options = call.options;
  const size_t carried = carried_fields(*keys->layout);
  const HostArray marked = zipped(carried > 0 ? zipped(keys, values, options) : values,
                                  run_edges(call, keys, Side::before), options);
  const HostArray scanned =
      span_of(detail::scan_array(marked, nullptr, {within_runs(op.apply, carried), marked->layout},
                                 nullptr, options),
              *marked->layout);
  const Layout& run = *regrouping(std::array{keys->layout, op.result}, 0, pair).layout;
  return masked(taken_from(carried > 0 ? scanned : zipped(keys, scanned, options), 0, run, options),
                run_edges(call, keys, Side::after), options);
}

std::optional<TilePolicy> single_pass_policy(const ArrayCall& call, const HostArray& both,
                                             const Layout& key, const Layout& total) {
  if (both->size() == 0 || (tape::is_following() && has_floats(*both->layout)) ||
      key.whole != nullptr || total.whole != nullptr || needs_fixed_order(call, total))
    return std::nullopt;
  return runs_policy(call.target(), *both->layout);
}

int64_t count_runs(const ArrayCall& call, const HostArray& keys) {
  const Layout& count = detail::layout_of<int64_t>();
  const int64_t zero = 0;
  return detail::only_element<int64_t>(
      detail::reduce_array(run_edges(call, keys, Side::before), {&zero, true},
                           scalar_operator(ScalarOp::add, count), nullptr, call.options),
      call.options);
}

/// The keys and the values, each flat and readable.
std::pair<HostArray, HostArray> operands_by_key(const ArrayCall& call, const HostArray& keys,
                                                const HostArray& values, const Callable& op) {
  common_shape(std::array{keys, values}, call.options);
  return {flat(call.readable(keys), call.options),
          converted(flat(call.readable(values), call.options), *op.result, call.options)};
}

}  // namespace

void reduce_runs(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                 const Callable& op, const Layout& pair, const HostArray& out,
                 const HostArray& count) {
  const HostArray both = zipped(keys, values, call.options);
  const std::optional<TilePolicy> policy =
      single_pass_policy(call, both, *keys->layout, *op.result);
  if (!policy) return compact(call, lazy_runs(call, keys, values, op, pair), out, count);
  const tape::ModeScope detached(tape::Mode::detached);
  const Tiling tiling = call.is_on_gpu()
                            ? Tiling::of(call, both, std::max<int64_t>(op.result->size, 4), *policy)
                            : Tiling::for_core(*policy);
  const size_t key_fields = keys->layout->fields.size();
  const size_t carried = carried_fields(*keys->layout);
  const Scalar counter = keys->size() <= UINT32_MAX ? Scalar::u32 : Scalar::i64;
  std::vector<Scalar> types = types_of(*both->layout);
  types.erase(types.begin(), types.begin() + static_cast<std::ptrdiff_t>(key_fields - carried));
  types.push_back(counter);
  const Layout& total = layout_for(types);
  const auto traced = call.trace(op);
  const int64_t tiles = tiling.tiles_in(keys->size());
  launch_with_lookback(call, tiles, total, [&](const HostLookback& memory) {
    launch(call, {"reduce_by_key", Groups{tiles, tiling.items()}},
           call.is_on_gpu() ? reduce_tile_by_key : reduce_chunk_by_key, In{both}, Out{out},
           Out{count}, memory, traced, keys->size(), out->size(), CompileTime{tiling},
           CompileTime{RunFormat{static_cast<int>(key_fields), static_cast<int>(carried),
                                 counter == Scalar::i64 ? 1 : 0}});
  });
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

std::array<UntypedSpan, 2> totals_by_key(const HostArray& given_keys, const HostArray& given_values,
                                         const Callable& op, const Layout& pair,
                                         CallOptions options) {
  const ArrayCall call({given_keys, given_values}, options);
  const auto [keys, values] = operands_by_key(call, given_keys, given_values, op);
  const int64_t runs = count_runs(call, keys);
  const HostArray run_keys = call.allocate(*keys->layout, runs);
  const HostArray totals = call.allocate(*op.result, runs);
  reduce_runs(call, keys, values, op, pair, zipped(run_keys, totals, options),
              call.allocate(layout_of<int64_t>(), 1));
  return {run_keys->span, totals->span};
}

int64_t copy_totals_by_key(const HostArray& given_keys, const HostArray& given_values,
                           const Callable& op, const Layout& pair, const HostArray& to,
                           const HostArray& given_count, CallOptions options) {
  const ArrayCall call({given_keys, given_values, to, given_count}, options);
  const auto [keys, values] = operands_by_key(call, given_keys, given_values, op);
  const HostArray both = zipped(keys, values, options);
  const auto copy_lazily = [&, &keys = keys, &values = values] {
    return copy_array(lazy_runs(call, keys, values, op, pair), to, given_count, options);
  };
  if (!single_pass_policy(call, both, *keys->layout, *op.result) || to->layout->whole != nullptr)
    return copy_lazily();
  const HostArray out = flat(checked_destination(to, pair, options), options);
  const HostArray count = Output(call, given_count, layout_of<int64_t>(), 1).array();
  const auto traced = call.trace(op);
  if (may_clobber(out, {both, false, traced.get()}) ||
      may_clobber(count, {both, false, traced.get()}))
    return copy_lazily();
  if (out->size() < keys->size()) {
    const Output must_fit(call, out, pair, count_runs(call, keys));
  }
  reduce_runs(call, keys, values, op, pair, out, count);
  return given_count != nullptr ? 0 : only_element<int64_t>(count->span, options);
}

}  // namespace knap::detail
