// A long chain of float operations leaves a core waiting for each result. Such a kernel runs two
// vectors of items side by side: it is lowered for twice the lanes, and then each vector operation
// is split in two.
#pragma once

#include "ir/ir.hpp"

namespace knap::passes {

/// `kernel` is an `Items` kernel whose launch has not been lowered.
bool gains_from_paired_vectors(const ir::Function& kernel);

/// Control flow must already be converted to masks.
ir::Function split_vector_pairs(const ir::Module& module, int lanes);

}  // namespace knap::passes
