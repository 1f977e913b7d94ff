#pragma once

#include <cfenv>

namespace knap::ir {

/// Gives this thread IEEE 754's defaults while it lives: rounding to nearest, denormals and no
/// traps. A program may have changed them, as linking with -ffast-math does, and neither a kernel's
/// results nor its constants may depend on that. Threads that start meanwhile inherit the defaults.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace knap::ir
