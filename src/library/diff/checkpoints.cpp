// Griewank's binomial checkpointing (1992), with a stack of copies in local memory.
#include "library/diff/checkpoints.hpp"

namespace knap::library::diff {
namespace {

Index index_of(Recorder& r, Value v) { return as<int64_t>(r.new_variable(v)); }
Value value_of(Recorder& r, const Index& i) { return r.read(i.knap_ref()); }

// A copy may take elements that were never written.
Value load_scalar(Recorder& r, Value array, const Index& i) {
  return r.add({.code = Opcode::load,
                .type = r.type_of(array),
                .may_be_unwritten = true,
                .args = {array, value_of(r, i)}});
}

void store_scalar(Recorder& r, Value array, const Index& i, Value value) {
  r.add({.code = Opcode::store,
         .type = r.type_of(array),
         .args = {array, value_of(r, i), r.convert(value, r.type_of(array))}});
}

int64_t scalars_in(const Op& array) {
  return static_cast<int64_t>(array.bits) / ir::size_of(array.type);
}

/// Calls `copy(i, j)` for each element `i` of the array that the item saves, at `j` in its copies.
void each_saved(Recorder& r, Value array, Value level,
                const std::function<void(const Index&, const Index&)>& copy) {
  const bool is_shared = r.function[array].space == ir::Space::shared;
  const int64_t count = saved_scalars(r, array), all = scalars_in(r.function[array]);
  if (is_shared) barrier();
  for (const auto& k : range(count)) {
    const Index i = is_shared ? k * items_in_group() + flat_local_id() : k;
    if_(i < all, [&] { copy(i, index_of(r, level) * count + k); });
  }
  if (is_shared) barrier();
}

class Stack {
 public:
  Stack(Recorder& r, const Values& state, std::optional<int64_t> most_rounds)
      : r_(r), state_(state) {
    // NVIDIA's Vulkan cannot compile 16 KB of local arrays, and loops nest.
    constexpr int64_t budget = 4096, most_copies = 32;
    int64_t bytes = 8;
    for (const Value each : state) bytes += saved_scalars(r, each) * ir::size_of(r.type_of(each));
    copies = static_cast<int>(std::max<int64_t>(
        std::min({budget / bytes, most_copies, most_rounds.value_or(most_copies)}), 2));
    for (const Value each : state) memory_.push_back(new_copies(r, each, copies));
  }

  void save(const Index& level) const {
    for (size_t i = 0; i < state_.size(); ++i) {
      const Value each = state_[i];
      if (r_.function[each].is_array()) {
        save_array(r_, each, memory_[i], value_of(r_, level));
      } else {
        store_scalar(r_, memory_[i], level,
                     r_.add({.code = Opcode::get, .type = r_.type_of(each), .args = {each}}));
      }
    }
  }

  void restore(const Index& level) const {
    for (size_t i = 0; i < state_.size(); ++i) {
      const Value each = state_[i];
      if (r_.function[each].is_array()) {
        restore_array(r_, each, memory_[i], value_of(r_, level));
      } else {
        r_.add({.code = Opcode::set,
                .args = {each, r_.convert(load_scalar(r_, memory_[i], level), r_.type_of(each))}});
      }
    }
  }

  int copies;

 private:
  Recorder& r_;
  const Values& state_;
  Values memory_;
};

/// How far to go before the next copy. With `s` copies and `t` runs of each round, C(s + t, s)
/// rounds can be reversed, of which the first C(s + t - 1, s) come before that copy.
Index stride_for(const Index& rounds, const Var<int>& copies) {
  const Var<float> wanted = cast<float>(rounds), s = cast<float>(copies);
  Var<float> t = 1, fewer = 1, reach = s + 1;
  while_([&] { return reach < wanted; },
         [&] {
           t += 1;
           fewer = reach;
           reach = reach * (s + t) / t;
         });
  return max(cast<int64_t>(fewer), 1);
}

}  // namespace

int64_t saved_scalars(const Recorder& r, Value array) {
  const Op& op = r.function[array];
  if (!op.is_array()) return 1;
  return divide_up(scalars_in(op), int64_t{op.space == ir::Space::shared ? items_in_group() : 1});
}

Value new_copies(Recorder& r, Value array, int copies) {
  const Scalar type = ir::stored(r.type_of(array));
  const auto size = static_cast<uint32_t>(ir::size_of(type));
  return r.add({.code = Opcode::allocate,
                .type = type,
                .space = ir::Space::local,
                .index = size,
                .bits = static_cast<uint64_t>(copies * saved_scalars(r, array)) * size,
                .name = r.kernel.module.add_text("checkpoints")});
}

void save_array(Recorder& r, Value array, Value copies, Value level) {
  each_saved(r, array, level, [&](const Index& i, const Index& j) {
    store_scalar(r, copies, j, load_scalar(r, array, i));
  });
}

void restore_array(Recorder& r, Value array, Value copies, Value level) {
  each_saved(r, array, level, [&](const Index& i, const Index& j) {
    store_scalar(r, array, i, load_scalar(r, copies, j));
  });
}

void clear_array(Recorder& r, Value array) {
  for (const auto& i : range(scalars_in(r.function[array])))
    store_scalar(r, array, i, r.constant(r.type_of(array), 0));
}

void visit_backwards(Recorder& r, const Values& state, Value rounds,
                     std::optional<int64_t> most_rounds, const std::function<void(Value)>& advance,
                     const std::function<void(Value)>& reverse) {
  const Index last = index_of(r, rounds) - 1;
  if (state.empty()) {
    for (const auto& round : range(last, -1, -1)) reverse(value_of(r, round));
    return;
  }
  const Stack stack(r, state, most_rounds);
  const Local<int64_t> saved_at(stack.copies);
  Var<int> top = 0;
  saved_at[0] = 0;
  stack.save(0);
  for (const auto& round : range(last, -1, -1)) {
    stack.restore(top);
    Index at = saved_at[top];
    while_([&] { return at < round; },
           [&] {
             Index next = round;
             if_(top + 1 < stack.copies,
                 [&] { next = min(at + stride_for(round + 1 - at, stack.copies - top), round); });
             for (const auto& i : range(at, next)) advance(value_of(r, i));
             at = next;
             if_(at < round, [&] {
               top += 1;
               saved_at[top] = at;
               stack.save(top);
             });
           });
    top -= cast<int>(saved_at[top] == round);
    reverse(value_of(r, round));
  }
}

}  // namespace knap::library::diff
