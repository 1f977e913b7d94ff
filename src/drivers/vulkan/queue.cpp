#include "drivers/vulkan/queue.hpp"

#include <thread>

namespace knap::vulkan {

Queue::Queue(const Adapter& adapter, VkDevice device) : device_(device) {
  api_.vkGetDeviceQueue(device, adapter.queue_family, 0, &queue_);
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
  check(api_.vkCreateSemaphore(device, &semaphore, nullptr, &progress_), "making a queue");
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = adapter.queue_family};
  VkCommandBufferAllocateInfo buffers{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandBufferCount = batch_count};
  check(api_.vkCreateCommandPool(device, &pool, nullptr, &buffers.commandPool), "making a queue");
  check(api_.vkAllocateCommandBuffers(device, &buffers, batches_.data()), "making a queue");
}

void Queue::barrier(VkCommandBuffer commands) const {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  const VkMemoryBarrier all{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = writes,
      .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT};
  api_.vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &all, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Queue::begin_command(std::unique_lock<std::mutex>& lock) {
  if (!std::exchange(is_fed_, true)) std::thread([this] { feed(); }).detach();
  while (submitted_ - completed_ >= batch_count) wait_for(completed_ + 1, lock);
  if (commands_ == 0) {
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(api_.vkBeginCommandBuffer(open_batch(), &info), "recording work");
    if (!is_hungry() && holds_ == 0) has_leftovers_.notify_one();
  }
  barrier(open_batch());
  return open_batch();
}

void Queue::submit() {
  if (std::exchange(commands_, 0) == 0) return;
  check(api_.vkEndCommandBuffer(open_batch()), "recording work");
  const uint64_t number = submitted_ + 1;
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &number};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &open_batch(),
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &progress_};
  check(api_.vkQueueSubmit(queue_, 1, &info, nullptr), "submitting work");
  submitted_ = number;
}

void Queue::wait_for(uint64_t batch, std::unique_lock<std::mutex>& lock) {
  if (batch <= completed_) return;
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &progress_,
                                 .pValues = &batch};
  lock.unlock();
  const VkResult result = api_.vkWaitSemaphores(device_, &info, UINT64_MAX);
  lock.lock();
  check(result, "waiting for the device");
  completed_ = std::max(completed_, batch);
}

void Queue::finish() {
  std::unique_lock lock(mutex_);
  submit();
  wait_for(submitted_, lock);
  for (; !retired_.empty() && retired_.front().first <= completed_; retired_.pop_front())
    retired_.front().second();
}

void Queue::retire(std::function<void()> destroy) {
  const std::lock_guard lock(mutex_);
  retired_.emplace_back(submitted_ + (commands_ > 0 ? 1 : 0), std::move(destroy));
}

void Queue::hold(int change) {
  const std::lock_guard lock(mutex_);
  holds_ += change;
  if (holds_ == 0 && commands_ > 0) has_leftovers_.notify_one();
}

// A batch that was left open must not wait for the program's next call.
void Queue::feed() {
  std::unique_lock lock(mutex_);
  try {
    for (;;) {
      has_leftovers_.wait(lock, [&] { return commands_ > 0 && holds_ == 0; });
      is_hungry() ? submit() : wait_for(completed_ + 1, lock);
    }
  } catch (const runtime::DriverError&) {
    return;  // the device is lost, as the program's next call will find
  }
}

}  // namespace knap::vulkan
