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

/// What `Op::index` of a sum holds: which of its operands is a product that it takes in.
enum class Fusion : uint8_t { undecided, none, first, second };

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

  const Op& operand(const Op& sum, size_t side) const {
    return function_[forwarded_[sum.args[side]]];
  }

  Fusion fusion_of(const Op& sum) const {
    if (const auto fixed = static_cast<Fusion>(sum.index); fixed != Fusion::undecided)
      return fixed != Fusion::none &&
                     operand(sum, fixed == Fusion::second ? 1 : 0).is(ScalarOp::mul)
                 ? fixed
                 : Fusion::none;
    const size_t side = better_side(sum);
    return product(sum, side) == nullptr ? Fusion::none
           : side == 0                   ? Fusion::first
                                         : Fusion::second;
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
    const Fusion fusion = is_float_sum(op) ? candidates.fusion_of(op) : Fusion::none;
    if (is_float_sum(op)) op.index = 0;
    const size_t side = fusion == Fusion::second ? 1 : 0;
    const Op* product = fusion == Fusion::none ? nullptr : &candidates.operand(op, side);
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

void fix_fusions(Function& function) {
  const FusionCandidates candidates(function);
  for (Op& op : function.ops) {
    if (is_float_sum(op)) op.index = static_cast<uint32_t>(candidates.fusion_of(op));
  }
}

void contract(Module& module, const Target& target) {
  const Features& features = features_of(target);
  // Sequential C is built with flags that knap cannot know, and there `fma` may be a library call.
  const bool gains =
      execution_of(target) != Execution::sequential && (features.has_fma || features.may_split_fma);
  for (Function& function : module.functions) {
    if (gains && module.math != Math::reproducible &&
        std::ranges::any_of(function.ops, is_float_sum))
      function = contract(function, !features.may_split_fma);
    for (Op& op : function.ops) {
      if (is_float_sum(op)) op.index = 0;
    }
  }
}

}  // namespace knap::passes
