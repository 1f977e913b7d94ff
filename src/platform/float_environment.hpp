#pragma once

#include <cfenv>
#include <cstdint>
#include <optional>

namespace knap::platform {

/// Sets IEEE 754's defaults on this thread for the object's lifetime: rounding to nearest,
/// denormals and no traps. A program may have changed them, as linking with -ffast-math does, and
/// neither a kernel's results nor its constants may depend on that. Threads that start meanwhile
/// inherit the defaults.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    if (is_known_default()) return;
    std::fegetenv(&saved_.emplace());
#ifdef __x86_64__
    saved_vector_control_ = __builtin_ia32_stmxcsr();
#endif
    std::fesetenv(FE_DFL_ENV);
    set_vector_control(default_vector_control);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() {
    if (!saved_) return;
    std::fesetenv(&*saved_);
    set_vector_control(saved_vector_control_);
  }

 private:
  static constexpr unsigned default_vector_control = 0x1F80;

  /// MinGW-w64's `fesetenv` leaves flushing to zero as it was.
  static void set_vector_control([[maybe_unused]] unsigned control) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(control);
#endif
  }

  /// A fast path, since saving and setting the environment would add a tenth to the cost of
  /// an array call.
  static bool is_known_default() {
#ifdef __x86_64__
    constexpr unsigned raised_exceptions = 0x3F;
    constexpr unsigned extended_precision = 0x100;  // which Windows leaves off
    uint16_t x87_control = 0;
    asm volatile("fnstcw %0" : "=m"(x87_control));
    return (x87_control | extended_precision) == 0x37F &&
           (__builtin_ia32_stmxcsr() & ~raised_exceptions) == default_vector_control;
#elif defined(__aarch64__)
    uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return false;
#endif
  }

  std::optional<std::fenv_t> saved_;
  unsigned saved_vector_control_ = 0;
};

}  // namespace knap::platform
