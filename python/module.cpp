// The module `knap._core`.
#include "call.hpp"
#include "functions.hpp"
#include "tape.hpp"

NB_MODULE(_core, module) {
  using namespace knap::python;
  using namespace nb::literals;
  error_class = nb::exception<knap::Error>(module, "Error", PyExc_RuntimeError).release();
  error_class.attr("__module__") = "knap";
  nb::class_<Exported>(module, "Exported")
      .def("__dlpack_device__", &Exported::home)
      .def(
          "__dlpack__",
          [](const Exported& self, nb::handle stream, nb::handle max_version, nb::handle home,
             nb::handle copies) {
            if ((!home.is_none() && !home.equal(self.home())) || copies.is(nb::bool_(true)))
              throw nb::buffer_error("this array can be shared only where it is, with no copy");
            return self.capsule(stream, max_version);
          },
          nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
          "dl_device"_a = nb::none(), "copy"_a = nb::none());
  static knap::detail::JoinCall join = []() -> std::shared_ptr<knap::detail::PythonCall> {
    return Call::join();
  };
  module.attr("_join_call") = nb::capsule(static_cast<void*>(&join), knap::detail::join_call_name);
  bind_functions(module);
  bind_tape(module);
}
