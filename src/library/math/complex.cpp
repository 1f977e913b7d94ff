// The complex functions by name and type.
#include "library/diff/library_rules.hpp"
#include "library/math/complex_division.hpp"
#include "library/math/complex_power.hpp"

namespace knap::library::math {
namespace {

template <detail::ComplexFunction Which, auto Body>
const detail::SharedFunction& with_rule(const char* name) {
  return marked_function<Body>(
      name, [](detail::FunctionBody& body) { body.rule = diff::complex_rule(Which); });
}

template <class T>
const detail::SharedFunction& complex_body_of(detail::ComplexFunction which) {
  switch (which) {
#define KNAP_CASE(name)               \
  case detail::ComplexFunction::name: \
    return with_rule<detail::ComplexFunction::name, complex_##name<T>>("complex_" #name);
    KNAP_CASE(exp)
    KNAP_CASE(log)
    KNAP_CASE(sqrt)
    KNAP_CASE(sin)
    KNAP_CASE(cos)
    KNAP_CASE(pow)
#undef KNAP_CASE
    default:
      return with_rule<detail::ComplexFunction::quotient, complex_quotient<T>>("complex_quotient");
  }
}

}  // namespace
}  // namespace knap::library::math

namespace knap::detail {

Scalars call_complex(ComplexFunction which, Scalar type, const Scalars& arguments) {
  using library::math::complex_body_of;

  return call(type == Scalar::f64 ? complex_body_of<double>(which) : complex_body_of<float>(which),
              library::by_value(arguments));
}

}  // namespace knap::detail
