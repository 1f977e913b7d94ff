// `reduce_by_key`: a segmented scan that restarts at each new key, followed by a filter that keeps
// the last result of each run.
#include "library/algorithms/runs.hpp"

namespace knap::detail {

using namespace library;

HostArray totals_by_key(const HostArray& all_keys, const HostArray& all_values, const Callable& op,
                        const Layout& pair, CallOptions options) {
  const ArrayCall call({zipped(all_keys, all_values, options)}, options);
  const HostArray keys = flat(call.readable(all_keys), options);
  const HostArray values = converted(flat(call.readable(all_values), options), *op.result, options);

  // Keys that compare equal can differ, as -0.0 and 0.0 do. For such types, the scan carries each
  // run's first key along.
  const bool carries_keys = has_floats(*keys->layout) || keys->layout->whole != nullptr;
  const auto key_fields = carries_keys ? std::ssize(keys->layout->fields) : 0;
  const HostArray marked = zipped(carries_keys ? zipped(keys, values, options) : values,
                                  run_edges(call, keys, Side::before), options);
  const auto within_runs = [&](const Scalars& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Scalars sum = combine(op.apply, {both.begin() + key_fields, middle - 1},
                                {middle + key_fields, both.end() - 1});
    Scalars total = select_each(as<bool>(both.back()), {middle, both.end() - 1},
                                joined({{both.begin(), both.begin() + key_fields}, sum}));
    total.push_back(apply(ScalarOp::bit_or, Scalar::boolean, {middle[-1], both.back()}));
    return total;
  };
  const HostArray scanned =
      span_of(scan_array(marked, nullptr, {within_runs, marked->layout}, nullptr, options),
              *marked->layout);

  const HostArray all = zipped(carries_keys ? scanned : zipped(keys, scanned, options),
                               run_edges(call, keys, Side::after), options);
  const auto is_last = [](const Scalars& scalars) { return Scalars{scalars.back()}; };
  const Layout& run = *regrouping(std::array{keys->layout, op.result}, 0, pair).layout;
  return taken_from(filtered(all, {is_last, &layout_of<bool>()}, options), 0, run, options);
}

}  // namespace knap::detail
