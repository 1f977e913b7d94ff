#include "ir/verify.hpp"

#include "ir/hash.hpp"
#include "ir/print.hpp"
#include "support/errors.hpp"

namespace knap::test {
namespace {

ir::Module small_module() {
  using enum ir::Opcode;
  using ir::Scalar;
  ir::Module module;
  module.functions.push_back({.name = module.add_text("small")});
  module.kernel().ops = {
      {.code = constant, .type = Scalar::boolean, .bits = 1},
      {.code = constant, .type = Scalar::i32, .bits = 7},
      {.code = slot, .type = Scalar::i32, .args = {1}, .name = module.add_text("n")},
      {.code = if_, .args = {0}},
      {.code = compute, .type = Scalar::i32, .operation = ir::ScalarOp::mul, .args = {1, 1}},
      {.code = set, .args = {2, 4}},
      {.code = end}};
  return module;
}

TEST(Ir, Prints) {
  EXPECT_EQ(ir::to_string(small_module()), R"(kernel "small"
  %0: bool = 1
  %1: i32 = 7
  %2: i32 = slot %1 "n"
  if %0
    %4: i32 = mul %1 %1
    set %2 %4
  end
)");
}

TEST(Ir, TheVerifierFindsEachKindOfFault) {
  const auto after = [](auto damage) {
    ir::Module module = small_module();
    damage(module.kernel());
    return error_of([&] { ir::verify(module); });
  };
  using ir::Function;
  EXPECT_EQ(after([](Function&) {}), "nothing was thrown");
  EXPECT_TRUE(mentions(after([](Function& f) { f.append(f[5]); }), {"not visible"}));
  EXPECT_TRUE(mentions(after([](Function& f) { f[4].args[1] = 0; }), {"wrong type"}));
  EXPECT_TRUE(mentions(after([](Function& f) { f[4].operation = ir::ScalarOp::sqrt; }),
                       {"number of operands"}));
  EXPECT_TRUE(mentions(after([](Function& f) { f[5].args[0] = 1; }), {"no slot"}));
  EXPECT_TRUE(mentions(after([](Function& f) { f.ops.pop_back(); }), {"not closed"}));
  EXPECT_TRUE(
      mentions(after([](Function& f) { f[5] = {.code = ir::Opcode::break_}; }), {"in no loop"}));
}

TEST(Ir, TheHashCoversCodeAndOptionsButNotLines) {
  const auto after = [](auto change) {
    ir::Module module = small_module();
    change(module);
    return ir::hash(module);
  };
  const ir::Hash original = ir::hash(small_module());
  EXPECT_EQ(after([](ir::Module& m) { m.kernel()[4].location = ir::Location::current(); }),
            original);
  EXPECT_NE(after([](ir::Module& m) { m.kernel()[1].bits = 8; }), original);
  EXPECT_NE(after([](ir::Module& m) { m.math = Math::fast; }), original);
  EXPECT_NE(after([](ir::Module& m) { m.form.group_size = 2; }), original);
  EXPECT_NE(after([](ir::Module& m) { m.texts.back() = "m"; }), original);
}

}  // namespace
}  // namespace knap::test
