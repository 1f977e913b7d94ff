#pragma once

#include "drivers/vulkan/memory.hpp"

namespace knap::vulkan {

/// What a device's programs share.
struct Context {
  Context(const Adapter& chosen, const Target& target);

  const Api& api = Api::get();
  const Adapter& adapter;
  VkDevice device = adapter.create_device();
  Queue queue{adapter, device};
  Heap heap{adapter, device, queue};
  VkPipelineLayout layout = nullptr;
  /// Where the queue puts a launch's arguments, if they are too many to push.
  runtime::Address argument_block = 0;
};

std::shared_ptr<runtime::Program> build_program(Context& context, const Target& target,
                                                const ir::Module& module,
                                                const passes::Variant& variant);

}  // namespace knap::vulkan
