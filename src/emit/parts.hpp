// A C compiler's time grows faster than a function's length, so a long function is printed in
// parts. Each part is a function of its own, and what several parts use lives in one struct, the
// frame.
#pragma once

#include "emit/nesting.hpp"

namespace knap::emitter {

struct Parts {
  /// With `may_split` false, or for a short function, there are no parts.
  Parts(const ir::Function& function, const ir::Regions& regions, const Nesting& nesting,
        bool may_split);

  /// For a part's first operation, the one after its last. A part holds whole statements.
  ir::PerValue<ir::Value> end;
  /// For each operation, the first one of its part, or `no_value` if it stays in the function.
  ir::PerValue<ir::Value> part;
  ir::PerValue<bool> is_in_frame;
  bool any = false;
};

/// The most operations that any one C function would have.
ir::Value longest_part(const ir::Function& function);

}  // namespace knap::emitter
