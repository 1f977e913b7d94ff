#include "library/graph/array_call.hpp"

#include <mutex>

#include "runtime/memory/memory.hpp"
#include "trace/recorder.hpp"

namespace knap::library {
namespace {

thread_local const ArrayCall* outermost_call = nullptr;

}  // namespace

ArrayCall::ArrayCall(std::span<const HostArray> arrays, CallOptions asked)
    : options(outermost_call != nullptr ? outermost_call->options : asked),
      outermost_(outermost_call != nullptr ? *outermost_call : *this) {
  for (const HostArray& each : arrays)
    note_device(device, each == nullptr ? nullptr : each->device, asked);
  if (const tracing::Recorder* outer = tracing::Recorder::current_or_null()) {
    ir::fail(asked,
             "an array call cannot be made while {:?} is traced; make it on the host, and pass its "
             "result",
             outer->kernel.definition.name);
  }
  if (device == nullptr && outermost_call != nullptr) device = outermost_call->device;
  if (device == nullptr)
    device = options.stream != nullptr ? device_of(*options.stream)
                                       : &Device::open(options).knap_state();
  check_stream({*device, options.stream}, options);
  outermost_call = &outermost_;
}

ArrayCall::~ArrayCall() {
  if (&outermost_ == this) outermost_call = nullptr;
}

ArrayCall ArrayCall::on_main_stream() const {
  CallOptions own = options;
  own.stream = nullptr;
  return {*this, own};
}

HostArray ArrayCall::allocate(const Layout& layout, Extents shape, bool zeroed) const {
  // Zero any unlisted bytes that nothing will write, so that they do not expose old contents.
  zeroed = zeroed || layout.fields.size() < with_all_unlisted(layout).fields.size();
  const UntypedSpan span = allocate_scratch({*device, options.stream}, layout.size, shape, options);
  if (zeroed) clear({*device, options.stream}, span, options);
  return span_of(span, layout);
}

std::shared_ptr<const tracing::Lambda> ArrayCall::trace(
    std::initializer_list<const Layout*> parameters, const Layout& result,
    const Apply& apply) const {
  return tracing::trace_lambda(target(), parameters, result, apply, options);
}

std::shared_ptr<const tracing::Lambda> ArrayCall::trace(std::span<const Layout* const> parameters,
                                                        const Callable& f) const {
  const auto anew = [&] {
    return tracing::trace_lambda(target(), parameters, *f.result, f.apply, options);
  };
  if (f.type == nullptr) return anew();
  using Site =
      std::tuple<const void*, const Layout*, const detail::DeviceState*, const char*, uint32_t>;
  static auto* const mutex = new std::mutex;
  static auto* const traced = new std::map<Site, std::shared_ptr<const tracing::Lambda>>;
  const std::lock_guard lock(*mutex);
  auto& known = (*traced)[{f.type, parameters[0], device, options.file_name(), options.line()}];
  return known != nullptr ? known : known = anew();
}

std::shared_ptr<const tracing::Lambda> ArrayCall::trace(const Callable& op) const {
  return trace(std::array{op.result, op.result}, op);
}

HostArray ArrayCall::evaluated(const HostArray& a) const {
  return span_of(detail::evaluate_array(a, options), *a->layout);
}

HostArray ArrayCall::dense(const HostArray& a) const {
  if (a == nullptr) return a;
  const HostArray in = readable(a);
  return in->is_sparse ? evaluated(in) : flat(in, options);
}

}  // namespace knap::library
