#include "passes/lower/launch_rewriter.hpp"

#include "target/target_info.hpp"

namespace knap::passes {

LaunchRewriter::LaunchRewriter(ir::Module& module, const Function& kernel, const Target& target,
                               const Variant& variant)
    : Rewriter(kernel),
      form(module.form),
      last(form.rank - 1),
      module_(module),
      target_(target),
      small_(variant.small) {
  location = module.location;
  // Parameters go first, so that every copy of the body shares them.
  for (Value v = 0; v < kernel.size(); ++v) {
    if (kernel[v].code == Opcode::parameter) copy(v);
  }
  location = module.location;
  const std::string_view stem = form.grouped ? "group_count" : "item_count";
  for (int d = 0; d < form.rank; ++d) {
    counts[d] = size_parameter(ir::Role::launch_count,
                               form.rank == 1 ? std::string(stem) : fmt::format("{}{}", stem, d),
                               ir::count_word + d, 1, max_count(form.items_per_group()));
  }
}

Value LaunchRewriter::size_parameter(ir::Role role, std::string name, int word, int64_t lowest,
                                     int64_t highest) {
  return convert(parameter({.role = role,
                            .type = small_ ? Scalar::i32 : Scalar::i64,
                            .name = module_.add_text(std::move(name)),
                            .word = word,
                            .lowest = lowest,
                            .highest = highest}),
                 Scalar::i64);
}

Value LaunchRewriter::named(Value value, std::string name) {
  suggest_name(value, module_.add_text(std::move(name)));
  return value;
}

int64_t LaunchRewriter::max_count(int64_t items) const {
  return ir::divide_up(small_ ? small_limit : size_limit, items);
}

Value LaunchRewriter::divide_rounding_up(Value value, Value divisor) {
  const Value whole = binary(ScalarOp::div, with_constant(ScalarOp::add, value, -1), divisor);
  return with_constant(ScalarOp::add, whole, 1);
}

Position LaunchRewriter::unflatten(Value flat, const Position& extents) {
  Position position{};
  for (int d = last; d > 0; --d) {
    position[d] = binary(ScalarOp::rem, flat, extents[d]);
    flat = binary(ScalarOp::div, flat, extents[d]);
  }
  position[0] = flat;
  return position;
}

// A GPU provides the flat local id, and a CPU provides the subgroup id and the lane. The missing
// ids are computed.
Value LaunchRewriter::id_in_group(Opcode code) {
  const int lanes = target_.subgroup_size;
  const auto hardware = [&](Opcode id, int bound) {
    return add({.code = id, .type = Scalar::i32, .bits = static_cast<uint64_t>(bound)});
  };
  if (execution_of(target_) == Execution::gpu) {
    const Value flat = hardware(Opcode::flat_local_id, form.items_per_group());
    if (code == Opcode::flat_local_id) return flat;
    return code == Opcode::lane ? named(with_constant(ScalarOp::rem, flat, lanes), "lane")
                                : named(with_constant(ScalarOp::div, flat, lanes), "subgroup");
  }
  if (code == Opcode::lane) return hardware(Opcode::lane, lanes);
  const Value subgroup = hardware(Opcode::subgroup_id, form.subgroups_per_group(lanes));
  if (code == Opcode::subgroup_id) return subgroup;
  return binary(ScalarOp::add, with_constant(ScalarOp::mul, subgroup, lanes),
                hardware(Opcode::lane, lanes));
}

void LaunchRewriter::copy_body(const Position& id, Value begin, Value end) {
  for (Value v = begin; v < end; ++v) {
    const Op& op = source[v];
    switch (op.code) {
      case Opcode::launch_id: map[v] = id[op.index]; break;
      case Opcode::launch_count: map[v] = counts[op.index]; break;
      case Opcode::flat_local_id:
      case Opcode::subgroup_id:
      case Opcode::lane: map[v] = id_in_group(op.code); break;
      default: copy(v);
    }
  }
}

}  // namespace knap::passes
