#include "drivers/vulkan/float_controls.hpp"

#include <cstring>

#include "emit/spirv/writer.hpp"

namespace knap::vulkan {

using emitter::spirv::append;
using emitter::spirv::Words;

Words with_float_controls(const std::string& spirv, const Adapter& adapter, const Target& target,
                          Math math) {
  Words words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  constexpr ptrdiff_t header_words = 5;
  auto first_mode = words.begin() + header_words;
  while ((*first_mode & spv::OpCodeMask) != spv::OpExecutionMode)
    first_mode += *first_mode >> spv::WordCountShift;

  Words capabilities;
  Words modes;
  const auto control = [&](uint32_t bits, VkBool32 has_special_values,
                           detail::Exactness exactness) {
    const auto ask = [&](spv::Capability capability, spv::ExecutionMode mode) {
      append(capabilities, spv::OpCapability, {capability});
      append(modes, spv::OpExecutionMode, {first_mode[1], mode, bits});
    };
    if (has_special_values != 0)
      ask(spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve);
    if (math != Math::reproducible || exactness == detail::Exactness::none) return;
    ask(spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve);
    ask(spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE);
  };
  control(32, adapter.properties12.shaderSignedZeroInfNanPreserveFloat32, target.traits.f32);
  control(64, adapter.properties12.shaderSignedZeroInfNanPreserveFloat64, target.traits.f64);
  words.insert(first_mode, modes.begin(), modes.end());
  words.insert(words.begin() + header_words, capabilities.begin(), capabilities.end());
  return words;
}

}  // namespace knap::vulkan
