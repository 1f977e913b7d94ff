// Sums run the usual kernels. Any other operator goes through a tree of plain kernels, which the
// tape differentiates as it would a user's, so a product needs no division.
#include "library/tape/folds.hpp"

#include "knap/detail/axes.hpp"
#include "library/algorithms/axes.hpp"
#include "library/algorithms/reduce.hpp"
#include "library/graph/output.hpp"

namespace knap::library::tape {
namespace {

constexpr int fan_in = 4;

Position own_position(int rank) {
  Position position;
  for (int d = 0; d < rank; ++d) position.push_back(item_id(d).knap_ref());
  return position;
}

Position with_last_index(Position position, const Index& i) {
  position.back() = i.knap_ref();
  return position;
}

void add_floats(const Scalars& total, std::span<const ScalarRef> value) {
  for (size_t i = 0; i < total.size(); ++i) {
    if (ir::is_float(type_of(total[i])))
      detail::atomic(ir::Atomic::add, total[i], {value[i]}, std::memory_order_relaxed,
                     Scope::device);
  }
}

/// The dimensions other than `axis` number the totals.
void add_to_rows(const Array& in, const Array& totals, int axis) {
  Index row;
  for (int d = 0; d < in.rank(); ++d) {
    if (d != axis) row = row * item_count(d) + item_id(d);
  }
  const Element element = in.read({own_position(in.rank())})[0];
  if_(is_kept(element), [&] { add_floats(totals.element(row), element.value); });
}

void add_to_own_bin(const Array& in, const Array& totals, const Index& bins) {
  const Element element = in.read({own_position(1)})[0];
  const Index bin = as_index(element.value);
  if_(is_kept(element) & (bin >= 0) & (bin < bins),
      [&] { add_floats(totals.element(bin), std::span(element.value).subspan(1)); });
}

/// Calls `use` with the positions in the item's block of a row, but for the first.
void each_later_in_block(const Position& own, const Index& length,
                         const std::function<void(const Position&)>& use) {
  for (int k = 1; k < fan_in; ++k) {
    const Index i = as<int64_t>(own.back()) * fan_in + k;
    if_(i < length, [&] { use(with_last_index(own, i)); });
  }
}

Position start_of_block(const Position& own) {
  return with_last_index(own, as<int64_t>(own.back()) * fan_in);
}

void fold_block(const Array& in, const Array& totals, const Apply& op, const Index& length) {
  const Position own = own_position(in.rank());
  const Scalars total = detail::copy(in.read({start_of_block(own)})[0].value);
  each_later_in_block(own, length, [&](const Position& at) {
    detail::assign_each(total, combine(op, total, in.read({at})[0].value));
  });
  totals.write(own, total);
}

/// `before` has the inclusive scan of the blocks' totals.
void scan_block(const Array& in, const Array& before, const Array& out, const Apply& op,
                const Scalars& start, const Index& length) {
  const Position own = own_position(in.rank());
  const Index block = as<int64_t>(own.back());
  const auto earlier = [&] { return before.read({with_last_index(own, block - 1)})[0].value; };
  const Scalars total =
      detail::copy(start.empty() ? in.read({start_of_block(own)})[0].value : start);
  if_(block > 0, [&] {
    detail::assign_each(
        total, start.empty() ? combine(op, earlier(), total) : combine(op, total, earlier()));
  });
  out.write(start_of_block(own), total);
  each_later_in_block(own, length, [&](const Position& at) {
    const Position next = start.empty() ? at : with_last_index(at, as<int64_t>(at.back()) - 1);
    detail::assign_each(total, combine(op, total, in.read({next})[0].value));
    out.write(at, total);
  });
}

void start_totals(const Array& totals, const Array& out, const Apply& op, const Scalars& start) {
  out.store(item_id(), combine(op, start, totals.load(item_id())));
}

int64_t length_of(const HostArray& rows) { return rows->span.extents[rows->span.rank - 1]; }

HostArray block_totals(const ArrayCall& call, const HostArray& rows,
                       const std::shared_ptr<const tracing::Lambda>& op) {
  Extents shape = extents_of(rows);
  shape.sizes[shape.rank - 1] = divide_up(length_of(rows), fan_in);
  HostArray totals = call.allocate(*rows->layout, shape);
  launch(call, differentiable("fold_blocks", Items(shape)), fold_block, In{rows}, Out{totals}, op,
         length_of(rows));
  return totals;
}

HostArray scanned_rows(const ArrayCall& call, const HostArray& rows, const void* start,
                       const std::shared_ptr<const tracing::Lambda>& op) {
  HostArray before = block_totals(call, rows, op);
  if (length_of(before) > 1) before = scanned_rows(call, before, nullptr, op);
  HostArray out = call.allocate(*rows->layout, extents_of(rows));
  launch(call, differentiable("scan_blocks", Items(extents_of(before))), scan_block, In{rows},
         In{before}, Out{out}, op, HostValue::optional(*rows->layout, start), length_of(rows));
  return out;
}

HostArray reversed_along(const HostArray& memory, int axis) {
  UntypedSpan span = memory->span;
  span.byte_offset += (span.extents[axis] - 1) * span.strides[axis] * span.element_size;
  span.strides[axis] = -span.strides[axis];
  return span_of(span, *memory->layout);
}

HostArray scanned_sums(const ArrayCall& call, const HostArray& given, int axis, const void* start,
                       const Callable& op) {
  const HostArray in = as_operand(call, given);
  const Layout& layout = *in->layout;
  HostArray sums = call.allocate(layout, extents_of(in));
  {
    const ModeScope detached(Mode::detached);
    detail::scan_along(in, axis, start, op, {sums, nullptr, &layout, call.options});
  }
  const auto backward = [axis, &layout, is_exclusive = start != nullptr](const Backward& from) {
    const ArrayCall back({from.gradients[0]}, from.options);
    const HostArray gradient = as_operand(back, from.gradients[0]),
                    share = back.allocate(layout, extents_of(gradient));
    const std::vector<std::byte> zero(layout.size);
    detail::scan_along(reversed_along(gradient, axis), axis, is_exclusive ? zero.data() : nullptr,
                       scalar_operator(ScalarOp::add, layout),
                       {reversed_along(share, axis), nullptr, &layout, back.options});
    return std::vector{share};
  };
  note(call, {{in}, {sums}, {}, backward});
  return sums;
}

}  // namespace

void reduce_rows(const Reduction& reduction, const HostArray& in, const HostArray& out) {
  const ArrayCall& call = reduction.call;
  const SourceLocation here = call.options;
  const Layout& layout = reduction.start.layout;
  HostArray rows = out->size() == 1 ? flat(in, here) : in;
  if (!reduction.adds && rows->is_sparse) rows = call.dense(rows);
  const HostArray totals = call.allocate(layout, out->size());
  if (reduction.adds || rows->size() == 0) {
    {
      const ModeScope detached(Mode::detached);
      reduce_into(reduction, rows, totals, length_of(rows));
    }
    // Neighbouring items should read neighbouring memory.
    const int last = rows->span.rank - 1, axis = rows->fastest_dimension == last ? last : last - 1;
    Dimensions order = dimensions_below(last + 1);
    std::swap(order[axis], order[last]);
    if (axis != last) rows = rearranged(rows, order, here);
    const ModeScope noting(Mode::noting);
    launch(call, differentiable("sum", Items(extents_of(rows))), add_to_rows, In{rows}, Out{totals},
           CompileTime{axis});
  } else {
    do rows = block_totals(call, rows, reduction.op);
    while (length_of(rows) > 1);
    launch(call, differentiable("start_totals", Items{out->size()}), start_totals,
           In{flat(rows, here)}, Out{totals}, reduction.op, reduction.start);
  }
  copy_elements(call, totals, out);
}

void scan_axis(const ArrayCall& call, const HostArray& in, int axis, const void* start,
               const Callable& op, const HostArray& out) {
  const SourceLocation here = call.options;
  if (in->size() == 0) return;
  if (op.adds) return copy_elements(call, scanned_sums(call, in, axis, start, op), out);
  const HostArray lines = with_last(in, axis, here);
  const int rank = lines->span.rank;
  const HostArray rows =
      length_of(lines) == in->size() ? flat(lines, here) : merged(lines, all_seams(rank - 1), here);
  const UntypedSpan scanned = scanned_rows(call, rows, start, call.trace(op))->span;
  copy_elements(call, span_of(scanned.reshape(extents_of(lines), here), *in->layout),
                with_last(out, axis, here));
}

void note_sums(const ArrayCall& call, const HostArray& binned, const HostArray& totals) {
  const ModeScope noting(Mode::noting);
  launch(call, differentiable("sum", Items{binned->size()}), add_to_own_bin, In{binned},
         Out{totals}, totals->size());
}

}  // namespace knap::library::tape
