#include "passes/optimise/reuse_loads.hpp"

#include <map>
#include <tuple>

#include "ir/effects.hpp"
#include "passes/variant.hpp"

namespace knap::passes {
namespace {

struct Loaded {
  Value value;
  size_t region;
  Value position;
};

/// How many operations before each position may change memory.
std::vector<int> count_writes(const Function& function) {
  std::vector<int> before{0};
  for (const Op& op : function.ops)
    before.push_back(before.back() + (ir::may_change_memory(function, op) ? 1 : 0));
  return before;
}

}  // namespace

Function reuse_loads(const Function& function, bool disjoint_parameters) {
  const ir::Regions regions(function);
  const std::vector<int> writes_before = count_writes(function);
  std::map<std::tuple<Value, Value, Scalar, uint32_t, Value>, Loaded> loaded;
  std::map<Value, Value> last_store;  // by alias class
  Value last_unknown_write = no_value;
  Rewriter out(function);

  const auto is_unchanged = [&](Value array, Value since) {
    const Op& op = function[array];
    if (disjoint_parameters && op.code == Opcode::parameter &&
        !function.parameters[op.index].writable)
      return true;
    const auto store = last_store.find(alias_class(function, array, disjoint_parameters));
    return last_unknown_write < since && (store == last_store.end() || store->second < since);
  };

  for (Value v = 0; v < function.size(); ++v) {
    const Op& op = function[v];
    ir::for_each_effect(function, op, [&](ir::Effect effect) {
      using enum ir::Effect::Kind;
      if (effect.kind == write)
        last_store[alias_class(function, effect.array, disjoint_parameters)] = v;
      if (effect.kind == synchronise || effect.kind == anything) last_unknown_write = v;
    });
    if (op.is_loop() && writes_before[regions.end(v)] > writes_before[v]) last_unknown_write = v;
    if (op.code != Opcode::load) {
      out.copy(v);
      continue;
    }
    Op load = out.mapped(v);
    const auto [entry, is_new] =
        loaded.try_emplace({load.args[0], load.args[1], load.type, load.index, load.guard});
    Loaded& earlier = entry->second;
    if (is_new || !out.is_open(earlier.region) || !is_unchanged(op.args[0], earlier.position)) {
      earlier = {out.add(std::move(load)), out.region(), v};
    }
    out.map[v] = earlier.value;
  }
  return out.finish();
}

}  // namespace knap::passes
