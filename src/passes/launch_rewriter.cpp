#include "passes/launch_rewriter.hpp"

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
    if (kernel[v].code == Code::parameter) copy(v);
  }
  location = module.location;
  const std::string_view stem = form.grouped ? "group_count" : "item_count";
  for (int d = 0; d < form.rank; ++d) {
    counts[d] = size_parameter(ir::Role::launch_count,
                               form.rank == 1 ? std::string(stem) : fmt::format("{}{}", stem, d),
                               ir::count_word + d, 1, most(form.items_per_group()));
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

int64_t LaunchRewriter::most(int64_t items) const {
  return ir::divide_up(small_ ? small_limit : size_limit, items);
}

Value LaunchRewriter::divide_rounding_up(Value value, Value divisor) {
  const Value whole = binary(Operation::div, with_constant(Operation::add, value, -1), divisor);
  return with_constant(Operation::add, whole, 1);
}

Position LaunchRewriter::unflatten(Value flat, const Position& extents) {
  Position position{};
  for (int d = last; d > 0; --d) {
    position[d] = binary(Operation::rem, flat, extents[d]);
    flat = binary(Operation::div, flat, extents[d]);
  }
  position[0] = flat;
  return position;
}

// A GPU has the flat id and a CPU has the other two.
Value LaunchRewriter::id_in_group(Code code) {
  const int lanes = target_.subgroup_size;
  const auto hardware = [&](Code id, int bound) {
    return add({.code = id, .type = Scalar::i32, .bits = static_cast<uint64_t>(bound)});
  };
  if (target_.knap_traits.execution == detail::Execution::gpu) {
    const Value flat = hardware(Code::flat_local_id, form.items_per_group());
    if (code == Code::flat_local_id) return flat;
    return code == Code::lane ? named(with_constant(Operation::rem, flat, lanes), "lane")
                              : named(with_constant(Operation::div, flat, lanes), "subgroup");
  }
  if (code == Code::lane) return hardware(Code::lane, lanes);
  const Value subgroup = hardware(Code::subgroup_id, form.subgroups_per_group(lanes));
  if (code == Code::subgroup_id) return subgroup;
  return binary(Operation::add, with_constant(Operation::mul, subgroup, lanes),
                hardware(Code::lane, lanes));
}

void LaunchRewriter::copy_body(const Position& id, Value begin, Value end) {
  for (Value v = begin; v < end; ++v) {
    const Op& op = source[v];
    switch (op.code) {
      case Code::launch_id: map[v] = id[op.index]; break;
      case Code::launch_count: map[v] = counts[op.index]; break;
      case Code::flat_local_id:
      case Code::subgroup_id:
      case Code::lane: map[v] = id_in_group(op.code); break;
      default: copy(v);
    }
  }
}

}  // namespace knap::passes
