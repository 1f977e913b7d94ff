#include "passes/group/place_barriers.hpp"

#include <numeric>

#include "analysis/aliasing.hpp"
#include "analysis/dataflow.hpp"
#include "ir/effects.hpp"
#include "passes/builder.hpp"

namespace knap::passes {
namespace {

/// `per_item * flat_local_id + constant`, plus any multiple of `period`.
struct Affine {
  int64_t per_item = 0;
  int64_t constant = 0;
  int64_t period = 0;

  bool is_constant() const { return per_item == 0 && period == 0; }
  bool is_small() const {
    return std::ranges::all_of(std::array{per_item, constant, period},
                               [](int64_t k) { return k > -(1 << 24) && k < (1 << 24); });
  }
  Affine times(int64_t k) const { return {per_item * k, constant * k, std::abs(period * k)}; }
  Affine plus(const Affine& b) const {
    return {per_item + b.per_item, constant + b.constant, std::gcd(period, b.period)};
  }
};

using AffineForms = ir::PerValue<std::optional<Affine>>;

std::optional<Affine> affine_form(const Op& op, const AffineForms& forms) {
  if (!ir::is_integer(op.type) || ir::size_of(op.type) < 4) return std::nullopt;
  if (op.code == Opcode::constant) return Affine{.constant = static_cast<int64_t>(op.bits)};
  if (op.code == Opcode::flat_local_id) return Affine{.per_item = 1};
  if (op.args.empty()) return std::nullopt;
  const std::optional<Affine> a = forms[op.args[0]];
  const std::optional<Affine> b = forms[op.code == Opcode::for_ ? op.args[2] : op.args.back()];
  if (!a || !b) return std::nullopt;
  if (op.code == Opcode::slot || op.code == Opcode::get || op.is(ScalarOp::convert)) return a;
  if (op.is(ScalarOp::add)) return a->plus(*b);
  if (op.is(ScalarOp::sub)) return a->plus(b->times(-1));
  if (!b->is_constant()) return std::nullopt;
  if (op.code == Opcode::for_) return a->plus({.period = b->constant});
  return op.is(ScalarOp::mul) ? std::optional(a->times(b->constant)) : std::nullopt;
}

AffineForms find_affine_forms(const Function& kernel) {
  ir::PerValue<bool> is_assigned(kernel);
  for (const Op& op : kernel.ops) {
    if (op.code == Opcode::set) is_assigned[op.args[0]] = true;
  }
  AffineForms forms(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const std::optional<Affine> form = affine_form(kernel[v], forms);
    if (form && form->is_small() && !is_assigned[v]) forms[v] = form;
  }
  return forms;
}

/// An access that no barrier has followed yet.
struct PendingAccess {
  /// An acquire counts as a write to all memory, so every later access must be ordered after it.
  static constexpr Value all_memory = no_value;

  Value array;
  bool writes = false;
  /// Whether the element's index equals the item's local id, modulo the group's size.
  bool is_own = false;
  Value last_barrier = no_value;

  auto operator<=>(const PendingAccess&) const = default;
};

bool may_calls_order_memory(const ir::Module& module) {
  const auto orders_memory = [](const Function& callee) {
    return std::ranges::any_of(callee.ops, [&](const Op& op) {
      return op.acquires() || op.releases() || ir::any_effect(callee, op, [](ir::Effect effect) {
               return effect.kind == ir::Effect::Kind::anything;
             });
    });
  };
  return std::any_of(module.functions.begin(), module.functions.end() - 1, orders_memory);
}

class BarrierPlacer {
 public:
  explicit BarrierPlacer(const ir::Module& module)
      : kernel_(module.kernel()),
        calls_order_(may_calls_order_memory(module)),
        group_size_(module.form.items_per_group()),
        forms_(find_affine_forms(kernel_)),
        need_(kernel_) {
    // First place the barriers that every launch needs, because they may make the others redundant.
    for (const Overlap each : {Overlap::possible, Overlap::if_views_overlap}) {
      assumed_ = each;
      solve_forward_dataflow<PendingAccess>(
          kernel_, [this](Value v, Pending& pending) { step(v, pending); });
    }
  }

