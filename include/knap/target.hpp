// `Target`, which describes what a kernel is compiled for.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "knap/detail/source_location.hpp"

namespace knap {

namespace detail {
struct TargetInfo;
}

/// The language that a kernel is emitted in, and that `raw` snippets are written in.
enum class Dialect : uint8_t {
  c,            ///< C, which `cpu` runs.
  cuda,         ///< CUDA C++.
  opencl,       ///< OpenCL C.
  spirv,        ///< OpenCL's binary form, which takes no raw text.
  glsl,         ///< Vulkan's compute shaders.
  metal,        ///< Apple's shading language, for `emit` only.
  interpreted,  ///< The check device, which takes no raw text.
};

/// The language, limits and features that a kernel is compiled for.
struct Target {
  /// The target of this name, for `emit`. The names are "cuda:sm_90" and similar, "opencl",
  /// "spirv", "glsl", "metal", "c", "cpu:x86-64-v4", "cpu:x86-64-v3", "cpu:aarch64", "cpu:generic",
  /// and "cpu" for this machine. Throws for any other name.
  static Target parse(std::string_view name, detail::Caller here = {});

  /// The name, such as "cuda:sm_90".
  std::string name;
  /// The language of the generated source.
  Dialect dialect = Dialect::c;
  /// The CUDA compute capability, such as 90, or 0 for other dialects.
  int cuda_arch = 0;
  /// The number of lanes in a subgroup.
  int subgroup_size = 1;
  /// The most work-items in a work-group.
  int max_group_size = 1024;
  /// The most bytes of shared memory in a work-group.
  int64_t max_shared_bytes = 0;
  /// Whether kernels may use `double`. If not, launching one that does throws.
  bool has_double = true;
  /// Whether kernels may use atomics on 64-bit elements. If not, launching one that does throws.
  bool has_64_bit_atomics = true;
  /// For knap's own use.
  std::shared_ptr<const detail::TargetInfo> knap_info;

  /// Whether both describe the same target, with the same limits and features.
  bool operator==(const Target& other) const;
};

/// The target for which the current kernel is being traced. Throws outside a kernel.
const Target& target(detail::Caller here = {});

}  // namespace knap
