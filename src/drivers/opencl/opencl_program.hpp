#pragma once

#include "drivers/opencl/context.hpp"

namespace knap::opencl {

std::shared_ptr<runtime::Program> build_program(const Context& context, const Target& target,
                                                const ir::Module& module, passes::Variant variant);

/// Loads an image that holds SPIR-V.
std::shared_ptr<runtime::Program> load_program(const Context& context, const Target& target,
                                               const ir::Module& module,
                                               const compiler::Image& image);

}  // namespace knap::opencl
