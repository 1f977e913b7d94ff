#include "passes/prepare/contract.hpp"

#include "analysis/forwarding.hpp"
#include "target/target_info.hpp"

namespace knap::passes {

using namespace analysis;

using namespace ir;
using ir::Function;  // not the public one

namespace {

bool is_float_sum(const Op& op) {
  return is_float(op.type) && (op.is(ScalarOp::add) || op.is(ScalarOp::sub));
}

/// Which products can be fused into which sums.
class FusionCandidates {
 public:
  explicit FusionCandidates(const Function& function)
      : function_(function),
        forwarded_(find_forwarded_values(function)),
        sums_(function),
        is_needed_rounded_(function) {
    PerValue<bool> is_really_read(function);
    for (Value v = 0; v < function.size(); ++v) {
      if (function[v].code == Opcode::get && forwarded_[v] == v)
        is_really_read[function[v].args[0]] = true;
    }
    for (Value v = 0; v < function.size(); ++v) {
      const Op& op = function[v];
      const bool assigns = op.code == Opcode::slot || op.code == Opcode::set;
      if (assigns && !is_really_read[op.code == Opcode::slot ? v : op.args[0]]) continue;
      for (const Value arg : op.args) {
        if (is_float_sum(op)) {
          ++sums_[forwarded_[arg]];
        } else {
          is_needed_rounded_[forwarded_[arg]] = true;
        }
      }
    }
  }

  /// The product that is operand `side` of the sum, or null unless all its uses are sums. Fusing
  /// any other product would save nothing, and would give `t - floor(t)` two values of `t`.
  const Op* product(const Op& sum, size_t side) const {
    const Value v = forwarded_[sum.args[side]];
    return function_[v].is(ScalarOp::mul) && !is_needed_rounded_[v] ? &function_[v] : nullptr;
  }

  /// If both operands are products, fuse the one with fewer uses, which is likelier to become dead.
  size_t better_side(const Op& sum) const {
    if (product(sum, 0) == nullptr || product(sum, 1) == nullptr)
      return product(sum, 0) == nullptr ? 1 : 0;
    return sums_[forwarded_[sum.args[1]]] < sums_[forwarded_[sum.args[0]]] ? 1 : 0;
  }

 private:
  const Function& function_;
  PerValue<Value> forwarded_;
  PerValue<int> sums_;
  PerValue<bool> is_needed_rounded_;
};

// Appends operations directly, because a `Builder` cannot yet be given 16-bit floats.
Function contract(const Function& function, bool has_fma) {
  const FusionCandidates candidates(function);
  Function out = function.header();
  PerValue<Value> map(function);
  for (Value v = 0; v < function.size(); ++v) {
    Op op = function[v];
    const size_t side = is_float_sum(op) ? candidates.better_side(op) : 0;
    const Op* product = is_float_sum(op) ? candidates.product(op, side) : nullptr;
    if (product != nullptr) op.args = {product->args[0], product->args[1], op.args[1 - side]};
    for_each_input(op, [&](Value& input) { input = map[input]; });
    if (product != nullptr) {
      if (Value& subtracted = op.args[side == 0 ? 2 : 0]; op.is(ScalarOp::sub)) {
        subtracted = out.append({.code = Opcode::compute,
                                 .type = op.type,
                                 .operation = ScalarOp::neg,
                                 .args = {subtracted},
                                 .location = op.location});
      }
      op.operation = ScalarOp::fma;
      if (!has_fma) op = as_mad(std::move(op));
    }
    map[v] = out.append(std::move(op));
  }
  return out;
}

}  // namespace

Op as_mad(Op fma) {
  fma.code = Opcode::intrinsic;
  fma.index = static_cast<uint32_t>(Intrinsic::mad);
  return fma;
}

void contract(Module& module, const Target& target) {
  const Features& features = features_of(target);
  // Sequential C is built with flags that knap cannot know, and there `fma` may be a library call.
  const bool gains =
      execution_of(target) != Execution::sequential && (features.has_fma || features.may_split_fma);
  if (!gains || module.math == Math::reproducible) return;
  for (Function& function : module.functions) {
    if (std::ranges::any_of(function.ops, is_float_sum))
      function = contract(function, !features.may_split_fma);
  }
}

}  // namespace knap::passes
