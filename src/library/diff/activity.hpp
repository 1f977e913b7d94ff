// Activity analysis. A value, a slot or an array is *active* if it depends on an input and an
// output depends on it, each in a way that has a slope.
#pragma once

#include "library/diff/program.hpp"

namespace knap::library::diff {

enum class Mode : uint8_t { forward, reverse };

struct Activity {
  Activity(const Recorder& r, const Program& program);

  ir::PerValue<bool> is_varied;
  ir::PerValue<bool> is_active;
};

/// Throws, at its line, for anything that `mode` cannot differentiate.
ir::PerValue<bool> find_active(Recorder& r, const Program& program, Mode mode);

/// The `result` operations of a call that has a rule.
Values results_of(const ir::Function& function, Value call);

}  // namespace knap::library::diff
