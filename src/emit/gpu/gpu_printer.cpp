#include "emit/gpu/gpu_printer.hpp"

#include <algorithm>

#include "passes/prepare/check_limits.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {

using ir::Atomic;
using ir::Space;

namespace {

template <class... Parts>
Expr spelled(std::string_view format, const Parts&... parts) {
  return {fmt::format(fmt::runtime(format), parts...)};
}

std::string_view ptx_order(const Op& atomic) {
  if (atomic.order != std::memory_order_seq_cst) return ir::name_of(atomic.order);
  return atomic.atomic == Atomic::load    ? "acquire"
         : atomic.atomic == Atomic::store ? "release"
                                          : "acq_rel";
}

/// The operation and type suffixes of a PTX instruction, such as `add.u32`.
std::string ptx_operation(const Op& atomic) {
  const int bits = ir::bits_of(atomic.type);
  const char kind = ir::is_float(atomic.type) ? 'f' : ir::is_signed(atomic.type) ? 's' : 'u';
  switch (atomic.atomic) {
    case Atomic::load:
    case Atomic::store: return fmt::format("b{}", bits);
    case Atomic::exchange: return fmt::format("exch.b{}", bits);
    case Atomic::compare_exchange: return fmt::format("cas.b{}", bits);
    case Atomic::add: return fmt::format("add.{}{}", kind == 's' ? 'u' : kind, bits);
    case Atomic::min:
    case Atomic::max: return fmt::format("{}.{}{}", ir::name_of(atomic.atomic), kind, bits);
    default: return fmt::format("{}.b{}", ir::name_of(atomic.atomic), bits);
  }
}

}  // namespace

bool GpuPrinter::uses(bool (*test)(const Op&)) const { return module_.any_operation(test); }

std::string GpuPrinter::declare_shared(const Op& array, const std::string& name) {
  const int64_t offset = source_.dynamic_shared_bytes;
  source_.dynamic_shared_bytes += passes::padded_bytes(array);
  return fmt::format("{0} const {1} = ({0})(shared_memory + {2});",
                     pointer_type({.type = array.type, .space = Space::shared, .writable = true}),
                     name, offset);
}

// ptxas copies an empty last block into the arms of a branch, which then never meet again. This
// instruction does nothing, but keeps the block whole.
void GpuPrinter::before_return() {
  if (takes_ptx(job_.target) && needs(job_.target, Workaround::joined_returns) &&
      std::ranges::any_of(function_->ops, &Op::opens_region))
    line("asm volatile(\"pmevent.mask 0;\");");
}

void GpuPrinter::begin_kernel_body() {
  // The swizzled arrays come first, where they are aligned without gaps.
  for (const bool is_swizzled : {true, false}) {
    for (Value v = 0; v < function_->size(); ++v) {
      if (op(v).code != Opcode::allocate || op(v).space != Space::shared ||
          op(v).overaligned != is_swizzled)
        continue;
      const std::string declaration = declare_shared(op(v), name_value(v, "shared"));
      if (!declaration.empty()) line(declaration);
    }
  }
}

std::string GpuPrinter::argument_block(std::string_view block) {
  const std::vector<int> offsets = packed_offsets(source_.arguments);
  std::string members;
  for (size_t i = 0; i < signature_.size(); ++i) {
    DeclaredParameter& each = signature_[i];
    const bool is_widened = !source_.arguments[i].is_array && ir::size_of(each.parameter.type) < 4;
    members += fmt::format("  {} {};  // byte {}\n",
                           is_widened ? type_name(Scalar::u32) : each.type, each.name, offsets[i]);
    each.use = std::string(block) + each.name;
    if (is_widened) each.use = converted(each.type, {each.use}).within(Precedence::primary);
  }
  return members;
}

std::string GpuPrinter::atomic_parameters(const Op& atomic) {
  std::string parameters = pointer_type({.type = atomic.type,
                                         .space = space_of(atomic),
                                         .writable = atomic.atomic != Atomic::load}) +
                           " p";
  for (size_t i = 2; i < atomic.args.size(); ++i)
    parameters += fmt::format(", {} {}", type_name(atomic.type), i == 2 ? 'a' : 'b');
  return parameters;
}

std::string GpuPrinter::atomic_name(const Op& atomic) const {
  return fmt::format("atomic_{}_{}_{}_{}_{}", ir::name_of(atomic.atomic), ir::name_of(atomic.order),
                     atomic.scope == Scope::device ? "device" : "group",
                     ir::name_of(space_of(atomic)), ir::name_of(atomic.type));
}

