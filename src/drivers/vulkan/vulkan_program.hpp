#pragma once

#include "drivers/vulkan/context.hpp"

namespace knap::vulkan {

std::shared_ptr<runtime::Program> load_program(Context& context, const Target& target,
                                               const ir::Module& module,
                                               const compiler::Image& image);

}  // namespace knap::vulkan
