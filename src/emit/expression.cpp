#include "emit/expression.hpp"

#include <fmt/format.h>

#include <charconv>

namespace knap::emitter {

using ir::Scalar;
using ir::ScalarOp;

namespace {

struct Operator {
  std::string_view symbol;
  Precedence precedence;
};

Operator operator_of(ScalarOp operation, bool logical) {
  using enum ScalarOp;
  switch (operation) {
    case add: return {"+", Precedence::sum};
    case sub: return {"-", Precedence::sum};
    case mul: return {"*", Precedence::product};
    case div: return {"/", Precedence::product};
    case rem: return {"%", Precedence::product};
    case shl: return {"<<", Precedence::shift};
    case shr: return {">>", Precedence::shift};
    case eq: return {"==", Precedence::comparison};
    case ne: return {"!=", Precedence::comparison};
    case lt: return {"<", Precedence::comparison};
    case le: return {"<=", Precedence::comparison};
    case gt: return {">", Precedence::comparison};
    case ge: return {">=", Precedence::comparison};
    case bit_and:
      return logical ? Operator{"&&", Precedence::logical_and} : Operator{"&", Precedence::bit_and};
    case bit_or:
      return logical ? Operator{"||", Precedence::logical_or} : Operator{"|", Precedence::bit_or};
    case bit_xor:
      return logical ? Operator{"!=", Precedence::comparison} : Operator{"^", Precedence::bit_xor};
    default: return {"", Precedence::primary};
  }
}

/// The loosest operand that reads clearly without parentheses, which is tighter than C requires.
Precedence clear_operand(Precedence precedence) {
  switch (precedence) {
    case Precedence::sum: return Precedence::product;
    case Precedence::comparison: return Precedence::sum;
    case Precedence::logical_and:
    case Precedence::logical_or: return Precedence::comparison;
    default: return Precedence::prefix;
  }
}

Expr signed_text(std::string text) {
  const Precedence precedence = text[0] == '-' ? Precedence::prefix : Precedence::primary;
  return {std::move(text), precedence};
}

template <class T>
Expr real_literal(T value, std::string_view suffix) {
  std::string digits = fmt::to_string(value);  // the shortest text that round-trips
  double through_double = 0;                   // glslang parses a float literal as a double
  std::from_chars(digits.data(), digits.data() + digits.size(), through_double);
  if (static_cast<T>(through_double) != value) digits = fmt::to_string(double{value});
  const bool looks_real = digits.find_first_of(".e") != std::string::npos;
  return signed_text(fmt::format("{}{}{}", digits, looks_real ? "" : ".0", suffix));
}

}  // namespace

Expr prefix(std::string_view symbol, const Expr& operand) {
  const bool would_merge = operand.text.starts_with(symbol);  // `- -x` must not become `--x`
  return {
      std::string(symbol) + operand.within(would_merge ? Precedence::primary : Precedence::prefix),
      Precedence::prefix};
}

Expr cast(std::string_view type, const Expr& operand) {
  return {fmt::format("({}){}", type, operand.within(Precedence::prefix)), Precedence::prefix};
}

Expr infix(ScalarOp operation, const Expr& left, const Expr& right, bool logical) {
  const auto [symbol, precedence] = operator_of(operation, logical);
  const bool chains = left.precedence == precedence && precedence != Precedence::comparison &&
                      precedence != Precedence::shift;
  return {fmt::format("{} {} {}", chains ? left.text : left.within(clear_operand(precedence)),
                      symbol, right.within(clear_operand(precedence))),
          precedence};
}

Expr conditional(const Expr& condition, const Expr& yes, const Expr& no) {
  return {fmt::format("{} ? {} : {}", condition.within(Precedence::logical_or),
                      yes.within(Precedence::logical_or), no.text),
          Precedence::conditional};
}

Expr call(std::string_view function, std::span<const Expr> arguments) {
  std::string text = std::string(function) + "(";
  for (const Expr& argument : arguments)
    text += (&argument == arguments.data() ? "" : ", ") + argument.text;
  return {text + ")"};
}

std::string_view symbol_of(ScalarOp operation) { return operator_of(operation, false).symbol; }

Expr literal(Scalar type, uint64_t bits, std::string_view suffix) {
  const auto value = static_cast<int64_t>(bits);
  const auto unsigned_literal = [&](std::string_view width) -> Expr {
    constexpr uint64_t likely_a_bit_pattern = 1 << 24;
    return {bits < likely_a_bit_pattern ? fmt::format("{}u{}", bits, width)
                                        : fmt::format("{:#x}u{}", bits, width)};
  };
  switch (type) {
    case Scalar::boolean: return {bits != 0 ? "true" : "false"};
    case Scalar::f32: return real_literal(ir::from_bits<float>(bits), "f");
    case Scalar::f64: return real_literal(ir::from_bits<double>(bits), suffix);
    case Scalar::u32: return unsigned_literal("");
    case Scalar::u64: return unsigned_literal(suffix);
    // The most negative integers have no literal: their digits alone would need a wider type.
    case Scalar::i64:
      return value == INT64_MIN ? Expr{fmt::format("(-9223372036854775807{} - 1)", suffix)}
                                : signed_text(fmt::format("{}{}", value, suffix));
    default:
      return value == INT32_MIN ? Expr{"(-2147483647 - 1)"} : signed_text(fmt::to_string(value));
  }
}

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"";
}

}  // namespace knap::emitter
