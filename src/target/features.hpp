// What a target can do, and the limits within which it does so.
#pragma once

#include <cstdint>

namespace knap {

/// Which operations on a floating-point type give exactly the result that IEEE 754 defines.
enum class Exactness : uint8_t {
  none,   ///< denormals may be flushed to zero
  basic,  ///< all operations except division, square root and fma
  full,
};

/// The fence that makes an ordered atomic order memory for the whole device.
enum class DeviceFence : uint8_t {
  none,
  built_in,
  opencl_2,  ///< atomic_work_item_fence, in OpenCL C 2.0
  opencl_3,  ///< the same function in OpenCL C 3.0
};

/// What multiplies tiles, besides multiply-adds.
enum class MatrixUnit : uint8_t {
  none,
  warp,         ///< PTX's mma.sync, with ldmatrix and cp.async
  warpgroup,    ///< those, and wgmma with tensor maps, which only sm_90a has
  cooperative,  ///< Vulkan's cooperative matrices of `float16`, with `float` accumulators
  amx,          ///< Intel's tile registers, for `bfloat16`
};

/// What a target's specification promises. Bugs of one driver belong in workarounds.hpp instead.
struct Features {
  // Scheduling.

  /// Forward progress: groups start in the order of their ids, and one that has started keeps
  /// running while later groups wait for it.
  bool groups_progress = true;
  /// A subgroup reconverges after a branch only if the kernel asks for that.
  bool must_ask_to_reconverge = false;

  // Memory.

  /// Without pointers, a shared or local array has one type and cannot be passed to a function.
  bool has_pointers = true;
  /// Whether a constant array in the source is fast at any index. glslang copies one for each
  /// access, and NVIDIA's OpenCL reads one for one lane at a time.
  bool has_constant_arrays = true;
  DeviceFence device_fence = DeviceFence::built_in;
  /// PTX has orders on its atomic instructions. Before sm_70 it has only fences.
  bool has_ordered_atomics = true;
  /// Only for a target that has 64-bit atomics at all.
  bool has_shared_64_bit_atomics = true;
  bool has_float_atomics = true;
  /// Atomic addition of `float`, which a target may have without the other float atomics.
  bool has_atomic_f32_add = true;
  bool has_atomic_float_min_max = true;
  bool atomic_add_flushes_denormals = false;
  /// If false, the only shuffle reads a 32-bit word from a given lane.
  bool has_all_shuffles = true;

  // Arithmetic.

  Exactness f32 = Exactness::full;
  Exactness f64 = Exactness::full;
  /// `fma` rounds once, and costs no more than a multiplication.
  bool has_fma = true;
  /// `fma` may be computed as a multiplication and an addition, each rounded.
  bool may_split_fma = false;
  /// `fma` is a call to the C library, which rounds more than once.
  bool has_faulty_fma = false;
  /// `float` division and square root may be off by an ulp or two.
  bool approximates_division = false;
  /// `double` division and square root may have only the precision of `float`.
  bool approximates_double_division = false;
  /// A CPU has an instruction for the first 12 bits or more of a reciprocal square root.
  bool estimates_rsqrt = false;
  /// There are instructions that approximate exp2, log2, sin, cos and the reciprocal.
  bool has_special_functions = false;
  bool converts_float16 = false;
  /// The target's `min` and `max` treat NaN and signed zeros as knap's do.
  bool has_min_max = false;
  bool has_signed_remainder = true;
  bool saturates_float_to_int32 = false;
  MatrixUnit matrix_unit = MatrixUnit::none;
  /// The rows, columns and depth of a cooperative matrix.
  uint8_t cooperative_side = 0;
  bool has_cooperative_bfloat16 = false;

  bool operator==(const Features&) const = default;
};

/// The limits that the public `Target` does not have.
struct TargetLimits {
  int64_t max_argument_bytes = 32764;
  /// On Vulkan, arguments that do not fit in this many bytes of push constants go through memory.
  int64_t max_pushed_bytes = 128;
  int64_t max_grid_x = INT32_MAX;
  int64_t max_grid_yz = 65535;

  bool operator==(const TargetLimits&) const = default;
};

}  // namespace knap
