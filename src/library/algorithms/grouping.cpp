// `group_by` and `bucket`, which sort, and the histograms of numbers, which find each one's bin.
#include "knap/grouping.hpp"

#include <cmath>

#include "library/algorithms/reduce_by_key.hpp"
#include "library/algorithms/runs.hpp"
#include "library/algorithms/search.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/policies/balance_policies.hpp"
#include "library/sort/reorder.hpp"
#include "library/sort/sort.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

using detail::Bound;

template <class Real>
Var<Real> real_argument(const Formula& f, size_t n) {
  if constexpr (std::same_as<Real, float>) {
    return bit_cast<float>(cast<int>(f.size(n)));
  } else {
    return bit_cast<double>(f.size(n));
  }
}

/// How a number is turned into a bin.
enum class Binning : uint8_t {
  by_product,   ///< for narrow numbers, whose gaps are far wider than a double's rounding
  by_quotient,  ///< exact whenever the edge and its product with the bins can be represented
};

/// The sizes are the bins, the origin of an integer, and as reals: a scale against overflow, the
/// lowest and the highest number, and the width or its reciprocal.
template <class Real>
Scalars even_bin(const Formula& f) {
  const ScalarRef number = f.own(0).value[0];
  const bool has_origin = f.constant(1) != 0;
  const Var<Real> x =
      has_origin ? cast<Real>(cast<uint64_t>(as_index({number})) - cast<uint64_t>(f.size(1)))
                 : as<Real>(detail::copy(number, detail::scalar<Real>));
  const Var<Real> low = real_argument<Real>(f, 3);
  const Var<bool> is_inside = (x >= low) & (x <= real_argument<Real>(f, 4));
  const Var<Real> scale = real_argument<Real>(f, 2), factor = real_argument<Real>(f, 5);
  const Var<Real> place = static_cast<Binning>(f.constant(0)) == Binning::by_product
                              ? (x - low) * factor
                              : (x * scale - low * scale) * cast<Real>(f.size(0)) / factor;
  return detail::scalars_of(select(is_inside, min(cast<int>(place), cast<int>(f.size(0)) - 1), -1));
}

template <class Real>
HostArray bins_by_arithmetic(const ArrayCall& call, const HostArray& a, Bound low, Bound high,
                             int64_t bins) {
  const Scalar type = a->layout->fields[0].type;
  // A wide integer would lose its last bits in a double, unless it is first counted from `low`.
  const bool has_origin =
      !ir::is_float(type) && ir::size_of(type) == 8 && low.is_integer && high.is_integer &&
      (ir::is_signed(type) ? high.real < 0x1p63 || static_cast<int64_t>(high.bits) > 0
                           : low.real >= 0);
  const double first = has_origin ? 0 : low.real;
  const double last = has_origin ? static_cast<double>(high.bits - low.bits) : high.real;
  const double reach = std::max(std::abs(first), std::abs(last));
  const bool is_product = std::same_as<Real, double> && ir::size_of(type) <= 4 && reach < 0x1p500 &&
                          last - first > 0x1p-500;
  const double scale = reach > 0x1p64 ? 0x1p-64 : 1;
  // The reciprocal errs upwards, so that a number on an edge falls in the bin above.
  const double factor = is_product ? static_cast<double>(bins) / (last - first) * (1 + 0x1p-51)
                                   : last * scale - first * scale;
  const auto bits = [](double value) {
    return static_cast<int64_t>(detail::to_bits(static_cast<Real>(value)));
  };
  return formula_array(
      call, detail::layout_of<int>(), a->size(), even_bin<Real>,
      {{a},
       {bins, static_cast<int64_t>(low.bits), bits(scale), bits(first), bits(last), bits(factor)},
       {static_cast<int>(is_product ? Binning::by_product : Binning::by_quotient),
        has_origin ? 1 : 0}});
}

/// The inputs are the numbers, how many edges are at or below each, and the edges.
Scalars bin_between_edges(const Formula& f) {
  const Index bins = f.size(0);
  const Index above = as_index(f.own(1).value);
  const Var<bool> is_last_edge = !differ(f.own(0).value, f.load(2, bins));
  return detail::scalars_of(above - select(is_last_edge, 2, 1));
}

Scalars key_of_bucket(const Formula& f) {
  const Var<uint64_t> key = cast<uint64_t>(as_index(f.own(0).value));
  return detail::scalars_of(min(key, cast<uint64_t>(f.size(0))));
}

