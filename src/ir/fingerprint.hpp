#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// Tells a traced kernel from all that mean something else. Bundles store it, so it must stay as it
/// is: it goes by the names of operations and not their numbers, and by what each effect depends
/// on and not by the order in which a C++ compiler happened to evaluate that.
Hash fingerprint(const Module& module);

}  // namespace knap::ir
