#include "library/algorithms/fixed_order.hpp"

namespace knap::library {
namespace {

constexpr int64_t tree_size = 8;
constexpr int64_t trees_per_item = 16;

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

FixedChunk fixed_chunk(bool commutes, int64_t length) {
  const int64_t width = commutes && length >= 1024 ? 32 : 1;
  return {width * tree_size * trees_per_item, width};
}

void fold_chunks(const Reduction& reduction, const HostArray& in, const Reduction::Partials& totals,
                 int64_t rows, int64_t length, FixedChunk chunk) {
  const int64_t chunks = std::max<int64_t>(divide_up(length, chunk.size), 1);
  launch(reduction.call,
         {"reduce_in_order",
          chunk.totals > 1 ? Items{rows * chunks, chunk.totals} : Items{rows * chunks}},
         fold_share, In{in}, Out{totals.written}, reduction.start, reduction.op, length, chunks,
         CompileTime{chunk.totals}, CompileTime{totals.initial});
}

void reduce_in_fixed_order(const Reduction& reduction, const HostArray& in, const HostArray& out,
                           int64_t length) {
  const FixedChunk chunk = fixed_chunk(reduction.commutes, length);
  const int64_t per_row = std::max<int64_t>(divide_up(length, chunk.size), 1) * chunk.totals;
  const Reduction::Partials totals = per_row == 1 ? Reduction::Partials{out, out, reduction.initial}
                                                  : reduction.partials(out->size() * per_row);
  fold_chunks(reduction, in, totals, out->size(), length, chunk);
  if (per_row > 1) reduce_in_fixed_order(reduction, totals.read, out, per_row);
}

HostArray fold_runs(const ArrayCall& call, const HostArray& in, int64_t count,
                    const std::shared_ptr<const tracing::Lambda>& op) {
  const HostArray totals = call.allocate(*in->layout, count);
  launch(call, {"totals_in_order", scalar_launch(call, count)}, fold_whole_run, In{in}, Out{totals},
         op);
  return totals;
}

void scan_runs(const ArrayCall& call, const HostArray& in, const HostArray& out,
               const HostArray& scanned_totals, const HostValue& start,
               const std::shared_ptr<const tracing::Lambda>& op) {
  launch(call, {"scan_in_order", scalar_launch(call, divide_up(in->size(), run_length))},
         scan_own_run, In{in}, Out{out}, In{scanned_totals}, op, start, in->size());
}

void scan_in_fixed_order(const ArrayCall& call, const HostArray& in, const HostArray& out,
                         const HostValue& start, const std::shared_ptr<const tracing::Lambda>& op) {
  if (in->size() == 0) return;
  const HostArray totals = fold_runs(call, in, divide_up(in->size(), run_length) - 1, op);
  scan_in_fixed_order(call, totals, totals, HostValue::optional(*in->layout, nullptr), op);
  scan_runs(call, in, out, totals, start, op);
}

}  // namespace knap::library

bool knap::detail::is_in_fixed_order(const Layout& total, CallOptions options) {
  return options.math == Math::reproducible && library::has_floats(total);
}
