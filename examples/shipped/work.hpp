#pragma once

#include <knap/knap.hpp>

namespace example {

int median_of_shuffled(const knap::Device& dev, int count);

/// Makes each call that the program does, so that a bundle gets their kernels.
void rehearse(const knap::Device& dev);

}  // namespace example
