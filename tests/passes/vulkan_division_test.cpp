// Vulkan lets a driver divide roughly and split an fma. None that the tests can run does both, so
// this evaluates the legalised code as such a driver would.
#include <gtest/gtest.h>

#include "ir/evaluate.hpp"
#include "passes/lower/legalise.hpp"

namespace knap::test {
namespace {

ir::Function legalised(ir::ScalarOp operation, ir::Scalar type) {
  ir::Function function;
  for (uint32_t i = 0; i < 2; ++i) {
    function.parameters.push_back({.type = type});
    function.append({.code = ir::Opcode::parameter, .type = type, .index = i});
  }
  ir::Op op{.code = ir::Opcode::compute, .type = type, .operation = operation, .args = {0, 1}};
  op.args.truncate(ir::operand_count(operation));
  function.append({.code = ir::Opcode::return_, .args = {function.append(op)}});
  return passes::legalise(function, {}, Target::parse("glsl"));
}

template <class T>
T on_a_rough_driver(ir::ScalarOp operation, T a, T b) {
  using ir::ScalarOp;
  const ir::Function legal = legalised(operation, detail::scalar<T>);
  std::vector<uint64_t> values;
  for (const ir::Op& each : legal.ops) {
    std::array<uint64_t, 3> bits{};
    for (size_t i = 0; i < each.args.size(); ++i) bits[i] = values[each.args[i]];
    const auto [x, y, z] =
        std::array{ir::from_bits<T>(bits[0]), ir::from_bits<T>(bits[1]), ir::from_bits<T>(bits[2])};
    if (each.code == ir::Opcode::return_) return x;
    const volatile T product = x * y;
    constexpr T off = 1 + T{0x1p-23};
    values.push_back(each.code == ir::Opcode::constant    ? each.bits
                     : each.code == ir::Opcode::parameter ? ir::to_bits(each.index == 0 ? a : b)
                     : each.code == ir::Opcode::intrinsic ? ir::to_bits<T>(product + z)
                     : each.is(ScalarOp::div)             ? ir::to_bits<T>(x * (off / y))
                     : each.is(ScalarOp::sqrt)
                         ? ir::to_bits<T>(std::sqrt(x) * off)
                         : ir::evaluate(each.operation, legal[each.args[0]].type, each.type,
                                        bits[0], bits[1], bits[2]));
  }
  return NAN;
}

template <class T>
void expect_exact_results() {
  for (int whole = 1; whole < 100; ++whole) {
    const auto x = static_cast<T>(whole);
    for (const T y : {T{7}, T{41}, T{49}, T{1000}})
      ASSERT_EQ(on_a_rough_driver<T>(ir::ScalarOp::div, x * y, y), x) << x * y << " / " << y;
    ASSERT_EQ(on_a_rough_driver<T>(ir::ScalarOp::sqrt, x * x, 0), x);
    ASSERT_EQ(on_a_rough_driver<T>(ir::ScalarOp::div, 1, x), 1 / x) << x;
  }
  EXPECT_EQ(on_a_rough_driver<T>(ir::ScalarOp::div, 1, 0), INFINITY);
}

TEST(VulkanDivision, AnExactResultIsExact) {
  expect_exact_results<float>();
  expect_exact_results<double>();
}

}  // namespace
}  // namespace knap::test
