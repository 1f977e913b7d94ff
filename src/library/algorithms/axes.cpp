// Reductions and scans along axes. Each moves its axes to the end, so that they are rows.
#include "library/algorithms/axes.hpp"

#include <cstring>

#include <fmt/format.h>

#include "library/algorithms/fixed_order.hpp"
#include "library/algorithms/reduce.hpp"
#include "library/algorithms/runs.hpp"
#include "library/algorithms/scan.hpp"
#include "library/algorithms/segments.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/tape/folds.hpp"

namespace knap::library {
namespace {

bool is_among(const Dimensions& dimensions, int d) { return std::ranges::count(dimensions, d) > 0; }

Dimensions other_dimensions(const HostArray& a, const Dimensions& axes) {
  Dimensions others = dimensions_below(a->span.rank);
  std::erase_if(others, [&](int d) { return is_among(axes, d); });
  return others;
}

Extents shape_along(const HostArray& a, const Dimensions& dimensions) {
  Extents shape = 1;
  shape.rank = std::max(static_cast<int>(dimensions.size()), 1);
  for (size_t d = 0; d < dimensions.size(); ++d) shape.sizes[d] = a->span.extents[dimensions[d]];
  return shape;
}

/// An input and its output, which have the same extents except along the axes.
struct Rows {
  /// Gives both arrays a last dimension that is the axes, and before it one or two for the others,
  /// in the order of the input's memory.
  Rows(HostArray input, HostArray output, Dimensions axes, SourceLocation here)
      : in(std::move(input)), out(std::move(output)) {
    Dimensions order = memory_order(in);
    std::erase_if(order, [&](int d) { return is_among(axes, d); });
    std::erase_if(axes, [&](int d) { return in->span.extents[d] == 1; });
    if (order.empty()) order.push_back(new_dimension);
    if (axes.empty()) axes.push_back(new_dimension);
    const auto others = static_cast<int>(order.size());
    // An array of the highest rank has no room for a new dimension, and then its axes are all it
    // has.
    if (others + std::ssize(axes) > detail::max_rank) {
      in = rearranged(flat(rearranged(in, axes, here), here), {new_dimension, 0}, here);
      out = rearranged(flat(rearranged(out, axes, here), here), {new_dimension, 0}, here);
      return;
    }
    order.insert(order.end(), axes.begin(), axes.end());
    in = rearranged(in, order, here);
    out = rearranged(out, order, here);
    const auto merge = [&](Seams seams) {
      in = merged(in, seams, here);
      out = merged(out, seams, here);
    };
    const Seams free = in->free_seams & all_seams(others);
    merge(free);
    merge(all_seams(in->span.rank) & ~all_seams(others - std::popcount(free) + 1));
    if (in->span.rank > 3) merge(all_seams(in->span.rank - 2));
  }

  int64_t length() const { return in->span.extents[in->span.rank - 1]; }

