// `reduce_by_key`: a scan that starts again at each new key, of which each run's last result is
// kept.
#include "library/host_array.hpp"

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
  return detail::transformed({here, there, keys, detail::gathered(keys, there, call.how)},
                             {differ, &detail::layout_of<bool>()}, call.how);
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray totals_by_key(const HostArray& all_keys, const HostArray& values, const Callable& op,
                        const Layout& pair, How how) {
  const Call call({zipped(all_keys, values, how)}, how);
  const HostArray keys = flat(all_keys, how);
  const HostArray marked =
      zipped(converted(flat(values, how), *op.result, how), run_edges(call, keys, -1), how);
  const auto within_runs = [&](const Any& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Any later(middle, both.end() - 1);
    Any total =
        pick(as<bool>(both.back()), later, combine(op.apply, {both.begin(), middle - 1}, later));
    total.push_back(apply(Operation::bit_or, Scalar::boolean, {middle[-1], both.back()}));
    return total;
  };
  const HostArray scanned =
      array_of(scan_array(marked, nullptr, {within_runs, marked->layout}, nullptr, how),
               *marked->layout, false);
  const HostArray all = zipped(zipped(keys, scanned, how), run_edges(call, keys, 1), how);
  const auto is_last = [](const Any& scalars) { return Any{scalars.back()}; };
  return converted(filtered(all, {is_last, &layout_of<bool>()}, how), pair, how);
}

}  // namespace knap::detail
