#pragma once

#include "drivers/opencl/context.hpp"

namespace knap::opencl {

std::shared_ptr<runtime::Program> build_program(const Context& context, const Target& target,
                                                const ir::Module& module, passes::Variant variant);

}  // namespace knap::opencl
