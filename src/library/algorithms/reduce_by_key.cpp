// `reduce_by_key`: a segmented scan that restarts at each new key, followed by a filter that keeps
// the last result of each run.
#include "library/graph/array_call.hpp"
#include "library/unlisted.hpp"

namespace knap::library {
namespace {

/// Flags each key whose neighbour `step` away is different or does not exist.
HostArray run_edges(const ArrayCall& call, const HostArray& keys, int64_t step) {
  const int64_t last = keys->size() - 1;
  const HostArray here = positions(call, keys->size());
  const auto beside = [&](const Scalars& i) {
    return detail::scalars_of(clamp(as<int64_t>(i[0]) + step, 0, param(last)));
  };
  const HostArray there = detail::transformed({here}, {beside, here->layout}, call.options);
  const auto differ = [](const Scalars& all) {
    Var<bool> differs = as<int64_t>(all[0]) == as<int64_t>(all[1]);
    for (size_t i = 2, fields = all.size() / 2 - 1; i < 2 + fields; ++i) {
      const Scalar type = ir::promoted(type_of(all[i]));
      differs = differs || as<bool>(detail::apply(ScalarOp::ne, type, {all[i], all[i + fields]}));
    }
    return detail::scalars_of(differs);
  };
  return detail::transformed({here, there, keys, gathered_unchecked(keys, there, call.options)},
                             {differ, &detail::layout_of<bool>()}, call.options);
}

}  // namespace
}  // namespace knap::library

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
                                  run_edges(call, keys, -1), options);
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
                               run_edges(call, keys, 1), options);
  const auto is_last = [](const Scalars& scalars) { return Scalars{scalars.back()}; };
  const Layout& run = *regrouping(std::array{keys->layout, op.result}, 0, pair).layout;
  return taken_from(filtered(all, {is_last, &layout_of<bool>()}, options), 0, run, options);
}

}  // namespace knap::detail
