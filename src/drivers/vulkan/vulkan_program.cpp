#include "drivers/vulkan/vulkan_program.hpp"

#include <cstring>

#include "compiler/image.hpp"
#include "drivers/vulkan/patch_spirv.hpp"
#include "drivers/vulkan/queue.hpp"
#include "platform/threads.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "target/target_info.hpp"

namespace knap::vulkan {
namespace {

VkPipeline make_pipeline(const Context& context, const Target& target, const ir::Module& module,
                         const compiler::Image& image) {
  const Api& api = context.api;
  const std::vector<uint32_t> code = patch_spirv(image.bytes, context.adapter, target, module);
  const VkShaderModuleCreateInfo shader{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = code.size() * sizeof(uint32_t),
                                        .pCode = code.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = context.layout};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT size{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = static_cast<uint32_t>(target.subgroup_size)};
  if (target.subgroup_size > 1 &&
      module.any_operation([](const ir::Op& op) { return op.is_subgroup_operation(); })) {
    if (context.adapter.can_choose_subgroup_size()) info.stage.pNext = &size;
    if (context.adapter.can_fill_subgroups() &&
        runtime::Grid(module.form, image, target).threads % target.subgroup_size == 0)
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  }
  if (!image.is_optimised) info.flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  VkPipeline pipeline = nullptr;
  VkResult result = VK_SUCCESS;
  {
    // Compilers recurse along dependence chains, so they need a large stack.
    const platform::BigStackThread thread([&] {
      result = api.vkCreateShaderModule(context.device, &shader, nullptr, &info.stage.module);
      if (result != VK_SUCCESS) return;
      result = api.vkCreateComputePipelines(context.device, nullptr, 1, &info, nullptr, &pipeline);
      api.vkDestroyShaderModule(context.device, info.stage.module, nullptr);
    });
  }
  check(result, "loading a kernel");
  return pipeline;
}

class VulkanProgram final : public runtime::Program {
 public:
  VulkanProgram(Context& context, const Target& target, const ir::Module& module,
                const compiler::Image& image)
      : context_(context),
        grid_(module.form, image, target),
        arguments_(image.arguments),
        offsets_(emitter::packed_offsets(arguments_)),
        is_pushed_(offsets_.back() <= limits_of(target).max_pushed_bytes),
        pipeline_(make_pipeline(context, target, module, image)) {
    info = {target.subgroup_size, target.max_group_size, 0, image.shared_bytes};
  }

  ~VulkanProgram() override {
    context_.retire([&context = context_, pipeline = pipeline_] {
      context.api.vkDestroyPipeline(context.device, pipeline, nullptr);
    });
  }

  void launch(runtime::Queue& given, std::span<uint64_t> words) override {
    auto& queue = static_cast<Queue&>(given);
    const Api& api = context_.api;
    std::array<std::byte, max_argument_bytes> packed;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      uint64_t& word = words[arguments_[i].word];
      // lavapipe may read an empty array's first element, even in a loop that never runs.
      if (arguments_[i].is_array && word == 0) word = queue.argument_block;
      std::memcpy(&packed[offsets_[i]], &word, arguments_[i].packed_size());
    }
    const auto size = static_cast<uint32_t>(offsets_.back());
    const std::array groups = grid_.groups_for(words);
    queue.add([&](VkCommandBuffer commands) {
      const auto push = [&](const void* data, uint32_t bytes) {
        api.vkCmdPushConstants(commands, context_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, bytes,
                               data);
      };
      if (!is_pushed_) {
        api.vkCmdUpdateBuffer(commands, queue.argument_location.buffer,
                              queue.argument_location.offset, size, packed.data());
        barrier(commands);
        push(&queue.argument_block, sizeof(queue.argument_block));
      } else if (size > 0) {
        push(packed.data(), size);
      }
      api.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
      api.vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
    });
  }

 private:
  Context& context_;
  runtime::Grid grid_;
  std::vector<emitter::Argument> arguments_;
  std::vector<int> offsets_;
  bool is_pushed_;
  VkPipeline pipeline_;
};

}  // namespace

std::shared_ptr<runtime::Program> load_program(Context& context, const Target& target,
                                               const ir::Module& module,
                                               const compiler::Image& image) {
  if (emitter::packed_offsets(image.arguments).back() > max_argument_bytes)
    throw compiler::Malformed();
  return std::make_shared<VulkanProgram>(context, target, module, image);
}

}  // namespace knap::vulkan
