#pragma once

#include "drivers/opencl/context.hpp"
#include "runtime/streams/switchable_handle.hpp"

namespace knap::opencl {

std::unique_ptr<runtime::Queue> make_queue(const Context& context, const Target& target);
const runtime::SwitchableHandle<cl_command_queue>& handle_of(runtime::Queue& queue);
/// Flushes the queue after each command. Blocks if the device is thousands of commands behind.
void send(runtime::Queue& queue, std::string_view doing);

/// Returns null if there is not enough memory.
std::unique_ptr<runtime::PinnedBlock> pin(const Context& context, int64_t bytes);

}  // namespace knap::opencl
