#include "target/workarounds.hpp"

#include <algorithm>

namespace knap {
namespace {

template <class Test>
WorkaroundSet workarounds_if(Dialect dialect, Test applies) {
  WorkaroundSet set;
  for (const WorkaroundInfo& row : all_workarounds()) {
    if (std::ranges::count(row.dialects, dialect) > 0 && applies(row))
      set.set(static_cast<size_t>(row.workaround));
  }
  return set;
}

}  // namespace

std::span<const WorkaroundInfo> all_workarounds() {
  using enum Dialect;
  static const auto& table = *new std::vector<WorkaroundInfo>{
      {.workaround = Workaround::hidden_loop_bounds,
       .vendor = Vendor::nvidia,
       .dialects = {cuda, opencl, glsl},
       .fault = "An unrolled loop loses the sign of a negated bound.",
       .rewrite = "passes/workarounds/hide_loop_bounds.cpp",
       .test = "LoopsByEachStepToANegatedBound"},
      {.workaround = Workaround::guarded_calls,
       .vendor = Vendor::nvidia,
       .dialects = {cuda, opencl, glsl},
       .fault = "Lanes that have left a loop of atomics overwrite its uniform registers, if the "
                "kernel has a barrier and makes calls.",
       .rewrite = "passes/workarounds/guard_calls.cpp",
       .test = "ALoopOfAtomicsBeforeABarrierAndTwoCalls"},
      {.workaround = Workaround::joined_returns,
       .vendor = Vendor::nvidia,
       .dialects = {cuda, opencl},
       .fault = "Where the arms of a branch each end a function, one arm overwrites the uniform "
                "registers that the other still needs.",
       .rewrite = "emit/gpu/gpu_printer.cpp",
       .test = "EarlyReturnsOfUniformValues"},
      {.workaround = Workaround::unread_atomics_as_reductions,
       .vendor = Vendor::nvidia,
       .dialects = {cuda, opencl},
       .fault = "A loop with an `atom` instruction yields to lanes that have left it, which "
                "exposes the fault above. A `red` does not yield.",
       .rewrite = "emit/gpu/gpu_printer.cpp",
       .test = "ALoopOfAtomicsBeforeABarrierAndTwoCalls"},
      {.workaround = Workaround::hidden_narrow_values,
       .vendor = Vendor::nvidia,
       .dialects = {glsl},
       .fault = "Products with a value that is 0 or 1, and bit counts of a widened byte, are "
                "miscompiled.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "ProductsOfABitBesideAWideDivision"},
      {.workaround = Workaround::hidden_integer_idioms,
       .vendor = Vendor::nvidia,
       .dialects = {glsl},
       .fault = "Saturating sums and differences of 8, 16 and 64 bits, such as `max(a, b) - a`, "
                "and 16-bit byte swaps are miscompiled.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "IntegerIdiomsBesideALongRoutine"},
      {.workaround = Workaround::selected_tiny_floats,
       .vendor = Vendor::unknown,
       .dialects = {c, cuda, opencl, spirv, glsl, metal},
       .fault = "NVIDIA's compilers convert the float whose bits are 1 to the integer 1.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "ABoolsBitsAreATinyFloat"},
      {.workaround = Workaround::loop_cap_check,
       .vendor = Vendor::lavapipe,
       .dialects = {glsl},
       .fixed_in = {26, 2},
       .is_in_bundles = false,
       .fault = "All the loops of a subgroup share 65,535 iterations, and then end early.",
       .rewrite = "passes/workarounds/detect_capped_loops.cpp",
       .test = "ALongLoopIsRightOrReported"},
      {.workaround = Workaround::relaxed_atomics,
       .vendor = Vendor::lavapipe,
       .dialects = {glsl},
       .fixed_in = {26, 2},
       .is_in_bundles = false,
       .fault = "An ordered atomic waits as a barrier does. Relaxed atomics are ordered anyway.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "ReleaseAndAcquirePassDataBetweenGroups"},
      {.workaround = Workaround::widening_by_packing,
       .vendor = Vendor::lavapipe,
       .dialects = {glsl},
       .fixed_in = {26, 2},
       .fault = "A comparison is wrong if one side was widened from 32 to 64 bits.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "IntegerConversions"},
      {.workaround = Workaround::hidden_atomic_doubles,
       .vendor = Vendor::lavapipe,
       .dialects = {glsl},
       .fixed_in = {26, 2},
       .fault = "The compiler aborts if the operand of an atomic was once a `double`.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "AnExchangeOfAConvertedDouble"},
      {.workaround = Workaround::emulated_double_rounding,
       .vendor = Vendor::lavapipe,
       .dialects = {glsl},
       .fault = "`floor`, `ceil` and `trunc` leave a fraction on a `double` above 2^24.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "LargeDoublesLoseTheirFractions"},
      {.workaround = Workaround::emulated_rounding,
       .vendor = Vendor::unknown,
       .dialects = {glsl},
       .fault = "Rounding to an integer loses the sign of zero or breaks ties wrongly, and a "
                "conversion to 64 bits saturates at 32.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "TheLowHalfOfAFloatMadeAnInteger"},
      {.workaround = Workaround::hidden_float_zeros,
       .vendor = Vendor::unknown,
       .dialects = {glsl},
       .fault = "`x + 0` and `x / 0` are simplified as if zero had no sign.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "ZeroLessAnIntegerZeroIsPositive"},
      {.workaround = Workaround::separated_conversions,
       .vendor = Vendor::unknown,
       .dialects = {glsl},
       .fault = "Two conversions in a row are merged, which loses the rounding between them.",
       .rewrite = "emit/gpu/glsl_printer.cpp",
       .test = "ASmallNegativeFloatThroughAnIntegerIsPositiveZero"},
      {.workaround = Workaround::rounding_without_shift,
       .vendor = Vendor::unknown,
       .dialects = {glsl},
       .fault = "`(x + c) - c` is cancelled, even where reassociation is forbidden.",
       .rewrite = "library/math/arithmetic.hpp",
       .test = "FloatFunctionsAreWithinTheirBounds"},
      {.workaround = Workaround::unnested_barriers,
       .vendor = Vendor::pocl,
       .dialects = {opencl, spirv},
       .fixed_in = {7, 0},
       .fault = "Where a barrier can be passed by, one item may branch for the whole group.",
       .rewrite = "passes/workarounds/unnest_barriers.cpp",
       .test = "ItemsPartWaysAfterABarrierInABranch"},
      {.workaround = Workaround::pocl_work_group_method,
       .vendor = Vendor::pocl,
       .dialects = {opencl, spirv},
       .first = {7, 0},
       .is_in_bundles = false,
       .fault = "The default way of running a group moves loads across barriers.",
       .rewrite = "drivers/opencl/context.cpp",
       .test = "BarriersInLoopsAndBranchesWithLocalsAlive"},
      {.workaround = Workaround::one_build_at_a_time,
       .vendor = Vendor::pocl,
       .dialects = {opencl, spirv},
       .is_in_bundles = false,
       .fault = "Processes that build the same source at once can abort in the driver's cache.",
       .rewrite = "drivers/opencl/opencl_program.cpp",
       .test = "ProcessesBuildTheSameKernelAtOnce"},
      {.workaround = Workaround::inlined_array_parameters,
       .vendor = Vendor::unknown,
       .dialects = {opencl, spirv},
       .fault = "PoCL loses track of a shared or local array that is passed to a function.",
       .rewrite = "passes/prepare/inline_calls.cpp",
       .test = "AFunctionTakesViewsOfEverySpace"},
      {.workaround = Workaround::reread_local_arrays,
       .vendor = Vendor::unknown,
       .dialects = {spirv},
       .fault = "PoCL gives a whole group one copy of a local array whose addresses are all "
                "computed before the first barrier.",
       .rewrite = "emit/spirv/assembler.cpp",
       .test = "BarriersInLoopsAndBranchesWithLocalsAlive"},
      {.workaround = Workaround::subtraction_from_zero,
       .vendor = Vendor::unknown,
       .dialects = {c},
       .fault = "GCC 12 turns `0.0 - x` into `-x` if `x` was converted from an integer.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "ZeroLessAnIntegerZeroIsPositive"},
      {.workaround = Workaround::hidden_truncations,
       .vendor = Vendor::unknown,
       .dialects = {c},
       .fault = "GCC 12 turns a conversion to an integer and back into `trunc`, which keeps the "
                "sign of zero.",
       .rewrite = "emit/cpu/simd_printer.cpp",
       .test = "ASmallNegativeFloatThroughAnIntegerIsPositiveZero"},
      {.workaround = Workaround::hidden_lane_numbers,
       .vendor = Vendor::unknown,
       .dialects = {c},
       .fault = "GCC 12 crashes on an AVX mask that it can compute while compiling.",
       .rewrite = "emit/cpu/simd_helpers.cpp",
       .test = "AMaskThatIsKnownWhileCompiling"},
      {.workaround = Workaround::unvectorised_items,
       .vendor = Vendor::intel_cpu,
       .dialects = {opencl, spirv},
       .is_in_bundles = false,
       .fault = "Intel's vectoriser for CPUs can make a store to a local array for one item only.",
       .rewrite = "emit/gpu/opencl_printer.cpp",
       .test = "ProductsOfABitBesideAWideDivision"},
      {.workaround = Workaround::marker_before_finish,
       .vendor = Vendor::rusticl,
       .dialects = {opencl, spirv},
       .fixed_in = {25, 0},
       .is_in_bundles = false,
       .fault = "`clFinish` does not wait for commands that have already been flushed.",
       .rewrite = "drivers/opencl/queue.cpp",
       .test = "AnEventOrdersTwoStreams"},
      {.workaround = Workaround::groups_up_to_device_limit,
       .vendor = Vendor::rusticl,
       .dialects = {opencl, spirv},
       .fixed_in = {25, 0},
       .is_in_bundles = false,
       .fault =
           "Every kernel claims to allow only groups of 32, but runs any that the device allows.",
       .rewrite = "drivers/opencl/opencl_program.cpp",
       .test = "TiledTranspose"},
      {.workaround = Workaround::opaque_float_zeros,
       .vendor = Vendor::rusticl,
       .dialects = {opencl, spirv},
       .is_in_bundles = false,
       .fault = "Arithmetic with a constant zero is simplified as if there were no NaN and zero "
                "had no sign.",
       .rewrite = "passes/lower/legalise.cpp",
       .test = "ZeroLessAnIntegerZeroIsPositive"},
  };
  return table;
}

WorkaroundSet workarounds_for(Dialect dialect, Vendor vendor, Version version) {
  return workarounds_if(dialect, [&](const WorkaroundInfo& row) {
    return row.vendor == Vendor::unknown ||
           (row.vendor == vendor && row.first <= version && version < row.fixed_in);
  });
}

WorkaroundSet workarounds_for_bundles(Dialect dialect) {
  return workarounds_if(dialect, [](const WorkaroundInfo& row) { return row.is_in_bundles; });
}

}  // namespace knap