bool GpuPrinter::is_ptx_reduction(Value atomic) const {
  return ir::is_arithmetic(op(atomic).atomic) && !op(atomic).acquires() &&
         nesting_->uses[atomic] == 0 &&
         needs(job_.target, Workaround::unread_atomics_as_reductions);
}

std::string GpuPrinter::ptx_atomic(Value v, std::string_view address) {
  const Op& atomic = op(v);
  const std::string type = type_name(atomic.type);
  const char in_register = ir::size_of(atomic.type) == 4 ? (ir::is_float(atomic.type) ? 'f' : 'r')
                                                         : (ir::is_float(atomic.type) ? 'd' : 'l');
  const std::string_view scope = atomic.scope == Scope::device ? "gpu" : "cta";
  const bool reduces = is_ptx_reduction(v);
  const bool gives_value = atomic.atomic != Atomic::store && !reduces;

  std::string operands = gives_value ? "%0, [%1]" : "[%0]";
  std::string inputs(address);
  for (size_t i = 2; i < atomic.args.size(); ++i) {
    operands += fmt::format(", %{}", gives_value ? i : i - 1);
    inputs += fmt::format(", \"{}\"({})", in_register, i == 2 ? 'a' : 'b');
  }
  const std::string_view verb = atomic.atomic == Atomic::load ? "ld"
                                : gives_value                 ? "atom"
                                : reduces                     ? "red"
                                                              : "st";
  std::string before =
      atomic.order == std::memory_order_seq_cst ? fmt::format("fence.sc.{}; ", scope) : "";
  std::string after;
  std::string ordering = fmt::format("{}.{}", ptx_order(atomic), scope);
  if (!features_of(job_.target).has_ordered_atomics) {
    const std::string fence = atomic.scope == Scope::device ? "membar.gl;" : "membar.cta;";
    before = atomic.releases() || atomic.order == std::memory_order_seq_cst ? fence + " " : "";
    after = atomic.acquires() ? " " + fence : "";
    ordering = verb == "ld" || verb == "st" ? "volatile" : scope;
  }
  const std::string assembly = fmt::format(
      "  asm volatile(\"{}{}.{}.{}.{} {};{}\"\n               : {} : {} : \"memory\");\n", before,
      verb, ordering, ir::name_of(space_of(atomic)), ptx_operation(atomic), operands, after,
      gives_value ? fmt::format("\"={}\"(old)", in_register) : "", inputs);
  const std::string body =
      gives_value ? fmt::format("  {} old;\n{}  return old;\n", type, assembly) : assembly;
  return helper((reduces ? "unread_" : "") + atomic_name(atomic), gives_value ? type : "void",
                fmt::format("({}) {{\n{}}}", atomic_parameters(atomic), body));
}

Expr GpuPrinter::ptx_intrinsic(const Op& intrinsic) {
  constexpr std::array instructions{"ex2.approx.ftz.f32",
                                    "lg2.approx.ftz.f32",
                                    "sin.approx.ftz.f32",
                                    "cos.approx.ftz.f32",
                                    "rsqrt.approx.f32",
                                    "rcp.approx.ftz.f32",
                                    "cvt.f32.f16",
                                    "cvt.rn.f16.f32",
                                    "cvt.rn.bf16.f32",
                                    "add.rn.f16",
                                    "sub.rn.f16",
                                    "mul.rn.f16",
                                    "",
                                    "cvt.rn.f16x2.f32",
                                    "cvt.rn.bf16x2.f32",
                                    "mul.hi.u32"};
  const bool flushes = intrinsic.intrinsic() == ir::Intrinsic::rsqrt && module_.math == Math::fast;
  const Scalar from = op(intrinsic.args[0]).type;
  const auto in_register = [](Scalar type) {
    return type == Scalar::f32 ? 'f' : type == Scalar::u32 ? 'r' : 'h';
  };
  const bool takes_two = intrinsic.args.size() == 2;
  const std::string rest = fmt::format(
      "({0} a{1}) {{\n  {2} r;\n  asm(\"{3} %0, %1{4};\" : \"={5}\"(r) : \"{6}\"(a){7});\n  return "
      "r;\n}}",
      type_name(from), takes_two ? fmt::format(", {} b", type_name(from)) : "",
      type_name(intrinsic.type), flushes ? "rsqrt.approx.ftz.f32" : instructions[intrinsic.index],
      takes_two ? ", %2" : "", in_register(intrinsic.type), in_register(from),
      takes_two ? fmt::format(", \"{}\"(b)", in_register(from)) : "");
  std::vector<Expr> operands;
  for (const Value arg : intrinsic.args) operands.push_back(use(arg));
  return call(helper(fmt::format("native_{}_ptx", ir::name_of(intrinsic.intrinsic())),
                     type_name(intrinsic.type), rest),
              operands);
}

