#include "library/algorithms/fixed_order.hpp"

namespace knap::library {
namespace {

constexpr int64_t tree_size = 8;
constexpr int64_t trees_per_item = 16;
constexpr int64_t run_length = 16;

std::vector<Element> read_spaced(const Array& in, const Index& first, int64_t count, int64_t step) {
  std::vector<Position> positions;
  for (int64_t k = 0; k < count; ++k) positions.push_back({(first + k * step).knap_ref()});
  return in.read(positions);
}

/// `width` items fold one chunk, each taking every `width`th element.
void fold_share(const Array& in, const Array& totals, const Scalars& start, const Apply& op,
                const Index& length, const Index& chunks, int64_t width, InitialValue initial) {
  const Fold fold(start, op, initial);
  const int64_t tree_span = width * tree_size;
  const Index skipped = item_id() % chunks * (tree_span * trees_per_item);
  const Index count = min(length - skipped, tree_span * trees_per_item);
  const Index begin = item_id() / chunks * length + skipped;
  const Index turn = width > 1 ? item_id(1) : Index(0);
  const Element total = fold.empty_total();
  const auto add = [&](const Index& offset, int64_t size) {
    fold.add(total, fold.tree(read_spaced(in, begin + offset, size, width)));
  };
  for (const auto& tree : range(count / tree_span)) add(tree * tree_span + turn, tree_size);
  for (const auto& offset : range(count / tree_span * tree_span + turn, count, width))
    add(offset, 1);
  totals.store(item_id() * width + turn, fold.finished(total));
}

void fold_whole_run(const Array& in, const Array& totals, const Apply& op) {
  const Scalars none;
  totals.store(item_id(), Fold(none, op, InitialValue::none)
                              .tree(read_spaced(in, item_id() * run_length, run_length, 1))
                              .value);
}

void scan_own_run(const Array& in, const Array& out, const Array& scanned_totals, const Apply& op,
                  const Scalars& start, const Index& size) {
  const Index first = item_id() * run_length;
  const Maybe before = maybe(start.empty() ? in.load(first) : detail::copy(start), !start.empty());
  if_(item_id() > 0, [&] {
    detail::assign_each(before.value,
                        combine_present(op, before, scanned_totals.load(item_id() - 1)));
    as<bool>(before.is_present) = true;
  });
  const Maybe within = maybe(detail::copy(before.value), false);
  const auto next_result = [&](const Scalars& element) {
    const Scalars exclusive = combine_present(op, before, within).value;
    detail::assign_each(within.value, combine_present(op, within, element));
    as<bool>(within.is_present) = true;
    return start.empty() ? combine_present(op, before, within.value) : exclusive;
  };
  if_(first + run_length <= size, [&] {
    std::vector<Scalars> results;
    for (const Element& each : read_spaced(in, first, run_length, 1))
      results.push_back(next_result(each.value));
    for (int64_t k = 0; k < run_length; ++k) out.store(first + k, results[k]);
  }).else_([&] {
    for (const auto& i : range(first, size)) out.store(i, next_result(in.load(i)));
  });
}

}  // namespace

void reduce_in_fixed_order(const Reduction& reduction, const HostArray& in, const HostArray& out,
                           int64_t length) {
  const int64_t width = reduction.commutes && length >= 1024 ? 32 : 1;
  const int64_t chunks =
      std::max<int64_t>(divide_up(length, width * tree_size * trees_per_item), 1);
  const int64_t all = out->size() * chunks;
  const bool is_last = chunks * width == 1;
  const Reduction::Partials totals =
      is_last ? Reduction::Partials{out, out, reduction.initial} : reduction.partials(all * width);
  launch(reduction.call, {"reduce_in_order", width > 1 ? Items{all, width} : Items{all}},
         fold_share, In{in}, Out{totals.written}, reduction.start, reduction.op, length, chunks,
         CompileTime{width}, CompileTime{totals.initial});
  if (!is_last) reduce_in_fixed_order(reduction, totals.read, out, chunks * width);
}

void scan_in_fixed_order(const ArrayCall& call, const HostArray& in, const HostArray& out,
                         const HostValue& start, const std::shared_ptr<const tracing::Lambda>& op) {
  if (in->size() == 0) return;
  const int64_t runs = divide_up(in->size(), run_length);
  const HostArray totals = call.allocate(*in->layout, runs - 1);
  launch(call, {"totals_in_order", scalar_launch(call, runs - 1)}, fold_whole_run, In{in},
         Out{totals}, op);
  scan_in_fixed_order(call, totals, totals, {layout_for(std::vector<Scalar>()), nullptr}, op);
  launch(call, {"scan_in_order", scalar_launch(call, runs)}, scan_own_run, In{in}, Out{out},
         In{totals}, op, start, in->size());
}

}  // namespace knap::library
