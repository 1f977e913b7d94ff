#include "passes/place_barriers.hpp"

#include <numeric>

#include "passes/builder.hpp"
#include "passes/flow.hpp"
#include "passes/overlap.hpp"

namespace knap::passes {
namespace {

/// `per_item * flat_local_id + constant`, plus any multiple of `period`.
struct Affine {
  int64_t per_item = 0;
  int64_t constant = 0;
  int64_t period = 0;

  bool is_constant() const { return per_item == 0 && period == 0; }
  bool is_slight() const {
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
  if (op.code == Code::constant) return Affine{.constant = static_cast<int64_t>(op.bits)};
  if (op.code == Code::flat_local_id) return Affine{.per_item = 1};
  if (op.args.empty()) return std::nullopt;
  const std::optional<Affine> a = forms[op.args[0]];
  const std::optional<Affine> b = forms[op.code == Code::for_ ? op.args[2] : op.args.back()];
  if (!a || !b) return std::nullopt;
  if (op.code == Code::slot || op.code == Code::get || op.is(Operation::convert)) return a;
  if (op.is(Operation::add)) return a->plus(*b);
  if (op.is(Operation::sub)) return a->plus(b->times(-1));
  if (!b->is_constant()) return std::nullopt;
  if (op.code == Code::for_) return a->plus({.period = b->constant});
  return op.is(Operation::mul) ? std::optional(a->times(b->constant)) : std::nullopt;
}

AffineForms find_affine_forms(const Function& kernel) {
  ir::PerValue<bool> is_assigned(kernel);
  for (const Op& op : kernel.ops) {
    if (op.code == Code::set) is_assigned[op.args[0]] = true;
  }
  AffineForms forms(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    const std::optional<Affine> form = affine_form(kernel[v], forms);
    if (form && form->is_slight() && !is_assigned[v]) forms[v] = form;
  }
  return forms;
}

/// An access that no barrier has followed yet.
struct PendingAccess {
  /// An acquire counts as a write of all memory, which later accesses must follow.
  static constexpr Value all_memory = no_value;

  Value array;
  bool writes = false;
  /// Its element's number is the item's, modulo the group's size.
  bool is_own = false;
  Value last_offer = no_value;

  auto operator<=>(const PendingAccess&) const = default;
};

class BarrierPlacer {
 public:
  BarrierPlacer(const Function& kernel, int group_size)
      : kernel_(kernel), group_size_(group_size), forms_(find_affine_forms(kernel)), need_(kernel) {
    // Those that every launch needs come first, since they may make the others needless.
    for (const Overlap each : {Overlap::possible, Overlap::if_views_overlap}) {
      assumed_ = each;
      follow_paths<PendingAccess>(kernel, [this](Value v, Pending& open) { step(v, open); });
    }
  }

  Function finish() const {
    Function out = kernel_.header();
    ir::PerValue<Value> map(kernel_);
    for (Value v = 0; v < kernel_.size(); ++v) {
      Op op = kernel_[v];
      const bool is_offer = op.code == Code::barrier && std::exchange(op.managed, false);
      if (is_offer && need_[v] == Overlap::never) continue;
      const bool is_conditional = need_[v] == Overlap::if_views_overlap;
      if (is_conditional) {
        out.append({.code = Code::if_,
                    .args = {out.append({.code = Code::views_overlap, .type = Scalar::boolean})}});
      }
      ir::for_each_input(op, [&](Value& input) { input = map[input]; });
      map[v] = out.append(std::move(op));
      if (is_conditional) out.append({.code = Code::end});
    }
    return out;
  }

 private:
  using Pending = std::set<PendingAccess>;

  bool is_own(const Op& access) const {
    const Op& array = kernel_[access.args[0]];
    const std::optional<Affine>& index = forms_[access.args[1]];
    if (array.code != Code::allocate || !index) return false;
    const Affine bytes = index->times(ir::size_of(access.type));
    const int64_t round = int64_t{array.index} * group_size_;
    return bytes.per_item == array.index && bytes.period % round == 0 && bytes.constant >= 0 &&
           bytes.constant % round < array.index;
  }

  bool conflict(const PendingAccess& a, const PendingAccess& b) const {
    if (a.array == PendingAccess::all_memory || b.array == PendingAccess::all_memory) return true;
    return (a.writes || b.writes) && !(a.is_own && b.is_own) &&
           overlap_of(kernel_, a.array, b.array) >= assumed_;
  }

  bool is_kept(Value offer) const { return offer != no_value && need_[offer] != Overlap::never; }

  /// Keeps the last offer since each pending access that `now` conflicts with.
  void order_before(const PendingAccess& now, Pending& open) {
    bool keeps_any = false;
    for (const PendingAccess& each : open) {
      if (each.last_offer == no_value || !conflict(each, now)) continue;
      keeps_any = true;
      if (!is_kept(each.last_offer)) need_[each.last_offer] = assumed_;
    }
    if (keeps_any)
      std::erase_if(open, [&](const PendingAccess& each) { return is_kept(each.last_offer); });
  }

  void access(const PendingAccess& now, Pending& open) {
    if (kernel_[now.array].space == ir::Space::local) return;
    order_before(now, open);
    open.insert(now);
  }

  void step(Value v, Pending& open) {
    const Op& op = kernel_[v];
    if (op.code == Code::barrier && op.scope == Scope::workgroup) {
      for (PendingAccess each : std::exchange(open, {})) {
        each.last_offer = v;
        if (op.managed && !is_kept(v)) open.insert(each);
      }
    } else if (op.is_access()) {
      const bool only_reads =
          op.code == Code::load || (op.code == Code::atomic && op.atomic == ir::Atomic::load);
      if (op.releases()) order_before({PendingAccess::all_memory}, open);
      access({op.args[0], !only_reads, is_own(op)}, open);
      if (op.acquires()) open.insert({PendingAccess::all_memory});
    } else if (op.code == Code::call || op.code == Code::address) {
      for (const Value arg : op.args) {
        const Op& array = kernel_[arg];
        if (!array.is_array()) continue;
        access({arg, array.code == Code::allocate || kernel_.parameters[array.index].writable},
               open);
      }
    }
  }

  const Function& kernel_;
  int group_size_;
  AffineForms forms_;
  /// The least overlap that counts as a conflict in this round.
  Overlap assumed_ = Overlap::possible;
  /// For each offer, the overlap that makes it needed.
  ir::PerValue<Overlap> need_;
};

}  // namespace

Function place_barriers(const Function& kernel, int group_size) {
  return BarrierPlacer(kernel, group_size).finish();
}

}  // namespace knap::passes
