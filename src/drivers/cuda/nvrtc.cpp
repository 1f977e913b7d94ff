#include "drivers/cuda/nvrtc.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include "runtime/big_stack_thread.hpp"
#include "runtime/files.hpp"
#include "runtime/image.hpp"
#include "runtime/shared_library.hpp"

namespace knap::cuda {

using runtime::DriverError;
using runtime::SharedLibrary;

namespace {

/// From the loader's search path, or else from the toolkit that knap was built with.
SharedLibrary open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  try {
    return SharedLibrary(name);
  } catch (const DriverError&) {
    try {
      return SharedLibrary(KNAP_CUDA_LIBRARY_DIR "/" + name);
    } catch (const DriverError&) {
      throw DriverError(fmt::format(
          "kernels for CUDA need {}, which is not installed; install the CUDA toolkit, or add its "
          "library folder to LD_LIBRARY_PATH",
          name));
    }
  }
}

struct Nvrtc {
  SharedLibrary library = open_nvrtc();
  KNAP_SYMBOL(nvrtcCreateProgram);
  KNAP_SYMBOL(nvrtcDestroyProgram);
  KNAP_SYMBOL(nvrtcCompileProgram);
  KNAP_SYMBOL(nvrtcGetProgramLogSize);
  KNAP_SYMBOL(nvrtcGetProgramLog);
  KNAP_SYMBOL(nvrtcGetCUBINSize);
  KNAP_SYMBOL(nvrtcGetCUBIN);
  KNAP_SYMBOL(nvrtcGetPTXSize);
  KNAP_SYMBOL(nvrtcGetPTX);
  KNAP_SYMBOL(nvrtcGetErrorString);
};

const Nvrtc& nvrtc() {
  static const Nvrtc& api = *new Nvrtc;
  return api;
}

}  // namespace

std::string nvrtc_problem() {
  try {
    nvrtc();
    return "";
  } catch (const DriverError& error) {
    return error.what();
  }
}

std::string identity_of_nvrtc() {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(nvrtc().nvrtcCompileProgram), &found);
  return runtime::identity_of_file(found.dli_fname);
}

std::string compile_cuda(const std::string& text, int arch, std::vector<std::string> flags,
                         bool gives_ptx) {
  const Nvrtc& api = nvrtc();
  flags.insert(flags.end(),
               {fmt::format("--gpu-architecture={}_{}", gives_ptx ? "compute" : "sm", arch),
                "--disable-warnings"});
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());

  nvrtcProgram program = nullptr;
  nvrtcResult result =
      api.nvrtcCreateProgram(&program, text.c_str(), "kernel.cu", 0, nullptr, nullptr);
  if (result != NVRTC_SUCCESS) throw DriverError(api.nvrtcGetErrorString(result));
  {
    // NVRTC recurses along chains of values.
    const runtime::BigStackThread thread([&] {
      result = api.nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
    });
  }
  const bool succeeded = result == NVRTC_SUCCESS;
  size_t size = 0;
  (!succeeded  ? api.nvrtcGetProgramLogSize
   : gives_ptx ? api.nvrtcGetPTXSize
               : api.nvrtcGetCUBINSize)(program, &size);
  std::string output(size, '\0');
  (!succeeded  ? api.nvrtcGetProgramLog
   : gives_ptx ? api.nvrtcGetPTX
               : api.nvrtcGetCUBIN)(program, output.data());
  api.nvrtcDestroyProgram(&program);
  if (!succeeded) throw runtime::Rejected(output);
  return output;
}

}  // namespace knap::cuda
