// The math functions by name and type.
#include "library/math/error_functions.hpp"
#include "library/math/exact.hpp"
#include "library/math/roots.hpp"
#include "library/math/trigonometry.hpp"

namespace knap::library::math {
namespace {

template <class T>
const detail::SharedFunction& body_of(detail::MathFunction which) {
  switch (which) {
#define KNAP_CASE(name) \
  case detail::MathFunction::name: return library_function<name##_of<T>>(#name).knap_body();
    KNAP_DETAIL_UNARY_FUNCTIONS(KNAP_CASE)
    KNAP_DETAIL_BINARY_FUNCTIONS(KNAP_CASE)
    KNAP_CASE(frexp)
    KNAP_CASE(ldexp)
#undef KNAP_CASE
    default: return library_function<normal_quantile<T>>("normal_quantile").knap_body();
  }
}

}  // namespace
}  // namespace knap::library::math

namespace knap::detail {

Places call_math(MathFunction which, Scalar type, const Places& arguments) {
  using library::math::body_of;
  std::vector<Passed> passed;
  for (const Place place : arguments) passed.push_back({.place = place});
  return call(type == Scalar::f64 ? body_of<double>(which) : body_of<float>(which), passed);
}

}  // namespace knap::detail
