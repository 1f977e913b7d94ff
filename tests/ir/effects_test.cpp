#include "ir/effects.hpp"

#include <gtest/gtest.h>

#include <knap/knap.hpp>

#include "ir/verify.hpp"
#include "passes/optimise/dead_code.hpp"
#include "passes/optimise/promote_locals.hpp"
#include "passes/pipeline.hpp"
#include "support/errors.hpp"
#include "trace/trace.hpp"

namespace knap::test {
namespace {

ir::Module traced(const std::function<void()>& body) {
  return tracing::trace_kernel({"k", body, {}, {}}, Target::parse("cuda:sm_90"), {}).module;
}

int64_t count_opcode(const ir::Function& function, ir::Opcode code) {
  return std::ranges::count(function.ops, code, &ir::Op::code);
}

TEST(Opcodes, APureOneHasNoSideEffectAndAnAccessHasAnEffect) {
  for (const ir::OpcodeInfo& row : ir::opcode_table) {
    const bool is_pure =
        row.category == ir::Category::value || row.category == ir::Category::position;
    if (is_pure || row.category == ir::Category::access) {
      EXPECT_EQ(row.effects == ir::Effects::none, is_pure) << row.name;
    }
  }
}

TEST(Stages, TheOptimisersCanRunOnATracedModule) {
  const ir::Module module =
      traced([] { print("{}", cast<float>(cast<float16>(Var<float>(1.5F)))); });
  const ir::Function optimised = passes::remove_dead_code(passes::promote_locals(module.kernel()));
  EXPECT_EQ(count_opcode(optimised, ir::Opcode::print), 1);
  // Folded as a conversion to uint16_t, the value would have become 1.
  EXPECT_EQ(count_opcode(optimised, ir::Opcode::compute), 2);
}

TEST(Stages, APreparedModuleKeepsTheTracedOneWithItsMathFunctions) {
  const ir::Module prepared = passes::prepare(
      std::make_shared<const ir::Module>(traced([] { print("{}", exp(cast<float>(item_id()))); })),
      Target::parse("cuda:sm_90"));
  EXPECT_EQ(prepared.functions.size(), 1U);
  EXPECT_EQ(prepared.traced->stage, ir::Stage::traced);
  EXPECT_EQ(prepared.traced->functions[0].builtin, detail::MathFunction::exp);
}

TEST(Stages, TheVerifierRefusesAnOperationOfAnotherStage) {
  ir::Module module = traced([] { print("{}", item_id()); });
  ir::verify(module);
  module.stage = ir::Stage::lowered;
  EXPECT_TRUE(mentions(error_of([&] { ir::verify(module); }),
                       {"the lowered stage has no such operation", "launch_id"}));
}

}  // namespace
}  // namespace knap::test
