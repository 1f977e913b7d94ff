// The Metal Shading Language, version 3.2.
#include "emit/gpu/dialects.hpp"
#include "emit/gpu/gpu_printer.hpp"
#include "passes/prepare/check_limits.hpp"

namespace knap::emitter {
namespace {

constexpr Spelling metal{
    .types = {"void", "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
              "float", "double"},
    .helper_prefix = "static inline ",
    .function_prefix = "static __attribute__((noinline)) ",
    .restrict_keyword = "",
    .spaces = {"", "device ", "threadgroup ", "thread "},
    .long_suffix = "l",
    .float_function_suffix = "",
    .table_prefix = "constant ",
    .reserved_words =
        "arguments assert bfloat clz coherent constant ctz device fragment grid_position "
        "half kernel mem_flags memory_order_relaxed memory_order_seq_cst metal "
        "object_data popcount ray_data simdgroup_barrier stage_in thread thread_index "
        "thread_scope_device threadgroup threadgroup_barrier threadgroup_imageblock "
        "vertex",
};

constexpr GpuSpelling metal_hardware{
    .group_id = "grid_position.{0}",
    .local_id = "thread_index",
    .barrier = "threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup)",
    .subgroup_barrier = "simdgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup)",
    .any = "simd_any({})",
    .ballot = "simd_vote::vote_t(simd_ballot({}))",
    .shuffles = {"simd_shuffle({}, ushort({}))"},
    .vector_stems = {"int", "uint", "long", "ulong", "float", "double"},
    .make_vector = "{}({})",
    .intrinsics = {"fast::exp2({})", "fast::log2({})", "fast::sin({})", "fast::cos({})",
                   "fast::rsqrt({})", "fast::divide(1.0f, {})", "float(as_type<half>(ushort({})))",
                   "as_type<ushort>(half({}))"},
};

/// Other groups see a plain write only through a coherent pointer, however the write is ordered.
Spelling metal_spelling(const ir::Module& module) {
  Spelling spelling = metal;
  if (module.any_operation([](const Op& op) { return op.acquires() || op.releases(); }))
    spelling.spaces[static_cast<size_t>(ir::Space::global)] = "coherent(device) device ";
  return spelling;
}

class MetalPrinter final : public GpuPrinter {
 public:
  explicit MetalPrinter(const Job& job)
      : GpuPrinter(job, metal_spelling(job.lowered.module), metal_hardware) {}

 private:
  std::string preamble() override {
    return fmt::format(
        "// Dispatch groups of {} threads, with {} bytes of threadgroup memory at index 0.\n"
        "\n#include <metal_stdlib>\nusing namespace metal;\n",
        job_.lowered.threads(), source_.dynamic_shared_bytes);
  }

  std::string compiler_flags() const override {
    return fmt::format(
        "-std=metal3.2 -fmetal-math-mode=safe -ffp-contract=off -fmetal-math-fp32-functions={}",
        module_.math == Math::fast ? "fast" : "precise");
  }

  std::string kernel_head() override {
    return fmt::format("[[max_total_threads_per_threadgroup({})]]\nkernel void {}",
                       job_.lowered.threads(), source_.entry);
  }

  std::vector<std::string> kernel_parameters() override {
    declare_before(fmt::format("\nstruct Arguments {{\n{}}};\n", argument_block("arguments.")));
    return {"constant Arguments& arguments [[buffer(0)]]",
            "threadgroup uchar* shared_memory [[threadgroup(0)]]",
            "uint3 grid_position [[threadgroup_position_in_grid]]",
            "uint thread_index [[thread_index_in_threadgroup]]"};
  }

  Expr reinterpret(Scalar, Scalar to, const Expr& value) override {
    return call(fmt::format("as_type<{}>", type_name(to)), {value});
  }

  Expr count_bits(ScalarOp operation, Scalar, const Expr& value) override {
    return call(operation == ScalarOp::popcount      ? "popcount"
                : operation == ScalarOp::countl_zero ? "clz"
                                                     : "ctz",
                {value});
  }

  // Metal's atomics are all relaxed, and its compare-exchange may fail spuriously.
  Expr atomic(Value v, std::vector<Expr> arguments) override {
    using ir::Atomic;
    const Op& update = op(v);
    const std::string type = type_name(update.type);
    const std::string place = fmt::format(
        "({}atomic_{}*)p", spelling_.spaces[static_cast<size_t>(space_of(update))], type);
    const std::string verb = (ir::is_arithmetic(update.atomic) ? "fetch_" : "") +
                             std::string(ir::name_of(update.atomic));
    std::string work = fmt::format("atomic_{}_explicit({}{}, memory_order_relaxed);", verb, place,
                                   update.atomic == Atomic::load ? "" : ", a");
    if (update.atomic == Atomic::compare_exchange) {
      work = fmt::format(
          "{} old = a;\n  while (!atomic_compare_exchange_weak_explicit({}, &old, b, "
          "memory_order_relaxed, memory_order_relaxed) && old == a) {{}}",
          type, place);
    } else if (update.atomic != Atomic::store) {
      work = fmt::format("const {} old = {}", type, work);
    }
    const std::string_view fence =
        update.order == std::memory_order_relaxed
            ? ""
            : "  atomic_thread_fence(mem_flags::mem_device | mem_flags::mem_threadgroup, "
              "memory_order_seq_cst, thread_scope_device);\n";
    return call(
        helper(atomic_name(update), type,
               fmt::format("({0}) {{\n{1}  {2}\n{1}  return {3};\n}}", atomic_parameters(update),
                           fence, work, update.atomic == Atomic::store ? "a" : "old")),
        arguments);
  }
};

}  // namespace

Source print_metal(const Job& job) { return MetalPrinter(job).print(); }

}  // namespace knap::emitter
