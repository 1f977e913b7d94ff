#include "drivers/vulkan/vulkan_driver.hpp"

#include <fmt/format.h>

#include <atomic>

#include "drivers/vulkan/glsl_compiler.hpp"
#include "drivers/vulkan/queue.hpp"
#include "drivers/vulkan/vulkan_program.hpp"
#include "knap/native.hpp"

namespace knap::vulkan {

using runtime::Address;

namespace {

class VulkanDriver final : public runtime::Driver {
 public:
  VulkanDriver(const Adapter& adapter, const Target& chosen) : context_(adapter, chosen) {
    api = runtime::Api::vulkan;
    target = chosen;
    description = fmt::format("{}, {}", adapter.properties.properties.deviceName,
                              adapter.properties12.driverInfo);
    for (const VkMemoryHeap& heap :
         std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
      if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
        memory_bytes = std::max(memory_bytes, static_cast<int64_t>(heap.size));
    }
    // Leave room for the padding that the pool and the heap may add.
    max_allocation_bytes = static_cast<int64_t>(std::min<uint64_t>(
                               adapter.properties11.maxMemoryAllocationSize, memory_bytes)) -
                           (4 << 20);
    uses_host_memory = adapter.kind() != runtime::Candidate::Kind::gpu;
  }

  Address allocate(int64_t bytes) override { return context_.heap.allocate(whole_blocks(bytes)); }

  void release(Address address, int64_t bytes) noexcept override {
    context_.heap.release(address, whole_blocks(bytes));
  }

  std::any handles() override {
    return native::VulkanDevice{context_.api.instance, context_.adapter.handle, context_.device,
                                context_.adapter.queue_family};
  }
  std::any handles_at(Address address) override {
    const auto [buffer, offset] = context_.heap.locate(address);
    return native::VulkanBuffer{buffer, offset, address};
  }

  std::unique_ptr<runtime::PinnedBlock> pin(int64_t bytes) override {
    return vulkan::pin(context_, bytes);
  }
  std::unique_ptr<runtime::Queue> make_queue() override {
    return std::make_unique<Queue>(context_, &context_.new_batches(), nullptr);
  }
  std::unique_ptr<runtime::Replay> prepare(
      const std::function<void(runtime::Queue&)>& issue) override {
    return record(context_, issue);
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    runtime::Toolchain toolchain = toolchain_for(target);
    toolchain.identity +=
        fmt::format(" {} {} {}", description, context_.adapter.properties.properties.driverVersion,
                    target.subgroup_size);
    return load(module, runtime::cached_image(module, target, variant, toolchain));
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const compiler::Image& image) override {
    return load_program(context_, target, module, image);
  }

 private:
  static int64_t whole_blocks(int64_t bytes) {
    return (bytes + Heap::alignment - 1) / Heap::alignment * Heap::alignment;
  }

  Context context_;
};

}  // namespace

runtime::Toolchain toolchain_for(const Target& /*target*/) {
  return {glslang_version(), [](const std::string& text, const ir::Module& lowered) {
            return compile_glsl(text, lowered.debug);
          }};
}

std::vector<runtime::Candidate> list_devices() {
  std::vector<runtime::Candidate> found;
  for (const auto& adapter : Adapter::all())
    found.push_back({std::to_string(found.size()), adapter->kind(), adapter->problem(), false,
                     adapter->drawback()});
  return found;
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  const Adapter& adapter = *Adapter::all()[runtime::number_among(list_devices(), which)];
  return std::make_unique<VulkanDriver>(adapter, adapter.target("vulkan:" + which));
}

}  // namespace knap::vulkan
