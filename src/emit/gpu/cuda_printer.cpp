// CUDA C++ that needs no headers.
#include "emit/gpu/dialects.hpp"
#include "emit/gpu/gpu_printer.hpp"
#include "passes/prepare/check_limits.hpp"

namespace knap::emitter {
namespace {

constexpr Spelling cuda{
    .types = {"void", "bool", "signed char", "unsigned char", "short", "unsigned short", "int",
              "unsigned", "long long", "unsigned long long", "float", "double"},
    .helper_prefix = "static __device__ __forceinline__ ",
    .function_prefix = "static __device__ __noinline__ ",
    .restrict_keyword = "__restrict__",
    .table_prefix = "static __device__ const ",
};

constexpr GpuSpelling cuda_hardware{
    .group_id = "blockIdx.{0}",
    .local_id = "threadIdx.x",
    .barrier = "__syncthreads()",
    .subgroup_barrier = "__syncwarp()",
    .any = "__any_sync(~0u, {})",
    .ballot = "__ballot_sync(~0u, {})",
    .shuffles = {"__shfl_sync(~0u, {}, {})", "__shfl_up_sync(~0u, {}, {})",
                 "__shfl_down_sync(~0u, {}, {})", "__shfl_xor_sync(~0u, {}, {})"},
    .vector_stems = {"int", "uint", "longlong", "ulonglong", "float", "double"},
    .make_vector = "make_{}({})",
    .shared_address = "(unsigned)__cvta_generic_to_shared({})",
};

class CudaPrinter final : public GpuPrinter {
 public:
  explicit CudaPrinter(const Job& job) : GpuPrinter(job, cuda, cuda_hardware) {}

 private:
  std::string preamble() override {
    if (source_.dynamic_shared_bytes == 0) return "";
    return fmt::format(
        "\nextern __shared__ __align__({}) unsigned char shared_memory[];  // {} bytes\n",
        has_swizzles_ ? ir::SlabLayout::alignment : 16, source_.dynamic_shared_bytes);
  }

  std::string compiler_flags() const override {
    return fmt::to_string(fmt::join(cuda_flags(module_), " "));
  }

  std::vector<std::string> kernel_parameters() override {
    std::vector<std::string> declarations = GpuPrinter::kernel_parameters();
    for (const Op& each : function_->ops) {
      if (!each.is(ir::TileOp::fetch_box) && !each.is(ir::TileOp::store_box)) continue;
      const ir::Parameter& view = function_->parameters[op(each.args[2]).index];
      std::string& name = tensor_maps_[{view.word, each.bits}];
      if (!name.empty()) continue;
      name = names_.take(module_.texts[view.name] + "_map");
      declare_once("tensor_map", "struct __align__(64) tensor_map { char bytes[128]; };");
      declarations.push_back("const __grid_constant__ struct tensor_map " + name);
      source_.arguments.push_back({view.word, view.type, true, each.bits});
    }
    return declarations;
  }

  std::string kernel_head() override {
    // CUDA accepts `__maxnreg__` or `__launch_bounds__`, but not both.
    const std::string bound = module_.max_registers > 0
                                  ? fmt::format("__maxnreg__({})", module_.max_registers)
                                  : fmt::format("__launch_bounds__({}{})", job_.lowered.threads(),
                                                is_arithmetic_heavy(module_.kernel()) ? ", 1" : "");
    return fmt::format("extern \"C\" __global__ void {}\n{}", bound, source_.entry);
  }

  Expr reinterpret(Scalar from, Scalar to, const Expr& value) override {
    if (to == Scalar::f64) return call("__longlong_as_double", {value});
    if (to == Scalar::f32)
      return call(from == Scalar::u32 ? "__uint_as_float" : "__int_as_float", {value});
    if (from == Scalar::f32)
      return call(to == Scalar::u32 ? "__float_as_uint" : "__float_as_int", {value});
    const Expr bits = call("__double_as_longlong", {value});
    return to == Scalar::i64 ? bits : cast(type_name(to), bits);
  }

  Expr count_bits(ScalarOp operation, Scalar type, const Expr& value) override {
    const std::string wide = ir::size_of(type) == 8 ? "ll" : "";
    const Expr bits = operation == ScalarOp::countr_zero ? call("__brev" + wide, {value}) : value;
    return cast(type_name(type),
                call((operation == ScalarOp::popcount ? "__popc" : "__clz") + wide, {bits}));
  }

  Expr atomic(Value v, std::vector<Expr> arguments) override {
    const Op& update = op(v);
    const bool is_shared = space_of(update) == ir::Space::shared;
    const bool is_built_in =
        update.order == std::memory_order_relaxed && ir::info_of(update.atomic).reads &&
        ir::info_of(update.atomic).writes &&
        (ir::is_float(update.type) ? update.atomic == ir::Atomic::add : update.type != Scalar::i64);
    if (!is_built_in || is_ptx_reduction(v)) {
      return call(ptx_atomic(v, is_shared ? "\"r\"((unsigned)__cvta_generic_to_shared(p))"
                                          : "\"l\"(__cvta_generic_to_global(p))"),
                  arguments);
    }
    constexpr std::array names{"", "", "Exch", "CAS", "Add", "Min", "Max", "And", "Or", "Xor"};
    return call(fmt::format("atomic{}{}", names[static_cast<size_t>(update.atomic)],
                            !is_shared && update.scope != Scope::device ? "_block" : ""),
                arguments);
  }

  std::string declare_shared(const Op& array, const std::string& name) override {
    if (shared_is_dynamic_) return GpuPrinter::declare_shared(array, name);
    return fmt::format("__shared__ __align__(16) {} {}[{}];", type_name(array.type), name,
                       passes::padded_bytes(array) / ir::size_of(array.type));
  }

  bool has_swizzles_ = uses([](const Op& op) { return op.overaligned; });
  bool shared_is_dynamic_ = has_swizzles_ || passes::shared_bytes(module_.kernel()) > 48 * 1024;
};

}  // namespace

bool is_arithmetic_heavy(const ir::Function& function) {
  constexpr int long_loop = 128;
  const ir::Regions regions(function);
  ir::PerValue<int> operations(function);
  for (Value v = 0; v < function.size(); ++v) {
    if (function[v].code == Opcode::tile) return true;
    const Value region = regions.parent(v);
    if (region == ir::no_value || !function[region].is_loop() || function[region].implicit)
      continue;
    if (function[v].is_arithmetic() && ir::is_float(function[v].type) &&
        ++operations[region] == long_loop)
      return true;
  }
  return false;
}

Source print_cuda(const Job& job) { return CudaPrinter(job).print(); }

std::vector<std::string> cuda_flags(const ir::Module& lowered) {
  std::vector<std::string> flags;
  if (lowered.math == Math::fast) flags.emplace_back("--use_fast_math");
  flags.emplace_back("--fmad=false");  // knap does its own contraction
  if (is_too_long_to_optimise(lowered)) flags.emplace_back("--Ofast-compile=mid");
  if (lowered.debug) flags.emplace_back("--generate-line-info");
  return flags;
}

}  // namespace knap::emitter