Results count_into(const ArrayCall& call, const HostArray& bin_indices, const HostArray& numbers,
                   int64_t bins, const Destination& to) {
  const auto is_present = [](const Formula& f) { return detail::scalars_of(is_kept(f.own(0))); };
  const HostArray kept = numbers->is_sparse
                             ? masked(bin_indices,
                                      formula_array(call, detail::layout_of<bool>(),
                                                    numbers->size(), is_present, {{numbers}}),
                                      call.options)
                             : bin_indices;
  return {{detail::count_bins(kept, nullptr, bins, *to.element, to.out, call.options)}};
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

Results totals_by_distinct_key(const HostArray& given_keys, const HostArray& given_values,
                               const Callable& op, const Destination& to) {
  const ArrayCall call({given_keys, given_values, to.out, to.count}, to.options);
  const SourceLocation here = call.options;
  common_shape(std::array{given_keys, given_values}, here);
  const HostArray unsorted_keys = call.dense(given_keys),
                  unsorted_values = call.dense(given_values);
  const int64_t size = unsorted_keys->size();
  return write_counted(call, to, {unsorted_keys->layout, op.result}, size,
                       {{unsorted_values, false, call.trace(op).get()}},
                       [&](const HostArray& out, const HostArray& count) {
                         HostArray keys = unsorted_keys, values = unsorted_values;
                         if (size > 0 && is_too_wide_to_move(*values->layout)) {
                           const SortedCopy sorted = sorted_copy(call, keys, size, {});
                           keys = sorted.keys;
                           values = gathered_unchecked(values, sorted.origins, here);
                         } else {
                           keys = call.allocate(*keys->layout, size);
                           values = call.allocate(*values->layout, size);
                           sort_into(call, unsorted_keys, unsorted_values, keys, values, {});
                         }
                         reduce_runs(call, keys, converted(values, *op.result, here), op,
                                     *to.element, out, count);
                       });
}

Results sort_into_buckets(const HostArray& given, int64_t bins, const Destination& to) {
  const ArrayCall call({given, to.out, to.count}, to.options);
  const SourceLocation here = call.options;
  if (bins < 0) ir::fail(here, "there cannot be {} buckets", bins);
  const HostArray in = call.dense(given);
  const tape::ModeScope detached(tape::Mode::detached);

  const int64_t size = in->size();
  const Output order(call, to.out, *to.element, size);
  const Output offsets(call, to.count, *to.element, bins + 1);
  if (to.out != nullptr && may_clobber(order.array(), {offsets.array()}))
    ir::fail(here, "two of the arrays that are to be written overlap each other");
  const Layout& key = bins <= UINT8_MAX    ? layout_of<uint8_t>()
                      : bins <= UINT16_MAX ? layout_of<uint16_t>()
                                           : position_layout(bins);
  const HostArray keys = formula_array(call, key, size, key_of_bucket, {{in}, {bins}});
  const HostArray sorted = call.allocate(key, size);
  sort_into(call, keys, converted(positions(call, size), position_layout(size), here), sorted,
            flat(order.array(), here), {}, std::bit_width(static_cast<uint64_t>(bins)));
  copy_elements(call,
                bounds_in(call, sorted, converted(positions(call, bins + 1), key, here), {}, false),
                offsets.array());
  return {{order.array()->span, offsets.array()->span}};
}

Results count_evenly(const HostArray& a, Bound low, Bound high, int64_t bins,
                     const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const bool rises =
      low.real < high.real || (low.real == high.real && low.is_integer && high.is_integer &&
                               static_cast<int64_t>(high.bits - low.bits) > 0);
  if (!rises || !std::isfinite(low.real) || !std::isfinite(high.real))
    ir::fail(call.options,
             "a histogram cannot go from {} to {}; the bounds must be finite, and rise", low.real,
             high.real);
  if (bins > INT32_MAX)
    ir::fail(call.options, "a histogram cannot have {} even bins; the limit is 2^31 - 1", bins);
  const HostArray in = flat_in_any_order(call.readable(a), call.options);
  const tape::ModeScope detached(tape::Mode::detached);
  return count_into(
      call,
      (call.target().has_double ? bins_by_arithmetic<double>
                                : bins_by_arithmetic<float>)(call, in, low, high, bins),
      in, bins, to);
}

Results count_between_edges(const HostArray& a, const HostArray& given_edges,
                            const Destination& to) {
  const ArrayCall call({a, given_edges, to.out}, to.options);
  const HostArray edges = call.dense(given_edges);
  if (edges->size() == 0)
    ir::fail(call.options, "a histogram needs one more edge than bins, so at least one");
  const HostArray in = flat_in_any_order(call.readable(a), call.options);
  const tape::ModeScope detached(tape::Mode::detached);
  const int64_t bins = edges->size() - 1;
  const HostArray above = bounds_in(call, edges, in, {}, true);
  const HostArray found = formula_array(call, *above->layout, in->size(), bin_between_edges,
                                        {{in, above, edges}, {bins}});
  return count_into(
      call, in->size() <= most_searches_apart(call.target()) ? call.evaluated(found) : found, in,
      bins, to);
}

}  // namespace knap::detail
