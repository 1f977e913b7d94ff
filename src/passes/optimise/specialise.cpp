#include "passes/optimise/specialise.hpp"

#include <algorithm>
#include <bit>

namespace knap::passes {

using ir::Role;

namespace {

int zero_bits_of_whole_chunks(const ir::Parameter& stride) {
  return std::max(std::countr_zero<unsigned>(wide_bytes) -
                      std::countr_zero(static_cast<uint64_t>(stride.element_size)),
                  0);
}

void tighten(ir::Parameter& parameter, bool is_kernel, const Variant& variant, bool is_regular) {
  if (parameter.role == Role::value || parameter.role == Role::array) return;
  // Little is known about a function's view, which may be any tile that the caller made.
  if (!is_kernel) return;
  parameter.highest = variant.small ? small_limit : size_limit;
  parameter.lowest = parameter.role == Role::extent ? 0 : -parameter.highest;
  if (variant.small) parameter.type = Scalar::i32;
  if (parameter.role == Role::last_stride && (variant.unit_stride || is_regular))
    parameter.lowest = parameter.highest = 1;
  if (parameter.role == Role::outer_stride && (variant.aligned || is_regular))
    parameter.zero_bits = zero_bits_of_whole_chunks(parameter);
}

}  // namespace

Function specialise(const Function& function, bool is_kernel, const Variant& variant) {
  Function header = function.header();
  int views = 0;
  for (size_t i = 0; i < header.parameters.size(); ++i) {
    ir::Parameter& parameter = header.parameters[i];
    if (parameter.role == Role::array) ++views;
    const bool is_regular = is_kernel && views > 0 && variant.is_regular(views - 1);
    tighten(parameter, is_kernel, variant, is_regular);
    if (is_regular && parameter.role == Role::last_stride)
      header.parameters[i - 1].zero_bits = zero_bits_of_whole_chunks(parameter);
  }
  Rewriter out(function, header);
  for (Value v = 0; v < function.size(); ++v) {
    if (function[v].code == Opcode::bounds || function[v].code == Opcode::probe) continue;
    Op op = out.mapped(v);  // this clears the guard, since `bounds` maps to `no_value`
    if (op.code == Opcode::parameter && !op.is_array()) {
      op.type = header.parameters[op.index].type;
      out.map[v] = out.convert(out.add(std::move(op)), function[v].type);
    } else if (const std::optional<bool> answer = variant.answer_to(op)) {
      out.map[v] = out.constant(Scalar::boolean, *answer ? 1 : 0);
    } else {
      out.map[v] = out.add(std::move(op));
    }
  }
  return out.finish();
}

}  // namespace knap::passes
