// The kernels of the tutorial's second chapter, which the benchmarks time as well.
#pragma once

#include <knap/expressions.hpp>
#include <knap/knap.hpp>
#include <knap/matmul.hpp>
#include <knap/tiles.hpp>

namespace knap::tutorial {

#include "listings/gemm_names.cpp.inc"

#include "listings/gemm_naive.cpp.inc"

#include "listings/gemm_staged.cpp.inc"

#include "listings/gemm_pipelined.cpp.inc"

#include "listings/gemm_library.cpp.inc"

struct GemmStep {
  const char* name;
  void (*run)(const Device&, const Matrix&, const Matrix&, const Matrix&);
};

inline constexpr std::array gemm_steps{
    GemmStep{"naive", gemm_naive}, GemmStep{"staged", gemm_staged},
    GemmStep{"pipelined", gemm_pipelined}, GemmStep{"library", gemm_library}};

}  // namespace knap::tutorial
