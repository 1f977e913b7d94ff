#include "drivers/opencl/opencl_driver.hpp"

#include <fmt/format.h>

#include "drivers/opencl/opencl_program.hpp"
#include "drivers/opencl/queue.hpp"

namespace knap::opencl {

using runtime::Address;

namespace {

class OpenClDriver final : public runtime::Driver {
 public:
  OpenClDriver(const Adapter& adapter, Target chosen) : context_(adapter) {
    target = std::move(chosen);
    description = adapter.text(CL_DEVICE_NAME);
    memory_bytes = static_cast<int64_t>(adapter.info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    max_allocation_bytes = static_cast<int64_t>(
        std::min<cl_ulong>(adapter.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                           cl_ulong{1} << (Context::offset_bits - 1)));
  }

  Address allocate(int64_t bytes) override { return context_.allocate(bytes); }
  void release(Address address, int64_t /*bytes*/) noexcept override { context_.release(address); }

  std::unique_ptr<runtime::PinnedBlock> pin(int64_t bytes) override {
    return opencl::pin(context_, bytes);
  }
  std::unique_ptr<runtime::Queue> make_queue() override { return opencl::make_queue(context_); }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    return build_program(context_, target, module, variant);
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const runtime::Image& image) override {
    return load_program(context_, target, module, image);
  }

 private:
  Context context_;
};

}  // namespace

std::vector<runtime::Candidate> list_devices(Dialect dialect) {
  std::vector<runtime::Candidate> found;
  for (const Adapter& adapter : Adapter::all())
    found.push_back({std::to_string(found.size()), adapter.kind(), adapter.problem(dialect)});
  return found;
}

std::unique_ptr<runtime::Driver> open_device(Dialect dialect, const std::string& which) {
  const Adapter& adapter = Adapter::all()[runtime::number_among(list_devices(dialect), which)];
  const std::string name =
      fmt::format("opencl{}:{}", dialect == Dialect::spirv ? "+spirv" : "", which);
  return std::make_unique<OpenClDriver>(adapter, adapter.target(dialect, name));
}

}  // namespace knap::opencl
