// The instruction sets whose instructions generated code can use directly.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace knap {

enum class Isa : uint8_t {
  unknown,  ///< only the dialect's own operations may be used
  ptx,      ///< NVIDIA's, through inline assembly
  amdgcn,   ///< AMD's, through the built-in functions of its OpenCL compiler
  x86_64_v3,
  x86_64_v4,
  aarch64,
};

/// A target for the CPU's vector units. src/emit/cpu/instructions.hpp spells its instructions.
struct CpuIsa {
  Isa isa;
  std::string_view target_name;
  /// How many 32-bit lanes a vector register has.
  int lanes;
  bool has_fma;
  bool converts_float16;
};

inline constexpr std::array cpu_isas{
    CpuIsa{Isa::unknown, "cpu:generic", 4, false, false},
    CpuIsa{Isa::x86_64_v3, "cpu:x86-64-v3", 8, true, true},
    CpuIsa{Isa::x86_64_v4, "cpu:x86-64-v4", 16, true, true},
    CpuIsa{Isa::aarch64, "cpu:aarch64", 4, true, true},
};

}  // namespace knap
