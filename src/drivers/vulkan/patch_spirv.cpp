#include "drivers/vulkan/patch_spirv.hpp"

#include <cstring>
#include <utility>

#include "emit/spirv/writer.hpp"
#include "target/target_info.hpp"

namespace knap::vulkan {

using emitter::spirv::append;
using emitter::spirv::Words;

namespace {

constexpr ptrdiff_t header_words = 5;

/// Vulkan may assume that there is no NaN, infinity or -0.0, and may flush denormals, unless a
/// module says otherwise.
void add_float_controls(Words& words, const Adapter& adapter, const Target& target,
                        const ir::Module& module) {
  auto first_mode = words.begin() + header_words;
  while ((*first_mode & spv::OpCodeMask) != spv::OpExecutionMode)
    first_mode += *first_mode >> spv::WordCountShift;

  Words capabilities;
  Words modes;
  const auto control = [&](uint32_t bits, VkBool32 has_special_values, bool must_be_exact) {
    const auto ask = [&](spv::Capability capability, spv::ExecutionMode mode) {
      append(capabilities, spv::OpCapability, {capability});
      append(modes, spv::OpExecutionMode, {first_mode[1], mode, bits});
    };
    if (has_special_values != 0)
      ask(spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve);
    if (!must_be_exact) return;
    ask(spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve);
    ask(spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE);
  };
  const auto reproduces = [&](Exactness exactness) {
    return module.math == Math::reproducible && exactness != Exactness::none;
  };
  if (module.any_operation(&ir::Op::is_half_intrinsic)) control(16, VK_TRUE, true);
  control(32, adapter.properties12.shaderSignedZeroInfNanPreserveFloat32,
          reproduces(features_of(target).f32));
  control(64, adapter.properties12.shaderSignedZeroInfNanPreserveFloat64,
          reproduces(features_of(target).f64));
  words.insert(first_mode, modes.begin(), modes.end());
  words.insert(words.begin() + header_words, capabilities.begin(), capabilities.end());
}

/// glslang marks each access to shared memory as coherent (made available or visible), which older
/// lavapipe treats as a barrier. knap's own barriers and ordered atomics give all the visibility
/// that is needed.
Words without_coherent_accesses(const Words& words) {
  const uint32_t coherent =
      spv::MemoryAccessMakePointerAvailableMask | spv::MemoryAccessMakePointerVisibleMask;
  Words plain(words.begin(), words.begin() + header_words);
  for (auto next = words.begin() + header_words; next != words.end();) {
    const auto first = std::exchange(next, next + (*next >> spv::WordCountShift));
    const auto opcode = static_cast<spv::Op>(*first & spv::OpCodeMask);
    Words operands(first + 1, next);
    const size_t mask = opcode == spv::OpLoad ? 3 : opcode == spv::OpStore ? 2 : operands.size();
    if (mask < operands.size() && (operands[mask] & coherent) != 0) {
      operands[mask] &= ~coherent;
      operands.pop_back();  // drop the scope operand
    }
    append(plain, opcode, operands);
  }
  return plain;
}

}  // namespace

Words patch_spirv(const std::string& spirv, const Adapter& adapter, const Target& target,
                  const ir::Module& module) {
  Words words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), words.size() * sizeof(uint32_t));
  add_float_controls(words, adapter, target, module);
  return module.has_raw_text() ? words : without_coherent_accesses(words);
}

}  // namespace knap::vulkan
