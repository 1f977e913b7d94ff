#include "ir/targets.hpp"

#include <charconv>

#include "ir/errors.hpp"

namespace knap {
namespace {

constexpr int64_t kibibyte = 1024;

/// What a group may opt in to, from the CUDA programming guide's table of compute capabilities.
int64_t cuda_shared_bytes(int arch) {
  if (arch < 80) return 64 * kibibyte;
  if (arch == 80 || arch == 87) return 163 * kibibyte;
  return (arch >= 90 && arch < 120 ? 227 : 99) * kibibyte;
}

Target c_target(std::string_view name, int lanes) {
  Target target;
  target.name = name;
  target.subgroup_size = lanes;
  target.max_shared_bytes = 1024 * kibibyte;
  target.knap_traits.execution =
      lanes == 1 ? detail::Execution::sequential : detail::Execution::simd;
  target.knap_traits.has_fma = lanes != 4;
  target.knap_traits.converts_float16 = lanes >= 8;
  return target;
}

}  // namespace

Target ir::portable_target(Dialect dialect, std::string name) {
  Target target{.name = std::move(name), .dialect = dialect, .knap_traits = {}};
  detail::Traits& traits = target.knap_traits;
  traits.execution = detail::Execution::gpu;
  traits.has_special_functions = true;
  traits.converts_float16 = dialect == Dialect::opencl || dialect == Dialect::metal;
  traits.groups_progress = traits.groups_start_in_order = traits.has_all_shuffles = false;
  traits.has_float_atomics = traits.has_atomic_f32_add = traits.has_atomic_float_min_max = false;
  traits.can_pass_own_arrays = dialect == Dialect::metal;
  target.max_shared_bytes = 32 * kibibyte;
  if (dialect == Dialect::glsl) {
    target.max_shared_bytes = 16 * kibibyte;
    traits.max_grid_x = traits.max_grid_yz;
    traits.has_little_shared_memory = true;
    traits.has_pointers = traits.has_signed_remainder = traits.has_fma = false;
    traits.fuses_only_with_reassociation = traits.rounds_carelessly = traits.approximates_division =
        true;
    traits.may_split_fma = traits.approximates_double_division = true;
    traits.f32 = traits.f64 = detail::Exactness::none;
  } else if (dialect == Dialect::metal) {
    target.subgroup_size = 32;
    target.has_double = target.has_64_bit_atomics = false;
    traits.f32 = detail::Exactness::none;
  } else {
    traits.max_argument_bytes = 1024;
  }
  return target;
}

Target ir::cuda_target(int arch) {
  Target target;
  target.name = fmt::format("cuda:sm_{}", arch);
  target.dialect = Dialect::cuda;
  target.cuda_arch = arch;
  target.subgroup_size = 32;
  target.max_shared_bytes = cuda_shared_bytes(arch);
  target.knap_traits.execution = detail::Execution::gpu;
  target.knap_traits.saturates_float_to_int32 = target.knap_traits.misreads_negated_bounds = true;
  target.knap_traits.is_misled_by_calls = true;
  target.knap_traits.has_min_max = target.knap_traits.has_inline_ptx = true;
  target.knap_traits.converts_float16 = target.knap_traits.has_special_functions = true;
  target.knap_traits.has_atomic_float_min_max = false;
  target.knap_traits.atomic_add_flushes_denormals = true;
  return target;
}

Target ir::check_target(int subgroup_size) {
  Target target = c_target(fmt::format("check:{}", subgroup_size), subgroup_size);
  target.dialect = Dialect::interpreted;
  target.knap_traits = {};
  target.knap_traits.execution =
      detail::Execution::gpu;  // kernels take the paths that they would there

  return target;
}

std::string_view ir::native_cpu_name() {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
  if (v3) return v4 ? "cpu:x86-64-v4" : "cpu:x86-64-v3";
#endif
  return "cpu:generic";
}

Target Target::parse(std::string_view name, detail::Here here) {
  if (name == "cpu") name = ir::native_cpu_name();
  for (const auto& [known, dialect] : {std::pair{"opencl", Dialect::opencl},
                                       {"spirv", Dialect::spirv},
                                       {"glsl", Dialect::glsl},
                                       {"metal", Dialect::metal}}) {
    if (name == known) return ir::portable_target(dialect, known);
  }
  if (name == "c") return c_target(name, 1);
  if (name == "cpu:generic") return c_target(name, 4);
  if (name == "cpu:x86-64-v3") return c_target(name, 8);
  if (name == "cpu:x86-64-v4") return c_target(name, 16);

  constexpr std::string_view cuda = "cuda:sm_";
  if (name.starts_with(cuda)) {
    int arch = 0;
    const auto [end, error] = std::from_chars(name.begin() + cuda.size(), name.end(), arch);
    if (error == std::errc{} && end == name.end() && arch >= 70 && arch < 1000) {
      return ir::cuda_target(arch);
    }
  }
  ir::fail(here,
           "there is no target {:?}; use cuda:sm_70 or later, opencl, spirv, glsl, metal, c, cpu, "
           "cpu:x86-64-v4, cpu:x86-64-v3 or cpu:generic",
           name);
}

}  // namespace knap
