#include "drivers/vulkan/batches.hpp"

#include <thread>

namespace knap::vulkan {

Batches::Batches(const Adapter& adapter, VkDevice device, SharedQueue& queue)
    : device_(device), queue_(queue), max_commands_(adapter.most_commands_in_a_batch()) {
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

void barrier(VkCommandBuffer commands) {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  const VkMemoryBarrier all{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = writes,
      .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT};
  Api::get().vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &all, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Batches::begin_command(std::unique_lock<std::mutex>& lock) {
  if (!std::exchange(is_fed_, true)) std::thread([this] { run_submitter(); }).detach();
  while (submitted_ - completed_ >= batch_count) wait_for(completed_ + 1, lock);
  if (commands_ == 0) {
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(api_.vkBeginCommandBuffer(open_batch(), &info), "recording work");
    if (!should_submit() && holds_ == 0) has_leftovers_.notify_one();
  }
  barrier(open_batch());
  return open_batch();
}

void Batches::submit(VkSemaphore awaited, uint64_t awaited_batch) {
  if (std::exchange(commands_, 0) == 0) return;
  check(api_.vkEndCommandBuffer(open_batch()), "recording work");
  const uint64_t number = submitted_ + 1;
  const uint32_t waits = awaited == nullptr ? 0 : 1;
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkTimelineSemaphoreSubmitInfo timeline{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = &awaited_batch,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &number};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &awaited,
                          .pWaitDstStageMask = &stages,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &open_batch(),
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &progress_};
  const std::lock_guard lock(queue_.mutex);
  check(api_.vkQueueSubmit(queue_.handle, 1, &info, nullptr), "submitting work");
  submitted_ = number;
}

void Batches::wait_for(uint64_t batch, std::unique_lock<std::mutex>& lock) {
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

uint64_t Batches::latest() {
  const std::lock_guard lock(mutex_);
  return submitted_ + (commands_ > 0 ? 1 : 0);
}

uint64_t Batches::flush() {
  const std::lock_guard lock(mutex_);
  submit();
  return submitted_;
}

bool Batches::has_finished(uint64_t batch) {
  const std::lock_guard lock(mutex_);
  if (batch <= completed_) return true;
  uint64_t reached = 0;
  check(api_.vkGetSemaphoreCounterValue(device_, progress_, &reached), "asking after the device");
  return batch <= reached;
}

void Batches::finish(uint64_t batch) {
  std::unique_lock lock(mutex_);
  if (batch > submitted_) submit();
  wait_for(batch, lock);
}

// A batch that holds only a barrier waits for the semaphore, and later barriers chain on to it.
void Batches::wait_event(const Batches& other, uint64_t batch) {
  std::unique_lock lock(mutex_);
  submit();
  begin_command(lock);
  ++commands_;
  submit(other.progress_, batch);
}

void Batches::hold(int change) {
  const std::lock_guard lock(mutex_);
  holds_ += change;
  if (holds_ == 0 && commands_ > 0) has_leftovers_.notify_one();
}

// A background thread submits a batch that was left open, so that the batch does not wait for the
// program's next call.
void Batches::run_submitter() {
  std::unique_lock lock(mutex_);
  try {
    for (;;) {
      has_leftovers_.wait(lock, [&] { return commands_ > 0 && holds_ == 0; });
      should_submit() ? submit() : wait_for(completed_ + 1, lock);
    }
  } catch (const SystemError&) {
    return;  // the device is lost, and the program's next call reports that
  }
}

}  // namespace knap::vulkan
