#include "drivers/cuda/cuda_driver.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "compiler/image.hpp"
#include "drivers/cuda/nvrtc.hpp"
#include "drivers/cuda/queue.hpp"
#include "drivers/cuda/tensor_maps.hpp"
#include "emit/gpu/dialects.hpp"
#include "knap/native.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "target/targets.hpp"

namespace knap::cuda {

using runtime::Address;

namespace {

/// The most threads whose registers fit a multiprocessor. Each of its four partitions has 16,384
/// registers, and allocates them to whole warps in multiples of eight per thread.
int threads_that_fit(int registers) {
  const int per_warp = (std::max(registers, 1) + 7) / 8 * 8 * 32;
  return std::min(1024, 16384 / per_warp * 4 * 32);
}

class CudaProgram final : public runtime::Program {
 public:
  CudaProgram(Context& context, const ir::Module& module, const compiler::Image& image,
              const Target& target)
      : context_(context),
        module_(nullptr, Unload{&context}),
        grid_(module.form, image, target),
        dynamic_shared_bytes_(static_cast<int>(image.dynamic_shared_bytes)),
        arguments_(image.arguments) {
    const Api& api = context.api;
    const ContextGuard bound = context.bind();
    CUmodule loaded = nullptr;
    api.check(api.cuModuleLoadData(&loaded, image.bytes.data()), "loading a kernel");
    module_.reset(loaded);
    api.check(api.cuModuleGetFunction(&function_, loaded, image.entry.c_str()), "loading a kernel");
    if (dynamic_shared_bytes_ > 0)
      api.check(api.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       dynamic_shared_bytes_),
                "reserving shared memory");
    api.check(api.cuFuncGetAttribute(&info.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function_),
              "inspecting a kernel");
    info.preferred_group_size = target.subgroup_size;
    info.max_group_size = threads_that_fit(info.registers);
    info.shared_bytes = image.shared_bytes;
    if (grid_.threads > info.max_group_size) {
      ir::fail_to_fit(
          module.location,
          "kernel {:?} uses {} registers, which allows groups of {} items and not {}; lower "
          "max_registers",
          module.name(), info.registers, info.max_group_size, grid_.threads);
    }
  }

  void launch(runtime::Queue& queue, std::span<uint64_t> words) override {
    constexpr size_t usual_count = 64;
    std::array<void*, usual_count> few;
    std::vector<void*> many(arguments_.size() > usual_count ? arguments_.size() : 0);
    void** parameters = many.empty() ? few.data() : many.data();
    const ContextGuard bound = context_.bind();
    thread_local std::deque<CUtensorMap> maps;  // growing moves none of them
    for (size_t i = 0, used = 0; i < arguments_.size(); ++i) {
      parameters[i] = &words[arguments_[i].word];
      if (arguments_[i].box_form == 0) continue;
      if (used == maps.size()) maps.emplace_back();
      parameters[i] = &(maps[used++] = tensor_map_for(arguments_[i], words));
    }

    const auto size = grid_.groups_for(words);
    stream_of(queue).use([&](CUstream stream) {
      context_.api.check(
          context_.api.cuLaunchKernel(function_, size[0], size[1], size[2], grid_.threads, 1, 1,
                                      dynamic_shared_bytes_, stream, parameters, nullptr),
          "a launch");
    });
  }

 private:
  struct Unload {
    Context* context;
    void operator()(CUmodule module) const {
      context->wait_for_all_queues();
      const ContextGuard bound = context->bind();
      context->api.cuModuleUnload(module);
    }
  };

