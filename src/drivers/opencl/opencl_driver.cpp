#include "drivers/opencl/opencl_driver.hpp"

#include <fmt/format.h>

#include <numeric>

#include "drivers/opencl/opencl_program.hpp"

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

  void upload(Address to, const void* from, int64_t bytes) override {
    const auto [buffer, offset] = context_.locate(to);
    check(api_.clEnqueueWriteBuffer(context_.queue, buffer, CL_TRUE, offset, bytes, from, 0,
                                    nullptr, nullptr),
          "an upload");
  }

  void download(void* to, Address from, int64_t bytes) override {
    const auto [buffer, offset] = context_.locate(from);
    check(api_.clEnqueueReadBuffer(context_.queue, buffer, CL_TRUE, offset, bytes, to, 0, nullptr,
                                   nullptr),
          "a download");
  }

  void zero(Address address, int64_t bytes) override {
    static constexpr std::array<uint8_t, 16> zeros{};
    const auto [buffer, offset] = context_.locate(address);
    const size_t size = (bytes + 3) / 4 * 4;
    check(api_.clEnqueueFillBuffer(context_.queue, buffer, zeros.data(),
                                   std::gcd(offset | size, zeros.size()), offset, size, 0, nullptr,
                                   nullptr),
          "clearing memory");
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    return build_program(context_, target, module, variant);
  }

  void synchronize() override { check(api_.clFinish(context_.queue), "waiting for the device"); }

  double milliseconds_for(const std::function<void()>& queue_work) override {
    const auto mark = [&] {
      cl_event event = nullptr;
      check(api_.clEnqueueMarkerWithWaitList(context_.queue, 0, nullptr, &event), "timing");
      return Owned<cl_event>(event, api_.clReleaseEvent);
    };
    const auto nanoseconds_at = [&](const Owned<cl_event>& event) {
      cl_ulong time = 0;
      check(api_.clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof(time), &time,
                                         nullptr),
            "timing");
      return time;
    };
    const Owned<cl_event> start = mark();
    queue_work();
    const Owned<cl_event> stop = mark();
    synchronize();
    return static_cast<double>(nanoseconds_at(stop) - nanoseconds_at(start)) * 1e-6;
  }

 private:
  Context context_;
  const Api& api_ = context_.api;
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
