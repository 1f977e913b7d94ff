#pragma once

#include <functional>
#include <string>

#include "emit/emit.hpp"
#include "runtime/driver.hpp"

namespace knap::runtime {

/// A compiler's log for source that it would not take.
class Rejected : public DriverError {
 public:
  using DriverError::DriverError;
};

struct Binary {
  passes::Lowered lowered;
  emitter::Source source;
  std::string bytes;
};

using Compile = std::function<std::string(const std::string& text, const ir::Module& lowered)>;

/// Lowers, emits and compiles. If `compile` throws `Rejected`, the error shows the compiler's log
/// in terms of the user's own lines.
Binary build_binary(const ir::Module& module, const Target& target, const passes::Variant& variant,
                    const Compile& compile);

}  // namespace knap::runtime
