// The library's calls, with NumPy's names, defaults and types of result.
#pragma once

#include "frameworks.hpp"

namespace knap::python {

void bind_functions(nb::module_& module);

}  // namespace knap::python
