#pragma once

#include "drivers/cuda/api.hpp"

namespace knap::cuda {

/// The tensor map for an argument that has a `box_form`. Its view must be regular.
CUtensorMap tensor_map_for(const emitter::Argument& argument, std::span<const uint64_t> words);

}  // namespace knap::cuda