  Function finish() const {
    Function out = kernel_.header();
    ir::PerValue<Value> map(kernel_);
    for (Value v = 0; v < kernel_.size(); ++v) {
      Op op = kernel_[v];
      const bool is_optional = op.code == Opcode::barrier && std::exchange(op.managed, false);
      if (is_optional && need_[v] == Overlap::never) continue;
      const bool is_conditional = need_[v] == Overlap::if_views_overlap;
      if (is_conditional) {
        out.append(
            {.code = Opcode::if_,
             .args = {out.append({.code = Opcode::views_overlap, .type = Scalar::boolean})}});
      }
      ir::for_each_input(op, [&](Value& input) { input = map[input]; });
      map[v] = out.append(std::move(op));
      if (is_conditional) out.append({.code = Opcode::end});
    }
    return out;
  }

 private:
  using Pending = std::set<PendingAccess>;

  bool is_own(const Op& access) const {
    const Op& array = kernel_[access.args[0]];
    const std::optional<Affine>& index = forms_[access.args[1]];
    if (array.code != Opcode::allocate || !index) return false;
    const Affine bytes = index->times(ir::size_of(access.type));
    const int64_t group_bytes = int64_t{array.index} * group_size_;
    return bytes.per_item == array.index && bytes.period % group_bytes == 0 &&
           bytes.constant >= 0 && bytes.constant % group_bytes < array.index;
  }

  bool conflict(const PendingAccess& a, const PendingAccess& b) const {
    if (a.array == PendingAccess::all_memory || b.array == PendingAccess::all_memory) return true;
    return (a.writes || b.writes) && !(a.is_own && b.is_own) &&
           overlap_of(kernel_, a.array, b.array) >= assumed_;
  }

  bool is_kept(Value barrier) const {
    return barrier != no_value && need_[barrier] != Overlap::never;
  }

  /// For each pending access that conflicts with `now`, keeps the last optional barrier after it.
  void order_before(const PendingAccess& now, Pending& pending) {
    bool keeps_any = false;
    for (const PendingAccess& each : pending) {
      if (each.last_barrier == no_value || !conflict(each, now)) continue;
      keeps_any = true;
      if (!is_kept(each.last_barrier)) need_[each.last_barrier] = assumed_;
    }
    if (keeps_any)
      std::erase_if(pending, [&](const PendingAccess& each) { return is_kept(each.last_barrier); });
  }

  void access(const PendingAccess& now, Pending& pending) {
    if (kernel_[now.array].space == ir::Space::local || kernel_[now.array].self_ordered) return;
    order_before(now, pending);
    pending.insert(now);
  }

  void step(Value v, Pending& pending) {
    const Op& op = kernel_[v];
    if (op.code == Opcode::barrier && op.scope == Scope::workgroup) {
      for (PendingAccess each : std::exchange(pending, {})) {
        each.last_barrier = v;
        if (op.managed && !is_kept(v)) pending.insert(each);
      }
      return;
    }
    const auto acts_on_all_memory = [&](bool releases, bool acquires) {
      if (releases) order_before({PendingAccess::all_memory}, pending);
      if (acquires) pending.insert({PendingAccess::all_memory});
    };
    if (op.code == Opcode::call && !op.pure) acts_on_all_memory(calls_order_, calls_order_);
    acts_on_all_memory(op.releases(), false);
    ir::for_each_effect(kernel_, op, [&](ir::Effect effect) {
      using enum ir::Effect::Kind;
      if (effect.kind == anything) acts_on_all_memory(true, true);
      if (effect.array == no_value) return;
      const bool writes = effect.kind != read && ir::is_writable(kernel_, effect.array);
      access({effect.array, writes, op.is_access() && is_own(op)}, pending);
    });
    acts_on_all_memory(false, op.acquires());
  }

  const Function& kernel_;
  /// Whether a function that was not inlined may order accesses to memory that it was not passed.
  bool calls_order_;
  int group_size_;
  AffineForms forms_;
  /// The least overlap that counts as a conflict in the current run of the analysis.
  Overlap assumed_ = Overlap::possible;
  /// For each optional barrier, the overlap that makes it necessary.
  ir::PerValue<Overlap> need_;
};

}  // namespace

Function place_barriers(const ir::Module& module) { return BarrierPlacer(module).finish(); }

}  // namespace knap::passes
