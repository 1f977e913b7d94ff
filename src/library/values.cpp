#include "library/values.hpp"

#include <mutex>

#include "trace/ids.hpp"

namespace knap::library {

Scalar type_of(Place place) {
  trace::Recorder& r = trace::Recorder::current();
  return r.use(place).type;
}

Any pick(const Var<bool>& condition, const Any& yes, const Any& no) {
  Any chosen;
  for (size_t i = 0; i < yes.size(); ++i)
    chosen.push_back(
        detail::apply(Operation::select, type_of(yes[i]), {condition.knap_place(), yes[i], no[i]}));
  return chosen;
}

Any from_lane(detail::Shuffle mode, const Any& value, const Var<int>& amount) {
  Any moved;
  for (const Place place : value)
    moved.push_back(detail::shuffle(mode, place, amount.knap_place()));
  return moved;
}

Any uniform(const Any& value) {
  Any promised;
  for (const Place place : value) promised.push_back(detail::assume_uniform(place));
  return promised;
}

Any converted(const Any& value, const Layout& layout, size_t first) {
  Any result;
  for (const detail::Field& field : layout.fields)
    result.push_back(detail::copy(value[first++], field.type));
  return result;
}

Apply by_scalar(Operation operation) {
  return [operation](const Any& both) {
    Any result;
    for (size_t i = 0, half = both.size() / 2; i < half; ++i)
      result.push_back(detail::apply(operation, type_of(both[i]), {both[i], both[half + i]}));
    return result;
  };
}

Any after(const Apply& op, const Maybe& before, const Any& value) {
  return pick(as<bool>(before.is_there), combine(op, before.value, value), value);
}

Maybe after(const Apply& op, const Maybe& before, const Maybe& value) {
  return {pick(as<bool>(value.is_there), after(op, before, value.value), before.value),
          detail::apply(Operation::bit_or, Scalar::boolean, {before.is_there, value.is_there})};
}

Apply skipping_absent(const Apply& op) {
  return [&op](const Any& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Any a(both.begin(), middle);
    const Any b(middle, both.end());
    Any result = pick(as<bool>(a.back()), a, b);
    if_(as<bool>(a.back()) && as<bool>(b.back()), [&] {
      const Any total = combine(op, {a.begin(), a.end() - 1}, {b.begin(), b.end() - 1});
      detail::assign_each({result.begin(), result.end() - 1}, total);
    });
    return result;
  };
}

const Layout& layout_for(const std::vector<Scalar>& types) {
  static auto* const mutex = new std::mutex;
  static auto* const layouts = new std::map<std::vector<Scalar>, Layout>;
  const std::lock_guard lock(*mutex);
  const auto [entry, is_new] = layouts->try_emplace(types);
  Layout& layout = entry->second;
  if (!is_new) return layout;
  int alignment = 1;
  for (const Scalar type : types) {
    const int size = ir::size_of(type);
    layout.fields.push_back({type, divide_up(layout.size, size) * size});
    layout.size = layout.fields.back().offset + size;
    alignment = std::max(alignment, size);
  }
  layout.size = divide_up(layout.size, alignment) * alignment;
  return layout;
}

const Layout& layout_for(const Any& value) {
  std::vector<Scalar> types;
  for (const Place place : value) types.push_back(type_of(place));
  return layout_for(types);
}

std::vector<Scalar> types_of(const Layout& layout) {
  std::vector<Scalar> types;
  for (const detail::Field& field : layout.fields) types.push_back(field.type);
  return types;
}

bool has_floats(const Layout& layout) {
  return std::ranges::any_of(layout.fields, ir::is_float, &detail::Field::type);
}

Scratch::Scratch(detail::Space space, const Layout& layout, int64_t size, std::string_view name)
    : view(detail::new_array(space, layout, std::span(&size, 1), name)) {
  trace::Recorder& r = trace::Recorder::current();
  r.function[r.use(view).array].managed = space == detail::Space::shared;
}

void offer_barrier() {
  trace::Recorder& r = trace::Recorder::current();
  trace::require_groups(r, "a workgroup:: function");
  r.add({.code = ir::Code::barrier, .scope = Scope::workgroup, .managed = true});
}

Var<int> flat_local_id() {
  trace::Recorder& r = trace::Recorder::current();
  return as<int>(r.new_variable(trace::id_in_group(r, ir::Code::flat_local_id)));
}

Math math_mode() { return trace::Recorder::current().kernel.module.math; }

Place intrinsic(ir::Intrinsic which, const Any& operands) {
  trace::Recorder& r = trace::Recorder::current();
  ir::Op op{.code = ir::Code::intrinsic,
            .type = type_of(operands[0]),
            .index = static_cast<uint32_t>(which)};
  for (const Place operand : operands) op.args.push_back(r.read(operand));
  return r.new_variable(r.add(std::move(op)));
}

int items_in_group() { return trace::Recorder::current().kernel.module.form.items_per_group(); }

}  // namespace knap::library
