#include "target/targets.hpp"

#include <algorithm>
#include <charconv>

#include "ir/errors.hpp"
#include "platform/fma.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace knap {
namespace {

constexpr int64_t kibibyte = 1024;

/// The most shared memory that a group may opt in to, from the CUDA programming guide's table of
/// compute capabilities.
int64_t cuda_shared_bytes(int arch) {
  if (arch < 70) return 48 * kibibyte;
  if (arch < 80) return 64 * kibibyte;
  if (arch == 80 || arch == 87) return 163 * kibibyte;
  return (arch >= 90 && arch < 120 ? 227 : 99) * kibibyte;
}

Target c_target(std::string_view name, Execution execution, int lanes) {
  Target target;
  target.name = name;
  target.subgroup_size = lanes;
  target.max_shared_bytes = 4096 * kibibyte;
  edit_info(target).execution = execution;
  set_driver(target, Vendor::unknown);
  return target;
}

Target cpu_target(const CpuIsa& row) {
  Target target = c_target(row.target_name, Execution::simd, row.lanes);
  detail::TargetInfo& info = edit_info(target);
  info.isa = row.isa;
  info.features.estimates_rsqrt = row.isa == Isa::x86_64_v3 || row.isa == Isa::x86_64_v4;
  info.features.has_fma = row.has_fma;
  info.features.has_faulty_fma = !row.has_fma && !platform::has_exact_fma;
  info.features.converts_float16 = row.converts_float16;
  return target;
}

}  // namespace

Target targets::portable_target(Dialect dialect, std::string name) {
  Target target{.name = std::move(name), .dialect = dialect, .knap_info = {}};
  set_driver(target, Vendor::unknown);
  detail::TargetInfo& info = edit_info(target);
  info.execution = Execution::gpu;
  Features& features = info.features;
  features.has_special_functions = true;
  features.converts_float16 = dialect == Dialect::opencl || dialect == Dialect::metal;
  features.groups_progress = features.has_all_shuffles = false;
  features.has_float_atomics = features.has_atomic_f32_add = false;
  features.has_atomic_float_min_max = false;
  target.max_shared_bytes = 32 * kibibyte;
  features.has_constant_arrays =
      dialect != Dialect::glsl && dialect != Dialect::opencl && dialect != Dialect::spirv;
  if (dialect == Dialect::glsl) {
    target.max_shared_bytes = 16 * kibibyte;
    info.limits.max_grid_x = info.limits.max_grid_yz;
    features.has_pointers = features.has_signed_remainder = features.has_fma = false;
    features.approximates_division = features.approximates_double_division = true;
    features.may_split_fma = true;
    features.f32 = features.f64 = Exactness::none;
  } else if (dialect == Dialect::metal) {
    target.subgroup_size = 32;
    target.has_double = target.has_64_bit_atomics = false;
    features.f32 = Exactness::none;
  } else {
    info.limits.max_argument_bytes = 1024;
  }
  return target;
}

Target targets::cuda_target(int arch) {
  Target target;
  target.name = fmt::format("cuda:sm_{}", arch);
  target.dialect = Dialect::cuda;
  target.cuda_arch = arch;
  target.subgroup_size = 32;
  target.max_shared_bytes = cuda_shared_bytes(arch);
  set_driver(target, Vendor::nvidia);
  detail::TargetInfo& info = edit_info(target);
  info.execution = Execution::gpu;
  info.isa = Isa::ptx;
  Features& features = info.features;
  features.saturates_float_to_int32 = features.has_min_max = true;
  features.converts_float16 = features.has_special_functions = true;
  features.has_atomic_float_min_max = false;
  features.atomic_add_flushes_denormals = true;
  features.has_ordered_atomics = arch >= 70;
  if (arch >= 80) features.matrix_unit = arch == 90 ? MatrixUnit::warpgroup : MatrixUnit::warp;
  if (arch < 70) info.limits.max_argument_bytes = 4096;
  return target;
}

Target targets::check_target(int subgroup_size) {
  // The check device poses as a GPU, so that kernels take the same paths as on a real GPU.
  Target target = c_target(fmt::format("check:{}", subgroup_size), Execution::gpu, subgroup_size);
  target.dialect = Dialect::interpreted;
  edit_info(target).has_miniature_policies = true;
  if (subgroup_size == 32) edit_info(target).features.matrix_unit = MatrixUnit::warpgroup;
  set_driver(target, Vendor::unknown);
  return target;
}

bool targets::runs_here(Isa isa) {
#ifdef __x86_64__
  // Not every compiler's __builtin_cpu_supports knows these three.
  const auto has = [](unsigned leaf, unsigned bit) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid(leaf, &a, &b, &c, &d) != 0 && (c & bit) != 0;
  };
  __builtin_cpu_init();
  static const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                         has(1, bit_F16C) && has(1, bit_MOVBE) && has(0x80000001, bit_LZCNT);
  const bool v4 = v3 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  if (isa == Isa::x86_64_v3 || isa == Isa::x86_64_v4) return isa == Isa::x86_64_v3 ? v3 : v4;
#elif defined(__aarch64__)
  if (isa == Isa::aarch64) return true;
#endif
  return isa == Isa::unknown;
}

bool targets::has_amx() {
#ifdef __x86_64__
  constexpr unsigned bfloat16_and_tiles = 1U << 22 | 1U << 24;
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 &&
         (d & bfloat16_and_tiles) == bfloat16_and_tiles;
#else
  return false;
#endif
}

std::string_view targets::native_cpu_name() {
  std::string_view best;
  for (const CpuIsa& row : cpu_isas) {
    if (runs_here(row.isa)) best = row.target_name;
  }
  return best;
}

Target Target::parse(std::string_view name, detail::Caller here) {
  if (name == "cpu") name = targets::native_cpu_name();
  for (const auto& [known, dialect] : {std::pair{"opencl", Dialect::opencl},
                                       {"spirv", Dialect::spirv},
                                       {"glsl", Dialect::glsl},
                                       {"metal", Dialect::metal}}) {
    if (name == known) return targets::portable_target(dialect, known);
  }
  if (name == "c") return c_target(name, Execution::sequential, 1);
  for (const CpuIsa& row : cpu_isas) {
    if (name == row.target_name) return cpu_target(row);
  }

  constexpr std::string_view cuda = "cuda:sm_";
  if (name.starts_with(cuda)) {
    int arch = 0;
    const auto [end, error] =
        std::from_chars(name.data() + cuda.size(), name.data() + name.size(), arch);
    if (error == std::errc{} && end == name.data() + name.size() && arch >= 60 && arch < 1000) {
      return targets::cuda_target(arch);
    }
  }
  ir::fail(here,
           "there is no target {:?}; use cuda:sm_60 or later, opencl, spirv, glsl, metal, c, cpu, "
           "cpu:x86-64-v4, cpu:x86-64-v3, cpu:aarch64 or cpu:generic",
           name);
}

}  // namespace knap
