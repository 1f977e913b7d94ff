#include "fuzz/tracer.hpp"
#include "ir/semantics.hpp"
#include "knap/table.hpp"
#include "trace/recorder.hpp"

namespace knap::fuzz {

using detail::ref_of;
using detail::ScalarOp;

namespace {

Scalar promoted(Scalar type) { return ir::size_of(type) < 4 ? Scalar::i32 : type; }

}  // namespace

ScalarRef Tracer::value(const Expression& e, Scalar type, bool uniform) {
  return detail::copy(tamed(evaluate(e, uniform)), type);
}

// This also stands between a product and a sum, so that they are not fused.
ScalarRef Tracer::tamed(ScalarRef value) const {
  const Scalar type = knap::tracing::Recorder::current().use(value).type;
  if (!case_.tame || !ir::is_float(type)) return value;
  const ScalarRef is_tiny = detail::apply(
      ScalarOp::lt, type, {detail::apply(ScalarOp::abs, type, {value}), ref_of(tiny)});
  return detail::apply(ScalarOp::select, type, {is_tiny, ref_of(0), value});
}

ScalarRef Tracer::operand(const Expression& e, size_t i, Scalar type, bool uniform) {
  return value(i < e.operands.size() ? e.operands[i] : Expression{.pick = e.pick / 64}, type,
               uniform);
}

Index Tracer::below(ScalarRef value, const Index& bound) {
  return Index(as<uint32_t>(value)) % bound;
}

// Devices may differ in which NaN they give.
ScalarRef Tracer::bits_of(ScalarRef value, Scalar type) {
  if (!ir::is_float(type)) return value;
  const ScalarRef is_nan = detail::apply(ScalarOp::ne, type, {value, value});
  const ScalarRef settled = detail::apply(ScalarOp::select, type, {is_nan, ref_of(7), value});
  return detail::reinterpret(settled, ir::unsigned_of_size(ir::size_of(type)));
}

void Tracer::join_digest(Var<uint32_t>& digest, ScalarRef value, Scalar type) {
  const ScalarRef bits = bits_of(value, type);
  digest = digest * 31 + as<uint32_t>(bits);
  if (ir::size_of(type) == 8) digest ^= as<uint64_t>(bits) >> 32;
}

ScalarRef Tracer::id(uint32_t pick, bool uniform) {
  const int d = case_.count.rank - 1 - (draw(pick, 3) == 0 ? draw(pick, case_.count.rank) : 0);
  const int which = draw(pick, 8);
  if (which == 0) return detail::view_size(inputs_[0]);
  if (in_function_ && (uniform || which > 1)) return argument_;  // an id would have it inlined
  if (which == 2 || (uniform && !case_.grouped)) return ref_of(item_count(d));
  if (!case_.grouped || (!uniform && which < 4)) return ref_of(item_id(d));
  if (uniform || which == 4) return ref_of(group_id(d));
  if (which < 7) return ref_of(local_id(d));
  return ref_of(draw(pick, 2) == 0 ? subgroup::lane() : subgroup::id());
}

Tracer::Element Tracer::input_element(const Expression& e, bool uniform) {
  uint32_t pick = e.pick / 16;
  const int which = draw(pick, 2);
  ViewId view = inputs_[which];
  if (draw(pick, 5) == 0) view = detail::reverse_view(view);
  Index index;
  if (uniform || in_function_ || (!e.operands.empty() && draw(pick, 2) == 0)) {
    if (draw(pick, 3) == 0)
      view =
          detail::slice_view(view, ref_of(1), detail::view_size(view), ref_of(1 + draw(pick, 3)));
    index = below(operand(e, 0, Scalar::u32, uniform), as<int64_t>(detail::view_size(view)));
  } else {
    const int spacing = std::array{1, 1, 2, 4}[draw(pick, 4)];
    index = item_id(case_.count.rank - 1) * spacing + std::array{0, 0, 1, 4}[draw(pick, 4)];
  }
  return {detail::element(view, std::array{ref_of(index)}), case_.inputs[which].layout};
}

Tracer::Element Tracer::own_element(uint32_t pick, const Index& k, const Index& last_id) {
  const int which = draw(pick, 2);
  Scalars position;
  for (int d = 0; d + 1 < case_.count.rank; ++d) position.push_back(ref_of(item_id(d)));
  position.push_back(ref_of(last_id * case_.run + k));
  return {detail::element(outputs_[which], position), case_.outputs[which].layout};
}

ScalarRef Tracer::operation(const Expression& e, bool uniform) {
  const Scalar type = promoted(e.type);
  uint32_t pick = e.pick;
  const bool is_basic = draw(pick, 2) == 0;
  auto op = static_cast<ScalarOp>(draw(pick, is_basic ? 5 : static_cast<size_t>(ScalarOp::select)));
  if (!ir::is_defined(op, type) || op == ScalarOp::convert || op == ScalarOp::bit_cast)
    op = ScalarOp::sub;
  const bool is_inexact = op == ScalarOp::div || op == ScalarOp::sqrt || op == ScalarOp::fma;
  if (case_.tame && ir::is_float(type) && is_inexact) op = ScalarOp::mul;
  const ScalarRef a = operand(e, 0, type, uniform);
  if (ir::operand_count(op) == 1) return detail::apply(op, type, {a});
  const ScalarRef b = operand(e, 1, type, uniform);
  if (ir::operand_count(op) == 2) return detail::apply(op, type, {a, b});
  return detail::apply(op, type, {a, b, operand(e, 2, type, uniform)});
}

ScalarRef Tracer::subgroup_value(const Expression& e) {
  uint32_t pick = e.pick;
  const ScalarRef x = operand(e, 0, e.type, false);
  const int which = draw(pick, 9);
  if (which == 0) return ref_of(subgroup::ballot(as<bool>(x)));
  if (which == 1) return ref_of(subgroup::any(as<bool>(x)));
  if (which == 2) return ref_of(subgroup::all(as<bool>(x)));
  if (which == 3) return ref_of(subgroup::reduce(as<int64_t>(x)));
  if (which == 4) return ref_of(subgroup::inclusive_scan(as<float>(x)));

  const auto mode = static_cast<detail::Shuffle>(which - 5);
  ScalarRef amount = operand(e, 1, Scalar::i32, draw(pick, 2) == 0);
  const std::optional<ScalarRef> lanes = detail::partial_lane_count();
  if (lanes && mode == detail::Shuffle::butterfly) return x;
  if (lanes && mode == detail::Shuffle::index) amount = ref_of(below(amount, as<int64_t>(*lanes)));
  return detail::shuffle(mode, x, amount);
}

ScalarRef Tracer::table_entry(const Expression& e, ScalarRef index) {
  const int count = std::array{1, 3, 8, 16, 40}[e.pick / 128 % 5];
  std::vector<uint64_t> entries(count);
  for (int i = 0; i < count; ++i) entries[i] = edge_value(e.type, e.pick + i);
  const detail::Layout layout{.size = 8, .fields = {{e.type, 0}}};
  return detail::look_up(std::as_bytes(std::span(entries)), layout, ref_of(below(index, count)))[0];
}

ScalarRef Tracer::evaluate(const Expression& e, bool uniform) {
  using enum Expression::Kind;
  const auto field_of = [&](const Element& element) {
    return element.fields[e.pick % 16 % element.fields.size()];
  };
  const auto part = [&](size_t i, Scalar type) { return operand(e, i, type, uniform); };
  switch (e.kind) {
    case argument: return argument_;
    case id: return this->id(e.pick, uniform);
    case input: return field_of(input_element(e, uniform));
    case operation: return this->operation(e, uniform);
    case variable: {
      std::vector<Variable> usable;
      std::ranges::copy_if(variables_, std::back_inserter(usable),
                           [&](const Variable& v) { return v.is_uniform || !uniform; });
      return usable.empty() ? argument_ : usable[e.pick % usable.size()].ref;
    }
    case own:
      if (uniform || in_function_) break;
      return field_of(own_element(e.pick / 16, below(part(0, Scalar::u32), case_.run),
                                  item_id(case_.count.rank - 1)));
    case local: {
      if (uniform || locals_.empty()) break;
      const auto [view, layout] = locals_[e.pick / 16 % locals_.size()];
      return field_of(
          {detail::element(view, std::array{ref_of(below(part(0, Scalar::u32), 3))}), layout});
    }
    case comparison: {
      const ScalarRef left = part(0, promoted(e.type));
      const auto op = static_cast<ScalarOp>(static_cast<int>(ScalarOp::eq) + e.pick % 6);
      return detail::apply(op, promoted(e.type), {left, part(1, promoted(e.type))});
    }
    case select:
      return detail::apply(ScalarOp::select, e.type,
                           {part(0, Scalar::boolean), part(1, e.type), part(2, e.type)});
    case lazy_select: {
      const ScalarRef result = part(2, e.type);
      detail::begin_if(part(0, Scalar::boolean));
      nested(uniform, [&] { detail::assign(result, part(1, e.type)); });
      detail::end_if(1);
      return result;
    }
    case logic: {
      const ScalarRef result =
          detail::begin_short_circuit(part(0, Scalar::boolean), e.pick % 2 == 0);
      ScalarRef right;
      nested(uniform, [&] { right = part(1, Scalar::boolean); });
      return detail::end_short_circuit(result, right, e.pick % 2 == 0);
    }
    case reinterpret:
      if (ir::is_float(e.type) || ir::size_of(e.type) < 4) return bits_of(part(0, e.type), e.type);
      return detail::reinterpret(part(0, e.type),
                                 ir::size_of(e.type) == 4 ? Scalar::f32 : Scalar::f64);
    case choice: {
      if (e.pick / 64 % 2 == 0) return table_entry(e, part(0, Scalar::u32));
      const Scalars options{part(0, e.type), part(1, e.type),
                            detail::constant(e.type, edge_value(e.type, e.pick))};
      return detail::choose(options, ref_of(below(part(2, Scalar::u32), 3)));
    }
    case subgroup:
      if (uniform || !case_.grouped || in_function_ || !all_arrive()) return part(0, e.type);
      return subgroup_value(e);
    case call: {
      if (uniform || in_function_) return part(0, e.type);
      const std::array<detail::CallArgument, 4> passed{{{.view = inputs_[0]},
                                                        {.view = inputs_[1]},
                                                        {.ref = part(0, Scalar::i64)},
                                                        {.ref = part(1, Scalar::f32)}}};
      return detail::call(function_, passed)[0];
    }
    default: break;
  }
  return detail::constant(e.type, edge_value(e.type, e.pick));
}

}  // namespace knap::fuzz
