#include "drivers/cuda/cuda_driver.hpp"

#include <algorithm>
#include <cstring>

#include "drivers/cuda/api.hpp"
#include "drivers/cuda/nvrtc.hpp"
#include "emit/gpu_dialects.hpp"
#include "ir/targets.hpp"
#include "passes/limits.hpp"
#include "runtime/build.hpp"
#include "runtime/launch_shape.hpp"

namespace knap::cuda {

using runtime::Address;

namespace {

/// A device's primary context, which the CUDA runtime and its libraries share, and knap's stream.
struct Queue {
  const Api& api = Api::get();
  CUcontext context = nullptr;
  CUstream stream = nullptr;

  Bound bind() const { return {api, context}; }
};

/// The most threads whose registers fit a multiprocessor: each of its four quarters has 16,384,
/// and gives them to whole warps, eight for each thread at a time.
int threads_that_fit(int registers) {
  const int per_warp = (std::max(registers, 1) + 7) / 8 * 8 * 32;
  return std::min(1024, 16384 / per_warp * 4 * 32);
}

class CudaProgram final : public runtime::Program {
 public:
  CudaProgram(const Queue& queue, const runtime::Binary& binary, const Target& target)
      : queue_(queue),
        module_(nullptr, Unload{&queue}),
        grid_(binary.lowered, target),
        dynamic_shared_bytes_(static_cast<int>(binary.source.dynamic_shared_bytes)),
        arguments_(binary.source.arguments) {
    const Api& api = queue.api;
    const Bound bound = queue.bind();
    CUmodule loaded = nullptr;
    api.check(api.cuModuleLoadData(&loaded, binary.bytes.data()), "loading a kernel");
    module_.reset(loaded);
    api.check(api.cuModuleGetFunction(&function_, loaded, binary.source.entry.c_str()),
              "loading a kernel");
    api.check(api.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     dynamic_shared_bytes_),
              "reserving shared memory");
    api.check(api.cuFuncGetAttribute(&info.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function_),
              "inspecting a kernel");
    info.preferred_group_size = target.subgroup_size;
    info.max_group_size = threads_that_fit(info.registers);
    const ir::Module& module = binary.lowered.module;
    info.shared_bytes = passes::shared_bytes(module.kernel());
    if (grid_.threads > info.max_group_size) {
      ir::fail(module.location,
               "kernel {:?} uses {} registers, which allows groups of {} items and not {}; lower "
               "max_registers",
               module.name(), info.registers, info.max_group_size, grid_.threads);
    }
  }

  void launch(std::span<uint64_t> words) override {
    constexpr size_t usual_count = 64;
    std::array<void*, usual_count> few;
    std::vector<void*> many(arguments_.size() > usual_count ? arguments_.size() : 0);
    void** parameters = many.empty() ? few.data() : many.data();
    for (size_t i = 0; i < arguments_.size(); ++i) parameters[i] = &words[arguments_[i].word];

    const auto [x, y, z] = grid_.groups_for(words);
    const Bound bound = queue_.bind();
    queue_.api.check(
        queue_.api.cuLaunchKernel(function_, x, y, z, grid_.threads, 1, 1, dynamic_shared_bytes_,
                                  queue_.stream, parameters, nullptr),
        "a launch");
  }

 private:
  struct Unload {
    const Queue* queue;
    void operator()(CUmodule module) const {
      // After `main`, CUDA may have shut down; then these fail, harmlessly.
      const Bound bound = queue->bind();
      queue->api.cuStreamSynchronize(queue->stream);
      queue->api.cuModuleUnload(module);
    }
  };

