#include "drivers/opencl/opencl_program.hpp"

#include <iomanip>
#include <sstream>

#include "compiler/disk_cache.hpp"
#include "compiler/image.hpp"
#include "drivers/opencl/queue.hpp"
#include "emit/gpu/dialects.hpp"
#include "platform/threads.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "target/target_info.hpp"

namespace knap::opencl {
namespace {

/// Creates a program from source, or from a binary that the driver built earlier.
cl_program create_program(const Context& context, Dialect dialect, const std::string& text,
                          bool is_binary, cl_int& result) {
  const char* start = text.data();
  const size_t size = text.size();
  if (is_binary) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(start);
    return context.api.clCreateProgramWithBinary(context.handle, 1, &context.adapter.id, &size,
                                                 &bytes, nullptr, &result);
  }
  if (dialect == Dialect::opencl)
    return context.api.clCreateProgramWithSource(context.handle, 1, &start, &size, &result);
  using Create = decltype(&clCreateProgramWithIL);
  const Create create =
      context.adapter.text(CL_DEVICE_VERSION) >= "OpenCL 2.1"
          ? context.api.library.find<Create>("clCreateProgramWithIL")
          : reinterpret_cast<Create>(context.api.clGetExtensionFunctionAddressForPlatform(
                context.adapter.platform, "clCreateProgramWithILKHR"));
  return create(context.handle, start, size, &result);
}

/// Maps a build log to the user's lines. NVIDIA's log ignores the source's `#line` directives.
std::string at_users_lines(std::string log, const std::string& text) {
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    int users_line = 0;
    std::string directive;
    std::string file;
    if (!(std::istringstream(line) >> directive >> users_line >> std::quoted(file)) ||
        directive != "#line")
      continue;
    const std::string counted = fmt::format("<kernel>:{}:", number + 1);
    for (size_t at = log.find(counted); at != std::string::npos; at = log.find(counted, at + 1))
      log.replace(at, counted.size(), fmt::format("{}:{}:", file, users_line));
  }
  return log;
}

Owned<cl_program> compile(const Context& context, const Target& target, const std::string& text,
                          bool is_binary, std::string flags) {
  const Api& api = context.api;
  cl_device_id device = context.adapter.id;
  cl_int result = CL_SUCCESS;
  Owned<cl_program> program(create_program(context, target.dialect, text, is_binary, result),
                            api.clReleaseProgram);
  check(result, "loading a kernel");
  flags += " -w";
  {
    std::optional<platform::FileLock> lock;
    if (needs(target, Workaround::one_build_at_a_time) && compiler::disk_cache::is_on())
      lock.emplace(compiler::disk_cache::folder() / "locks",
                   static_cast<uint32_t>(ir::hash_of_bytes(text).low), std::chrono::seconds(20));
    // Compilers recurse along dependence chains, so they need a large stack.
    const platform::BigStackThread thread([&] {
      result = api.clBuildProgram(program.get(), 1, &device, flags.c_str(), nullptr, nullptr);
    });
  }
  if (result == CL_SUCCESS) return program;
  size_t size = 0;
  api.clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  api.clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  std::erase(log, '\0');
  throw compiler::Rejected(fmt::format("{}OpenCL's error {}", at_users_lines(log, text), result));
}

/// A program has an entry for each device of its context, of which a caller's may have several.
std::string binary_of(const Context& context, cl_program program) {
  const auto read = [&]<class T>(cl_program_info what, std::vector<T>& values) {
    check(context.api.clGetProgramInfo(program, what, values.size() * sizeof(T),
                                       static_cast<void*>(values.data()), nullptr),
          "saving a kernel");
  };
  std::vector<cl_uint> count(1);
  read(CL_PROGRAM_NUM_DEVICES, count);
  std::vector<cl_device_id> devices(count[0]);
  std::vector<size_t> sizes(count[0]);
  read(CL_PROGRAM_DEVICES, devices);
  read(CL_PROGRAM_BINARY_SIZES, sizes);
  std::vector<std::string> binaries(count[0]);
  std::vector<char*> starts(count[0]);
  for (size_t i = 0; i < starts.size(); ++i) starts[i] = binaries[i].assign(sizes[i], '\0').data();
  read(CL_PROGRAM_BINARIES, starts);
  return binaries.at(std::ranges::find(devices, context.adapter.id) - devices.begin());
}

