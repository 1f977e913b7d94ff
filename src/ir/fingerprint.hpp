#pragma once

#include "ir/ir.hpp"

namespace knap::ir {

/// A hash that distinguishes a traced kernel from every kernel with another meaning. Bundles store
/// fingerprints, so they must stay stable. The hash therefore uses the names of operations rather
/// than their numbers, and the data dependences of each effect rather than the order in which the
/// C++ compiler happened to evaluate the operands.
Hash fingerprint(const Module& module);

}  // namespace knap::ir
