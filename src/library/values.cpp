#include "library/values.hpp"

#include <mutex>

#include "trace/ids.hpp"

namespace knap::library {

Scalar type_of(ScalarRef ref) {
  tracing::Recorder& r = tracing::Recorder::current();
  return r.use(ref).type;
}

Scalars select_each(const Var<bool>& condition, const Scalars& yes, const Scalars& no) {
  Scalars chosen;
  for (size_t i = 0; i < yes.size(); ++i)
    chosen.push_back(
        detail::apply(ScalarOp::select, type_of(yes[i]), {condition.knap_ref(), yes[i], no[i]}));
  return chosen;
}

Scalars shuffle_each(detail::Shuffle mode, const Scalars& value, const Var<int>& amount) {
  Scalars moved;
  for (const ScalarRef ref : value) moved.push_back(detail::shuffle(mode, ref, amount.knap_ref()));
  return moved;
}

Scalars uniform(const Scalars& value) {
  Scalars promised;
  for (const ScalarRef ref : value) promised.push_back(detail::assume_uniform(ref));
  return promised;
}

Scalars converted(const Scalars& value, const Layout& layout, size_t first) {
  Scalars result;
  for (const detail::Field& field : layout.fields)
    result.push_back(detail::copy(value[first++], field.type));
  return result;
}

Apply by_scalar(ScalarOp operation) {
  return [operation](const Scalars& both) {
    Scalars result;
    for (size_t i = 0, half = both.size() / 2; i < half; ++i)
      result.push_back(detail::apply(operation, type_of(both[i]), {both[i], both[half + i]}));
    return result;
  };
}

Scalars combine_present(const Apply& op, const Maybe& before, const Scalars& value) {
  return select_each(as<bool>(before.is_present), combine(op, before.value, value), value);
}

Maybe combine_present(const Apply& op, const Maybe& before, const Maybe& value) {
  return {select_each(as<bool>(value.is_present), combine_present(op, before, value.value),
                      before.value),
          detail::apply(ScalarOp::bit_or, Scalar::boolean, {before.is_present, value.is_present})};
}

Apply restarting(const Apply& op) {
  return [op](const Scalars& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Scalars later(middle, both.end() - 1);
    Scalars total =
        select_each(as<bool>(both.back()), later, combine(op, {both.begin(), middle - 1}, later));
    total.push_back(detail::apply(ScalarOp::bit_or, Scalar::boolean, {middle[-1], both.back()}));
    return total;
  };
}

Callable scalar_operator(ScalarOp operation, const Layout& layout) {
  static constexpr std::array<char, 256> types{};
  return {by_scalar(operation), &layout, true, &types[static_cast<size_t>(operation)],
          operation == ScalarOp::add};
}

Apply skipping_absent(const Apply& op) {
  return [&op](const Scalars& both) {
    const auto middle = both.begin() + std::ssize(both) / 2;
    const Scalars a(both.begin(), middle);
    const Scalars b(middle, both.end());
    Scalars result = select_each(as<bool>(a.back()), a, b);
    if_(as<bool>(a.back()) && as<bool>(b.back()), [&] {
      const Scalars total = combine(op, {a.begin(), a.end() - 1}, {b.begin(), b.end() - 1});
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

const Layout& layout_for(const Scalars& value) {
  std::vector<Scalar> types;
  for (const ScalarRef ref : value) types.push_back(type_of(ref));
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

ScratchArray::ScratchArray(detail::Space space, const Layout& layout, int64_t size,
                           std::string_view name)
    : view(detail::new_array(space, layout, std::span(&size, 1), name)) {
  tracing::Recorder& r = tracing::Recorder::current();
  r.function[r.use(view).array].managed = space == detail::Space::shared;
}

void require(const Var<bool>& condition, std::string format, std::initializer_list<Index> values,
             std::optional<SourceLocation> where) {
  tracing::Recorder& r = tracing::Recorder::current();
  ir::Operands shown;
  for (const Index& each : values) shown.push_back(r.read(each.knap_ref()));
  const ir::Value holds = r.read(condition.knap_ref());
  const SourceLocation outer =
      std::exchange(r.kernel.location, where.value_or(r.kernel.definition.location));
  r.require(holds, std::move(format), shown);
  r.kernel.location = outer;
}

void optional_barrier() {
  tracing::Recorder& r = tracing::Recorder::current();
  tracing::require_groups(r, "a workgroup:: function");
  r.add({.code = ir::Opcode::barrier, .scope = Scope::workgroup, .managed = true});
}

void with_streaming_stores(bool streams, const std::function<void()>& record) {
  if (!streams) return record();
  std::vector<ir::Op>& ops = tracing::Recorder::current().function.ops;
  const size_t first = ops.size();
  record();
  for (ir::Op& op : std::span(ops).subspan(first)) {
    if (op.code == ir::Opcode::store) op.code = ir::Opcode::streaming_store;
  }
}

void each_item_below(const Var<int>& count, const std::function<void(const Var<int>&)>& use) {
  Var<int> i = flat_local_id();
  while_([&] { return i < count; },
         [&] {
           use(i);
           i += items_in_group();
         });
}

Var<int> flat_local_id() {
  tracing::Recorder& r = tracing::Recorder::current();
  return as<int>(r.new_variable(tracing::id_in_group(r, ir::Opcode::flat_local_id)));
}

Var<bool> views_are_aligned() {
  tracing::Recorder& r = tracing::Recorder::current();
  return as<bool>(
      r.new_variable(r.add({.code = ir::Opcode::views_aligned, .type = Scalar::boolean})));
}

Math math_mode() { return tracing::Recorder::current().kernel.module.math; }

ScalarRef intrinsic(ir::Intrinsic which, const Scalars& operands) {
  tracing::Recorder& r = tracing::Recorder::current();
  ir::Op op{.code = ir::Opcode::intrinsic,
            .type = type_of(operands[0]),
            .index = static_cast<uint32_t>(which)};
  for (const ScalarRef operand : operands) op.args.push_back(r.read(operand));
  return r.new_variable(r.add(std::move(op)));
}

// With a 64-bit product, a GPU's compiler keeps a pair of registers for each operand.
Var<uint32_t> high_product(const Var<uint32_t>& a, const Var<uint32_t>& b) {
  const bool has_vectors =
      target().dialect == Dialect::c && execution_of(target()) == Execution::simd;
  if (takes_ptx(target()) || target().dialect == Dialect::glsl || has_vectors)
    return as<uint32_t>(intrinsic(ir::Intrinsic::high_product, {a.knap_ref(), b.knap_ref()}));
  return cast<uint32_t>(cast<uint64_t>(a) * cast<uint64_t>(b) >> 32);
}

std::array<int64_t, 3> Divisor::arguments(int64_t divisor) {
  divisor = std::max<int64_t>(divisor, 1);
  const int bits = std::min<int>(std::bit_width(static_cast<uint64_t>(divisor - 1)), 31);
  return {divisor, divide_up(int64_t{1} << (31 + bits), divisor), bits};
}

int items_in_group() { return tracing::Recorder::current().kernel.module.form.items_per_group(); }

}  // namespace knap::library
