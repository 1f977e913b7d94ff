// How each CPU instruction set spells the operations that portable vector C cannot express. An
// empty entry means that the printer writes a loop over the lanes instead.
#pragma once

#include <array>
#include <string_view>

#include "ir/errors.hpp"
#include "target/instruction_sets.hpp"

namespace knap::emitter {

struct Instructions {
  std::array<std::string_view, 2> compiler_flags = {};
  /// The constraint of a vector register in inline assembly.
  std::string_view vector_register = {};
  /// An expression with one bit for each lane of the mask `a`. `{0}` is the float vector type.
  std::string_view mask_bits = "(a[0] & 1) | (a[1] & 2) | (a[2] & 4) | (a[3] & 8)";
  /// Fused multiply-add of `{0}`, `{1}` and `{2}`.
  std::string_view fma_f32 = {};
  std::string_view fma_f64 = {};
  /// Estimates the reciprocal square roots of floats.
  std::string_view rsqrt_estimate = {};
  /// Multiplies the low halves of 64-bit lanes. GCC 12 would multiply all of each lane.
  std::string_view low_halves_product = {};
  /// Convert between floats and 16-bit floats, from operand 1 to operand 0.
  std::string_view from_float16 = {};
  std::string_view to_float16 = {};
  /// Loads bytes or 16-bit values into 32-bit lanes. `{0}` is s or z, and `{1}` is b or w.
  std::string_view widening_load = {};
  /// Stores 32-bit lanes as bytes or 16-bit values. `{0}` is b or w.
  std::string_view narrowing_store = {};
  /// Masked accesses of 32-bit lanes at `p`. `{0}` is their vector type, `{1}` gives the bits of
  /// the mask `m`, and `{2}` is the value to store, or zeros.
  std::string_view masked_load = {};
  std::string_view masked_store = {};
  /// A masked store of 32-bit lanes is as fast as a plain one.
  bool has_fast_masked_store = false;
  /// Stores an aligned register past the caches, and the statement that makes such stores visible.
  std::string_view streaming_store = {};
  std::string_view streaming_fence = {};
};

inline Instructions instructions_of(Isa isa) {
  switch (isa) {
    case Isa::unknown: return {};
    case Isa::x86_64_v3:
      return {.compiler_flags = {"-march=x86-64-v3"},
              .vector_register = "v",
              .mask_bits = "__builtin_ia32_movmskps256(({0})a)",
              .fma_f32 = "__builtin_ia32_vfmaddps256({0}, {1}, {2})",
              .fma_f64 = "__builtin_ia32_vfmaddpd256({0}, {1}, {2})",
              .rsqrt_estimate = "vrsqrtps",
              .low_halves_product = "vpmuludq",
              .from_float16 = "vcvtph2ps %1, %0",
              .to_float16 = "vcvtps2ph $0, %1, %0",
              .widening_load = "vpmov{0}x{1}d",
              .masked_load = "__builtin_ia32_maskloadd256((const {0}*)p, m)",
              .masked_store = "__builtin_ia32_maskstored256(({0}*)p, m, {2})",
              .streaming_store = "vmovntps",
              .streaming_fence = "__builtin_ia32_sfence();"};
    case Isa::x86_64_v4:
      return {.compiler_flags = {"-march=x86-64-v4", "-mprefer-vector-width=512"},
              .vector_register = "v",
              .mask_bits = "__builtin_ia32_cvtd2mask512(a)",
              .fma_f32 = "__builtin_ia32_vfmaddps512_mask({0}, {1}, {2}, -1, 4)",
              .fma_f64 = "__builtin_ia32_vfmaddpd512_mask({0}, {1}, {2}, -1, 4)",
              .rsqrt_estimate = "vrsqrt14ps",
              .low_halves_product = "vpmuludq",
              .from_float16 = "vcvtph2ps %1, %0",
              .to_float16 = "vcvtps2ph $0, %1, %0",
              .widening_load = "vpmov{0}x{1}d",
              .narrowing_store = "vpmovd{0}",
              .masked_load = "__builtin_ia32_loaddqusi512_mask((const int*)p, {2}, {1}(m))",
              .masked_store = "__builtin_ia32_storedqusi512_mask((int*)p, {2}, {1}(m))",
              .has_fast_masked_store = true,
              .streaming_store = "vmovntps",
              .streaming_fence = "__builtin_ia32_sfence();"};
    case Isa::aarch64:
      return {
          .vector_register = "w",
          .mask_bits =
              R"(({{ a &= (vbool){{1, 2, 4, 8}}; __asm__("addv %s0, %0.4s" : "+w"(a)); a[0]; }}))",
          .from_float16 = "fcvtl %0.4s, %1.4h",
          .to_float16 = "fcvtn %0.4h, %1.4s"};
    case Isa::ptx:
    case Isa::amdgcn: break;
  }
  ir::internal_error("instruction set {} is not a CPU's", static_cast<int>(isa));
}

}  // namespace knap::emitter
