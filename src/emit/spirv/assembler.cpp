// The assembler: functions and control flow.
#include "emit/spirv/assembler.hpp"

#include "emit/names.hpp"

namespace knap::emitter::spirv {

using ir::Opcode;
using ir::Scalar;

Source Assembler::assemble() {
  source_.entry = Names().take(module_.name()) + "_kernel";
  writer_.add(Writer::imports, spv::OpExtInstImport, with_text({opencl_functions_}, "OpenCL.std"));
  writer_.add(Writer::imports, spv::OpMemoryModel,
              {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
  for (const ir::Function& function : module_.functions) assemble_function(function);

  const Id kernel = function_ids_.back();
  Words entry = with_text({spv::ExecutionModelKernel, kernel}, source_.entry);
  for (const auto& [which, id] : built_ins_) entry.push_back(id);
  writer_.add(Writer::entries, spv::OpEntryPoint, entry);
  const auto threads = static_cast<uint32_t>(job_.lowered.threads());
  writer_.add(Writer::modes, spv::OpExecutionMode,
              {kernel, spv::ExecutionModeLocalSize, threads, 1, 1});
  writer_.add(Writer::modes, spv::OpExecutionMode, {kernel, spv::ExecutionModeContractionOff});
  if (module_.any_operation(&ir::Op::is_subgroup_operation)) declare_subgroups(kernel);
  constexpr uint32_t four_floats = 4 << 16 | 5;
  if (needs(job_.target, Workaround::unvectorised_items))
    writer_.add(Writer::modes, spv::OpExecutionMode,
                {kernel, spv::ExecutionModeVecTypeHint, four_floats});
  source_.text = writer_.finish();
  return std::move(source_);
}

// Intel's is the only driver that takes SPIR-V and can be told a subgroup size.
void Assembler::declare_subgroups(Id kernel) {
  for (const spv::Capability each : {spv::CapabilityGroups, spv::CapabilitySubgroupDispatch,
                                     spv::CapabilitySubgroupShuffleINTEL})
    writer_.require(each);
  writer_.add(Writer::extensions, spv::OpExtension, with_text({}, "SPV_INTEL_subgroups"));
  writer_.add(
      Writer::modes, spv::OpExecutionMode,
      {kernel, spv::ExecutionModeSubgroupSize, static_cast<uint32_t>(job_.target.subgroup_size)});
}

Id Assembler::instruction(spv::Op opcode, Id type, Words operands) {
  const Id id = writer_.new_id();
  operands.insert(operands.begin(), {type, id});
  append(body_, opcode, operands);
  return id;
}

Id Assembler::variable(Id type) {
  const Id id = writer_.new_id();
  append(variables_, spv::OpVariable,
         {writer_.pointer_type(spv::StorageClassFunction, type), id, spv::StorageClassFunction});
  return id;
}

Id Assembler::composite(Id type, std::span<const Value> values) {
  Id whole = instruction(spv::OpUndef, type, {});
  for (uint32_t i = 0; i < values.size(); ++i)
    whole = instruction(spv::OpCompositeInsert, type, {ids_[values[i]], whole, i});
  return whole;
}

Id Assembler::result_type(const ir::Function& function) {
  Words members;
  for (const Scalar type : function.results) members.push_back(writer_.type(type));
  if (members.size() > 1) return writer_.type(spv::OpTypeStruct, members);
  return members.empty() ? writer_.type(Scalar::none) : members[0];
}

std::vector<Id> Assembler::declare_parameters(Words& head) {
  const bool is_kernel = function_ == &module_.kernel();
  const std::vector<bool> is_declared = declared_parameters(*function_, is_kernel);
  const std::array restrictable{may_restrict(job_.lowered, job_.target, false),
                                may_restrict(job_.lowered, job_.target, true)};
  std::vector<Id> types;
  const auto declare = [&](Id type) {
    const Id id = writer_.new_id();
    append(head, spv::OpFunctionParameter, {types.emplace_back(type), id});
    return id;
  };
  parameters_.assign(is_declared.size(), 0);
  for (size_t i = 0; i < is_declared.size(); ++i) {
    if (!is_declared[i]) continue;
    const ir::Parameter& p = function_->parameters[i];
    const bool is_array = p.role == ir::Role::array;
    const Id type = is_array ? pointer_type(p.space, writer_.type(p.type)) : writer_.type(p.type);
    Id& id = parameters_[i] = declare(type);
    if (!is_kernel) continue;
    source_.arguments.push_back({p.word, p.type, is_array});
    if (!is_array) continue;
    if (restrictable[p.writable ? 1 : 0]) {
      writer_.add(Writer::decorations, spv::OpDecorate,
                  {id, spv::DecorationFuncParamAttr, spv::FunctionParameterAttributeNoAlias});
    }
    id = instruction(spv::OpPtrAccessChain, type, {id, declare(writer_.type(Scalar::i64))});
  }
  return types;
}

void Assembler::assemble_function(const ir::Function& function) {
  function_ = &function;
  ids_ = ir::PerValue<Id>(function);
  local_arrays_.clear();
  variables_.clear();
  body_.clear();
  Words parameters;
  Words signature = declare_parameters(parameters);
  signature.insert(signature.begin(), result_type(function));

  for (Value v = 0; v < function.size(); ++v) {
    const ir::Location where = op(v).location;
    if (job_.line_directives && where.line() != 0)
      append(body_, spv::OpLine, {writer_.string(where.file_name()), where.line(), 0});
    if (op(v).is_control_flow()) {
      control(v);
    } else {
      ids_[v] = operation(v);
      if (op(v).code == Opcode::allocate && op(v).space == ir::Space::local)
        local_arrays_.push_back(v);
    }
  }
  touch_local_arrays();
  append(body_, function.results.empty() ? spv::OpReturn : spv::OpUnreachable, {});

  const bool is_kernel = &function == &module_.kernel();
  writer_.add(Writer::code, spv::OpFunction,
              {signature[0], function_ids_.emplace_back(writer_.new_id()),
               is_kernel ? spv::FunctionControlMaskNone : spv::FunctionControlDontInlineMask,
               writer_.type(spv::OpTypeFunction, signature)});
  // rusticl can crash on a function that has no name.
  if (!is_kernel)
    writer_.add(Writer::names, spv::OpName,
                with_text({function_ids_.back()}, fmt::format("function{}", function_ids_.size())));
  writer_.add_code(parameters);
  writer_.add(Writer::code, spv::OpLabel, {writer_.new_id()});
  writer_.add_code(variables_);
  writer_.add_code(body_);
  writer_.add(Writer::code, spv::OpFunctionEnd, {});
}

void Assembler::touch_local_arrays() {
  if (!has_barriers_ || !needs(job_.target, Workaround::reread_local_arrays)) return;
  for (const Value array : local_arrays_) {
    instruction(spv::OpLoad, writer_.type(op(array).type),
                {pointer(array, op(array).type), spv::MemoryAccessVolatileMask});
  }
}

void Assembler::jump(spv::Op opcode, const Words& operands, Id next_block) {
  append(body_, opcode, operands);
  append(body_, spv::OpLabel, {next_block});
}

void Assembler::begin_loop(Value v) {
  const ir::Op& loop = op(v);
  Region& region = regions_.emplace_back(Region{
      .opener = v, .after = writer_.new_id(), .head = writer_.new_id(), .latch = writer_.new_id()});
  if (loop.code == Opcode::for_) {
    region.counter = variable(writer_.type(loop.type));
    append(body_, spv::OpStore, {region.counter, ids_[loop.args[0]]});
  }
  jump(spv::OpBranch, {region.head}, region.head);
  if (loop.code != Opcode::for_) return;
  ids_[v] = instruction(spv::OpLoad, writer_.type(loop.type), {region.counter});
  const Id goes_on = compute({.type = Scalar::boolean,
                              .operation = loop.downward ? ir::ScalarOp::gt : ir::ScalarOp::lt,
                              .args = {v, loop.args[1]}});
  const Id body = writer_.new_id();
  jump(spv::OpBranchConditional, {goes_on, body, region.after}, body);
}

void Assembler::end_region() {
  const Region region = regions_.back();
  regions_.pop_back();
  const ir::Op& opener = op(region.opener);
  if (!opener.is_loop()) {
    if (region.otherwise != 0) jump(spv::OpBranch, {region.after}, region.otherwise);
    return jump(spv::OpBranch, {region.after}, region.after);
  }
  jump(spv::OpBranch, {region.latch}, region.latch);
  if (opener.code == Opcode::for_) {
    const Id next = compute({.type = opener.type, .args = {region.opener, opener.args[2]}});
    append(body_, spv::OpStore, {region.counter, next});
  }
  jump(spv::OpBranch, {region.head}, region.after);
}

void Assembler::control(Value v) {
  const ir::Op& each = op(v);
  switch (each.code) {
    case Opcode::if_: {
      const Id body = writer_.new_id();
      regions_.push_back({v, writer_.new_id(), writer_.new_id()});
      return jump(spv::OpBranchConditional, {ids_[each.args[0]], body, regions_.back().otherwise},
                  body);
    }
    case Opcode::else_:
      return jump(spv::OpBranch, {regions_.back().after},
                  std::exchange(regions_.back().otherwise, 0));
    case Opcode::loop:
    case Opcode::for_: return begin_loop(v);
    case Opcode::end: return end_region();
    case Opcode::return_: {
      touch_local_arrays();
      if (each.args.empty()) return jump(spv::OpReturn, {}, writer_.new_id());
      const Id result = each.args.size() == 1 ? ids_[each.args[0]]
                                              : composite(result_type(*function_), each.args);
      return jump(spv::OpReturnValue, {result}, writer_.new_id());
    }
    default: {
      if (!each.is_jump()) ir::internal_error("operation {} was not lowered for SPIR-V", v);
      auto loop = regions_.rbegin();
      while (!op(loop->opener).is_loop()) ++loop;
      jump(spv::OpBranch, {each.code == Opcode::break_ ? loop->after : loop->latch},
           writer_.new_id());
    }
  }
}

}  // namespace knap::emitter::spirv
