#include "frameworks.hpp"

#include <algorithm>
#include <array>

namespace knap::python {
namespace {

struct Known {
  Framework framework;
  const char* module;
  const char* array_class;
};

constexpr std::array<Known, 4> known{{{Framework::torch, "torch", "Tensor"},
                                      {Framework::numpy, "numpy", "ndarray"},
                                      {Framework::jax, "jax", "Array"},
                                      {Framework::cupy, "cupy", "ndarray"}}};

/// It has been imported, if one of its arrays is here. Otherwise this is null.
nb::handle loaded(const char* module) {
  return PyDict_GetItemString(PyImport_GetModuleDict(), module);
}

nb::object stream_of_cupy(int ordinal) {
  return loaded("cupy").attr("cuda").attr("get_current_stream")(ordinal);
}

}  // namespace

Framework framework_of(nb::handle array) {
  for (const auto& [framework, module, array_class] : known) {
    if (const nb::handle each = loaded(module);
        each && nb::isinstance(array, each.attr(array_class)))
      return framework;
  }
  return Framework::other;
}

std::optional<uintptr_t> current_stream(Framework framework, nb::handle array) {
  if (framework == Framework::torch)
    return nb::cast<uintptr_t>(loaded("torch")
                                   .attr("cuda")
                                   .attr("current_stream")(array.attr("device"))
                                   .attr("cuda_stream"));
  if (framework == Framework::cupy)
    return nb::cast<uintptr_t>(
        stream_of_cupy(nb::cast<int>(array.attr("device").attr("id"))).attr("ptr"));
  return std::nullopt;
}

nb::object owner_of_stream(uintptr_t stream, int ordinal) {
  if (!loaded("cupy") || stream <= 2) return {};
  const nb::object current = stream_of_cupy(ordinal);
  return nb::cast<uintptr_t>(current.attr("ptr")) == stream ? current : nb::object();
}

bool is_negated(Framework framework, nb::handle array) {
  return framework == Framework::torch && nb::cast<bool>(array.attr("is_neg")());
}

void note_write(Framework framework, nb::handle array) {
  if (framework == Framework::torch)
    loaded("torch").attr("autograd").attr("graph").attr("increment_version")(array);
}

nb::object array_like(nb::handle model, Framework framework, nb::object exported) {
  if (framework == Framework::jax)
    return nb::module_::import_("jax.numpy").attr("from_dlpack")(exported);
  if (framework != Framework::other)
    return loaded(std::ranges::find(known, framework, &Known::framework)->module)
        .attr("from_dlpack")(exported);
  if (nb::hasattr(model, "__array_namespace__"))
    return model.attr("__array_namespace__")().attr("from_dlpack")(exported);
  return exported;
}

}  // namespace knap::python
