// The printer: expressions.
#include <fmt/args.h>

#include <cmath>

#include "emit/printer.hpp"

namespace knap::emitter {

Expr Printer::use(Value v) {
  if (!frame_names_[v].empty()) return {frame_names_[v]};
  return nesting_->is_nested[v] ? expression(v) : Expr{value_names_[v]};
}

Expr Printer::constant(Scalar type, uint64_t bits) {
  const bool has_literal =
      !ir::is_float(type) || (type == Scalar::f32 ? std::isfinite(ir::from_bits<float>(bits))
                                                  : std::isfinite(ir::from_bits<double>(bits)));
  if (!has_literal) {
    const Scalar word = ir::unsigned_of_size(ir::size_of(type));
    return reinterpret(word, type, constant(word, bits));
  }
  const Expr text =
      literal(type, bits, type == Scalar::f64 ? spelling_.double_suffix : spelling_.long_suffix);
  const bool is_narrow = ir::is_integer(type) && ir::size_of(type) < 4;
  return is_narrow && job_.target.dialect == Dialect::glsl ? converted(type_name(type), text)
                                                           : text;
}

Expr Printer::slot_name(Value slot) const {
  // Code outside a phase reads only values that all subgroups agree on, so any copy will do.
  const std::string_view copy = in_phase_ ? "[sub]" : "[0]";
  return {value_names_[slot] + std::string(op(slot).per_subgroup ? copy : "")};
}

Expr Printer::pointer(Value array, Scalar type) {
  const Op& declared = op(array);
  Expr name = declared.code == Opcode::parameter ? use(array) : slot_name(array);
  if (declared.type == type) return name;
  return converted(
      pointer_type({.type = type, .space = declared.space, .writable = is_writable(array)}), name);
}

bool Printer::is_writable(Value array) const {
  return op(array).code != Opcode::parameter || function_->parameters[op(array).index].writable;
}

Expr Printer::element(Value access) {
  const Op& accessed = op(access);
  const Expr array = pointer(accessed.args[0], accessed.type);
  return {fmt::format("{}[{}]", array.within(Precedence::primary), use(accessed.args[1]).text)};
}

std::string Printer::table(const Op& lookup) {
  constexpr uint64_t least = 16;  // a CPU loads a short table as one whole vector
  std::string name = fmt::format("knap_table{}", lookup.index);
  if (is_declared(name)) return name;
  std::string text =
      fmt::format("{}{} {}[] = {{", spelling_.table_prefix, type_name(lookup.type), name);
  for (uint64_t i = 0; i < std::max(lookup.bits, least); ++i) {
    const uint64_t entry = i < lookup.bits ? module_.table_entry(lookup, i) : 0;
    text += fmt::format("{}{},", i % 8 == 0 ? "\n    " : " ", constant(lookup.type, entry).text);
  }
  return declare_once(std::move(name), text + "\n};");
}

std::string Printer::raw_text(const Op& raw, std::span<const Expr> arguments) const {
  fmt::dynamic_format_arg_store<fmt::format_context> texts;
  for (const Expr& argument : arguments) texts.push_back(argument.within(Precedence::primary));
  return fmt::vformat(module_.texts[raw.index], texts);
}

Expr Printer::arithmetic(const Op& computed, Scalar from, std::span<const Expr> operands,
                         bool is_exact) {
  const ScalarOp operation = computed.operation;
  const bool may_overflow = ir::is_signed(from) && !is_exact && !spelling_.signed_overflow_wraps &&
                            ir::may_wrap(operation);
  if (may_overflow) {  // signed overflow is undefined in C, so compute with unsigned types
    const std::string type = type_name(from);
    const std::string word = type_name(ir::unsigned_of_size(ir::size_of(from)));
    const std::string rest =
        operation == ScalarOp::neg
            ? fmt::format("({0} a) {{ return ({0})(0 - ({1})a); }}", type, word)
            : fmt::format("({0} a, {0} b) {{ return ({0})(({1})a {2} ({1})b); }}", type, word,
                          symbol_of(operation));
    return call(helper(fmt::format("{}_{}", ir::name_of(operation), ir::name_of(from)), type, rest),
                operands);
  }
  if (operation == ScalarOp::neg) return prefix("-", operands[0]);
  const Expr& right = operands[1];
  if (operation == ScalarOp::add) {
    if (right.text == "0") return operands[0];
    const bool is_negative_literal =
        op(computed.args[1]).code == Opcode::constant && right.text.starts_with('-');
    if (is_negative_literal) return infix(ScalarOp::sub, operands[0], {right.text.substr(1)});
  }
  return infix(operation, operands[0], right, from == Scalar::boolean);
}

Expr Printer::compute(const Op& computed, Scalar from, std::span<const Expr> operands,
                      bool is_exact) {
  using enum ScalarOp;
  const std::string_view suffix = from == Scalar::f32 ? spelling_.float_function_suffix : "";
  switch (computed.operation) {
    case select: return conditional(operands[0], operands[1], operands[2]);
    case convert: return converted(type_name(computed.type), operands[0]);
    case bit_cast: return reinterpret(from, computed.type, operands[0]);
    case bit_not: return prefix(from == Scalar::boolean ? "!" : "~", operands[0]);
    case popcount:
    case countl_zero:
    case countr_zero: return count_bits(computed.operation, from, operands[0]);
    case min:
    case max:
    case abs:
      return call(fmt::format("{}{}{}", ir::is_float(from) ? "f" : "",
                              ir::name_of(computed.operation), suffix),
                  operands);
    case sqrt:
    case floor:
    case ceil:
    case trunc:
    case rint:
    case fma: return call(fmt::format("{}{}", ir::name_of(computed.operation), suffix), operands);
    case add:
    case sub:
    case mul:
    case div:
    case rem:
    case bit_and:
    case bit_or:
    case bit_xor:
    case shl:
    case shr:
    case eq:
    case ne:
    case lt:
    case le:
    case gt:
    case ge:
    case neg: break;
  }
  return arithmetic(computed, from, operands, is_exact);
}

Expr Printer::expression(Value v) {
  const Op& value = op(v);
  switch (value.code) {
    case Opcode::constant: return constant(value.type, value.bits);
    case Opcode::parameter: return {parameter_names_[value.index]};
    case Opcode::get: return slot_name(value.args[0]);
    case Opcode::load: return element(v);
    case Opcode::lookup: return {fmt::format("{}[{}]", table(value), use(value.args[0]).text)};
    case Opcode::address: return address(v);
    case Opcode::result: return {results_of(value.args[0])[value.index]};
    case Opcode::compute: {
      std::vector<Expr> operands;
      for (const Value arg : value.args) operands.push_back(use(arg));
      // C also leaves the left shift of a negative number undefined.
      const bool is_exact =
          value.addressing || (analysis::cannot_wrap(value, ranges_) &&
                               (!value.is(ScalarOp::shl) || ranges_[value.args[0]].lowest >= 0));
      return compute(value, op(value.args[0]).type, operands, is_exact);
    }
    default: return target_operation(v);
  }
}

}  // namespace knap::emitter
