// Decides which values are written where they are used, and which get a variable of their own.
#pragma once

#include "ir/regions.hpp"

namespace knap::emitter {

struct Nesting {
  Nesting(const ir::Function& function, const ir::Regions& regions);

  ir::PerValue<bool> is_nested;
  ir::PerValue<int> uses;
};

}  // namespace knap::emitter
