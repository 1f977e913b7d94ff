#pragma once

#include <memory>

#include "compiler/image.hpp"
#include "runtime/driver.hpp"

namespace knap::cpu {

/// Loads a compiled kernel. Its launches are cut into jobs for the thread pool.
std::shared_ptr<runtime::Program> load_program(const ir::Module& traced,
                                               const compiler::Image& image, const Target& target);

}  // namespace knap::cpu
