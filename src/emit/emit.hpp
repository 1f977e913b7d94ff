#pragma once

#include <string>
#include <vector>

#include "emit/signature.hpp"
#include "knap/target.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {

struct Job {
  const passes::Lowered& lowered;
  const Target& target;
  bool line_directives;
};

/// A kernel in its target's language, and how to call it.
struct Source {
  std::string text;
  std::string entry;
  std::vector<Argument> arguments;
  /// The shared memory that the launch must provide, if the source does not declare its own arrays.
  int64_t dynamic_shared_bytes = 0;
  /// On a CPU, a bound on the arrays that a call keeps on its stack.
  int64_t stack_bytes = 0;
};

/// Whether a function is so long that vendors' optimisers would take quadratic time or crash. If
/// so, optimisation is reduced. A CPU's vector code `is_split` into parts.
bool is_too_long_to_optimise(const ir::Module& lowered, bool is_split = false);

/// With `line_directives`, a compiler's messages name the user's C++ lines.
Source emit(const passes::Lowered& lowered, const Target& target, bool line_directives = false);

}  // namespace knap::emitter
