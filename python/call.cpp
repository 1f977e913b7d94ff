#include "call.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace knap::python {
namespace {

using detail::SpanType;
using detail::UntypedSpan;

/// Turns what `work` throws into Python's exception.
template <class Work>
auto raising(Work work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(error_class.ptr(), error.what());
  }
  return {};
}

Device host_device() {
  const char* set = std::getenv("KNAP_DEVICE");  // NOLINT(concurrency-mt-unsafe): the GIL is held
  const std::string_view name = set != nullptr ? set : "";
  return Device::open(name.starts_with("cpu") || name.starts_with("check") ? name : "cpu");
}

Device device_for(nb::handle array, const std::string& name) {
  const nb::object home = array.attr("__dlpack_device__")();
  const auto type = static_cast<dlpack::DeviceType>(nb::cast<int>(nb::int_(home[0])));
  if (type == dlpack::DeviceType::cpu || type == dlpack::DeviceType::cuda_host)
    return host_device();
  if (type != dlpack::DeviceType::cuda && type != dlpack::DeviceType::cuda_managed)
    refuse(
        PyExc_ValueError, name,
        fmt::format("is on DLPack's device type {}, and knap takes arrays on the host or on CUDA",
                    static_cast<int>(type)));
  return Device::open(fmt::format("cuda:{}", nb::cast<int>(home[1])));
}

/// The type of the numbers in an element, and how many there are.
std::pair<const Type*, int64_t> numbers_in(SpanType kind) {
  const std::vector<detail::Field>& fields = kind.layout.fields;
  const Type* type = find_type([&](const Type& each) {
    return each.is_complex() == kind.is_complex && each.layout->fields[0].type == fields[0].type;
  });
  if (std::ranges::count(fields, fields[0].type, &detail::Field::type) != std::ssize(fields) ||
      kind.layout.whole != nullptr) {
    PyErr_SetString(PyExc_TypeError,
                    "an array in Python has one type of number, and this span's struct has "
                    "several; use a span for each");
    throw nb::python_error();
  }
  return {type, kind.layout.size / type->layout->size};
}

/// Joins the dimensions from `kind.rank` on into elements.
UntypedSpan as_elements(const Array& array, SpanType kind, const std::string& name) {
  const auto [type, count] = numbers_in(kind);
  UntypedSpan span = array.span;
  int64_t numbers = 1;
  bool is_packed = true;
  for (int d = span.rank - 1; d >= kind.rank; --d) {
    is_packed = is_packed && (span.extents[d] == 1 || span.strides[d] == numbers);
    numbers *= std::exchange(span.extents[d], 1);
  }
  if (array.type != type || numbers != count ||
      (count == 1 ? span.rank != kind.rank : span.rank <= kind.rank)) {
    refuse(PyExc_TypeError, name,
           fmt::format("must be {} of rank {}{}, and is {} of shape ({})", type->name,
                       kind.rank + (count > 1 ? 1 : 0),
                       count > 1 ? fmt::format(" with {} in its last dimension", count) : "",
                       array.type->name,
                       fmt::join(std::span(array.span.extents).first(array.rank()), ", ")));
  }
  for (int d = 0; d < kind.rank; ++d) {
    is_packed = is_packed && (span.extents[d] == 1 || span.strides[d] % count == 0);
    span.strides[d] /= count;
  }
  if (!is_packed && span.size() > 0)
    refuse(PyExc_ValueError, name,
           fmt::format("must have the {} numbers of each element side by side, and whole elements "
                       "between its rows; pass a contiguous copy",
                       count));
  span.rank = kind.rank;
  span.element_size = kind.layout.size;
  return span;
}

}  // namespace

void refuse(PyObject* type, const std::string& name, const std::string& rest) {
  PyErr_SetString(type, fmt::format("argument {} {}", name, rest).c_str());
  throw nb::python_error();
}

std::shared_ptr<Call> Call::join() {
  thread_local std::weak_ptr<Call> current;
  std::shared_ptr<Call> call = current.lock();
  if (call == nullptr) current = call = std::make_shared<Call>();
  return call;
}

Call::~Call() {
  if (!stream_) return;
  detail::exchange_main_stream(outer_stream_);
  // A framework whose stream this is not cannot wait for it.
  if (handle_ && std::ranges::any_of(arguments_, [](const Argument& each) {
        return each.is_written && !each.is_in_order;
      })) {
    const nb::gil_scoped_release unlocked;
    try {
      stream_->event().wait();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the device is lost, which its next
                              // use reports
    }
  }
  for (Argument& each : arguments_) {
    const bool is_last_span = std::exchange(each.array.span.memory, nullptr).use_count() == 1;
    if (is_last_span && each.is_in_order) each.tensor.release();
  }
}

