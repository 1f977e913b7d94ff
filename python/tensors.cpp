#include "tensors.hpp"

namespace knap::python {
namespace {

using namespace nb::literals;

template <class Managed>
constexpr bool is_versioned = std::same_as<Managed, dlpack::Versioned>;
template <class Managed>
constexpr const char* capsule_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

template <class Managed>
void delete_tensor(Managed* tensor) {
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

template <class Managed>
Managed* taken_from(nb::handle capsule) {
  auto* tensor = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
  if (tensor == nullptr) throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(),
                    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  return tensor;
}

nb::object capsule_from(nb::handle array, nb::handle consumer) {
  try {
    return array.attr("__dlpack__")("stream"_a = consumer, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return array.attr("__dlpack__")("stream"_a = consumer);  // from before DLPack 1
}

/// A tensor uses its consumer's stream when it is deleted, so it must keep that stream alive.
template <class Managed>
void keep_alive(Managed& tensor, nb::object owner) {
  struct Kept {
    Managed original;
    PyObject* owner;
  };
  tensor.context = new Kept{tensor, owner.release().ptr()};
  tensor.deleter = [](Managed* self) {
    const std::unique_ptr<Kept> kept(static_cast<Kept*>(self->context));
    *self = kept->original;
    delete_tensor(self);
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire locked;
    Py_DECREF(kept->owner);
  };
}

template <class Managed, class Opaque>
nb::capsule capsule_of(const Array& array, const Stream* consumer, const nb::object& stream_owner) {
  Opaque* made = nullptr;
  {
    const nb::gil_scoped_release unlocked;
    detail::export_tensor(array.span, {*array.type->layout, array.span.rank, array.is_writable},
                          consumer, made, detail::SourceLocation::current());
  }
  reinterpret_cast<Managed*>(made)->tensor.rank = array.rank();
  if (stream_owner) keep_alive(*reinterpret_cast<Managed*>(made), stream_owner);
  return nb::steal<nb::capsule>(PyCapsule_New(made, capsule_name<Managed>, [](PyObject* self) {
    if (PyCapsule_IsValid(self, capsule_name<Managed>) != 0)
      delete_tensor(static_cast<Managed*>(PyCapsule_GetPointer(self, capsule_name<Managed>)));
  }));
}

}  // namespace

Tensor::Tensor(nb::handle array, nb::handle stream) {
  const nb::object capsule = capsule_from(array, stream);
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name<dlpack::Versioned>) != 0) {
    auto* tensor = taken_from<dlpack::Versioned>(capsule);
    owner_->reset(tensor, delete_tensor<dlpack::Versioned>);
    managed_ = *tensor;
  } else {
    auto* tensor = taken_from<dlpack::Managed>(capsule);
    owner_->reset(tensor, delete_tensor<dlpack::Managed>);
    managed_.major = 1;
    managed_.tensor = tensor->tensor;
  }
}

Array Tensor::as_array(const Device& dev, const Type& type, bool is_writable) const {
  struct Proxy {
    dlpack::Versioned managed;
    Owner owner;
  };
  auto proxy = std::make_unique<Proxy>(Proxy{managed_, owner_});
  proxy->managed.context = proxy.get();
  proxy->managed.deleter = [](dlpack::Versioned* self) {
    delete static_cast<Proxy*>(self->context);
  };
  const int rank = managed_.tensor.rank;
  Array array{detail::import_tensor(dev.knap_state(),
                                    reinterpret_cast<DLManagedTensorVersioned*>(&proxy->managed),
                                    {*type.layout, std::max(rank, 1), is_writable},
                                    detail::SourceLocation::current()),
              &type, rank == 0, is_writable};
  static_cast<void>(proxy.release());  // NOLINT(bugprone-unused-return-value): the span deletes it
  return array;
}

nb::capsule Exported::capsule(nb::handle stream, nb::handle max_version) const {
  const Device dev = array.device();
  std::optional<Stream> consumer;
  nb::object owner;
  if (dev.target().dialect == Dialect::cuda) {
    // No stream means the default. -1 asks for no ordering, and 2 is a stream that cannot be
    // wrapped.
    const int64_t handle = stream.is_none() ? 1 : nb::cast<int64_t>(stream);
    if (handle != 2) consumer = handle < 0 ? dev.main_stream() : wrapped_stream(dev, handle);
    if (handle > 0) owner = owner_of_stream(handle, native::cuda(dev).ordinal);
  }
  const Stream* on = consumer ? &*consumer : nullptr;
  if (max_version.is_none() || nb::cast<int>(max_version[0]) < 1)
    return capsule_of<dlpack::Managed, DLManagedTensor>(array, on, owner);
  return capsule_of<dlpack::Versioned, DLManagedTensorVersioned>(array, on, owner);
}

nb::tuple Exported::home() const {
  const Device dev = array.device();
  if (dev.target().dialect == Dialect::cuda)
    return nb::make_tuple(static_cast<int>(dlpack::DeviceType::cuda), native::cuda(dev).ordinal);
  if (!dev.name().starts_with("cpu") && !dev.name().starts_with("check"))
    throw nb::value_error(
        ("a result on " + dev.name() + " cannot go to Python; use cpu or cuda").c_str());
  return nb::make_tuple(static_cast<int>(dlpack::DeviceType::cpu), 0);
}

Stream wrapped_stream(const Device& dev, uintptr_t handle) {
  return native::wrap_cuda_stream(dev, std::bit_cast<CUstream_st*>(handle));
}

}  // namespace knap::python
