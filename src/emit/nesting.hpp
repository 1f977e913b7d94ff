// Decides which values are written where they are used, and which get a variable of their own.
#pragma once

#include "ir/regions.hpp"

namespace knap::emitter {

struct Nesting {
  /// With `loads_apart`, each load is a statement, and so can have a line of its own.
  Nesting(const ir::Function& function, const ir::Regions& regions, bool loads_apart);

  ir::PerValue<bool> is_nested;
  ir::PerValue<int> uses;
};

}  // namespace knap::emitter
