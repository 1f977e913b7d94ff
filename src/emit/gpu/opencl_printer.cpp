// OpenCL C 1.2. That version has no subgroups, so they come from PTX, from AMD's built-in
// functions or from Intel's extension.
#include "emit/gpu/dialects.hpp"
#include "emit/gpu/gpu_printer.hpp"
#include "passes/prepare/check_limits.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {
namespace {

constexpr Spelling opencl{
    .types = {"void", "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
              "float", "double"},
    .helper_prefix = "static inline ",
    .function_prefix = "static __attribute__((noinline)) ",
    .restrict_keyword = "restrict",
    .spaces = {"", "__global ", "__local ", ""},
    .long_suffix = "l",
    .float_function_suffix = "",
    .aligned_bytes = "__attribute__((aligned(8))) ",
    .reserved_words =
        "addrspace_cast barrier clz complex constant device_fence generic get_group_id "
        "get_local_id global half imaginary kernel local mem_fence pipe popcount quad "
        "read_only read_write uniform vec_step write_only",
};

constexpr GpuSpelling with_intel_subgroups{
    .group_id = "get_group_id({1})",
    .local_id = "get_local_id(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .subgroup_barrier = "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .any = "sub_group_any({})",
    .ballot = "sub_group_reduce_add((uint)({}) << get_sub_group_local_id())",
    .shuffles = {"intel_sub_group_shuffle({}, {})"},
    .vector_stems = {"int", "uint", "long", "ulong", "float", "double"},
    .make_vector = "({})({})",
    .intrinsics = {"native_exp2({})", "native_log2({})", "native_sin({})", "native_cos({})",
                   "native_rsqrt({})", "native_recip({})", "native_from_half({})",
                   "native_to_half({})"},
};

constexpr GpuSpelling with_helpers = [] {
  GpuSpelling spelling = with_intel_subgroups;
  spelling.subgroup_barrier = "sub_group_wait()";
  spelling.any = "(sub_group_bits({}) != 0)";
  spelling.ballot = "sub_group_bits({})";
  spelling.shuffles = {"sub_group_read({}, {})"};
  spelling.shared_address = "(uint)(size_t){}";
  return spelling;
}();

constexpr std::string_view ptx_subgroups = R"(
static inline void sub_group_wait(void) { asm volatile("bar.warp.sync -1;" ::: "memory"); }
static inline uint sub_group_bits(int holds) {
  uint bits;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
               : "=r"(bits) : "r"(holds));
  return bits;
}
static inline uint sub_group_read(uint value, int lane) {
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
  return value;
}
)";

// `{0}` is the number of lanes. Comparison 33 is "not equal", and older compilers have no other
// ballot. A permute counts its lanes in bytes.
constexpr std::string_view amd_subgroups = R"(
static inline void sub_group_wait(void) {{
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}}
static inline ulong sub_group_bits(int holds) {{ return __builtin_amdgcn_uicmp(holds, 0, 33); }}
static inline uint sub_group_read(uint value, int lane) {{
  return __builtin_amdgcn_ds_bpermute((lane & ({0} - 1)) * 4, value);
}}
)";

constexpr std::string_view half_conversions = R"(
static inline float native_from_half(ushort a) { return vload_half(0, (const half*)&a); }
static inline ushort native_to_half(float a) { ushort r; vstore_half_rte(a, 0, (half*)&r); return r; }
)";

// On GPUs, mem_fence has only the scope of a group, so a device-wide fence is used where available.
constexpr std::string_view device_fence = R"(
static inline void device_fence(void) {
#if defined(__AMDGCN__)
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
#elif __OPENCL_C_VERSION__ >= 200
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
#endif
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
)";

bool orders_the_device(const Op& op) {
  return op.code == Opcode::atomic && op.order != std::memory_order_relaxed &&
         op.scope == Scope::device;
}

class OpenClPrinter final : public GpuPrinter {
 public:
  explicit OpenClPrinter(const Job& job)
      : GpuPrinter(job, opencl,
                   info_of(job.target).isa != Isa::unknown ? with_helpers : with_intel_subgroups) {}

 private:
  bool uses_subgroups() const {
    return uses([](const Op& op) { return op.is_subgroup_operation(); });
  }

  std::string preamble() override {
    std::string text;
    const auto enable = [&](std::string_view extension) {
      text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
    };
    if (uses([](const Op& op) { return op.type == Scalar::f64; })) enable("cl_khr_fp64");
    if (uses([](const Op& op) { return op.code == Opcode::atomic && ir::size_of(op.type) == 8; })) {
      enable("cl_khr_int64_base_atomics");
      enable("cl_khr_int64_extended_atomics");
    }
    text += "#pragma OPENCL FP_CONTRACT OFF\n";
    if (takes_ptx(job_.target) && uses_subgroups()) text += ptx_subgroups;
    if (info_of(job_.target).isa == Isa::amdgcn && uses_subgroups())
      text += fmt::format(amd_subgroups, job_.target.subgroup_size);
    if (!takes_ptx(job_.target) && module_.any_operation(&Op::is_half_intrinsic))
      text += half_conversions;
    if (!takes_ptx(job_.target) && uses(orders_the_device)) text += device_fence;
    return text;
  }

  std::string compiler_flags() const override {
    return opencl_flags(job_.target, module_, !is_too_long_to_optimise(module_));
  }

