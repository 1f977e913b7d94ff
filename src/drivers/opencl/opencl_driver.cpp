#include "drivers/opencl/opencl_driver.hpp"

#include <fmt/format.h>

#include "drivers/opencl/opencl_program.hpp"
#include "drivers/opencl/queue.hpp"
#include "knap/native.hpp"

namespace knap::opencl {

using runtime::Address;

namespace {

class OpenClDriver final : public runtime::Driver {
 public:
  OpenClDriver(size_t position, Dialect dialect, cl_context given)
      : context_(Adapter::all()[position], given) {
    const Adapter& adapter = context_.adapter;
    api = runtime::Api::opencl;
    number = static_cast<int>(position);
    target = adapter.target(
        dialect, fmt::format("opencl{}:{}", dialect == Dialect::spirv ? "+spirv" : "", number));
    description = adapter.text(CL_DEVICE_NAME);
    uses_host_memory = adapter.kind() != runtime::Candidate::Kind::gpu;
    memory_bytes = static_cast<int64_t>(adapter.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    max_allocation_bytes = static_cast<int64_t>(
        std::min<cl_ulong>(adapter.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                           cl_ulong{1} << (Context::offset_bits - 1)));
  }

  Address allocate(int64_t bytes) override { return context_.allocate(bytes); }
  void release(Address address, int64_t /*bytes*/) noexcept override { context_.release(address); }

  runtime::Adopted adopt(const void* handle, int64_t offset, int64_t bytes) override {
    return context_.adopt(as_buffer(handle), offset, bytes);
  }
  int64_t size_of(const void* buffer) override {
    return static_cast<int64_t>(
        query<size_t>(context_.api.clGetMemObjectInfo, as_buffer(buffer), CL_MEM_SIZE));
  }
  std::any handles() override { return native::OpenClDevice{context_.handle, context_.adapter.id}; }
  std::any handles_at(Address address) override {
    const auto [buffer, offset] = context_.locate(address);
    return native::OpenClBuffer{buffer, offset};
  }

  std::unique_ptr<runtime::PinnedBlock> pin(int64_t bytes) override {
    return opencl::pin(context_, bytes);
  }
  std::unique_ptr<runtime::Queue> make_queue() override {
    return opencl::make_queue(context_, target);
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    return build_program(context_, target, module, variant);
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const compiler::Image& image) override {
    return load_program(context_, target, module, image);
  }

 private:
  static cl_mem as_buffer(const void* handle) {
    return static_cast<cl_mem>(const_cast<void*>(handle));
  }

  Context context_;
};

}  // namespace

std::vector<runtime::Candidate> list_devices(Dialect dialect) {
  std::vector<runtime::Candidate> found;
  for (const Adapter& adapter : Adapter::all()) {
    found.push_back({std::to_string(found.size()), adapter.kind(), adapter.problem(dialect)});
    if (found.back().problem.empty()) found.back().drawback = adapter.drawback(dialect);
  }
  return found;
}

std::unique_ptr<runtime::Driver> open_device(Dialect dialect, const std::string& which) {
  return std::make_unique<OpenClDriver>(runtime::number_among(list_devices(dialect), which),
                                        dialect, nullptr);
}

std::unique_ptr<runtime::Driver> open_in_context(void* context, void* device) {
  const auto found =
      std::ranges::find(Adapter::all(), static_cast<cl_device_id>(device), &Adapter::id);
  if (found == Adapter::all().end())
    throw SystemError("the device is not one that a platform lists");
  const size_t position = runtime::number_among(list_devices(Dialect::opencl),
                                                std::to_string(found - Adapter::all().begin()));
  return std::make_unique<OpenClDriver>(position, Dialect::opencl,
                                        static_cast<cl_context>(context));
}

}  // namespace knap::opencl
