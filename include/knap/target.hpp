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
  c,
  cuda,
  opencl,
  spirv,  ///< the binary form for OpenCL, which takes no raw text
  glsl,
  metal,
  interpreted,  ///< the check device, which takes no raw text
};

/// What a kernel is compiled for.
struct Target {
  /// Reads "cuda:sm_90", "opencl", "spirv", "glsl", "metal", "c", "cpu" for this machine,
  /// "cpu:x86-64-v4", "cpu:x86-64-v3" or "cpu:generic".
  static Target parse(std::string_view name,
                      detail::SourceLocation here = detail::SourceLocation::current());

  /// Such as "cuda:sm_90".
  std::string name;
  Dialect dialect = Dialect::c;
  /// The compute capability, such as 90; 0 for other dialects.
  int cuda_arch = 0;
  /// What `subgroup::size()` gives.
  int subgroup_size = 1;
  /// The most items, and the most shared memory, that one group may have.
  int max_group_size = 1024;
  int64_t max_shared_bytes = 0;
  /// A kernel that uses one of these where it is missing is refused.
  bool has_double = true;
  bool has_64_bit_atomics = true;
  /// What only knap needs to know about the target.
  std::shared_ptr<const detail::TargetInfo> knap_info;

  bool operator==(const Target& other) const;
};

/// Inside a kernel: the target that it is being traced for.
const Target& target(detail::SourceLocation here = detail::SourceLocation::current());

}  // namespace knap
