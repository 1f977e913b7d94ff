#include "drivers/cuda/nvrtc.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include "compiler/image.hpp"
#include "platform/files.hpp"
#include "platform/shared_library.hpp"
#include "platform/threads.hpp"

namespace knap::cuda {

using platform::SharedLibrary;

namespace {

/// Loads NVRTC from the loader's search path, or else from the toolkit that knap was built with.
SharedLibrary open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  try {
    return SharedLibrary(name);
  } catch (const SystemError&) {
    try {
      return SharedLibrary(KNAP_CUDA_LIBRARY_DIR "/" + name);
    } catch (const SystemError&) {
      throw SystemError(fmt::format(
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
  } catch (const SystemError& error) {
    return error.what();
  }
}

std::string identity_of_nvrtc() {
  return platform::identity_of_file(
      platform::library_holding(reinterpret_cast<void*>(nvrtc().nvrtcCompileProgram)));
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
  if (result != NVRTC_SUCCESS) throw SystemError(api.nvrtcGetErrorString(result));
  {
    // NVRTC recurses along dependence chains, so it needs a large stack.
    const platform::BigStackThread thread([&] {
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
  if (!succeeded) throw compiler::Rejected(output);
  return output;
}

}  // namespace knap::cuda
