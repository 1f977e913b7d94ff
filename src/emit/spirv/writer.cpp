#include "emit/spirv/writer.hpp"

#include <cstring>

namespace knap::emitter::spirv {

void append(Words& section, spv::Op opcode, const Words& operands) {
  section.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | opcode);
  section.insert(section.end(), operands.begin(), operands.end());
}

Words with_text(Words operands, std::string_view text) {
  const size_t start = operands.size();
  operands.resize(start + text.size() / 4 + 1);
  std::memcpy(&operands[start], text.data(), text.size());
  return operands;
}

void Writer::add_code(const Words& words) {
  sections_[code].insert(sections_[code].end(), words.begin(), words.end());
}

Id Writer::type(spv::Op opcode, const Words& operands) {
  Id& id = declared_[{opcode, operands}];
  if (id != 0) return id;
  Words declaration{id = new_id()};
  declaration.insert(declaration.end(), operands.begin(), operands.end());
  add(globals, opcode, declaration);
  return id;
}

Id Writer::type(ir::Scalar scalar) {
  if (scalar == ir::Scalar::none) return type(spv::OpTypeVoid, {});
  if (scalar == ir::Scalar::boolean) return type(spv::OpTypeBool, {});
  const auto bits = static_cast<uint32_t>(ir::bits_of(scalar));
  if (bits == 64) require(ir::is_float(scalar) ? spv::CapabilityFloat64 : spv::CapabilityInt64);
  if (bits < 32) require(bits == 8 ? spv::CapabilityInt8 : spv::CapabilityInt16);
  return ir::is_float(scalar) ? type(spv::OpTypeFloat, {bits}) : type(spv::OpTypeInt, {bits, 0});
}

Id Writer::constant(ir::Scalar scalar, uint64_t bits) {
  spv::Op opcode = bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
  Words operands{type(scalar)};
  if (scalar != ir::Scalar::boolean) {
    opcode = spv::OpConstant;
    bits &= UINT64_MAX >> (64 - ir::bits_of(scalar));
    operands.push_back(static_cast<uint32_t>(bits));
    if (ir::size_of(scalar) == 8) operands.push_back(static_cast<uint32_t>(bits >> 32));
  }
  Id& id = declared_[{opcode, operands}];
  if (id != 0) return id;
  operands.insert(operands.begin() + 1, id = new_id());
  add(globals, opcode, operands);
  return id;
}

Id Writer::string(std::string_view text) {
  Id& id = declared_[{spv::OpString, with_text({}, text)}];
  if (id == 0) add(strings, spv::OpString, with_text({id = new_id()}, text));
  return id;
}

std::string Writer::finish() const {
  // Only a fixed subgroup size needs version 1.1.
  const uint32_t version =
      capabilities_.contains(spv::CapabilitySubgroupDispatch) ? 0x10100 : 0x10000;
  Words words{spv::MagicNumber, version, 0, next_id_, 0};
  for (const spv::Capability each : capabilities_) append(words, spv::OpCapability, {each});
  for (const Words& section : sections_) words.insert(words.end(), section.begin(), section.end());
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

}  // namespace knap::emitter::spirv
