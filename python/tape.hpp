// The tape behind `knap.differentiable`.
#pragma once

#include "frameworks.hpp"

namespace knap::python {

void bind_tape(nb::module_& module);

}  // namespace knap::python
