// Decides which values are nested in the expression that uses them, and which get a variable.
#pragma once

#include "ir/regions.hpp"

namespace knap::emitter {

struct Nesting {
  /// With `loads_apart`, each load is a statement, so that it can have its own `#line` directive.
  Nesting(const ir::Function& function, const ir::Regions& regions, bool loads_apart);

  ir::PerValue<bool> is_nested;
  ir::PerValue<int> uses;
};

}  // namespace knap::emitter
