// The assembler: arithmetic, memory and calls.
#include <spirv/unified1/OpenCL.std.h>

#include "emit/spirv/assembler.hpp"
#include "ir/evaluate.hpp"
#include "passes/prepare/check_limits.hpp"

namespace knap::emitter::spirv {

using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Space;

namespace {

constexpr uint32_t all_memory = uint32_t{spv::MemorySemanticsWorkgroupMemoryMask} |
                                spv::MemorySemanticsCrossWorkgroupMemoryMask;

/// The opcodes for unsigned integers, signed integers, floats and bools. All are `OpNop` if the
/// operation is a library function.
std::array<spv::Op, 4> opcodes_of(ScalarOp operation) {
  using namespace spv;
  switch (operation) {
    case ScalarOp::add: return {OpIAdd, OpIAdd, OpFAdd};
    case ScalarOp::sub: return {OpISub, OpISub, OpFSub};
    case ScalarOp::mul: return {OpIMul, OpIMul, OpFMul};
    case ScalarOp::div: return {OpUDiv, OpSDiv, OpFDiv};
    case ScalarOp::rem: return {OpUMod, OpSRem};
    case ScalarOp::bit_and: return {OpBitwiseAnd, OpBitwiseAnd, OpNop, OpLogicalAnd};
    case ScalarOp::bit_or: return {OpBitwiseOr, OpBitwiseOr, OpNop, OpLogicalOr};
    case ScalarOp::bit_xor: return {OpBitwiseXor, OpBitwiseXor, OpNop, OpLogicalNotEqual};
    case ScalarOp::bit_not: return {OpNot, OpNot, OpNop, OpLogicalNot};
    case ScalarOp::shl: return {OpShiftLeftLogical, OpShiftLeftLogical};
    case ScalarOp::shr: return {OpShiftRightLogical, OpShiftRightArithmetic};
    case ScalarOp::eq: return {OpIEqual, OpIEqual, OpFOrdEqual};
    case ScalarOp::ne: return {OpINotEqual, OpINotEqual, OpFUnordNotEqual};
    case ScalarOp::lt: return {OpULessThan, OpSLessThan, OpFOrdLessThan};
    case ScalarOp::le: return {OpULessThanEqual, OpSLessThanEqual, OpFOrdLessThanEqual};
    case ScalarOp::gt: return {OpUGreaterThan, OpSGreaterThan, OpFOrdGreaterThan};
    case ScalarOp::ge: return {OpUGreaterThanEqual, OpSGreaterThanEqual, OpFOrdGreaterThanEqual};
    case ScalarOp::neg: return {OpSNegate, OpSNegate, OpFNegate};
    case ScalarOp::popcount: return {OpBitCount, OpBitCount};
    case ScalarOp::bit_cast: return {OpBitcast, OpBitcast, OpBitcast};
    case ScalarOp::select: return {OpNop, OpNop, OpNop, OpSelect};
    case ScalarOp::min:
    case ScalarOp::max:
    case ScalarOp::abs:
    case ScalarOp::sqrt:
    case ScalarOp::floor:
    case ScalarOp::ceil:
    case ScalarOp::trunc:
    case ScalarOp::rint:
    case ScalarOp::countl_zero:
    case ScalarOp::countr_zero:
    case ScalarOp::convert:
    case ScalarOp::fma: break;
  }
  return {};
}

uint32_t library_function_of(ScalarOp operation) {
  switch (operation) {
    case ScalarOp::abs: return OpenCLLIB::Fabs;
    case ScalarOp::sqrt: return OpenCLLIB::Sqrt;
    case ScalarOp::floor: return OpenCLLIB::Floor;
    case ScalarOp::ceil: return OpenCLLIB::Ceil;
    case ScalarOp::trunc: return OpenCLLIB::Trunc;
    case ScalarOp::rint: return OpenCLLIB::Rint;
    case ScalarOp::fma: return OpenCLLIB::Fma;
    case ScalarOp::countl_zero: return OpenCLLIB::Clz;
    case ScalarOp::countr_zero: return OpenCLLIB::Ctz;
    default: ir::internal_error("{} was not legalised for SPIR-V", ir::name_of(operation));
  }
}

spv::Op opcode_of(const ir::Op& update) {
  using namespace spv;
  const bool is_signed = ir::is_signed(update.type);
  return std::array{OpAtomicLoad,
                    OpAtomicStore,
                    OpAtomicExchange,
                    OpAtomicCompareExchange,
                    OpAtomicIAdd,
                    is_signed ? OpAtomicSMin : OpAtomicUMin,
                    is_signed ? OpAtomicSMax : OpAtomicUMax,
                    OpAtomicAnd,
                    OpAtomicOr,
                    OpAtomicXor}[static_cast<size_t>(update.atomic)];
}

uint32_t semantics_of(std::memory_order order) {
  switch (order) {
    case std::memory_order_relaxed: return 0;
    case std::memory_order_acquire: return all_memory | spv::MemorySemanticsAcquireMask;
    case std::memory_order_release: return all_memory | spv::MemorySemanticsReleaseMask;
    case std::memory_order_acq_rel: return all_memory | spv::MemorySemanticsAcquireReleaseMask;
    default: return all_memory | spv::MemorySemanticsSequentiallyConsistentMask;
  }
}

}  // namespace

Id Assembler::convert(Id value, Scalar from, Scalar to) {
  const Id type = writer_.type(to);
  if (type == writer_.type(from)) return value;
  if (from == Scalar::boolean) {
    return instruction(
        spv::OpSelect, type,
        {value, writer_.constant(to, ir::bits_of_integer(to, 1)), writer_.constant(to, 0)});
  }
  spv::Op opcode = ir::is_signed(from) ? spv::OpSConvert : spv::OpUConvert;
  if (ir::is_float(from) && ir::is_float(to)) {
    opcode = spv::OpFConvert;
  } else if (ir::is_float(from)) {
    opcode = ir::is_signed(to) ? spv::OpConvertFToS : spv::OpConvertFToU;
  } else if (ir::is_float(to)) {
    opcode = ir::is_signed(from) ? spv::OpConvertSToF : spv::OpConvertUToF;
  }
  return instruction(opcode, type, {value});
}

Id Assembler::compute(const ir::Op& computed) {
  const Scalar from = op(computed.args[0]).type;
  if (computed.operation == ScalarOp::convert)
    return convert(ids_[computed.args[0]], from, computed.type);
  const size_t kind = from == Scalar::boolean ? 3
                      : ir::is_float(from)    ? 2
                      : ir::is_signed(from)   ? 1
                                              : 0;
  const spv::Op opcode = opcodes_of(computed.operation)[kind];
  Words operands;
  if (opcode == spv::OpNop) operands = {opencl_functions_, library_function_of(computed.operation)};
  for (const Value arg : computed.args) operands.push_back(ids_[arg]);
  return instruction(opcode == spv::OpNop ? spv::OpExtInst : opcode, writer_.type(computed.type),
                     std::move(operands));
}

Id Assembler::built_in(spv::BuiltIn which, uint32_t axis) {
  const Id size = writer_.type(Scalar::u64);
  const Id sizes = writer_.type(spv::OpTypeVector, {size, 3});
  Id& id = built_ins_[which];
  if (id == 0) {
    id = writer_.new_id();
    writer_.add(Writer::globals, spv::OpVariable,
                {writer_.pointer_type(spv::StorageClassInput, sizes), id, spv::StorageClassInput});
    writer_.add(Writer::decorations, spv::OpDecorate, {id, spv::DecorationBuiltIn, which});
    writer_.add(Writer::decorations, spv::OpDecorate, {id, spv::DecorationConstant});
  }
  const Id all = instruction(spv::OpLoad, sizes, {id});
  return convert(instruction(spv::OpCompositeExtract, size, {all, axis}), Scalar::u64, Scalar::i32);
}

Id Assembler::pointer_type(Space space, Id pointee) {
  return writer_.pointer_type(space == Space::global   ? spv::StorageClassCrossWorkgroup
                              : space == Space::shared ? spv::StorageClassWorkgroup
                                                       : spv::StorageClassFunction,
                              pointee);
}

Id Assembler::allocate(const ir::Op& array) {
  const Id element = writer_.type(array.type);
  const auto count = static_cast<uint32_t>(passes::padded_bytes(array) / ir::size_of(array.type));
  const Id type = writer_.type(spv::OpTypeArray, {element, word(count)});
  const Id id = array.space == Space::local ? variable(type) : writer_.new_id();
  if (array.space == Space::shared) {
    writer_.add(Writer::globals, spv::OpVariable,
                {pointer_type(array.space, type), id, spv::StorageClassWorkgroup});
    // LLVM-based compilers use an array's name to find the kernel that it belongs to.
    const std::string name = fmt::format("{}.shared{}", source_.entry, id);
    writer_.add(Writer::names, spv::OpName, with_text({id}, name));
  }
  writer_.add(Writer::decorations, spv::OpDecorate, {id, spv::DecorationAlignment, ir::wide_bytes});
  return id;
}

Id Assembler::pointer(Value array, Scalar type) {
  if (op(array).code == Opcode::parameter && writer_.type(type) == writer_.type(op(array).type))
    return ids_[array];
  return instruction(spv::OpBitcast, pointer_type(op(array).space, writer_.type(type)),
                     {ids_[array]});
}

// A local or shared array is indexed before it is cast. Otherwise PoCL treats it as uniform.
Id Assembler::address(const ir::Op& access) {
  const ir::Op& array = op(access.args[0]);
  const auto pointer_to = [&](Scalar type) {
    return pointer_type(array.space, writer_.type(type));
  };
  Id index = ids_[access.args[1]];
  if (array.code == Opcode::parameter) {
    return instruction(spv::OpInBoundsPtrAccessChain, pointer_to(access.type),
                       {pointer(access.args[0], access.type), index});
  }
  if (const int parts = ir::size_of(access.type) / ir::size_of(array.type); parts > 1)
    index = instruction(spv::OpIMul, writer_.type(Scalar::i32), {index, word(parts)});
  const Id element_pointer = instruction(spv::OpInBoundsAccessChain, pointer_to(array.type),
                                         {ids_[access.args[0]], index});
  if (pointer_to(access.type) == pointer_to(array.type)) return element_pointer;
  return instruction(spv::OpBitcast, pointer_to(access.type), {element_pointer});
}

Id Assembler::access(const ir::Op& access) {
  const std::span values = std::span(access.args).subspan(2);
  const auto count = std::max<uint32_t>({1, access.index, static_cast<uint32_t>(values.size())});
  const uint32_t alignment = count * ir::size_of(access.type);
  Id type = writer_.type(access.type);
  Id element_pointer = address(access);
  if (count > 1) {
    type = writer_.type(spv::OpTypeVector, {type, count});
    element_pointer = instruction(spv::OpBitcast, pointer_type(op(access.args[0]).space, type),
                                  {element_pointer});
  }
  if (access.code == Opcode::load)
    return instruction(spv::OpLoad, type,
                       {element_pointer, spv::MemoryAccessAlignedMask, alignment});
  const Id stored = count > 1 ? composite(type, values) : ids_[values[0]];
  append(body_, spv::OpStore, {element_pointer, stored, spv::MemoryAccessAlignedMask, alignment});
  return 0;
}

Id Assembler::atomic(const ir::Op& update) {
  if (ir::size_of(update.type) == 8) writer_.require(spv::CapabilityInt64Atomics);
  Words operands{address(update),
                 word(update.scope == Scope::device ? spv::ScopeDevice : spv::ScopeWorkgroup),
                 word(semantics_of(update.order))};
  if (update.atomic == ir::Atomic::compare_exchange) {
    const auto on_failure =
        update.acquires() ? std::memory_order_acquire : std::memory_order_relaxed;
    operands.insert(operands.end(), {word(semantics_of(on_failure)), ids_[update.args[3]]});
  }
  if (update.atomic != ir::Atomic::load) operands.push_back(ids_[update.args[2]]);
  if (update.atomic != ir::Atomic::store)
    return instruction(opcode_of(update), writer_.type(update.type), std::move(operands));
  append(body_, spv::OpAtomicStore, operands);
  return 0;
}

// Each lane adds its own bit. There are at most 32.
Id Assembler::ballot(Id holds) {
  const Id type = writer_.type(Scalar::u32);
  const Id lane = instruction(
      spv::OpBitwiseAnd, type,
      {built_in(spv::BuiltInLocalInvocationId, 0), word(job_.target.subgroup_size - 1)});
  const Id bit = instruction(spv::OpShiftLeftLogical, type,
                             {instruction(spv::OpSelect, type, {holds, word(1), word(0)}), lane});
  return instruction(spv::OpGroupIAdd, type,
                     {word(spv::ScopeSubgroup), spv::GroupOperationReduce, bit});
}

Id Assembler::call(const ir::Op& called) {
  const ir::Function& callee = module_.functions[called.index];
  Words operands{function_ids_[called.index]};
  for (size_t i = 0; i < called.args.size(); ++i) {
    const ir::Parameter& p = callee.parameters[i];
    operands.push_back(p.role == ir::Role::array ? pointer(called.args[i], p.type)
                                                 : ids_[called.args[i]]);
  }
  return instruction(spv::OpFunctionCall, result_type(callee), std::move(operands));
}

Id Assembler::operation(Value v) {
  const ir::Op& each = op(v);
  switch (each.code) {
    case Opcode::constant: return writer_.constant(each.type, each.bits);
    case Opcode::parameter: return parameters_[each.index];
    case Opcode::compute: return compute(each);
    case Opcode::intrinsic: {
      using namespace OpenCLLIB;
      constexpr std::array functions{Native_exp2, Native_log2,  Native_sin,
                                     Native_cos,  Native_rsqrt, Native_recip};
      return instruction(spv::OpExtInst, writer_.type(each.type),
                         {opencl_functions_, functions.at(each.index), ids_[each.args[0]]});
    }
    case Opcode::result: {
      const ir::Op& whole = op(each.args[0]);
      if (whole.code == Opcode::call && module_.functions[whole.index].results.size() == 1)
        return ids_[each.args[0]];
      return instruction(spv::OpCompositeExtract, writer_.type(each.type),
                         {ids_[each.args[0]], each.index});
    }
    case Opcode::grid_id: return built_in(spv::BuiltInWorkgroupId, each.index);
    case Opcode::opaque_zero:
      return instruction(spv::OpShiftRightLogical, writer_.type(Scalar::u32),
                         {built_in(spv::BuiltInWorkgroupId, 2 - each.index), word(31)});
    case Opcode::flat_local_id: return built_in(spv::BuiltInLocalInvocationId, 0);
    case Opcode::slot: {
      const Id slot = variable(writer_.type(each.type));
      if (!each.args.empty()) append(body_, spv::OpStore, {slot, ids_[each.args[0]]});
      return slot;
    }
    case Opcode::get:
      return instruction(spv::OpLoad, writer_.type(each.type), {ids_[each.args[0]]});
    case Opcode::set:
      append(body_, spv::OpStore, {ids_[each.args[0]], ids_[each.args[1]]});
      return 0;
    case Opcode::allocate: return allocate(each);
    case Opcode::load:
    case Opcode::streaming_store:
    case Opcode::store: return access(each);
    case Opcode::atomic: return atomic(each);
    case Opcode::barrier: {
      const Id scope =
          word(each.scope == Scope::subgroup ? spv::ScopeSubgroup : spv::ScopeWorkgroup);
      append(body_, spv::OpControlBarrier,
             {scope, scope, word(semantics_of(std::memory_order_seq_cst))});
      return 0;
    }
    case Opcode::shuffle:
      return instruction(spv::OpSubgroupShuffleINTEL, writer_.type(each.type),
                         {ids_[each.args[0]], ids_[each.args[1]]});
    case Opcode::ballot: return convert(ballot(ids_[each.args[0]]), Scalar::u32, each.type);
    case Opcode::any:
      return instruction(spv::OpGroupAny, writer_.type(each.type),
                         {word(spv::ScopeSubgroup), ids_[each.args[0]]});
    case Opcode::call: return call(each);
    case Opcode::lookup:
    case Opcode::address:
    case Opcode::bounds:
    case Opcode::views_overlap:
    case Opcode::views_aligned:
    case Opcode::launch_id:
    case Opcode::launch_count:
    case Opcode::subgroup_id:
    case Opcode::lane:
    case Opcode::assume_uniform:
    case Opcode::view_is_regular:
    case Opcode::tile:
    case Opcode::raw:
    case Opcode::print:
    case Opcode::assertion:
    case Opcode::probe:
    case Opcode::if_:
    case Opcode::else_:
    case Opcode::loop:
    case Opcode::for_:
    case Opcode::each_subgroup:
    case Opcode::end:
    case Opcode::break_:
    case Opcode::continue_:
    case Opcode::return_: break;
  }
  ir::internal_error("operation {} was not lowered for SPIR-V", v);
}

}  // namespace knap::emitter::spirv
