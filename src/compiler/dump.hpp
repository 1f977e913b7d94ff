// Writes a kernel's IR and source to the folder that KNAP_DUMP names. Each function does nothing if
// that variable is not set.
#pragma once

#include "emit/emit.hpp"

namespace knap::compiler {

void dump_traced(const ir::Module& prepared);

/// Writes a variant's lowered IR and source, and the traced IR. With KNAP_DUMP_PASSES, also writes
/// the IR after every pass.
void dump_variant(const ir::Module& prepared, const Target& target, const passes::Lowered& lowered,
                  const emitter::Source& source);

}  // namespace knap::compiler