  std::string kernel_head() override {
    // ptxas ignores the flag that sets a register limit if the kernel declares its group size.
    if (takes_ptx(job_.target) &&
        (module_.max_registers > 0 || is_arithmetic_heavy(module_.kernel())))
      return "__kernel void " + source_.entry;
    const std::string lanes =
        needs(job_.target, Workaround::unvectorised_items) ? ", vec_type_hint(float4)"
        : uses_subgroups() && info_of(job_.target).isa == Isa::unknown
            ? fmt::format(", intel_reqd_sub_group_size({})", job_.target.subgroup_size)
            : "";
    return fmt::format("__kernel __attribute__((reqd_work_group_size({}, 1, 1){}))\nvoid {}",
                       job_.lowered.threads(), lanes, source_.entry);
  }

  // An OpenCL sub-buffer must be aligned, so a view is passed as its whole buffer and an offset in
  // scalars.
  std::vector<std::string> kernel_parameters() override {
    std::vector<std::string> declarations;
    for (const DeclaredParameter& each : signature_) {
      declarations.push_back(each.type + " " + each.name);
      if (each.parameter.role != ir::Role::array) continue;
      const std::string offset = names_.take(each.name + "_offset");
      declarations.back() += ", long " + offset;
      first_lines_.push_back(fmt::format("{} += {};", each.name, offset));
    }
    return declarations;
  }

  void begin_kernel_body() override {
    for (const std::string& text : first_lines_) line(text);
    GpuPrinter::begin_kernel_body();
  }

  std::string declare_shared(const Op& array, const std::string& name) override {
    return fmt::format("__local {} {}[{}] __attribute__((aligned(16)));", type_name(array.type),
                       name, passes::padded_bytes(array) / ir::size_of(array.type));
  }

  Expr reinterpret(Scalar, Scalar to, const Expr& value) override {
    return call("as_" + type_name(to), {value});
  }

  Expr count_bits(ScalarOp operation, Scalar type, const Expr& value) override {
    if (operation == ScalarOp::popcount) return call("popcount", {value});
    if (operation == ScalarOp::countl_zero) return call("clz", {value});
    const std::string word = type_name(ir::unsigned_of_size(ir::size_of(type)));
    return call(helper(fmt::format("countr_zero_{}", ir::name_of(type)), type_name(type),
                       fmt::format("({} a) {{ return popcount(~a & (a - 1)); }}", word)),
                {value});
  }

  // OpenCL 1.2 has only relaxed read-modify-writes. A load is therefore an `or` with 0, and an
  // ordered atomic has a fence on each side.
  Expr atomic(Value v, std::vector<Expr> arguments) override {
    const Op& update = op(v);
    const bool is_shared = space_of(update) == ir::Space::shared;
    if (takes_ptx(job_.target))
      return call(ptx_atomic(v, is_shared ? "\"r\"((uint)(size_t)p)" : "\"l\"(p)"), arguments);

    constexpr std::array verbs{"or",  "xchg", "xchg", "cmpxchg", "add",
                               "min", "max",  "and",  "or",      "xor"};
    const std::string function =
        fmt::format("{}_{}", ir::size_of(update.type) == 8 ? "atom" : "atomic",
                    verbs[static_cast<size_t>(update.atomic)]);
    const bool is_load = update.atomic == ir::Atomic::load;
    if (update.order == std::memory_order_relaxed && !is_load) return call(function, arguments);

    const std::string type = type_name(update.type);
    const std::string operands =
        is_load
            ? fmt::format(
                  "({})p, ({})0",
                  pointer_type({.type = update.type, .space = space_of(update), .writable = true}),
                  type)
        : update.args.size() == 3 ? "p, a"
                                  : "p, a, b";
    const std::string_view fence =
        update.order == std::memory_order_relaxed ? ""
        : orders_the_device(update)               ? "  device_fence();\n"
                                    : "  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";
    return call(helper(atomic_name(update), type,
                       fmt::format("({0}) {{\n{1}  const {2} old = {3}({4});\n{1}  return old;\n}}",
                                   atomic_parameters(update), fence, type, function, operands)),
                arguments);
  }

  std::vector<std::string> first_lines_;
};

}  // namespace

Source print_opencl(const Job& job) { return OpenClPrinter(job).print(); }

std::string opencl_flags(const Target& target, const ir::Module& module, bool is_optimised) {
  using enum DeviceFence;
  const auto fence =
      module.any_operation(orders_the_device) ? features_of(target).device_fence : none;
  std::string flags = fmt::format("-cl-std=CL{}", fence == opencl_3   ? "3.0"
                                                  : fence == opencl_2 ? "2.0"
                                                                      : "1.2");
  if (module.math == Math::fast) {
    flags += " -cl-denorms-are-zero";
  } else if (features_of(target).f32 == Exactness::full) {
    flags += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  if (!is_optimised) flags += " -cl-opt-disable";
  if (takes_ptx(target)) {
    // A multiprocessor has four register files, among which a group's warps are shared out.
    const int64_t fitting = 512 / ir::divide_up(module.form.items_per_group(), 128) / 8 * 8;
    flags += fmt::format(
        " -cl-nv-maxrregcount={}",
        std::min<int64_t>(fitting, module.max_registers > 0 ? module.max_registers : 255));
  }
  return flags;
}

}  // namespace knap::emitter
