#include "passes/group/pack_shared.hpp"

#include "analysis/dataflow.hpp"
#include "ir/effects.hpp"
#include "passes/builder.hpp"

namespace knap::passes {
namespace {

struct LiveRange {
  Value first = INT32_MAX;
  Value last = 0;
  /// The arrays that interfere with this one: no barrier separates their uses, so other items may
  /// still be using one array when the other is used.
  std::set<Value> interferences = {};
};

std::map<Value, LiveRange> find_live_ranges(const Function& kernel) {
  const ir::Regions regions(kernel);
  std::map<Value, LiveRange> live_ranges;
  const auto note_use = [&](Value array, Value v, std::set<Value>& in_use) {
    // An array that is declared before a loop and used inside it is live throughout the loop.
    Value outermost = v;
    for (Value r = regions.parent(v); r > array; r = regions.parent(r)) {
      if (kernel[r].is_loop()) outermost = r;
    }
    LiveRange& live = live_ranges[array];
    live.first = std::min(live.first, outermost);
    live.last = std::max(live.last, outermost == v ? v : regions.end(outermost));
    for (const Value other : in_use) {
      live.interferences.insert(other);
      live_ranges[other].interferences.insert(array);
    }
    in_use.insert(array);
  };
  solve_forward_dataflow<Value>(kernel, [&](Value v, std::set<Value>& in_use) {
    const Op& op = kernel[v];
    if (op.code == Opcode::barrier && op.scope == Scope::workgroup) in_use.clear();
    ir::for_each_effect(kernel, op, [&](ir::Effect effect) {
      if (effect.array != no_value && kernel[effect.array].managed)
        note_use(effect.array, v, in_use);
    });
  });
  return live_ranges;
}

/// Arrays that share memory, the largest first.
using SharedSlot = std::vector<Value>;

std::vector<SharedSlot> assign_slots(const Function& kernel) {
  const std::map<Value, LiveRange> live_ranges = find_live_ranges(kernel);
  std::vector<Value> arrays;
  for (const auto& [array, live] : live_ranges) arrays.push_back(array);
  std::ranges::stable_sort(arrays, std::greater<>{}, [&](Value v) { return kernel[v].bits; });
  std::vector<SharedSlot> slots;
  for (const Value array : arrays) {
    const LiveRange& live = live_ranges.at(array);
    const auto is_apart = [&](Value other) {
      const LiveRange& others = live_ranges.at(other);
      return !live.interferences.contains(other) &&
             (others.last < live.first || live.last < others.first);
    };
    const auto slot = std::ranges::find_if(
        slots, [&](const SharedSlot& each) { return std::ranges::all_of(each, is_apart); });
    (slot == slots.end() ? slots.emplace_back() : *slot).push_back(array);
  }
  return slots;
}

}  // namespace

Function pack_shared(const Function& kernel) {
  Function out = kernel.header();
  ir::PerValue<Value> map(kernel, no_value);
  for (const SharedSlot& slot : assign_slots(kernel)) {
    Op memory = kernel[slot[0]];
    for (const Value array : slot) {
      if (ir::size_of(kernel[array].type) < ir::size_of(memory.type))
        memory.type = kernel[array].type;
      memory.overaligned = memory.overaligned || kernel[array].overaligned;
      map[array] = out.size();
    }
    out.append(std::move(memory));
  }
  for (Value v = 0; v < kernel.size(); ++v) {
    Op op = kernel[v];
    if (op.managed) continue;
    ir::for_each_input(op, [&](Value& input) { input = map[input]; });
    map[v] = out.append(std::move(op));
  }
  return out;
}

}  // namespace knap::passes
