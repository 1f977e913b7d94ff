#include "passes/group/place_waits.hpp"

#include "analysis/dataflow.hpp"
#include "passes/builder.hpp"

namespace knap::passes {
namespace {

using ir::TileOp;
using ir::TileQueue;

/// A product or a store that may not have ended.
struct InFlight {
  static constexpr Value stores = no_value;

  Value product;
  /// How many products have begun since.
  uint32_t age = 0;

  auto operator<=>(const InFlight&) const = default;
};

bool is_accumulator(const Function& kernel, const Op& op, size_t operand) {
  if (!op.is(TileOp::multiply_slabs)) return false;
  const auto form = op.form<ir::ProductForm>();
  return operand >= 4 && kernel[op.args[operand]].type == ir::accumulator_of(form.element);
}

class WaitPlacer : public Rewriter {
 public:
  explicit WaitPlacer(const Function& kernel)
      : Rewriter(kernel),
        carries_(kernel),
        products_of_(kernel),
        pending_(kernel, no_wait),
        waits_for_stores_(kernel),
        settled_(kernel, {no_value, 0}) {
    find_carriers();
    while (spread_products()) {
    }
    solve_forward_dataflow<InFlight>(kernel, [this](Value v, State& state) { step(v, state); });
    for (Value v = 0; v < kernel.size(); ++v) rewrite(v);
    end_all();
  }

 private:
  using State = std::set<InFlight>;
  static constexpr uint32_t no_wait = UINT32_MAX;
  static constexpr uint32_t oldest = 3;

  /// A slot may hold a product that is in flight only if it leads to another product's accumulator.
  void find_carriers() {
    for (Value v = source.size() - 1; v >= 0; --v) {
      const Op& op = source[v];
      for (size_t i = 0; i < op.args.size(); ++i) {
        const Op& operand = source[op.args[i]];
        if (operand.code == Opcode::get && passes_on(v, i)) carries_[operand.args[0]] = true;
      }
    }
  }

  /// Whether an operand is only moved, and so need not have settled.
  bool passes_on(Value v, size_t operand) const {
    const Op& op = source[v];
    if (op.code == Opcode::slot) return carries_[v];
    if (op.code == Opcode::set) return operand == 0 || carries_[op.args[0]];
    return op.code == Opcode::get || op.code == Opcode::result ||
           is_accumulator(source, op, operand);
  }

  /// Returns whether any value has gained a product.
  bool spread_products() {
    bool has_grown = false;
    const auto flow = [&](Value from, Value to) {
      for (const Value each : products_of_[from]) has_grown |= products_of_[to].insert(each).second;
    };
    for (Value v = 0; v < source.size(); ++v) {
      const Op& op = source[v];
      if (op.is(TileOp::multiply_slabs)) products_of_[v].insert(v);
      if (op.code == Opcode::get || op.code == Opcode::result) flow(op.args[0], v);
      if (op.code == Opcode::slot && carries_[v] && !op.args.empty()) flow(op.args[0], v);
      if (op.code == Opcode::set && carries_[op.args[0]]) flow(op.args[1], op.args[0]);
    }
    return has_grown;
  }

  void step(Value v, State& state) {
    const Op& op = source[v];
    const auto end_products = [&](uint32_t pending) {
      std::erase_if(state, [&](const InFlight& each) {
        return each.product != InFlight::stores && each.age >= pending;
      });
    };
    const bool is_barrier = op.code == Opcode::barrier && op.scope == Scope::workgroup;
    for (const InFlight& each : state) {
      bool is_needed = is_barrier;
      for (size_t i = 0; i < op.args.size() && !is_needed; ++i)
        is_needed = products_of_[op.args[i]].contains(each.product) && !passes_on(v, i);
      if (is_needed && each.product != InFlight::stores)
        pending_[v] = std::min(pending_[v], each.age);
    }
    end_products(pending_[v]);
    if (is_barrier && state.erase({InFlight::stores}) > 0) waits_for_stores_[v] = true;

    if (op.is(TileOp::wait) && op.form<ir::WaitForm>().queue == TileQueue::products)
      end_products(op.form<ir::WaitForm>().pending);
    if (op.is(TileOp::store_box)) {
      state.insert({InFlight::stores});
      has_stores_ = true;
    }
    if (!op.is(TileOp::multiply_slabs)) return;
    for (InFlight each : std::exchange(state, {{v}})) {
      if (each.product != InFlight::stores) each.age = std::min(each.age + 1, oldest);
      state.insert(each);
    }
    has_products_ = true;
  }

