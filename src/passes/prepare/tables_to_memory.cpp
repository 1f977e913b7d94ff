#include "passes/prepare/tables_to_memory.hpp"

#include <map>

#include "ir/regions.hpp"

namespace knap::passes {

using namespace ir;

void tables_to_memory(Module& module) {
  const ir::Function& source = module.kernel();
  ir::Function out = source.header();
  const Value array = out.append({.code = Opcode::parameter,
                                  .type = Scalar::u8,
                                  .space = Space::global,
                                  .index = static_cast<uint32_t>(out.parameters.size())});
  out.parameters.push_back({.role = Role::array,
                            .type = Scalar::u8,
                            .space = Space::global,
                            .is_staging = true,
                            .name = module.add_text("tables"),
                            .word = first_user_word + static_cast<int>(out.parameters.size())});
  std::map<Text, size_t> starts;
  PerValue<Value> map(source);
  for (Value v = 0; v < source.size(); ++v) {
    Op op = source[v];
    for_each_input(op, [&](Value& input) { input = map[input]; });
    if (op.code == Opcode::lookup) {
      std::string& bytes = module.table_bytes;
      const auto [start, is_new] = starts.try_emplace(op.index, bytes.size());
      if (is_new)
        bytes += module.texts[op.index] + std::string(module.texts[op.index].size() % 8, '\0');
      const auto compute = [&](ScalarOp operation, Scalar type, Operands args) {
        return out.append({.code = Opcode::compute,
                           .type = type,
                           .operation = operation,
                           .args = std::move(args),
                           .location = op.location});
      };
      const auto word = [&](uint64_t bits) {
        return out.append({.type = Scalar::u32, .bits = bits});
      };
      const Value entry =
          compute(ScalarOp::min, Scalar::u32,
                  {compute(ScalarOp::convert, Scalar::u32, {op.args[0]}), word(op.bits - 1)});
      const Value index =
          compute(ScalarOp::add, Scalar::u32, {entry, word(start->second / size_of(op.type))});
      op = {.code = Opcode::load,
            .type = op.type,
            .args = {array, compute(ScalarOp::convert, Scalar::i64, {index})},
            .name = op.name,
            .location = op.location};
    }
    map[v] = out.append(std::move(op));
  }
  module.kernel() = std::move(out);
}

}  // namespace knap::passes