  const Context& context_;
  std::unique_ptr<CUmod_st, Unload> module_;
  CUfunction function_ = nullptr;
  runtime::Grid grid_;
  int dynamic_shared_bytes_;
  std::vector<emitter::Argument> arguments_;
};

int attribute_of(int number, CUdevice_attribute which) {
  const Api& api = Api::get();
  CUdevice device = 0;
  int value = 0;
  api.check(api.cuDeviceGet(&device, number), "finding the device");
  api.check(api.cuDeviceGetAttribute(&value, which, device), "inspecting the device");
  return value;
}

int arch_of(int number) {
  return 10 * attribute_of(number, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(number, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

runtime::Toolchain toolchain_of(const Compiler& compiler) {
  return {compiler.identity(), [compiler](const std::string& text, const ir::Module& lowered) {
            return compiler.compile(text, emitter::cuda_flags(lowered), lowered.max_registers);
          }};
}

runtime::Candidate candidate(int number) {
  runtime::Candidate found{std::to_string(number), runtime::Candidate::Kind::gpu};
  const int arch = arch_of(number);
  if (arch < 60) {
    found.problem = fmt::format("it is an sm_{}, and knap needs sm_60 or later", arch);
    return found;
  }
  try {
    const Compiler suitable({arch, false}, Api::get().driver_version());
  } catch (const SystemError& error) {
    found.problem = error.what();
    found.can_load = true;
  }
  return found;
}

class CudaDriver final : public runtime::Driver {
 public:
  explicit CudaDriver(int ordinal) {
    api = runtime::Api::cuda;
    number = ordinal;
    CUdevice device = 0;
    api_.check(api_.cuDeviceGet(&device, number), "finding the device");
    target = targets::cuda_target(arch_of(number));
    // Before sm_70 there is nothing to opt in to, and the driver may say 0.
    if (target.cuda_arch >= 70)
      target.max_shared_bytes =
          attribute_of(number, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    if (api_.driver_version() < 12010) edit_info(target).limits.max_argument_bytes = 4096;
    processors = attribute_of(number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    std::array<char, 256> name{};
    api_.check(api_.cuDeviceGetName(name.data(), name.size() - 1, device), "inspecting the device");
    description = name.data();
    size_t bytes = 0;
    api_.check(api_.cuDeviceTotalMem(&bytes, device), "inspecting the device");
    memory_bytes = static_cast<int64_t>(bytes);

    api_.check(api_.cuDevicePrimaryCtxRetain(&context_.handle, device), "making a context");
  }

  Address allocate(int64_t bytes) override {
    const ContextGuard bound = context_.bind();
    CUdeviceptr address = 0;
    const CUresult result = api_.cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return 0;
    api_.check(result, "an allocation");
    return address;
  }

  void release(Address address, int64_t /*bytes*/) noexcept override {
    const ContextGuard bound = context_.bind();
    api_.cuMemFree(address);
  }

  runtime::Adopted adopt(const void* handle, int64_t offset, int64_t bytes) override {
    const ContextGuard bound = context_.bind();
    const Address first = std::bit_cast<Address>(handle) + offset;
    const auto attribute = [&](CUpointer_attribute which, Address of) -> std::optional<uint64_t> {
      uint64_t value = 0;
      if (api_.cuPointerGetAttribute(&value, which, of) != CUDA_SUCCESS) return std::nullopt;
      return value;
    };
    const auto address = attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, first);
    const auto home = attribute(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, first);
    if (!address)
      throw SystemError("CUDA did not allocate this memory, or not for this device; upload it");
    if (attribute(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, first) == CU_MEMORYTYPE_DEVICE &&
        attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, first) == 0 && home != number)
      throw SystemError(fmt::format("this memory is on cuda:{}", home.value_or(0)));
    if (!attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, first + bytes - 1))
      throw SystemError(fmt::format("the memory there is smaller than {} bytes", bytes));
    return {*address};
  }
  std::any handles() override { return native::CudaDevice{number, context_.handle}; }

  std::unique_ptr<runtime::PinnedBlock> pin(int64_t bytes) override { return context_.pin(bytes); }
  std::unique_ptr<runtime::Queue> make_queue() override { return context_.make_queue(); }
  std::unique_ptr<runtime::Replay> prepare(
      const std::function<void(runtime::Queue&)>& issue) override {
    return context_.capture(issue);
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    const int version = api_.driver_version();
    // Tests give a card an older one's target, which it can run only as PTX.
    const Output wanted{target.cuda_arch, target.cuda_arch != arch_of(number)};
    runtime::Toolchain toolchain = toolchain_of(Compiler(wanted, version));
    toolchain.identity += fmt::format(" {}", version);
    return load(module, runtime::cached_image(module, target, variant, toolchain));
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const compiler::Image& image) override {
    return std::make_shared<CudaProgram>(context_, module, image, target);
  }

 private:
  Context context_;
  const Api& api_ = context_.api;
};

}  // namespace

runtime::Toolchain toolchain_for(const Target& target) {
  return toolchain_of(Compiler({target.cuda_arch, target.name.starts_with("cuda:compute_")}));
}

std::vector<runtime::Candidate> list_devices() {
  const Api& api = Api::get();
  int count = 0;
  api.check(api.cuDeviceGetCount(&count), "counting devices");
  if (count == 0) throw SystemError("CUDA has no devices");
  std::vector<runtime::Candidate> found;
  for (int number = 0; number < count; ++number) found.push_back(candidate(number));
  return found;
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  return std::make_unique<CudaDriver>(runtime::number_among(list_devices(), which));
}

}  // namespace knap::cuda
