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
  const auto reproduces = [&](Exactness exactness) {
    return module.math == Math::reproducible && exactness != Exactness::none;
  };
  // Each of these has an entry for 16, 32 and 64 bits.
  using Widths = std::array<VkBool32, 3>;
  const Widths exact{module.any_operation(&ir::Op::is_half_intrinsic),
                     reproduces(features_of(target).f32), reproduces(features_of(target).f64)};
  // Where widths are not independent, a mode for one must be set for the others too.
  const auto tied = [&](VkShaderFloatControlsIndependence independence) {
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return exact;
    const bool is_32_apart = independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
    const VkBool32 others = exact[0] | exact[2] | (is_32_apart ? 0 : exact[1]);
    return Widths{others, is_32_apart ? exact[1] : others, others};
  };
  const VkPhysicalDeviceVulkan12Properties& has = adapter.properties12;
  const Widths wanted_denormals = tied(has.denormBehaviorIndependence);
  const Widths wanted_rounding = tied(has.roundingModeIndependence);
  const Widths special_values{exact[0], has.shaderSignedZeroInfNanPreserveFloat32,
                              has.shaderSignedZeroInfNanPreserveFloat64};
  const Widths denormals{has.shaderDenormPreserveFloat16, has.shaderDenormPreserveFloat32,
                         has.shaderDenormPreserveFloat64};
  const Widths rounding{has.shaderRoundingModeRTEFloat16, has.shaderRoundingModeRTEFloat32,
                        has.shaderRoundingModeRTEFloat64};
  for (size_t i = 0; i < exact.size(); ++i) {
    const auto ask_if = [&](VkBool32 asks, spv::Capability capability, spv::ExecutionMode mode) {
      if (asks == 0) return;
      append(capabilities, spv::OpCapability, {capability});
      append(modes, spv::OpExecutionMode, {first_mode[1], mode, 16U << i});
    };
    ask_if(special_values[i], spv::CapabilitySignedZeroInfNanPreserve,
           spv::ExecutionModeSignedZeroInfNanPreserve);
    ask_if(wanted_denormals[i] & denormals[i], spv::CapabilityDenormPreserve,
           spv::ExecutionModeDenormPreserve);
    ask_if(wanted_rounding[i] & rounding[i], spv::CapabilityRoundingModeRTE,
           spv::ExecutionModeRoundingModeRTE);
  }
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
  if (module.any_operation([](const ir::Op& op) { return op.code == ir::Opcode::tile; }))
    words = with_khronos_matrices(words);
  return module.has_raw_text() ? words : without_coherent_accesses(words);
}

}  // namespace knap::vulkan
