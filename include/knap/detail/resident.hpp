// What `Queue` and `HashMap` share: one type serves as the host's handle and as a kernel's
// parameter.
#pragma once

#include "knap/detail/optionals.hpp"

namespace knap::detail {

/// A span on the host, or a view in a kernel that took it as a parameter.
template <class T>
struct Resident {
  static Resident parameter() { return {{}, view_parameter(layout_of<T>(), 1, true)}; }
  void pass(Arguments& arguments) const {
    add_view(arguments, layout_of<T>(), span.knap_span(), true);
  }

  /// While tracing. The lambda of an array call captures the span.
  View<T> view(SourceLocation here) const {
    at(here);
    return {id ? *id : capture(span.knap_span(), layout_of<T>()), here};
  }

  Span<T> span;
  std::optional<ViewId> id = {};
};

/// Throws unless `capacity` is from 0 to 2^30. Returns it.
int64_t checked_capacity(Size capacity, std::string_view container);
/// Throws while a kernel is traced.
void check_on_host(std::string_view member, SourceLocation here);

/// A container is a kernel parameter if it says how to make and pass one.
template <class P>
  requires requires { P::knap_parameter(); }
struct Parameter<P> {
  static P make() { return P::knap_parameter(); }
  static void pass(Arguments& arguments, const P& given) { given.knap_pass(arguments); }
};

}  // namespace knap::detail
