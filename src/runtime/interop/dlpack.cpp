#include "knap/dlpack.hpp"

#include "ir/types.hpp"
#include "runtime/interop/dlpack_abi.hpp"
#include "runtime/interop/foreign.hpp"
#include "runtime/streams/command.hpp"

namespace knap::detail {
namespace {

using dlpack::TypeCode;
using runtime::Api;

dlpack::Type tensor_type_of(const Layout& layout) {
  const Scalar type = layout.fields[0].type;
  const TypeCode code = layout.fields.size() == 2 ? TypeCode::complex
                        : type == Scalar::boolean ? TypeCode::boolean
                        : type == Scalar::bf16    ? TypeCode::brain_float
                        : ir::is_float(type)      ? TypeCode::ieee_float
                        : ir::is_signed(type)     ? TypeCode::signed_integer
                                                  : TypeCode::unsigned_integer;
  return {code, static_cast<uint8_t>(8 * layout.size), 1};
}

/// The type's name in NumPy and PyTorch.
std::string name_of(dlpack::Type type) {
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const auto code = static_cast<size_t>(type.code);
  const std::string one = code >= names.size() ? fmt::format("DLPack's type {}", code)
                          : type.code == TypeCode::boolean
                              ? names[code]
                              : fmt::format("{}{}", names[code], type.bits);
  return type.lanes == 1 ? one : fmt::format("{} in {} lanes", one, type.lanes);
}

std::string home_of(const dlpack::Tensor& tensor) {
  switch (tensor.device_type) {
    case dlpack::DeviceType::cpu: return "the host";
    case dlpack::DeviceType::cuda: return fmt::format("cuda:{}", tensor.device_number);
    case dlpack::DeviceType::cuda_host: return "the host, pinned by CUDA";
    case dlpack::DeviceType::cuda_managed: return "CUDA's managed memory";
    case dlpack::DeviceType::opencl: return "an OpenCL device";
    case dlpack::DeviceType::vulkan: return "a Vulkan device";
  }
  return fmt::format("DLPack's device type {}", static_cast<int>(tensor.device_type));
}

bool can_reach(const runtime::Driver& driver, const dlpack::Tensor& tensor) {
  switch (tensor.device_type) {
    case dlpack::DeviceType::cpu: return driver.api == Api::host;
    case dlpack::DeviceType::cuda:
      return driver.api == Api::cuda && tensor.device_number == driver.number;
    case dlpack::DeviceType::cuda_host:
    case dlpack::DeviceType::cuda_managed:
      return driver.api == Api::host || driver.api == Api::cuda;
    case dlpack::DeviceType::opencl: return driver.api == Api::opencl;
    default: return false;
  }
}

/// CuPy divides a stride's bytes as unsigned, which makes a backward stride nearly 2^64 bytes long.
int64_t signed_stride(int64_t stride, uint64_t element_size) {
  const bool fits = stride > 0 && static_cast<uint64_t>(stride) <= UINT64_MAX / element_size;
  return fits ? static_cast<int64_t>(stride * element_size) / static_cast<int64_t>(element_size)
              : stride;
}

UntypedSpan span_on(DeviceState& device, const dlpack::Tensor& tensor, TensorKind kind,
                    SourceLocation here) {
  const dlpack::Type wanted = tensor_type_of(kind.layout);
  const bool is_scalar = tensor.rank == 0;  // a scalar becomes a span of one element
  if (tensor.type != wanted || (tensor.rank != kind.rank && !is_scalar) ||
      !can_reach(*device.driver, tensor)) {
    ir::fail(here, "the tensor is {} of rank {} on {}, and the span is {} of rank {} on {}",
             name_of(tensor.type), tensor.rank, home_of(tensor), name_of(wanted), kind.rank,
             device.name);
  }
  if (tensor.extents == nullptr && !is_scalar) ir::fail(here, "the tensor has no shape");
  UntypedSpan shape{
      .memory = nullptr, .element_size = kind.layout.size, .rank = kind.rank, .extents = {1}};
  uint64_t dense = 1;  // wraps only for extents that are rejected below
  for (int d = tensor.rank - 1; d >= 0; --d) {
    shape.extents[d] = tensor.extents[d];
    shape.strides[d] = tensor.strides == nullptr
                           ? static_cast<int64_t>(dense)
                           : signed_stride(tensor.strides[d], kind.layout.size);
    dense *= static_cast<uint64_t>(shape.extents[d]);
  }
  UntypedSpan span =
      runtime::foreign_span(device, tensor.data, tensor.byte_offset, shape, kind.layout, here);
  for (int d = 0; d < kind.rank && kind.is_writable && span.size() > 0; ++d) {
    if (span.strides[d] == 0 && span.extents[d] > 1)
      ir::fail(here, "the tensor is broadcast along dimension {}; take it as a span of const", d);
  }
  return span;
}

template <class Managed>
UntypedSpan take_tensor(DeviceState& device, Managed* managed, TensorKind kind,
                        SourceLocation here) {
  if (managed == nullptr) ir::fail(here, "the tensor is null");
  if constexpr (std::same_as<Managed, dlpack::Versioned>) {
    if (managed->major != 1)
      ir::fail(here, "the tensor is of DLPack {}.{}, and knap reads 1", managed->major,
               managed->minor);
    if (kind.is_writable && (managed->flags & Managed::read_only) != 0)
      ir::fail(here, "the tensor is read-only, and the span is not; take it as a span of const");
  }
  UntypedSpan span = span_on(device, managed->tensor, kind, here);
  if (managed->deleter != nullptr)
    span.memory->foreign->owner = std::shared_ptr<Managed>(managed, managed->deleter);
  return span;
}

template <class Managed>
struct Exported {
  Managed managed;
  UntypedSpan span;
  std::optional<Stream> consumer;
};

template <class Managed>
Managed* give_tensor(const UntypedSpan& span, TensorKind kind, const Stream* consumer,
                     SourceLocation here) {
  if (span.memory == nullptr) ir::fail(here, "this span is on no device, so it is no tensor");
  DeviceState& device = span.memory->device;
  const Api api = device.driver->api;
  if (api == Api::vulkan)
    ir::fail(here, "DLPack does not say how to share the memory of {}; use native::vulkan",
             device.name);
  runtime::refuse_while_recording(device, here);
  const ConsumerStream on =
      consumer == nullptr ? ConsumerStream(here) : ConsumerStream(*consumer, here);
  const runtime::StreamSet users = span.memory->users;
  dlpack::Tensor tensor{.data = nullptr,
                        .device_type = api == Api::host   ? dlpack::DeviceType::cpu
                                       : api == Api::cuda ? dlpack::DeviceType::cuda
                                                          : dlpack::DeviceType::opencl,
                        .device_number = device.driver->number,
                        .rank = span.rank,
                        .type = tensor_type_of(kind.layout),
                        .extents = nullptr,
                        .strides = nullptr,
                        .byte_offset = 0};
  if (api == Api::opencl) {
    const native::OpenClBuffer memory = opencl_buffer_of(span, on);
    tensor.data = memory.buffer;
    tensor.byte_offset = memory.offset;
  } else {
    tensor.data = pointer_to(span, kind.is_writable, on);
  }
  if (span.size() == 0) {  // as DLPack asks
    tensor.data = nullptr;
    tensor.byte_offset = 0;
  }
  if (consumer == nullptr) {
    device.wait(span.memory->users, here);
  } else {
    device.at(here,
              [&](runtime::Driver&) { on.stream->order_after(device.streams.pending_on(users)); });
  }

  auto* made = new Exported<Managed>{
      {}, span, consumer == nullptr ? std::nullopt : std::optional(*consumer)};
  tensor.extents = made->span.extents.data();
  tensor.strides = made->span.strides.data();
  made->managed.tensor = tensor;
  made->managed.context = made;
  made->managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->context);
  };
  return &made->managed;
}

}  // namespace

UntypedSpan import_tensor(DeviceState& device, DLManagedTensor* tensor, TensorKind kind,
                          SourceLocation here) {
  return take_tensor(device, reinterpret_cast<dlpack::Managed*>(tensor), kind, here);
}

UntypedSpan import_tensor(DeviceState& device, DLManagedTensorVersioned* tensor, TensorKind kind,
                          SourceLocation here) {
  return take_tensor(device, reinterpret_cast<dlpack::Versioned*>(tensor), kind, here);
}

void export_tensor(const UntypedSpan& span, TensorKind kind, const Stream* consumer,
                   DLManagedTensor*& tensor, SourceLocation here) {
  tensor =
      reinterpret_cast<DLManagedTensor*>(give_tensor<dlpack::Managed>(span, kind, consumer, here));
}

void export_tensor(const UntypedSpan& span, TensorKind kind, const Stream* consumer,
                   DLManagedTensorVersioned*& tensor, SourceLocation here) {
  auto* made = give_tensor<dlpack::Versioned>(span, kind, consumer, here);
  made->major = 1;
  made->flags = kind.is_writable ? 0 : dlpack::Versioned::read_only;
  tensor = reinterpret_cast<DLManagedTensorVersioned*>(made);
}

}  // namespace knap::detail
