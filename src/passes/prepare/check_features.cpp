#include "passes/prepare/check_features.hpp"

#include "target/target_info.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

/// The exactness that an operation needs of its float operands or result to be reproducible.
Exactness needed_exactness(const Op& op) {
  if (op.code == Opcode::atomic)
    return ir::is_arithmetic(op.atomic) ? Exactness::basic : Exactness::none;
  if (op.code != Opcode::compute || op.is(ScalarOp::select) || op.is(ScalarOp::bit_cast))
    return Exactness::none;
  return op.is(ScalarOp::div) || op.is(ScalarOp::sqrt) || op.is(ScalarOp::fma) ? Exactness::full
                                                                               : Exactness::basic;
}

/// Names the feature that the target lacks for `op`, with advice. Empty if nothing is missing.
std::string missing_for(const Op& op, const Function& function, Math math, const Target& target) {
  if (op.type == Scalar::f64 && op.code != Opcode::constant && !target.has_double)
    return "double; use float where target().has_double is false";
  if (op.code == Opcode::atomic && size_of(op.type) == 8 && !target.has_64_bit_atomics)
    return "64-bit atomics; use 32-bit ones where target().has_64_bit_atomics is false";
  if (op.code == Opcode::atomic && size_of(op.type) == 8 &&
      function[op.args[0]].space == Space::shared && !features_of(target).has_shared_64_bit_atomics)
    return "64-bit atomics in shared memory; use 32-bit ones there";
  if (op.code == Opcode::atomic && op.order != std::memory_order_relaxed &&
      op.scope == Scope::device && features_of(target).device_fence == DeviceFence::none)
    return "atomics that order memory for the whole device; use a relaxed one, or two launches";
  if (math != Math::reproducible || needed_exactness(op) == Exactness::none) return "";
  for (const Scalar type : {op.type, function[op.args.back()].type}) {
    const Exactness has = type == Scalar::f32 ? features_of(target).f32 : features_of(target).f64;
    if (!is_float(type) || has >= needed_exactness(op)) continue;
    return fmt::format("{} for {}, which Math::reproducible needs; use another device or mode",
                       has == Exactness::none ? "denormals" : "exact division, sqrt and fma",
                       type == Scalar::f32 ? "float" : "double");
  }
  return "";
}

}  // namespace

void check_features(const Module& module, const Target& target) {
  for (const Function& function : module.functions) {
    for (const Op& op : function.ops) {
      const std::string missing = missing_for(op, function, module.math, target);
      if (missing.empty()) continue;
      fail_to_fit(op.location, "in kernel {:?}: {} does not have {}", module.name(), target.name,
                  missing);
    }
  }
}

}  // namespace knap::passes