  HostArray in, out;
};

/// `out` with a dimension of 1 in place of each axis of `in`.
HostArray with_axes_kept(const HostArray& out, const HostArray& in, const Dimensions& axes,
                         SourceLocation here) {
  Dimensions sources;
  for (int d = 0, next = 0; d < in->span.rank; ++d)
    sources.push_back(is_among(axes, d) ? new_dimension : next++);
  return rearranged(out, sources, here);
}

/// Axes that are not evenly spaced together cost a division for each element. If some of them are,
/// and are long enough to leave little for a second launch, this returns those.
Dimensions first_stage(const HostArray& in, const Dimensions& axes, SourceLocation here) {
  Dimensions order = memory_order(in);
  std::erase_if(order, [&](int d) { return !is_among(axes, d); });
  if (order.size() < 2) return {};
  const Seams free = rearranged(in, order, here)->free_seams;
  size_t first = order.size() - 1;
  while (first > 0 && (free >> (first - 1) & 1) != 0) --first;
  Dimensions inner(order.begin() + static_cast<std::ptrdiff_t>(first), order.end());
  constexpr int64_t shortest = 32;
  return first > 0 && shape_along(in, inner).sizes.product() >= shortest ? inner : Dimensions{};
}

/// `out` has the rank of `in`.
void reduce_axes(const Reduction& reduction, const HostArray& in, Dimensions axes,
                 const HostArray& out) {
  const ArrayCall& call = reduction.call;
  if (reduction.commutes && !needs_fixed_order(call, *in->layout) && in->size() > 0) {
    const Dimensions order = memory_order(in);
    std::ranges::stable_sort(axes, {}, [&](int d) { return std::ranges::find(order, d); });
    if (const Dimensions inner = first_stage(in, axes, call.options);
        !inner.empty() && reduction.initial == InitialValue::identity) {
      Extents shape = extents_of(in);
      for (const int d : inner) shape.sizes[d] = 1;
      const HostArray totals = call.allocate(*in->layout, shape);
      reduce_axes(reduction, in, inner, totals);
      return reduce_axes(reduction, totals, axes, out);
    }
  }
  const Rows rows(in, out, std::move(axes), call.options);
  reduce_into(reduction,
              rows.in->is_flat() && !tape::is_following() ? flat(rows.in, call.options) : rows.in,
              flat(rows.out, call.options), rows.length());
}

/// The operands are a number and its position. A NaN loses to every number, and a tie goes to the
/// earlier.
Apply better_of(ScalarOp extreme) {
  return [extreme](const Scalars& both) {
    const auto holds = [&](ScalarOp test, size_t a, size_t b) {
      return as<bool>(detail::apply(test, type_of(both[a]), {both[a], both[b]}));
    };
    const Var<bool> second_wins =
        holds(extreme == ScalarOp::min ? ScalarOp::lt : ScalarOp::gt, 2, 0) |
        holds(ScalarOp::ne, 0, 0) | (holds(ScalarOp::eq, 2, 0) & holds(ScalarOp::lt, 3, 1));
    return select_each(second_wins, {both[2], both[3]}, {both[0], both[1]});
  };
}

/// One item scans each chunk of each line, and neighbouring items take neighbouring lines. The
/// launch has the chunks and then the lines. If `only_totals`, the chunks' totals are written to
/// `totals`; otherwise that holds their inclusive scan.
void scan_by_item(const Array& in, const Array& out, const Array& totals, const Apply& op,
                  const Scalars& start, const Index& length, const Index& share, bool only_totals) {
  const auto at = [](const Index& i) {
    return Position{item_id(1).knap_ref(), item_id(2).knap_ref(), i.knap_ref()};
  };
  Index next = item_id(0) * share;
  const Index end = min(next + share, length);
  const Maybe total = maybe(detail::copy(in.read({at(next)})[0].value), false);
  if (!only_totals) {
    if_(item_id(0) > 0,
        [&] { detail::assign_each(total.value, totals.read({at(item_id(0) - 1)})[0].value); });
    as<bool>(total.is_present) = item_id(0) > 0;
  }
  for (const int in_flight : {8, 1}) {
    while_([&] { return next + in_flight <= end; },
           [&] {
             std::vector<Position> positions;
             for (int k = 0; k < in_flight; ++k) positions.push_back(at(next + k));
             for (size_t k = 0; const Element& each : in.read(positions)) {
               if (!only_totals && !start.empty())
                 out.write(positions[k], combine_present(op, maybe(start, true), total).value);
               detail::assign_each(total.value, combine_present(op, total, each.value));
               as<bool>(total.is_present) = true;
               if (!only_totals && start.empty()) out.write(positions[k], total.value);
               ++k;
             }
             next += in_flight;
           });
  }
  if (only_totals) totals.write(at(item_id(0)), total.value);
}

/// For arrays of rank 3, whose second dimension is the fastest.
void scan_lines(const ArrayCall& call, const HostArray& in, const HostArray& out, const void* start,
                const Callable& op) {
  const detail::Sizes& extents = in->span.extents;
  const int64_t share =
      divide_up(extents[2], line_chunks(call.target(), extents[0] * extents[1], extents[2]));
  const int64_t chunks = divide_up(extents[2], share);
  const HostArray totals = rearranged(
      call.allocate(*in->layout, {chunks - 1, extents[0], extents[1]}), {1, 2, 0}, call.options);
  const auto traced = call.trace(op);
  const auto run = [&](int64_t count, const HostValue& first, bool only_totals) {
    launch(call, {"scan_lines", Items{count, extents[0], extents[1]}}, scan_by_item, In{in},
           Out{out}, Out{totals}, traced, first, extents[2], share, CompileTime{only_totals});
  };
  if (chunks > 1) {
    run(chunks - 1, HostValue::optional(*op.result, nullptr), true);
    scan_lines(call, totals, totals, nullptr, op);
  }
  run(chunks, HostValue::optional(*op.result, start), false);
}

Scalars starts_row(const Formula& f) {
  const Divisor length{f.size(0), f.size(1), f.size(2)};
  const Index row = f.constant(0) != 0 ? length.divide_small(f.index()) : f.index() / length.value;
  return detail::scalars_of(f.index() == row * length.value);
}

void scan_axis(const ArrayCall& call, const HostArray& in, int axis, const void* start,
               const Callable& op, const HostArray& out) {
  const SourceLocation here = call.options;
  if (has_floats(*op.result) && tape::is_followed(call, {in, out}, call.trace(op).get()))
    return tape::scan_axis(call, in, axis, start, op, out);
  const tape::ModeScope detached(tape::Mode::detached);
  const int64_t length = in->span.extents[axis];
  if (length == in->size())
    return scan_into(call, flat(in, here), flat(out, here), start, call.trace(op));
  // The reproducible order must not depend on how the array lies in memory.
  const bool is_fixed = needs_fixed_order(call, *op.result);
  Rows rows(in, out, {axis}, here);
  if (!is_fixed && in->fastest_dimension != axis) {
    const Dimensions three =
        rows.in->span.rank == 3 ? dimensions_below(3) : Dimensions{new_dimension, 0, 1};
    return scan_lines(call, rearranged(rows.in, three, here), rearranged(rows.out, three, here),
                      start, op);
  }
  const auto [value, reciprocal, shift] = Divisor::arguments(length);
  const HostArray heads =
      formula_array(call, detail::layout_of<bool>(), in->size(), starts_row,
                    {{}, {value, reciprocal, shift}, {in->size() <= INT32_MAX ? 1 : 0}});
  segmented_scan(call, flat(is_fixed ? with_last(in, axis, here) : rows.in, here), heads, start, op,
                 flat(is_fixed ? with_last(out, axis, here) : rows.out, here));
}

}  // namespace

Dimensions checked_axes(const HostArray& a, detail::AxisList axes, SourceLocation here) {
  const int rank = a->span.rank;
  Dimensions found;
  for (const int64_t each : axes) {
    const bool is_in_range = each >= -rank && each < rank;
    if (!is_in_range || is_among(found, static_cast<int>((each + rank) % rank))) {
      ir::fail(here, "in Axes{{{}}}, axis {} is {} for an array of {}, which has rank {}",
               fmt::join(axes, ", "), each, is_in_range ? "repeated" : "out of range",
               describe_shape(a), rank);
    }
    found.push_back(static_cast<int>((each + rank) % rank));
  }
  std::ranges::sort(found);
  return found;
}

HostArray with_last(const HostArray& a, int axis, SourceLocation here) {
  Dimensions order = other_dimensions(a, {axis});
  order.push_back(axis);
  return rearranged(a, order, here);
}

Results along_axis(const HostArray& a, int64_t axis, const Destination& to, ResultParts parts,
                   const std::function<Results(const HostArray&, const Destination&)>& by_rows) {
  const SourceLocation here = to.options;
  const int dimension = checked_axes(a, {&axis, 1}, here)[0];
  if (dimension == a->span.rank - 1) return by_rows(a, to);
  const ArrayCall call({a, to.out}, to.options);
  Dimensions swap = dimensions_below(a->span.rank);
  std::swap(swap[dimension], swap.back());
  const auto [first, second] =
      by_rows(rearranged(a, swap, here), {nullptr, nullptr, to.element, call.options}).arrays;
  const HostArray result = rearranged(
      zipped_if_any(span_of(first, *parts.first),
                    parts.second != nullptr ? span_of(second, *parts.second) : nullptr, here),
      swap, here);
  return write_result(call, to, parts, extents_of(result), {},
                      [&](const HostArray& out) { copy_elements(call, result, out); });
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

Results reduce_along(const HostArray& a, AxisList given, Start start, const Callable& op,
                     const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const Dimensions axes = checked_axes(a, given, call.options);
  const Reduction reduction = reduction_of(call, start, op);
  const HostArray in = converted(call.readable(a), *op.result, call.options);
  return write_result(call, to, {to.element}, shape_along(a, other_dimensions(a, axes)),
                      {{in, false, reduction.op.get()}}, [&](const HostArray& out) {
                        reduce_axes(reduction, in, axes,
                                    with_axes_kept(out, in, axes, call.options));
                      });
}

UntypedSpan reduce_array_rows(const HostArray& a, Start start, const Callable& op,
                              const Layout& result, const HostArray& out, CallOptions options) {
  return reduce_along(a, std::array<int64_t, 1>{-1}, start, op, {out, nullptr, &result, options})
      .arrays[0];
}

Results find_extremes_along(const HostArray& a, AxisList given, ScalarOp extreme,
                            const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const SourceLocation here = call.options;
  const Dimensions axes = checked_axes(a, given, here);
  const int64_t length = shape_along(a, axes).sizes.product();
  if (length == 0)
    ir::fail(here, "arg{} needs at least one element along its axes, in an array of {}",
             ir::name_of(extreme), describe_shape(a));
  const Scalar type = a->layout->fields[0].type;
  const Scalar number = ir::is_half(type) ? Scalar::f32 : ir::promoted(type);
  const Layout& pair = layout_for({number, length <= INT32_MAX ? Scalar::i32 : Scalar::i64});
  const HostArray in = converted(call.readable(a), layout_for({number}), here);
  const tape::ModeScope detached(tape::Mode::detached);
  static constexpr std::array<char, 2> types{};
  const Callable op{better_of(extreme), &pair, true, &types[extreme == ScalarOp::min ? 0 : 1]};
  // This loses to every element: it is a NaN, or else the worst integer at the last position.
  const uint64_t all = UINT64_MAX >> (64 - ir::bits_of(number));
  const uint64_t highest = ir::is_signed(number) || ir::is_float(number) ? all / 2 : all;
  const uint64_t worst = ir::is_float(number) || extreme == ScalarOp::min ? highest
                         : ir::is_signed(number)                          ? ~highest
                                                                          : 0;
  const int64_t last = length - 1;
  std::array<std::byte, 16> start{};
  std::memcpy(start.data(), &worst, ir::size_of(number));
  std::memcpy(&start[pair.fields[1].offset], &last, ir::size_of(pair.fields[1].type));

  return write_result(
      call, to, {to.element}, shape_along(a, other_dimensions(a, axes)), {},
      [&](const HostArray& out) {
        const Rows rows(in, with_axes_kept(out, in, axes, here), axes, here);
        const auto place = [](const Formula& f) { return scalars_of(f.index(f.constant(0))); };
        const HostArray places =
            formula_array(call, layout_for({pair.fields[1].type}), extents_of(rows.in), place,
                          {.constants = {rows.in->span.rank - 1}});
        const HostArray best = call.allocate(pair, out->size());
        reduce_into(reduction_of(call, {start.data(), true}, op), zipped(rows.in, places, here),
                    best, length);
        const auto position = [](const Formula& f) {
          const Scalars found = f.own(0).value;
          return scalars_of(select(differ({found[0]}, {found[0]}), -1, as_index({found[1]})));
        };
        copy_elements(call, formula_array(call, *to.element, out->size(), position, {{best}}),
                      flat(rows.out, here));
      });
}

Results scan_along(const HostArray& a, int64_t axis, const void* start, const Callable& op,
                   const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const int dimension = checked_axes(a, {&axis, 1}, call.options)[0];
  const HostArray in = converted(call.readable(a), *op.result, call.options);
  return write_result(
      call, to, {op.result}, extents_of(in), {{in, true, call.trace(op).get()}},
      [&](const HostArray& out) { scan_axis(call, in, dimension, start, op, out); });
}

}  // namespace knap::detail