  void wait(const ir::WaitForm& form) {
    add({.code = Opcode::tile,
         .index = static_cast<uint32_t>(TileOp::wait),
         .bits = ir::bits_of_form(form)});
  }

  /// Shared memory must outlive whatever reads it.
  void end_all() {
    if (has_products_) wait({TileQueue::products});
    if (has_stores_) wait({.queue = TileQueue::stores, .is_for_reads = true});
  }

  Value settle(Value old) {
    if (products_of_[old].empty()) return map[old];
    auto& [value, where] = settled_[old];
    if (value != no_value && is_open(where)) return value;
    where = region();
    return value = add({.code = Opcode::tile,
                        .type = source[old].type,
                        .index = static_cast<uint32_t>(TileOp::settled),
                        .args = {map[old]}});
  }

  void rewrite(Value v) {
    Op op = mapped(v);
    // A kernel without products is compiled for an architecture that cannot wait for them.
    if (!has_products_ && op.is(TileOp::wait) &&
        op.form<ir::WaitForm>().queue == TileQueue::products)
      return;
    if (pending_[v] != no_wait) {
      const bool follows_work = std::exchange(last_pending_, pending_[v]) > pending_[v];
      wait({.queue = TileQueue::products, .follows_work = follows_work, .pending = pending_[v]});
    }
    if (waits_for_stores_[v]) wait({TileQueue::stores});
    if (op.code == Opcode::return_) end_all();
    for (size_t i = 0; i < op.args.size(); ++i) {
      if (!passes_on(v, i)) op.args[i] = settle(source[v].args[i]);
    }
    map[v] = op.is(TileOp::settled) ? op.args[0] : add(std::move(op));
  }

  ir::PerValue<bool> carries_;
  /// The products whose unsettled results a value or a slot may hold.
  ir::PerValue<std::set<Value>> products_of_;
  /// For the wait before each operation: how many products may go on.
  ir::PerValue<uint32_t> pending_;
  ir::PerValue<bool> waits_for_stores_;
  ir::PerValue<std::pair<Value, size_t>> settled_;
  uint32_t last_pending_ = 0;
  bool has_products_ = false;
  bool has_stores_ = false;
};

/// Moves each slot that starts as a product's result down to the first statement that uses it,
/// since the wait for the product comes before the slot.
Function with_slots_delayed(const Function& kernel) {
  const ir::Regions regions(kernel);
  ir::PerValue<Value> position(kernel);
  std::vector<Value> order;
  for (Value v = 0; v < kernel.size(); ++v) {
    order.push_back(position[v] = v);
    const Op& op = kernel[v];
    if (op.code != Opcode::get && op.code != Opcode::set) continue;
    const Value slot = op.args[0];
    if (position[slot] != slot || kernel[slot].args.empty() ||
        kernel[kernel[slot].args[0]].code != Opcode::result)
      continue;
    Value statement = v;
    while (regions.parent(statement) != regions.parent(slot)) statement = regions.parent(statement);
    position[slot] =
        kernel[statement].code == Opcode::else_ ? regions.opener(statement) : statement;
  }
  std::ranges::stable_sort(order, {}, [&](Value v) { return position[v]; });
  Rewriter out(kernel);
  for (const Value v : order) out.copy(v);
  return out.finish();
}

}  // namespace

Function place_waits(const Function& kernel) {
  return WaitPlacer(with_slots_delayed(kernel)).finish();
}

}  // namespace knap::passes
