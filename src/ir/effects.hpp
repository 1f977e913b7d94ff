// The side effects of an operation. Every pass that moves, merges or removes memory accesses uses
// these functions, so a new opcode needs only its row in opcodes.hpp.
#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

struct Effect {
  enum class Kind : uint8_t {
    read,
    write,
    escape,       ///< raw text gets the array's address, and may read or write through it
    synchronise,  ///< other items' writes may become visible
    report,
    anything,  ///< unknown, so any of the above may happen to any memory
  };

  Kind kind;
  /// Set for `read`, `write` and `escape`.
  Value array = no_value;
};

/// Whether the function may write to one of its arrays.
inline bool is_writable(const Function& function, Value array) {
  return function[array].code != Opcode::parameter ||
         function.parameters[function[array].index].writable;
}

/// Calls `visit(effect)` for each thing that `op`, an operation of `function`, may do.
template <class Visit>
void for_each_effect(const Function& function, const Op& op, Visit&& visit) {
  using enum Effect::Kind;
  switch (info_of(op.code).effects) {
    case Effects::none: return;
    case Effects::reads: return visit(Effect{read, op.args[0]});
    case Effects::writes: return visit(Effect{write, op.args[0]});
    case Effects::atomic:
      if (info_of(op.atomic).reads) visit(Effect{read, op.args[0]});
      if (info_of(op.atomic).writes) visit(Effect{write, op.args[0]});
      return visit(Effect{synchronise});
    case Effects::takes_address: return visit(Effect{escape, op.args[0]});
    case Effects::synchronises: return visit(Effect{synchronise});
    case Effects::reports: return visit(Effect{report});
    case Effects::tile: {
      const TileOpInfo& row = info_of(op.tile_op());
      for (size_t i = 0; i < std::min<size_t>(op.args.size(), 8); ++i) {
        if (!function[op.args[i]].is_array()) continue;
        if ((row.reads >> i & 1) != 0) visit(Effect{read, op.args[i]});
        if ((row.writes >> i & 1) != 0) visit(Effect{write, op.args[i]});
      }
      if (row.synchronises) visit(Effect{synchronise});
      return;
    }
    case Effects::calls:
      // A function reaches memory only through its arguments, but it may contain atomics.
      if (op.pure) return;
      for (const Value arg : op.args) {
        if (!function[arg].is_array()) continue;
        visit(Effect{read, arg});
        if (is_writable(function, arg)) visit(Effect{write, arg});
      }
      return visit(Effect{synchronise});
    case Effects::anything:
      // A prefetch (`per_subgroup`) changes no memory, but must be neither removed nor moved.
      if (!op.pure) visit(Effect{op.per_subgroup ? synchronise : anything});
      return;
  }
}

template <class Test>
bool any_effect(const Function& function, const Op& op, Test&& test) {
  bool found = false;
  for_each_effect(function, op, [&](Effect effect) { found = found || test(effect); });
  return found;
}

/// Whether the contents of memory may differ after `op`.
inline bool may_change_memory(const Function& function, const Op& op) {
  return any_effect(function, op, [](Effect effect) {
    using enum Effect::Kind;
    return effect.kind == write || effect.kind == synchronise || effect.kind == anything;
  });
}

/// Whether `op` must run even if nothing uses its result.
inline bool has_side_effect(const Function& function, const Op& op) {
  return may_change_memory(function, op) || info_of(op.code).effects == Effects::reports;
}

}  // namespace knap::ir
