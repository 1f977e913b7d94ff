// `reduce_by_key`: a scan that starts again at each new key, of which each run's last result is
// kept.
#include "library/host_array.hpp"
#include "library/materialise.hpp"
#include "library/unlisted.hpp"

namespace knap::library {
namespace {

/// Whether each key has no equal neighbour `step` away.
HostArray run_edges(const Call& call, const HostArray& keys, int64_t step) {
  const int64_t last = keys->size() - 1;
  const HostArray here = positions(call, keys->size());
  const auto beside = [&](const Any& i) {
    return detail::places_of(clamp(as<int64_t>(i[0]) + step, 0, param(last)));
  };
  const HostArray there = detail::transformed({here}, {beside, here->layout}, call.how);
  const auto differ = [](const Any& all) {
    Var<bool> differs = as<int64_t>(all[0]) == as<int64_t>(all[1]);
    for (size_t i = 2, fields = all.size() / 2 - 1; i < 2 + fields; ++i) {
      const Scalar type = ir::promoted(type_of(all[i]));
      differs = differs || as<bool>(detail::apply(Operation::ne, type, {all[i], all[i + fields]}));
    }
    return detail::places_of(differs);
  };
  return detail::transformed({here, there, keys, gathered_unchecked(keys, there, call.how)},
                             {differ, &detail::layout_of<bool>()}, call.how);
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray totals_by_key(const HostArray& all_keys, const HostArray& all_values, const Callable& op,
                        const Layout& pair, How how) {
  const Call call({zipped(all_keys, all_values, how)}, how);
  Materialiser materialiser(call);
  const HostArray keys = flat(materialiser.readable(all_keys), how);
  const HostArray values = converted(flat(materialiser.readable(all_values), how), *op.result, how);

  // Equal keys can differ, as -0.0 and 0.0 do. Then the scan carries each run's first one along.
  const bool carries_keys = has_floats(*keys->layout) || keys->layout->whole != nullptr;
  const auto key_fields = carries_keys ? std::ssize(keys->layout->fields) : 0;
  const HostArray marked =
      zipped(carries_keys ? zipped(keys, values, how) : values, run_edges(call, keys, -1), how);
  const auto within_runs = [&](const Any& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Any sum = combine(op.apply, {both.begin() + key_fields, middle - 1},
                            {middle + key_fields, both.end() - 1});
    Any total = pick(as<bool>(both.back()), {middle, both.end() - 1},
                     joined({{both.begin(), both.begin() + key_fields}, sum}));
    total.push_back(apply(Operation::bit_or, Scalar::boolean, {middle[-1], both.back()}));
    return total;
  };
  const HostArray scanned = span_of(
      scan_array(marked, nullptr, {within_runs, marked->layout}, nullptr, how), *marked->layout);

  const HostArray all =
      zipped(carries_keys ? scanned : zipped(keys, scanned, how), run_edges(call, keys, 1), how);
  const auto is_last = [](const Any& scalars) { return Any{scalars.back()}; };
  const Layout& run = *regrouping(std::array{keys->layout, op.result}, 0, pair).layout;
  return taken_from(filtered(all, {is_last, &layout_of<bool>()}, how), 0, run, how);
}

}  // namespace knap::detail
