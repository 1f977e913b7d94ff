#include "passes/prepare/inline_calls.hpp"

#include <algorithm>

#include "ir/regions.hpp"
#include "passes/optimise/dead_code.hpp"
#include "passes/prepare/single_exit.hpp"
#include "target/target_info.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

bool needs_its_group(const Op& op) {
  return op.is_collective() || info_of(op.code).effects == Effects::reports || op.managed ||
         op.category() == Category::position || op.code == Opcode::assume_uniform ||
         op.code == Opcode::tile || (op.code == Opcode::allocate && op.space == Space::shared);
}

/// Appends the body of a single-exit function and returns its results.
Operands splice(Function& out, const Function& callee, const Operands& arguments) {
  PerValue<Value> map(callee);
  for (Value v = 0; v < callee.size(); ++v) {
    Op op = callee[v];
    for_each_input(op, [&](Value& input) { input = map[input]; });
    if (op.code == Opcode::return_) return op.args;
    map[v] = op.code == Opcode::parameter ? arguments[op.index] : out.append(std::move(op));
  }
  return {};
}

Function inline_into(const Function& caller, const Module& module,
                     const std::vector<bool>& inlined) {
  Function out = caller.header();
  PerValue<Value> map(caller);
  Operands results;  // of the latest call; its `result` operations come straight after it
  for (Value v = 0; v < caller.size(); ++v) {
    Op op = caller[v];
    if (op.code == Opcode::result && caller[op.args[0]].code == Opcode::call &&
        inlined[caller[op.args[0]].index]) {
      map[v] = results[op.index];
      continue;
    }
    for_each_input(op, [&](Value& input) { input = map[input]; });
    if (op.code != Opcode::call || !inlined[op.index]) {
      map[v] = out.append(std::move(op));
      continue;
    }
    const Function& callee = module.functions[op.index];
    if (out.ops.size() + callee.ops.size() > max_operations) {
      fail(op.location,
           "in kernel {:?}: with {:?} inlined, since it uses ids or group features, there "
           "are more than {} operations",
           module.name(), module.texts[callee.name], max_operations);
    }
    results = splice(out, callee, op.args);
  }
  return out;
}

/// Which functions to inline for speed. On a CPU a call costs the strides of its arguments, but a
/// C compiler is slow, so there it depends on how much the code would grow.
std::vector<bool> worth_inlining(const Module& module, const Target& target) {
  std::vector<bool> wanted(module.functions.size());
  std::vector<double> copies(wanted.size());
  copies.back() = 1;
  for (size_t f = wanted.size(); f-- > 0;) {
    const Function& function = module.functions[f];
    const double growth = (copies[f] - 1) * function.size();
    wanted[f] = execution_of(target) != Execution::simd ? function.always_inline
                : function.builtin                      ? growth <= 1500 || function.size() < 20
                                                        : growth <= 300 || function.always_inline;
    for (const Op& op : function.ops) {
      if (op.code == Opcode::call) copies[op.index] += wanted[f] ? copies[f] : 1;
    }
  }
  return wanted;
}

}  // namespace

void inline_calls(Module& module, const Target& target) {
  // A fault report names an item and an array, which only the kernel knows.
  const bool inline_all = module.checked || target.dialect == Dialect::interpreted;
  const auto must_be_inlined = [&](const Op& op) {
    if (op.code == Opcode::lookup) return !features_of(target).has_constant_arrays;
    if (op.code != Opcode::parameter) return needs_its_group(op);
    return (op.space == Space::shared || op.space == Space::local) &&
           (!features_of(target).has_pointers ||
            needs(target, Workaround::inlined_array_parameters));
  };
  const std::vector<bool> wanted = worth_inlining(module, target);
  std::vector<bool> inlined;
  for (Function& function : module.functions) {
    const auto calls_inlined = [&](const Op& op) {
      return op.code == Opcode::call && inlined[op.index];
    };
    const bool is_wanted_inline = inline_all || wanted[inlined.size()];
    if (std::ranges::any_of(function.ops, calls_inlined))
      function = inline_into(function, module, inlined);
    inlined.push_back(&function != &module.kernel() &&
                      (is_wanted_inline || std::ranges::any_of(function.ops, must_be_inlined)));
    if (inlined.back() ||
        (&function != &module.kernel() && needs(target, Workaround::joined_returns)))
      function = with_single_exit(std::move(function));
  }
  remove_dead_functions(module);
}

}  // namespace knap::passes
