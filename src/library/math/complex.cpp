// The complex functions by name and type.
#include "library/math/complex_division.hpp"
#include "library/math/complex_power.hpp"

namespace knap::library::math {
namespace {

template <class T>
const detail::SharedFunction& complex_body_of(detail::ComplexFunction which) {
  switch (which) {
#define KNAP_CASE(name)               \
  case detail::ComplexFunction::name: \
    return library_function<complex_##name<T>>("complex_" #name).knap_body();
    KNAP_CASE(exp)
    KNAP_CASE(log)
    KNAP_CASE(sqrt)
    KNAP_CASE(sin)
    KNAP_CASE(cos)
    KNAP_CASE(pow)
#undef KNAP_CASE
    default: return library_function<complex_quotient<T>>("complex_quotient").knap_body();
  }
}

}  // namespace
}  // namespace knap::library::math

namespace knap::detail {

Scalars call_complex(ComplexFunction which, Scalar type, const Scalars& arguments) {
  using library::math::complex_body_of;
  std::vector<CallArgument> passed;
  for (const ScalarRef ref : arguments) passed.push_back({.ref = ref});
  return call(type == Scalar::f64 ? complex_body_of<double>(which) : complex_body_of<float>(which),
              passed);
}

}  // namespace knap::detail
