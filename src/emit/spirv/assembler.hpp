// Emits SPIR-V for OpenCL directly from the IR. The kernel takes the same arguments as in OpenCL C.
#pragma once

#include "emit/emit.hpp"
#include "emit/spirv/writer.hpp"
#include "ir/regions.hpp"

namespace knap::emitter::spirv {

class Assembler {
 public:
  explicit Assembler(const Job& job) : job_(job), module_(job.lowered.module) {}

  Source assemble();

 private:
  using Value = ir::Value;

  /// An open branch or loop, and the labels of its basic blocks.
  struct Region {
    Value opener;
    Id after;
    Id otherwise = 0;
    Id head = 0;
    Id latch = 0;
    Id counter = 0;
  };

  const ir::Op& op(Value v) const { return (*function_)[v]; }

  // assembler.cpp: functions and control flow.
  void assemble_function(const ir::Function& function);
  void declare_subgroups(Id kernel);
  Id result_type(const ir::Function& function);
  std::vector<Id> declare_parameters(Words& head);
  void control(Value v);
  void begin_loop(Value v);
  void end_region();
  void jump(spv::Op opcode, const Words& operands, Id next_block);
  Id instruction(spv::Op opcode, Id type, Words operands);
  Id variable(Id type);
  /// A vector or a struct of `type` that holds the values.
  Id composite(Id type, std::span<const Value> values);

  // operations.cpp: everything else.
  Id operation(Value v);
  Id compute(const ir::Op& computed);
  Id convert(Id value, ir::Scalar from, ir::Scalar to);
  Id built_in(spv::BuiltIn which, uint32_t axis);
  Id allocate(const ir::Op& array);
  Id pointer_type(ir::Space space, Id pointee);
  Id pointer(Value array, ir::Scalar type);
  Id address(const ir::Op& access);
  Id access(const ir::Op& access);
  Id atomic(const ir::Op& update);
  Id ballot(Id holds);
  Id call(const ir::Op& called);
  void touch_local_arrays();
  Id word(uint32_t value) { return writer_.constant(ir::Scalar::u32, value); }

  const Job job_;
  const ir::Module& module_;
  const bool has_barriers_ =
      module_.any_operation([](const ir::Op& each) { return each.code == ir::Opcode::barrier; });
  Writer writer_;
  Source source_;
  Id opencl_functions_ = writer_.new_id();
  std::vector<Id> function_ids_;
  std::map<spv::BuiltIn, Id> built_ins_;

  const ir::Function* function_ = nullptr;
  ir::PerValue<Id> ids_;
  std::vector<Id> parameters_;
  std::vector<Region> regions_;
  std::vector<Value> local_arrays_;
  Words variables_;
  Words body_;
};

}  // namespace knap::emitter::spirv