class OpenClProgram final : public runtime::Program {
 public:
  OpenClProgram(const Context& context, const Target& target, cl_program program,
                const ir::Module& module, const compiler::Image& image)
      : context_(context),
        kernel_(nullptr, context.api.clReleaseKernel),
        grid_(module.form, image, target),
        arguments_(image.arguments) {
    cl_int result = CL_SUCCESS;
    kernel_.reset(context.api.clCreateKernel(program, image.entry.c_str(), &result));
    check(result, "loading a kernel");
    const auto size = [&](cl_kernel_work_group_info what) {
      size_t value = 0;
      check(context.api.clGetKernelWorkGroupInfo(kernel_.get(), context.adapter.id, what,
                                                 sizeof(value), &value, nullptr),
            "inspecting a kernel");
      return static_cast<int>(std::clamp<size_t>(value, 1, target.max_group_size));
    };
    info.preferred_group_size = size(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    info.max_group_size = size(CL_KERNEL_WORK_GROUP_SIZE);
    // NVIDIA's driver reports 256 for every kernel, but the kernel's registers have been limited to
    // suit its group size.
    if (takes_ptx(target)) info.max_group_size = std::max(info.max_group_size, grid_.threads);
    if (info.max_group_size == 32 && needs(target, Workaround::groups_up_to_device_limit))
      info.max_group_size = target.max_group_size;
    info.shared_bytes = image.shared_bytes;
  }

  int threads() const { return grid_.threads; }

  void launch(runtime::Queue& queue, std::span<uint64_t> words) override {
    const Api& api = context_.api;
    const auto [x, y, z] = grid_.groups_for(words);
    const std::array<size_t, 3> local{static_cast<size_t>(grid_.threads), 1, 1};
    const std::array<size_t, 3> global{x * local[0], static_cast<size_t>(y),
                                       static_cast<size_t>(z)};
    std::unique_lock lock(mutex_);  // the arguments are shared state until the kernel is queued
    cl_uint position = 0;
    const auto pass = [&](size_t size, const void* value) {
      check(api.clSetKernelArg(kernel_.get(), position++, size, value), "passing an argument");
    };
    for (const auto [word, type, is_array, box_form] : arguments_) {
      if (!is_array) {
        pass(ir::size_of(type), &words[word]);
        continue;
      }
      const Context::BufferLocation location = context_.locate(words[word]);
      const cl_ulong scalars = location.offset / ir::size_of(type);
      pass(sizeof(cl_mem), static_cast<const void*>(&location.buffer));
      pass(sizeof(scalars), &scalars);
    }
    handle_of(queue).use([&](cl_command_queue handle) {
      check(api.clEnqueueNDRangeKernel(handle, kernel_.get(), 3, nullptr, global.data(),
                                       local.data(), 0, nullptr, nullptr),
            "a launch");
    });
    lock.unlock();
    send(queue, "a launch");
  }

 private:
  const Context& context_;
  std::mutex mutex_;
  Owned<cl_kernel> kernel_;
  runtime::Grid grid_;
  std::vector<emitter::Argument> arguments_;
};

std::shared_ptr<OpenClProgram> build_variant(const Context& context, const Target& target,
                                             const ir::Module& module,
                                             const passes::Variant& variant) {
  // PoCL compiles everything a second time to produce a binary, and has its own cache anyway.
  const bool keeps_binary = !context.adapter.is_pocl();
  Owned<cl_program> program(nullptr, context.api.clReleaseProgram);
  const auto from_source = [&](const std::string& text, const ir::Module& lowered) {
    program =
        compile(context, target, text, false,
                emitter::opencl_flags(target, lowered, !emitter::is_too_long_to_optimise(lowered)));
    return keeps_binary ? binary_of(context, program.get()) : text;
  };
  std::string identity;
  for (const cl_device_info each : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    identity += context.adapter.text(each);
  compiler::Image image = runtime::cached_image(module, target, variant, {identity, from_source});
  try {
    if (program == nullptr)
      program = compile(context, target, image.bytes, keeps_binary,
                        emitter::opencl_flags(target, module, image.is_optimised));
  } catch (const std::runtime_error&) {
    // A driver can be replaced and keep its version, and then reject its old binaries.
    image = compiler::make_image(module, target, variant, from_source);
  }
  return std::make_shared<OpenClProgram>(context, target, program.get(), module, image);
}

}  // namespace

std::shared_ptr<runtime::Program> load_program(const Context& context, const Target& target,
                                               const ir::Module& module,
                                               const compiler::Image& image) {
  const auto program = compile(context, target, image.bytes, false,
                               emitter::opencl_flags(target, module, image.is_optimised));
  return std::make_shared<OpenClProgram>(context, target, program.get(), module, image);
}

std::shared_ptr<runtime::Program> build_program(const Context& context, const Target& target,
                                                const ir::Module& module, passes::Variant variant) {
  std::shared_ptr<OpenClProgram> program = build_variant(context, target, module, variant);
  const int most = program->info.max_group_size;
  if (module.form.grouped) {
    if (program->threads() <= most) return program;
    ir::fail_to_fit(module.location,
                    "kernel {:?} runs in groups of up to {} items on {}, and not {}", module.name(),
                    most, target.name, program->threads());
  }
  // Only a compiled kernel can tell which group sizes suit it, so it may have to be rebuilt.
  const int multiple = std::min(program->info.preferred_group_size, most);
  const int threads = std::max(std::min(program->threads(), most) / multiple, 1) * multiple;
  if (threads == program->threads()) return program;
  variant.threads = {1, 1, 1};
  variant.threads[module.form.rank - 1] = static_cast<int16_t>(threads);
  variant.folded = true;
  return build_variant(context, target, module, variant);
}

}  // namespace knap::opencl
