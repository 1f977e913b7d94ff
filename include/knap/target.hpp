#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "knap/detail/here.hpp"

namespace knap {

/// The language that a kernel is emitted in, and that `raw` snippets are written in.
enum class Dialect : uint8_t {
  c,
  cuda,
  interpreted,  ///< the check device, which takes no raw text
};

namespace detail {

/// How the items of a launch meet the hardware.
enum class Execution : uint8_t {
  sequential,  // one after another
  simd,        // a subgroup is one vector register, a group is one core's job
  gpu,         // each is a hardware thread
};

/// What the passes need to know of a target, and users do not.
struct Traits {
  Execution execution = Execution::sequential;
  int64_t max_argument_bytes = 32764;
  int64_t max_grid_x = INT32_MAX;
  int64_t max_grid_yz = 65535;
  bool saturates_float_to_int32 = false;
  bool has_min_max = false;
  bool has_atomic_float_min_max = true;
  bool atomic_add_flushes_denormals = false;

  bool operator==(const Traits&) const = default;
};

}  // namespace detail

/// What a kernel is compiled for.
struct Target {
  /// Reads "cuda:sm_90", "c", "cpu" for this machine, "cpu:x86-64-v4", "cpu:x86-64-v3" or
  /// "cpu:generic".
  static Target parse(std::string_view name, detail::Here here = detail::Here::current());

  std::string name;
  Dialect dialect = Dialect::c;
  /// The compute capability, such as 90; 0 for other dialects.
  int cuda_arch = 0;
  int subgroup_size = 1;
  int max_group_size = 1024;
  int64_t max_shared_bytes = 0;
  detail::Traits traits;

  bool operator==(const Target&) const = default;
};

/// Inside a kernel: the target that it is being traced for.
const Target& target(detail::Here here = detail::Here::current());

}  // namespace knap
