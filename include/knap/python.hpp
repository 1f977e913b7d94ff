// Calling kernels from Python, with nanobind. A `Span` is any array that has `__dlpack__`, which is
// not copied. A `Buffer` or a `Span` that is returned becomes the same kind of array as the first
// argument, and a `Vec` is a list. `knap/all.hpp` does not include this header.
#pragma once

#include "knap/detail/python_bindings.hpp"

namespace knap::python {

/// As `module.def`, for a function whose arrays are `Span`s. A first parameter of the type
/// `const Device&` gets the arrays' device, and Python does not pass it.
///
/// While the function runs, the GIL is released, and the device's main stream is the current stream
/// of the arrays' framework. An array that does not fit raises an exception that names the
/// argument.
template <class F, class... Extra>
void def(nanobind::module_& module, const char* name, F function, const Extra&... extra) {
  detail::bind_function(module, name, std::function(std::move(function)), extra...);
}

/// Exports a kernel that takes `Var`s and `View`s. Its arrays must all have one shape, and it is
/// launched with a work-item for each element. For any other launch, export a function.
template <class... Parameters, class... Extra>
void def(nanobind::module_& module, const char* name, Kernel<void(Parameters...)> kernel,
         const Extra&... extra) {
  using namespace detail;
  def(
      module, name,
      [kernel, names = argument_names(sizeof...(Parameters), extra...)](
          const Device& dev, const HostParameter<Parameters>&... given) {
        dev.launch(kernel, Items(common_extents(names, given...)), given...);
      },
      extra...);
}

}  // namespace knap::python
