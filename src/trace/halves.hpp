// Arithmetic between 16-bit floats and integers. include/knap/float16.hpp takes the same steps on
// the host.
#pragma once

#include "trace/recorder.hpp"

namespace knap::tracing {

/// Records `operation` on operands that are integers or of the 16-bit float type `half`.
Value compute_with_halves(Recorder& r, ScalarOp operation, Scalar half, ir::Operands operands);

}  // namespace knap::tracing
