#include "drivers/vulkan/cooperative_matrices.hpp"

#include <cstring>
#include <map>

#include "emit/gpu/cooperative_glsl.hpp"
#include "emit/spirv/writer.hpp"

namespace knap::vulkan {
namespace {

using emitter::spirv::Words;

struct MatrixProperties {
  uint32_t structure = 1000506001;
  void* next = nullptr;
  uint32_t rows = 0, cols = 0, depth = 0, a = 0, b = 0, c = 0, result = 0, saturates = 0, scope = 0;
};

constexpr uint32_t component_f16 = 0, component_f32 = 1, component_bf16 = 1000141000;

/// The numbers of SPV_KHR_cooperative_matrix and SPV_KHR_bfloat16.
constexpr uint32_t op_type = 4456, op_load = 4457, op_multiply = 4459;
constexpr uint32_t capability_matrices = 6022, capability_bfloat16 = 5116,
                   capability_bfloat16_matrices = 5118;

void add_instruction(Words& to, uint32_t opcode, const Words& operands) {
  to.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | opcode);
  to.insert(to.end(), operands.begin(), operands.end());
}

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

class MatrixRewriter {
 public:
  explicit MatrixRewriter(const Words& words) : out(words.begin(), words.begin() + header_words) {
    for (auto next = words.begin() + header_words; next != words.end();) {
      const auto first = std::exchange(next, next + (*next >> spv::WordCountShift));
      rewrite(*first & spv::OpCodeMask, {first + 1, next});
    }
    if (bfloat16_ == 0) return;
    Words capabilities, extension;
    for (const uint32_t each : {capability_bfloat16, capability_bfloat16_matrices})
      add_instruction(capabilities, spv::OpCapability, {each});
    add_instruction(extension, spv::OpExtension, literal("SPV_KHR_bfloat16"));
    out.insert(out.begin() + extensions_, extension.begin(), extension.end());
    out.insert(out.begin() + header_words, capabilities.begin(), capabilities.end());
  }

  Words out;

 private:
  static constexpr ptrdiff_t header_words = 5;

  uint32_t new_id() { return out[3]++; }

  void rewrite_type(const Words& operands) {
    const auto [integer, scope] = constants_.at(operands[2]);
    for (uint32_t i = 0; numbers_.size() <= spv::ScopeSubgroup; ++i)
      add_instruction(out, spv::OpConstant, {integer, numbers_.emplace_back(new_id()), i});
    const auto is = [scope = scope](bool is_bfloat16, bool is_a) {
      return scope == emitter::scope_for_factor(is_bfloat16, is_a);
    };
    const bool is_bfloat16 = is(true, true) || is(true, false);
    if (is_bfloat16 && bfloat16_ == 0)
      add_instruction(out, spv::OpTypeFloat, {bfloat16_ = new_id(), 16, 0});
    const uint32_t use = operands[1] == float_ ? 2 : is(is_bfloat16, true) ? 0 : 1;
    add_instruction(out, op_type,
                    {operands[0], is_bfloat16 ? bfloat16_ : operands[1],
                     numbers_[spv::ScopeSubgroup], operands[3], operands[4], numbers_[use]});
  }

  void rewrite(uint32_t opcode, Words operands) {
    if (opcode == spv::OpTypeCooperativeMatrixNV) return rewrite_type(operands);
    if (opcode == spv::OpCapability && operands[0] == spv::CapabilityCooperativeMatrixNV)
      operands[0] = capability_matrices;
    if (opcode == spv::OpExtension && operands == literal("SPV_NV_cooperative_matrix")) {
      operands = literal("SPV_KHR_cooperative_matrix");
      extensions_ = std::ssize(out);
    }
    if (opcode == spv::OpTypeFloat && operands[1] == 32) float_ = operands[0];
    if (opcode == spv::OpConstant) constants_[operands[1]] = {operands[0], operands[2]};
    if (opcode == spv::OpConstantTrue) true_ = operands[1];
    if (opcode == spv::OpCooperativeMatrixMulAddNV) opcode = op_multiply;
    if (opcode == spv::OpCooperativeMatrixLoadNV) {
      // The layout comes before the stride. Barriers have made the memory visible.
      operands = {operands[0], operands[1],
                  operands[2], numbers_[operands[4] == true_ ? 1 : 0],
                  operands[3], spv::MemoryAccessNonPrivatePointerMask};
      opcode = op_load;
    }
    add_instruction(out, opcode, operands);
  }

  /// Each constant's type and value.
  std::map<uint32_t, std::array<uint32_t, 2>> constants_;
  /// The constants from 0 to 3.
  Words numbers_;
  uint32_t float_ = 0, bfloat16_ = 0, true_ = 0;
  ptrdiff_t extensions_ = 0;
};

}  // namespace

void find_cooperative_matrices(VkPhysicalDevice device, int lanes, bool has_bfloat16,
                               Features& features) {
  const Api& api = Api::get();
  const auto list =
      reinterpret_cast<VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t*, MatrixProperties*)>(
          api.library.find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr")(
              api.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  if (list == nullptr) return;
  const auto all = enumerate<MatrixProperties>(list, device);
  const auto has = [&](uint32_t side, uint32_t component) {
    return std::ranges::any_of(all, [&](const MatrixProperties& each) {
      return each.rows == side && each.cols == side && each.depth == side && each.a == component &&
             each.b == component && each.c == component_f32 && each.result == component_f32 &&
             each.saturates == 0 && each.scope == spv::ScopeSubgroup;
    });
  };
  for (const int side : {8, 16}) {
    if (lanes < 4 || lanes > 32 || !has(side, component_f16)) continue;
    features.matrix_unit = MatrixUnit::cooperative;
    features.cooperative_side = static_cast<uint8_t>(side);
    features.has_cooperative_bfloat16 = has_bfloat16 && has(side, component_bf16);
  }
}

Words with_khronos_matrices(const Words& words) { return MatrixRewriter(words).out; }

}  // namespace knap::vulkan
