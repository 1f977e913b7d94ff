#include "passes/place_barriers.hpp"

#include <numeric>

#include "passes/builder.hpp"
#include "passes/flow.hpp"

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
  const std::optional<Affine> b = forms[op.args.back()];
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
struct Touch {
  enum class Kind : uint8_t { read, write, atomic };

  Value array;
  Kind kind = Kind::read;
  /// Its element's number is the item's, modulo the group's size.
  bool is_own = false;
  Value last_offer = no_value;

  auto operator<=>(const Touch&) const = default;
};

class BarrierPlacer {
 public:
  BarrierPlacer(const Function& kernel, int group_size)
      : kernel_(kernel), group_size_(group_size), forms_(find_affine_forms(kernel)), kept_(kernel) {
    follow_paths<Touch>(kernel, [this](Value v, std::set<Touch>& open) { step(v, open); });
  }

  Function finish() const {
    Function out = kernel_.header();
    ir::PerValue<Value> map(kernel_);
    for (Value v = 0; v < kernel_.size(); ++v) {
      Op op = kernel_[v];
      if (op.code == Code::barrier && std::exchange(op.managed, false) && !kept_[v]) continue;
      ir::for_each_input(op, [&](Value& input) { input = map[input]; });
      map[v] = out.append(std::move(op));
    }
    return out;
  }

 private:
  bool is_own(const Op& access) const {
    const Op& array = kernel_[access.args[0]];
    const std::optional<Affine>& index = forms_[access.args[1]];
    if (array.code != Code::allocate || !index) return false;
    const Affine bytes = index->times(ir::size_of(access.type));
    const int64_t round = int64_t{array.index} * group_size_;
    return bytes.per_item == array.index && bytes.period % round == 0 && bytes.constant >= 0 &&
           bytes.constant % round < array.index;
  }

  // Two writes to global memory are taken to be to different elements.
  bool conflict(const Touch& a, const Touch& b) const {
    if (a.is_own && b.is_own) return false;
    return a.kind != b.kind ||
           (a.kind == Touch::Kind::write && kernel_[a.array].space == ir::Space::shared);
  }

  void touch(const Touch& now, std::set<Touch>& open) {
    const Op& array = kernel_[now.array];
    if (array.space == ir::Space::local) return;
    if (array.code == Code::parameter && !kernel_.parameters[array.index].writable) return;
    bool keeps_any = false;
    for (auto each = open.lower_bound({now.array}); each != open.end() && each->array == now.array;
         ++each) {
      if (each->last_offer != no_value && conflict(*each, now))
        keeps_any = kept_[each->last_offer] = true;
    }
    if (keeps_any) {
      std::erase_if(open, [&](const Touch& each) {
        return each.last_offer != no_value && kept_[each.last_offer];
      });
    }
    open.insert(now);
  }

  void step(Value v, std::set<Touch>& open) {
    const Op& op = kernel_[v];
    if (op.code == Code::barrier && op.scope == Scope::workgroup) {
      for (Touch each : std::exchange(open, {})) {
        each.last_offer = v;
        if (op.managed && !kept_[v]) open.insert(each);
      }
    } else if (op.is_access()) {
      const auto kind = op.code == Code::load    ? Touch::Kind::read
                        : op.code == Code::store ? Touch::Kind::write
                                                 : Touch::Kind::atomic;
      touch({op.args[0], kind, is_own(op)}, open);
    } else if (op.code == Code::call || op.code == Code::address) {
      for (const Value arg : op.args) {
        if (!kernel_[arg].is_array()) continue;
        touch({arg, Touch::Kind::read}, open);
        touch({arg, Touch::Kind::write}, open);
      }
    }
  }

  const Function& kernel_;
  int group_size_;
  AffineForms forms_;
  ir::PerValue<bool> kept_;
};

}  // namespace

Function place_barriers(const Function& kernel, int group_size) {
  return BarrierPlacer(kernel, group_size).finish();
}

}  // namespace knap::passes
