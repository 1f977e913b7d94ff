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
  target.traits.execution = lanes == 1 ? detail::Execution::sequential : detail::Execution::simd;
  return target;
}

}  // namespace

Target ir::cuda_target(int arch) {
  Target target;
  target.name = fmt::format("cuda:sm_{}", arch);
  target.dialect = Dialect::cuda;
  target.cuda_arch = arch;
  target.subgroup_size = 32;
  target.max_shared_bytes = cuda_shared_bytes(arch);
  target.traits.execution = detail::Execution::gpu;
  target.traits.saturates_float_to_int32 = true;
  target.traits.has_min_max = true;
  target.traits.has_atomic_float_min_max = false;
  target.traits.atomic_add_flushes_denormals = true;
  return target;
}

Target ir::check_target(int subgroup_size) {
  Target target = c_target(fmt::format("check:{}", subgroup_size), subgroup_size);
  target.dialect = Dialect::interpreted;
  target.traits.execution = detail::Execution::gpu;  // kernels take the paths that they would there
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
           "there is no target {:?}; use cuda:sm_70 or later, c, cpu, cpu:x86-64-v4, "
           "cpu:x86-64-v3 or cpu:generic",
           name);
}

}  // namespace knap
