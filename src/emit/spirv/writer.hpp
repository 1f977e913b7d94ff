// The words of a SPIR-V module: its ids, its sections, and the types and constants in it.
#pragma once

#include <array>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

#include "ir/types.hpp"

namespace knap::emitter::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

void append(Words& section, spv::Op opcode, const Words& operands);
/// Returns `operands` followed by `text` as a SPIR-V string literal.
Words with_text(Words operands, std::string_view text);

class Writer {
 public:
  /// In the order that a module must have them.
  enum Section : uint8_t {
    extensions,
    imports,
    entries,
    modes,
    strings,
    names,
    decorations,
    globals,
    code
  };

  Id new_id() { return next_id_++; }
  void add(Section section, spv::Op opcode, const Words& operands) {
    append(sections_[section], opcode, operands);
  }
  void add_code(const Words& words);
  void require(spv::Capability capability) { capabilities_.insert(capability); }

  /// Types, constants and strings are declared once. Integers have no sign; their operations do.
  Id type(spv::Op opcode, const Words& operands);
  Id type(ir::Scalar scalar);
  Id pointer_type(spv::StorageClass storage, Id pointee) {
    return type(spv::OpTypePointer, {storage, pointee});
  }
  Id constant(ir::Scalar scalar, uint64_t bits);
  Id string(std::string_view text);

  std::string finish() const;

 private:
  Id next_id_ = 1;
  std::set<spv::Capability> capabilities_{spv::CapabilityAddresses, spv::CapabilityKernel};
  std::array<Words, code + 1> sections_;
  std::map<std::pair<spv::Op, Words>, Id> declared_;
};

}  // namespace knap::emitter::spirv
