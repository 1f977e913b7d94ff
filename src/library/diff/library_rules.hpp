// The rules of those of knap's functions that have several results.
#pragma once

#include "knap/detail/complex.hpp"

namespace knap::library::diff {

detail::DerivativeRule complex_rule(detail::ComplexFunction function);

}  // namespace knap::library::diff