void Call::choose_stream(nb::handle object, Framework framework, const std::string& name) {
  const Device dev = device_for(object, name);
  if (stream_ && stream_->device() != dev)
    refuse(PyExc_ValueError, name,
           fmt::format("is on {}, and the arrays before it are on {}", dev.name(),
                       stream_->device().name()));
  if (stream_) return;
  const bool is_on_cuda = dev.target().dialect == Dialect::cuda;
  handle_ = is_on_cuda ? current_stream(framework, object) : std::nullopt;
  if (handle_) owner_ = framework;
  stream_ = handle_ ? wrapped_stream(dev, *handle_) : dev.main_stream();
  if (is_on_cuda && !handle_) handle_ = std::bit_cast<uintptr_t>(native::cuda(*stream_));
  outer_stream_ = detail::exchange_main_stream(&stream_->knap_state());
}

Array Call::take_array(nb::handle object, const std::string& name, bool is_written) {
  if (!nb::hasattr(object, "__dlpack__"))
    refuse(PyExc_TypeError, name,
           fmt::format("must be an array with __dlpack__, and is of type {}",
                       nb::inst_name(object).c_str()));
  const Framework framework = framework_of(object);
  auto known = std::ranges::find_if(arguments_,
                                    [&](const Argument& each) { return each.object.is(object); });
  try {
    if (known == arguments_.end()) {
      choose_stream(object, framework, name);
      if (is_negated(framework, object))
        refuse(PyExc_ValueError, name,
               "cannot be shared: its memory has the opposite sign; pass its resolve_neg()");
      const Tensor tensor(object,
                          owner_ == framework ? nb::cast(no_ordering) : dlpack_stream(handle_));
      const dlpack::Tensor& given = tensor.description();
      const Type* type = find_type([&](const Type& each) {
        return given.type ==
               dlpack::Type{each.code, static_cast<uint8_t>(8 * each.layout->size), 1};
      });
      if (type == nullptr) refuse(PyExc_TypeError, name, "has a type of element that knap lacks");
      if (given.rank > detail::max_rank)
        refuse(PyExc_TypeError, name,
               fmt::format("has {} dimensions, and the limit is {}", given.rank, detail::max_rank));
      known = arguments_.insert(known, {nb::borrow(object), tensor,
                                        tensor.as_array(stream_.value().device(), *type, false),
                                        owner_ == framework, false});
    }
  } catch (const Error& error) {
    refuse(PyExc_ValueError, name, fmt::format("cannot be used: {}", error.what()));
  } catch (nb::python_error& error) {
    if (error.matches(PyExc_TypeError) || error.matches(PyExc_ValueError)) throw;
    nb::raise_from(error, PyExc_ValueError, "argument %s cannot be shared: %s", name.c_str(),
                   nb::str(error.value()).c_str());
  }
  Array array = known->array;
  if (!is_written) return array;
  if (known->tensor.is_read_only() || framework == Framework::jax)
    refuse(PyExc_ValueError, name, "is read-only, and this call writes it");
  for (int d = 0; d < array.span.rank && array.span.size() > 0; ++d) {
    if (array.span.strides[d] == 0 && array.span.extents[d] > 1)
      refuse(PyExc_ValueError, name, "is broadcast, and this call writes it");
  }
  note_write(framework, object);
  known->is_written = array.is_writable = true;
  return array;
}

nb::object Call::give_array(Array array) const {
  if (array.span.memory == nullptr)
    throw Error("the result is a span or a buffer that is on no device");
  Exported exported{std::move(array)};
  if (is_on_tape || arguments_.empty()) return nb::cast(std::move(exported));
  const nb::handle model = arguments_[0].object;
  const Framework framework = framework_of(model);
  // Given a capsule, PyTorch does not look for its stream again, which is slow.
  return array_like(model, framework,
                    framework == Framework::torch
                        ? exported.capsule(dlpack_stream(handle_), nb::none())
                        : nb::cast(std::move(exported)));
}

Device Call::chosen_device() {
  if (stream_) return stream_->device();
  const Device best = Device::open();
  return best.target().dialect == Dialect::cuda ? best : host_device();
}

std::optional<UntypedSpan> Call::take(PyObject* array, SpanType kind, const char* name) noexcept {
  return raising([&] {
    return std::optional(as_elements(take_array(array, name, kind.is_writable), kind, name));
  });
}

PyObject* Call::give(const UntypedSpan& span, SpanType kind) noexcept {
  return raising([&] {
    const auto [type, count] = numbers_in(kind);
    Array array{span, type, false, kind.is_writable};
    if (count > 1) {
      if (span.rank == detail::max_rank)
        throw Error(
            "the result's elements need a dimension of their own, and it has eight already");
      for (int d = 0; d < span.rank; ++d) array.span.strides[d] *= count;
      array.span.extents[span.rank] = count;
      array.span.strides[array.span.rank++] = 1;
      array.span.element_size = type->layout->size;
    }
    return give_array(std::move(array)).release().ptr();
  });
}

std::optional<Device> Call::device() noexcept {
  return raising([&] { return std::optional(chosen_device()); });
}

}  // namespace knap::python
