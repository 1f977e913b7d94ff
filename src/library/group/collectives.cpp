#include "library/group/collectives.hpp"

namespace knap::library {

using detail::Shuffle;

namespace {

// A tree with a fan-in of eight. At each level, up to eight neighbouring units store their totals
// in shared memory, and each unit reads all of them.
Prefix across_units(const Scalars& value, const Apply& op, Var<int> unit, Var<bool> speaks,
                    int units) {
  constexpr int fan_in = 8;
  Prefix prefix{maybe(value, false), value};
  if (units == 1) return {prefix.before, uniform(value)};
  for (; units > 1; units = static_cast<int>(divide_up(units, fan_in))) {
    const ScratchArray totals(detail::Space::shared, layout_for(value), units, "totals");
    optional_barrier();
    if_(speaks, [&] { totals.store(unit, prefix.total); });
    optional_barrier();
    const Var<int> first = units <= fan_in ? Var<int>(0) : Var<int>(unit / fan_in * fan_in);
    Scalars total = totals.load(first);
    Scalars before = total;
    for (int k = 1; k < std::min(units, fan_in); ++k) {
      const Scalars further = combine(op, total, totals.load(min(first + k, units - 1)));
      before = select_each(first + k < unit, further, before);
      total = select_each(first + k < units, further, total);
    }
    prefix = {combine_present(op, maybe(before, unit > first), prefix.before), total};
    speaks = speaks && unit == first;
    unit = unit / fan_in;
  }
  return prefix;
}

/// With subgroups, the rounding would depend on the subgroup size.
bool must_avoid_subgroups(const Scalars& value) {
  return math_mode() == Math::reproducible && has_floats(layout_for(value));
}

}  // namespace

Prefix across_subgroups(const Scalars& value, const Apply& op) {
  return across_units(value, op, subgroup::id(), subgroup::lane() == 0,
                      static_cast<int>(divide_up(items_in_group(), subgroup::size())));
}

Prefix across_items(const Scalars& value, const Apply& op) {
  if (must_avoid_subgroups(value))
    return across_units(value, op, flat_local_id(), true, items_in_group());
  const Scalars so_far = detail::scan_lanes(value, op);
  const std::optional<ScalarRef> lanes = detail::partial_lane_count();
  const Var<int> last = lanes ? as<int>(*lanes) - 1 : Var<int>(subgroup::size() - 1);
  const Maybe in_subgroup = maybe(shuffle_each(Shuffle::up, so_far, 1), subgroup::lane() > 0);
  const Prefix outside = across_subgroups(shuffle_each(Shuffle::index, so_far, last), op);
  return {combine_present(op, outside.before, in_subgroup), outside.total};
}

Scalars broadcast_where(const Scalars& value, const Var<bool>& has_it) {
  const ScratchArray one(detail::Space::shared, layout_for(value), 1, "shared_value");
  optional_barrier();
  if_(has_it, [&] { one.store(0, value); });
  optional_barrier();
  return one.load(0);
}

namespace {

template <class Mask>
Var<uint64_t> lanes_that_match(const Var<uint32_t>& value, int bits) {
  // The ballot and the select share one condition, which saves a GPU a third of the work.
  Var<Mask> different;
  for (int bit = 0; bit < bits; ++bit) {
    const Var<bool> is_clear = (value & (1U << bit)) == 0;
    const Var<Mask> clear = cast<Mask>(subgroup::ballot(is_clear));
    different |= select(is_clear, ~clear, clear);
  }
  if (detail::partial_lane_count()) return cast<Mask>(subgroup::ballot(true)) & ~different;
  return (~Mask{0} >> (8 * sizeof(Mask) - subgroup::size())) & ~different;
}

}  // namespace
}  // namespace knap::library

namespace knap {

using namespace library;

Var<uint64_t> subgroup::match(const Var<uint32_t>& value, int bits, detail::Caller here) {
  bits = std::clamp(bits, 0, 32);
  return size(here) <= 32 ? lanes_that_match<uint32_t>(value, bits)
                          : lanes_that_match<uint64_t>(value, bits);
}

Scalars detail::reduce_lanes(const Scalars& value, const Apply& op) {
  Scalars total = copy(value);
  const std::optional<ScalarRef> lanes = partial_lane_count();
  for (int distance = 1; distance < subgroup::size(); distance *= 2) {
    const Scalars further = combine(op, total, shuffle_each(Shuffle::down, total, distance));
    total = lanes ? select_each(subgroup::lane() + distance < as<int>(*lanes), further, total)
                  : further;
  }
  return shuffle_each(Shuffle::index, total, 0);
}

Scalars detail::scan_lanes(const Scalars& value, const Apply& op) {
  Scalars total = copy(value);
  for (int distance = 1; distance < subgroup::size(); distance *= 2) {
    const Scalars below = shuffle_each(Shuffle::up, total, distance);
    total = combine_present(op, maybe(below, subgroup::lane() >= distance), total);
  }
  return total;
}

Scalars detail::reduce_items(const Scalars& value, const Apply& op) {
  optional_barrier();
  if (must_avoid_subgroups(value)) return across_items(value, op).total;
  return across_subgroups(reduce_lanes(value, op), op).total;
}

Scalars detail::scan_items(const Scalars& value, const Scalars& start, const Apply& op) {
  optional_barrier();
  const Maybe before = across_items(value, op).before;
  return start.empty() ? combine_present(op, before, value)
                       : combine_present(op, maybe(copy(start), true), before).value;
}

Scalars detail::broadcast_from(const Scalars& value, ScalarRef item) {
  optional_barrier();
  return broadcast_where(copy(value), flat_local_id() == as<int64_t>(item));
}

}  // namespace knap
