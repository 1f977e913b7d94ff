#pragma once

#include <cstdint>

namespace knap::detail {

/// How the items of a launch meet the hardware.
enum class Execution : uint8_t {
  sequential,  // one after another
  simd,        // a subgroup is one vector register, a group is one core's job
  gpu,         // each is a hardware thread
};

/// Which of a float type's operations can be had exactly as IEEE 754 gives them.
enum class Exactness : uint8_t {
  none,   // denormals may flush
  basic,  // all but division, square root and fma
  full,
};

/// What orders memory for the whole device, beside an ordered atomic.
enum class DeviceFence : uint8_t {
  none,
  built_in,
  opencl_2,  // atomic_work_item_fence, in OpenCL C 2.0
  opencl_3,  // the same in OpenCL C 3.0
};

/// What knap needs to know of a target, and users do not.
struct Traits {
  Execution execution = Execution::sequential;
  int64_t max_argument_bytes = 32764;
  /// On Vulkan, more than this many bytes of arguments go through memory.
  int64_t max_pushed_bytes = 128;
  int64_t max_grid_x = INT32_MAX;
  int64_t max_grid_yz = 65535;
  /// A group that has started goes on, however long later ones wait for it.
  bool groups_progress = true;

  /// Groups start in the order of their numbers, so one may wait for a lower one without a ticket.
  bool groups_start_in_order = true;
  /// Without pointers, shared and local arrays have one type.
  bool has_pointers = true;
  /// GLSL cannot give a shared or local array to a function, and PoCL loses track of it.
  bool can_pass_own_arrays = true;
  bool needs_closing_barriers = false;
  /// All groups on a multiprocessor get little more shared memory than two may ask for.
  bool has_little_shared_memory = false;
  bool has_inline_ptx = false;
  bool converts_float16 = false;
  /// `fma` is rounded once, and costs no more than a product.
  bool has_fma = true;
  /// Its `fma` may be a product and then a sum, each rounded.
  bool may_split_fma = false;
  /// It has instructions that approximate exp2, log2, sin, cos and reciprocals.
  bool has_special_functions = false;
  bool has_min_max = false;
  bool has_signed_remainder = true;
  /// It may lose the sign of a zero, round a tie the wrong way, or merge two conversions.
  bool rounds_carelessly = false;
  /// It may leave a fraction on a `double` above 2^24.
  bool misrounds_large_doubles = false;
  /// Its quotients and square roots of floats may be off by an ulp or two.
  bool approximates_division = false;
  /// Those of doubles may have only a float's precision.
  bool approximates_double_division = false;
  /// All the loops of a subgroup share 65,535 rounds, after which each ends early.
  bool caps_loops = false;
  /// Its relaxed atomics are ordered already, and an ordered one waits as a barrier does.
  bool takes_ordered_atomics_for_barriers = false;

  DeviceFence device_fence = DeviceFence::built_in;
  /// It gets a comparison wrong if it can see that one side was widened to 64 bits.
  bool miscompares_widened_integers = false;
  /// Its compiler aborts if it sees that the operand of an atomic was a `double`.
  bool aborts_on_bits_of_doubles = false;
  /// A loop with a negated bound may get the wrong rounds.
  bool misreads_negated_bounds = false;
  /// Lanes that have left a loop over an atomic may spoil it, if the kernel makes calls.
  bool is_misled_by_calls = false;
  /// It may get a product with 0 or 1 wrong, or the bit count of a widened byte.
  bool misoptimises_narrow_values = false;
  bool saturates_float_to_int32 = false;
  /// Or else there is one shuffle: of a 32-bit word, from a given lane.
  bool has_all_shuffles = true;
  /// A subgroup comes together again after a branch only if the kernel asks for it.
  bool must_ask_to_reconverge = false;
  /// It may cancel `(x + c) - c`, even when told not to reassociate.
  bool fuses_only_with_reassociation = false;
  Exactness f32 = Exactness::full;
  Exactness f64 = Exactness::full;

  bool has_float_atomics = true;
  /// Even without the others.
  bool has_atomic_f32_add = true;
  bool has_atomic_float_min_max = true;
  bool atomic_add_flushes_denormals = false;

  bool operator==(const Traits&) const = default;
};

}  // namespace knap::detail