// Pairs of 16-bit scalars may also be accessed as words, so `may_alias` must turn off type-based
// alias analysis.
Expr GpuPrinter::element(Value access) {
  const Op& accessed = op(access);
  if (ir::size_of(accessed.type) != 2 || !features_of(job_.target).has_pointers ||
      !is_writable(accessed.args[0]))
    return Printer::element(access);
  const std::string name = fmt::format("aliased_{}", ir::name_of(accessed.type));
  declare_once(name, fmt::format("typedef {} __attribute__((may_alias)) {};",
                                 type_name(accessed.type), name));
  return {fmt::format("(({}{}*){})[{}]", spelling_.spaces[static_cast<size_t>(space_of(accessed))],
                      name, pointer(accessed.args[0], accessed.type).text,
                      use(accessed.args[1]).text)};
}

Expr GpuPrinter::target_operation(Value v) {
  const Op& each = op(v);
  const auto typed = [&](const Expr& value) { return converted(type_name(each.type), value); };
  switch (each.code) {
    case Opcode::intrinsic:
      if (takes_ptx(job_.target)) return ptx_intrinsic(each);
      return spelled(gpu_.intrinsics[each.index], use(each.args[0]).text);
    case Opcode::opaque_zero: {
      const char axis = "zy"[each.index];
      if (!takes_ptx(job_.target))
        return typed(
            {fmt::format("({} >> 31)", spelled(gpu_.group_id, axis, 2 - each.index).text)});
      const std::string body = fmt::format(
          "() {{\n  int r;\n  asm(\"mov.u32 %0, %%nctaid.{}; shr.u32 %0, %0, 31;\" : \"=r\"(r));\n "
          " return r;\n}}",
          axis);
      return typed(call(helper(fmt::format("hidden_zero_{}", axis), "int", body), {}));
    }
    case Opcode::grid_id: return typed(spelled(gpu_.group_id, "xyz"[each.index], each.index));
    case Opcode::flat_local_id: return typed(spelled(gpu_.local_id));
    case Opcode::barrier:
      return spelled(each.scope == Scope::subgroup ? gpu_.subgroup_barrier : gpu_.barrier);
    case Opcode::any: return typed(spelled(gpu_.any, use(each.args[0]).text));
    case Opcode::ballot: return typed(spelled(gpu_.ballot, use(each.args[0]).text));
    case Opcode::shuffle:
      return spelled(gpu_.shuffles[static_cast<size_t>(each.shuffle)], use(each.args[0]).text,
                     use(each.args[1]).text);
    case Opcode::atomic: {
      std::vector<Expr> arguments{address(v)};
      for (const Value operand : std::span(each.args).subspan(2)) arguments.push_back(use(operand));
      return atomic(v, std::move(arguments));
    }
    default: ir::internal_error("operation {} was not lowered for a GPU", v);
  }
}

std::string GpuPrinter::wide_element(Value access, const std::string& vector) {
  return fmt::format("*({}{}{}*){}", spelling_.spaces[static_cast<size_t>(space_of(op(access)))],
                     op(access).code == Opcode::load ? "const " : "", vector, address(access).text);
}

void GpuPrinter::access_wide(Value v) {
  const Op& access = op(v);
  const size_t count = access.code == Opcode::load ? access.index : access.args.size() - 2;
  const auto stem = static_cast<size_t>(access.type) - static_cast<size_t>(Scalar::i32);
  const std::string vector = fmt::format("{}{}", gpu_.vector_stems[stem], count);
  const std::string lvalue = wide_element(v, vector);
  if (access.code == Opcode::store) {
    std::vector<std::string> values;
    for (size_t i = 0; i < count; ++i) values.push_back(use(access.args[2 + i]).text);
    const std::string list = fmt::to_string(fmt::join(values, ", "));
    return line(fmt::format("{} = {};", lvalue, spelled(gpu_.make_vector, vector, list).text));
  }
  const std::string& name = name_value(v);
  line(fmt::format("const {} {} = {};", vector, name, lvalue));
  for (size_t i = 0; i < count; ++i) results_of(v).push_back(fmt::format("{}.{}", name, "xyzw"[i]));
}

void GpuPrinter::statement(Value v) {
  const Op& each = op(v);
  if (each.code == Opcode::allocate && each.space == Space::shared) return;
  if (each.code == Opcode::tile) return tile_operation(v);
  each.is_wide() ? access_wide(v) : Printer::statement(v);
}

}  // namespace knap::emitter
