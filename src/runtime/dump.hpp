#pragma once

#include "emit/emit.hpp"

namespace knap::runtime {

/// Each writes to the folder that KNAP_DUMP names, if it is set.
void dump(const ir::Module& traced);
void dump(const ir::Module& traced, const ir::Module& lowered, const emitter::Source& source,
          Dialect dialect);

}  // namespace knap::runtime
