#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace knap {

/// What floating-point results promise.
enum class Math : uint8_t {
  precise,       ///< `a * b + c` may fuse and denormals may flush; nothing is reassociated
  fast,          ///< the hardware's approximations
  reproducible,  ///< the same bits on every device
};

/// How a kernel is compiled.
struct Options {
  Math math = Math::precise;
  /// Reports and skips each access that is out of range, at some cost in speed.
  bool checked = false;
  /// Names for the lambda's parameters, in the generated source and in messages.
  std::vector<std::string> parameter_names = {};
  /// The most registers that one item may use on an NVIDIA GPU: 24 to 255, or 0 for no bound.
  int max_registers = 0;
};

}  // namespace knap
