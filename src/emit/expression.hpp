// Builds C-family expressions, with only the parentheses that a careful programmer would write.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ir/scalar_ops.hpp"
#include "ir/types.hpp"

namespace knap::emitter {

enum class Precedence : uint8_t {
  primary,
  prefix,
  product,
  sum,
  shift,
  comparison,
  bit_and,
  bit_xor,
  bit_or,
  logical_and,
  logical_or,
  conditional,
};

struct Expr {
  std::string text;
  Precedence precedence = Precedence::primary;

  /// The text, in parentheses if it binds more loosely than `loosest`.
  std::string within(Precedence loosest) const {
    return precedence <= loosest ? text : "(" + text + ")";
  }
};

Expr prefix(std::string_view symbol, const Expr& operand);
Expr cast(std::string_view type, const Expr& operand);
/// `logical` asks for the operators of bools: `&&`, `||` and `!=`.
Expr infix(ir::ScalarOp operation, const Expr& left, const Expr& right, bool logical = false);
Expr conditional(const Expr& condition, const Expr& yes, const Expr& no);
Expr call(std::string_view function, std::span<const Expr> arguments);
inline Expr call(std::string_view function, std::initializer_list<Expr> arguments) {
  return call(function, std::span(arguments));
}

/// The symbol of C's infix operator for `operation`, or an empty string if there is none.
std::string_view symbol_of(ir::ScalarOp operation);

/// An exact, locale-independent literal for a finite constant. `suffix` is for 64-bit types.
Expr literal(ir::Scalar type, uint64_t bits, std::string_view suffix);

/// A string literal that holds exactly `text`.
std::string quoted(std::string_view text);

}  // namespace knap::emitter
