#include "emit/cuda_printer.hpp"

#include <algorithm>

#include "passes/limits.hpp"

namespace knap::emitter {

using ir::Atomic;
using ir::Space;

namespace {

constexpr Spelling cuda{
    .types = {"void", "bool", "signed char", "unsigned char", "short", "unsigned short", "int",
              "unsigned", "long long", "unsigned long long", "float", "double"},
    .helper_prefix = "static __device__ __forceinline__",
    .function_prefix = "static __device__ __noinline__",
    .restrict_keyword = "__restrict__",
};

constexpr int64_t most_static_shared_bytes = int64_t{48} * 1024;

std::string_view vector_stem(Scalar type) {
  switch (type) {
    case Scalar::i32: return "int";
    case Scalar::u32: return "uint";
    case Scalar::i64: return "longlong";
    case Scalar::u64: return "ulonglong";
    default: return type == Scalar::f32 ? "float" : "double";
  }
}

/// The built-in function for a relaxed atomic, if there is one for its type.
std::string_view built_in_atomic(const Op& atomic) {
  constexpr std::array names{"",          "",          "atomicExch", "atomicCAS", "atomicAdd",
                             "atomicMin", "atomicMax", "atomicAnd",  "atomicOr",  "atomicXor"};
  const bool exists =
      ir::is_float(atomic.type) ? atomic.atomic == Atomic::add : atomic.type != Scalar::i64;
  return exists && atomic.order == std::memory_order_relaxed
             ? names[static_cast<size_t>(atomic.atomic)]
             : "";
}

std::string_view ptx_order(const Op& atomic) {
  switch (atomic.order) {
    case std::memory_order_relaxed: return "relaxed";
    case std::memory_order_acquire: return "acquire";
    case std::memory_order_release: return "release";
    default:
      return atomic.atomic == Atomic::load    ? "acquire"
             : atomic.atomic == Atomic::store ? "release"
                                              : "acq_rel";
  }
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

std::vector<std::string> cuda_flags(const ir::Module& lowered) {
  std::vector<std::string> flags;
  if (lowered.math != Math::precise)
    flags.emplace_back(lowered.math == Math::fast ? "--use_fast_math" : "--fmad=false");
  if (is_too_long_to_optimise(lowered)) flags.emplace_back("--Ofast-compile=mid");
  if (lowered.debug) flags.emplace_back("--generate-line-info");
  return flags;
}

CudaPrinter::CudaPrinter(const Job& job)
    : Printer(job, cuda),
      shared_is_dynamic_(passes::shared_bytes(module_.kernel()) > most_static_shared_bytes) {}

std::string CudaPrinter::preamble() {
  if (!shared_is_dynamic_) return "";
  return fmt::format(
      "\nextern __shared__ __align__(16) unsigned char shared_memory[];  // {} bytes\n",
      source_.dynamic_shared_bytes);
}

std::string CudaPrinter::compiler_flags() const {
  return fmt::to_string(fmt::join(cuda_flags(module_), " "));
}

std::string CudaPrinter::kernel_head() {
  const auto& threads = job_.lowered.variant.threads;
  const int size =
      module_.form.grouped ? module_.form.items_per_group() : threads[0] * threads[1] * threads[2];
  // CUDA takes one bound or the other.
  const std::string bound = module_.max_registers > 0
                                ? fmt::format("__maxnreg__({})", module_.max_registers)
                                : fmt::format("__launch_bounds__({})", size);
  return fmt::format("extern \"C\" __global__ void {}\n{}", bound, source_.entry);
}

Expr CudaPrinter::reinterpret(Scalar from, Scalar to, const Expr& value) {
  if (to == Scalar::f64) return call("__longlong_as_double", {value});
  if (to == Scalar::f32)
    return call(from == Scalar::u32 ? "__uint_as_float" : "__int_as_float", {value});
  if (from == Scalar::f32)
    return call(to == Scalar::u32 ? "__float_as_uint" : "__float_as_int", {value});
  const Expr bits = call("__double_as_longlong", {value});
  return to == Scalar::i64 ? bits : cast(type_name(to), bits);
}

Expr CudaPrinter::count_bits(Operation operation, Scalar type, const Expr& value) {
  const std::string wide = ir::size_of(type) == 8 ? "ll" : "";
  const Expr bits = operation == Operation::countr_zero ? call("__brev" + wide, {value}) : value;
  return cast(type_name(type),
              call((operation == Operation::popcount ? "__popc" : "__clz") + wide, {bits}));
}

std::string CudaPrinter::ptx_atomic(const Op& atomic, Space space) {
  const std::string type = type_name(atomic.type);
  const char in_register = ir::size_of(atomic.type) == 4 ? (ir::is_float(atomic.type) ? 'f' : 'r')
                                                         : (ir::is_float(atomic.type) ? 'd' : 'l');
  const std::string_view scope = atomic.scope == Scope::device ? "gpu" : "cta";
  const bool is_sequential = atomic.order == std::memory_order_seq_cst;
  const bool gives_value = atomic.atomic != Atomic::store;

  std::string parameters = fmt::format("const {}* p", type);
  std::string operands = gives_value ? "%0, [%1]" : "[%0]";
  std::string inputs = space == Space::shared ? "\"r\"((unsigned)__cvta_generic_to_shared(p))"
                                              : "\"l\"(__cvta_generic_to_global(p))";
  for (size_t i = 2; i < atomic.args.size(); ++i) {
    const char name = static_cast<char>('a' + i - 2);
    parameters += fmt::format(", {} {}", type, name);
    operands += fmt::format(", %{}", gives_value ? i : i - 1);
    inputs += fmt::format(", \"{}\"({})", in_register, name);
  }
  const std::string instruction =
      fmt::format("{}{}.{}.{}.{}.{} {};", is_sequential ? fmt::format("fence.sc.{}; ", scope) : "",
                  atomic.atomic == Atomic::load ? "ld"
                  : gives_value                 ? "atom"
                                                : "st",
                  ptx_order(atomic), scope, ir::name_of(space), ptx_operation(atomic), operands);
  const std::string assembly =
      fmt::format("  asm volatile(\"{}\"\n               : {} : {} : \"memory\");\n", instruction,
                  gives_value ? fmt::format("\"={}\"(old)", in_register) : "", inputs);
  const std::string name = fmt::format("atomic_{}_{}_{}_{}_{}", ir::name_of(atomic.atomic),
                                       is_sequential ? "seq_cst" : ptx_order(atomic), scope,
                                       ir::name_of(space), ir::name_of(atomic.type));
  if (!gives_value) return helper(name, "void", fmt::format("({}) {{\n{}}}", parameters, assembly));
  return helper(name, type,
                fmt::format("({}) {{\n  {} old;\n{}  return old;\n}}", parameters, type, assembly));
}

Expr CudaPrinter::atomic(Value v) {
  const Op& update = op(v);
  const Space space = op(update.args[0]).space;
  std::vector<Expr> arguments{prefix("&", element(v))};
  for (size_t i = 2; i < update.args.size(); ++i) arguments.push_back(use(update.args[i]));
  const std::string_view built_in = built_in_atomic(update);
  if (built_in.empty()) return call(ptx_atomic(update, space), arguments);
  const bool within_group = space == Space::global && update.scope != Scope::device;
  return call(fmt::format("{}{}", built_in, within_group ? "_block" : ""), arguments);
}

Expr CudaPrinter::hardware(Value v) {
  const Op& each = op(v);
  const Expr all_lanes{"~0u"};
  switch (each.code) {
    case Code::grid_id: return cast("int", {fmt::format("blockIdx.{}", "xyz"[each.index])});
    case Code::flat_local_id: return cast("int", {"threadIdx.x"});
    case Code::barrier: return {each.scope == Scope::subgroup ? "__syncwarp()" : "__syncthreads()"};
    case Code::any: return cast("bool", call("__any_sync", {all_lanes, use(each.args[0])}));
    case Code::ballot:
      return cast(type_name(each.type), call("__ballot_sync", {all_lanes, use(each.args[0])}));
    case Code::shuffle: {
      constexpr std::array names{"__shfl_sync", "__shfl_up_sync", "__shfl_down_sync",
                                 "__shfl_xor_sync"};
      return call(names[static_cast<size_t>(each.shuffle)],
                  {all_lanes, use(each.args[0]), use(each.args[1])});
    }
    case Code::atomic: return atomic(v);
    default: ir::internal_error("operation {} was not lowered for CUDA", v);
  }
}

void CudaPrinter::declare_shared(Value v) {
  const std::string type = type_name(op(v).type);
  const int64_t bytes = passes::padded_bytes(op(v));
  const std::string& name = name_value(v, "shared");
  if (!shared_is_dynamic_) {
    return line(fmt::format("__shared__ __align__(16) {} {}[{}];", type, name,
                            bytes / ir::size_of(op(v).type)));
  }
  line(fmt::format("{0}* const {1} = ({0}*)(shared_memory + {2});", type, name,
                   source_.dynamic_shared_bytes));
  source_.dynamic_shared_bytes += bytes;
}

void CudaPrinter::access_wide(Value v) {
  const Op& access = op(v);
  const size_t count = access.code == Code::load ? access.index : access.args.size() - 2;
  const std::string type = fmt::format("{}{}", vector_stem(access.type), count);
  const std::string place = element(v).text;
  if (access.code == Code::store) {
    std::vector<Expr> values;
    for (size_t i = 0; i < count; ++i) values.push_back(use(access.args[2 + i]));
    return line(fmt::format("*({}*)&{} = {};", type, place, call("make_" + type, values).text));
  }
  const std::string& name = name_value(v);
  line(fmt::format("const {0} {1} = *(const {0}*)&{2};", type, name, place));
  for (size_t i = 0; i < count; ++i) results_of(v).push_back(fmt::format("{}.{}", name, "xyzw"[i]));
}

void CudaPrinter::statement(Value v) {
  const Op& each = op(v);
  if (each.code == Code::allocate && each.space == Space::shared) return declare_shared(v);
  const bool is_wide = (each.code == Code::load && each.index > 1) ||
                       (each.code == Code::store && each.args.size() > 3);
  is_wide ? access_wide(v) : Printer::statement(v);
}

}  // namespace knap::emitter