  const Queue& queue_;
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunction function_ = nullptr;
  runtime::Grid grid_;
  int dynamic_shared_bytes_;
  std::vector<emitter::Argument> arguments_;
};

class CudaDriver final : public runtime::Driver {
 public:
  explicit CudaDriver(int number) {
    CUdevice device = 0;
    api_.check(api_.cuDeviceGet(&device, number), "finding the device");
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      api_.check(api_.cuDeviceGetAttribute(&value, which, device), "inspecting the device");
      return value;
    };
    target = ir::cuda_target(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    target.max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    std::array<char, 256> name{};
    api_.check(api_.cuDeviceGetName(name.data(), name.size() - 1, device), "inspecting the device");
    description = name.data();
    size_t bytes = 0;
    api_.check(api_.cuDeviceTotalMem(&bytes, device), "inspecting the device");
    memory_bytes = static_cast<int64_t>(bytes);

    api_.check(api_.cuDevicePrimaryCtxRetain(&queue_.context, device), "making a context");
    const Bound bound = queue_.bind();
    api_.check(api_.cuStreamCreate(&queue_.stream, CU_STREAM_NON_BLOCKING), "making a stream");
  }

  Address allocate(int64_t bytes) override {
    const Bound bound = queue_.bind();
    CUdeviceptr address = 0;
    const CUresult result = api_.cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return 0;
    api_.check(result, "an allocation");
    return address;
  }

  void release(Address address, int64_t /*bytes*/) noexcept override {
    const Bound bound = queue_.bind();
    api_.cuStreamSynchronize(queue_.stream);
    api_.cuMemFree(address);
  }

  void upload(Address to, const void* from, int64_t bytes) override {
    const Bound bound = queue_.bind();
    api_.check(api_.cuMemcpyHtoDAsync(to, from, bytes, queue_.stream), "an upload");
    synchronize();  // the host's memory may be pinned, and then has not been read yet
  }

  void download(void* to, Address from, int64_t bytes) override {
    const Bound bound = queue_.bind();
    api_.check(api_.cuMemcpyDtoHAsync(to, from, bytes, queue_.stream), "a download");
    synchronize();
  }

  void zero(Address address, int64_t bytes) override {
    const Bound bound = queue_.bind();
    api_.check(api_.cuMemsetD8Async(address, 0, bytes, queue_.stream), "clearing memory");
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const auto compile = [&](const std::string& text, const ir::Module& lowered) {
      return compile_cuda(text, target.cuda_arch, emitter::cuda_flags(lowered));
    };
    return std::make_shared<CudaProgram>(
        queue_, runtime::build_binary(module, target, variant, compile), target);
  }

  void synchronize() override {
    const Bound bound = queue_.bind();
    api_.check(api_.cuStreamSynchronize(queue_.stream), "waiting for the device");
  }

  double milliseconds_for(const std::function<void()>& queue_work) override {
    const Bound bound = queue_.bind();
    const auto new_event = [&] {
      CUevent event = nullptr;
      api_.check(api_.cuEventCreate(&event, CU_EVENT_DEFAULT), "timing");
      return std::unique_ptr<CUevent_st, decltype(api_.cuEventDestroy)>(event, api_.cuEventDestroy);
    };
    const auto start = new_event();
    const auto stop = new_event();
    api_.check(api_.cuEventRecord(start.get(), queue_.stream), "timing");
    queue_work();
    api_.check(api_.cuEventRecord(stop.get(), queue_.stream), "timing");
    api_.check(api_.cuEventSynchronize(stop.get()), "timing");
    float milliseconds = 0;
    api_.check(api_.cuEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing");
    return milliseconds;
  }

 private:
  Queue queue_;
  const Api& api_ = queue_.api;
};

}  // namespace

std::vector<runtime::Candidate> list_devices() {
  const Api& api = Api::get();
  int count = 0;
  api.check(api.cuDeviceGetCount(&count), "counting devices");
  if (count == 0) throw runtime::DriverError("CUDA has no devices");
  std::vector<runtime::Candidate> found;
  for (int number = 0; number < count; ++number)
    found.push_back({std::to_string(number), runtime::Candidate::Kind::gpu, nvrtc_problem()});
  return found;
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  return std::make_unique<CudaDriver>(runtime::number_among(list_devices(), which));
}

}  // namespace knap::cuda
