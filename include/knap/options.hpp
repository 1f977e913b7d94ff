// The options of a `Kernel`, and the math modes, which array calls also take.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace knap {

/// The guarantee that floating-point results have. docs/math.md gives the details.
enum class Math : uint8_t {
  precise,       ///< May fuse `a * b + c` and flush denormals, but never reassociates.
  fast,          ///< Uses the hardware's approximations.
  reproducible,  ///< Gives the same bits on every device.
};

/// How a kernel is compiled.
struct Options {
  /// The guarantee for floating-point results.
  Math math = Math::precise;
  /// Adds bounds checks, at some cost in speed. An out-of-range access is skipped, and makes the
  /// next wait throw.
  bool checked = false;
  /// Names for the lambda's parameters, in the generated source and in messages.
  std::vector<std::string> parameter_names = {};
  /// The most registers per work-item on an NVIDIA GPU: 24 to 255, or 0 for no limit.
  int max_registers = 0;
  /// Lets the check device trace the lambda several times, to find C++ variables that should be
  /// `Var`s. Turn this off for a lambda whose branches or loops change C++ state on purpose.
  bool retrace = true;
};

}  // namespace knap
