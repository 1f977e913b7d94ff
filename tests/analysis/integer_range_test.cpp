#include "analysis/integer_range.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/evaluate.hpp"
#include "ir/semantics.hpp"
#include "passes/builder.hpp"

namespace knap::test {
namespace {

using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Value;

/// The value of everything in a function of constants, parameters and arithmetic.
std::vector<uint64_t> evaluate_all(const ir::Function& function,
                                   const std::vector<int64_t>& arguments) {
  std::vector<uint64_t> values;
  for (const ir::Op& op : function.ops) {
    if (op.code != Opcode::compute) {
      values.push_back(op.code == Opcode::constant ? op.bits
                                                   : static_cast<uint64_t>(arguments[op.index]));
      continue;
    }
    const auto operand = [&](size_t i) { return i < op.args.size() ? values[op.args[i]] : 0; };
    values.push_back(ir::evaluate(op.operation, function[op.args[0]].type, op.type, operand(0),
                                  operand(1), operand(2)));
  }
  return values;
}

TEST(Folding, KeepsEveryValueAndItsFactsHold) {
  std::mt19937_64 random(1);
  const auto pick = [&](const auto& options) { return options[random() % options.size()]; };
  const std::vector<int64_t> numbers{
      0, 1, -1, 2, 4, 5, 16, 31, 32, 255, -8, 1 << 20, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  const std::vector<Scalar> types{Scalar::i32, Scalar::u32, Scalar::i64, Scalar::u64};

  for (int round = 0; round < 3000; ++round) {
    ir::Function plain;
    std::vector<int64_t> arguments;
    for (uint32_t i = 0; i < 3; ++i) {
      const auto [low, high] = std::minmax({pick(numbers), pick(numbers)});
      plain.parameters.push_back(
          {.role = ir::Role::extent, .type = Scalar::i64, .lowest = low, .highest = high});
      plain.append({.code = Opcode::parameter, .type = Scalar::i64, .index = i});
      arguments.push_back(
          pick(std::vector{low, high, low / 2 + high / 2, std::clamp(pick(numbers), low, high)}));
      arguments.back() = std::clamp(arguments.back(), low, high);
    }
    const auto convert = [&](Value v, Scalar type) {
      return plain.append(
          {.code = Opcode::compute, .type = type, .operation = ScalarOp::convert, .args = {v}});
    };
    std::vector<Value> pool{0, 1, 2};
    for (int step = 0; step < 12; ++step) {
      const Scalar type = random() % 4 == 0 ? pick(types) : types[round % 4];
      const auto operation = static_cast<ScalarOp>(
          random() % (random() % 2 == 0 ? 5 : static_cast<int>(ScalarOp::convert)));
      if (!ir::is_defined(operation, type)) continue;
      ir::Operands operands;
      for (int i = 0; i < ir::operand_count(operation); ++i) {
        operands.push_back(
            random() % 3 == 0
                ? plain.append({.type = type, .bits = ir::bits_of_integer(type, pick(numbers))})
                : convert(random() % 2 == 0 ? pool.back() : pick(pool), type));
      }
      const Scalar result = ir::is_comparison(operation) ? Scalar::boolean : type;
      pool.push_back(plain.append(
          {.code = Opcode::compute, .type = result, .operation = operation, .args = operands}));
      if (random() % 8 == 0)
        pool.push_back(convert(pool.back(), random() % 2 == 0 ? Scalar::i8 : Scalar::u16));
    }

    passes::Rewriter folded(plain);
    for (Value v = 0; v < plain.size(); ++v) folded.copy(v);
    const std::vector<uint64_t> wanted = evaluate_all(plain, arguments);
    const std::vector<uint64_t> got = evaluate_all(folded.function(), arguments);
    for (Value v = 0; v < plain.size(); ++v) {
      ASSERT_EQ(got[folded.map[v]], wanted[v]) << "value " << v << " in round " << round;
      const analysis::IntegerRange range = folded.integer_range(folded.map[v]);
      const analysis::Int128 value = ir::is_signed(plain[v].type)
                                         ? analysis::Int128{static_cast<int64_t>(wanted[v])}
                                         : wanted[v];
      ASSERT_TRUE(range.lowest <= value && value <= range.highest &&
                  std::countr_zero(wanted[v]) >= range.zero_bits)
          << "value " << v << " in round " << round;
    }
  }
}

}  // namespace
}  // namespace knap::test
