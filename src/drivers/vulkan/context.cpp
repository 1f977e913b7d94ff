#include "drivers/vulkan/context.hpp"

#include "target/target_info.hpp"

namespace knap::vulkan {

Context::Context(const Adapter& chosen, const Target& target) : adapter(chosen) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                   static_cast<uint32_t>(limits_of(target).max_pushed_bytes)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &pushed};
  check(api.vkCreatePipelineLayout(device, &info, nullptr, &layout), "opening the device");
  for (uint32_t i = 0; i < adapter.queue_count; ++i)
    api.vkGetDeviceQueue(device, adapter.queue_family, i, &queues_.emplace_back().handle);
}

Batches& Context::new_batches() {
  const std::lock_guard lock(mutex_);
  return batches_.emplace_back(adapter, device, queues_[batches_.size() % queues_.size()]);
}

void Context::retire(std::function<void()> destroy) {
  const std::lock_guard lock(mutex_);
  Retired& entry = retired_.emplace_back(Retired{{}, std::move(destroy)});
  for (Batches& each : batches_) entry.after.push_back(each.latest());
}

void Context::destroy_retired() {
  const std::lock_guard lock(mutex_);
  for (; !retired_.empty(); retired_.pop_front()) {
    const auto& [after, destroy] = retired_.front();
    for (size_t i = 0; i < after.size(); ++i) {
      if (!batches_[i].has_finished(after[i])) return;
    }
    destroy();
  }
}

}  // namespace knap::vulkan
