#include "library/tape/kernel_effects.hpp"

#include "ir/effects.hpp"

namespace knap::library::tape {
namespace {

/// Whether the order in which items reach an atomic can show.
bool depends_on_timing(const ir::Function& f) {
  const auto is_atomic = [&](ir::Value v) { return f[v].code == ir::Opcode::atomic; };
  return std::ranges::any_of(f.ops, [&](const ir::Op& op) {
    return (op.code == ir::Opcode::atomic && !ir::is_arithmetic(op.atomic)) ||
           std::ranges::any_of(op.args, is_atomic);
  });
}

}  // namespace

KernelEffects::KernelEffects(const ir::Module& prepared, bool is_users) {
  using enum ir::Effect::Kind;
  const ir::Function& f = prepared.kernel();
  views.resize(f.view_number(f.parameters.size()));
  const auto note = [&](uint32_t parameter, ir::Effect::Kind kind) {
    View& view = views[f.view_number(parameter)];
    view.is_read = view.is_read || kind != write;
    view.is_written = view.is_written || (kind != read && f.parameters[parameter].writable);
  };
  for (const ir::Op& op : f.ops) {
    ir::for_each_effect(f, op, [&](ir::Effect effect) {
      if (effect.array != ir::no_value && f[effect.array].code == ir::Opcode::parameter)
        note(f[effect.array].index, effect.kind);
    });
  }
  const auto has_unknown_effect = [](const ir::Op& op) {
    return op.code == ir::Opcode::print ||
           (op.code == ir::Opcode::raw && !op.pure && !op.per_subgroup);
  };
  is_repeatable = !prepared.any_operation(has_unknown_effect) &&
                  !(is_users && std::ranges::any_of(prepared.functions, depends_on_timing));
}

}  // namespace knap::library::tape
