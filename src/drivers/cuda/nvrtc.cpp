#include "drivers/cuda/nvrtc.hpp"

#include <nvrtc.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "compiler/image.hpp"
#include "platform/files.hpp"
#include "platform/shared_library.hpp"
#include "platform/threads.hpp"

namespace knap::cuda {

using platform::SharedLibrary;

namespace {

constexpr std::array known_majors{13, 12};
constexpr int oldest_version = 12010;

std::string spelled(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// From the loader's search path, or else from the toolkit that knap was built with.
std::optional<SharedLibrary> open_nvrtc(int major) {
  for (const std::string folder : {"", KNAP_CUDA_LIBRARY_DIR "/"}) {
    try {
      return SharedLibrary(folder + platform::nvrtc_file_name(major));
    } catch (const SystemError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

struct Nvrtc {
  NvrtcVersion describe() const {
    int major = 0, minor = 0, count = 0;
    nvrtcVersion(&major, &minor);
    nvrtcGetNumSupportedArchs(&count);
    std::vector<int> archs(count);
    nvrtcGetSupportedArchs(archs.data());
    return {1000 * major + 10 * minor, archs};
  }

  SharedLibrary library;
  KNAP_SYMBOL(nvrtcVersion);
  KNAP_SYMBOL(nvrtcGetNumSupportedArchs);
  KNAP_SYMBOL(nvrtcGetSupportedArchs);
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
  NvrtcVersion about = describe();
};

namespace {

/// Null if it is not installed.
const Nvrtc* nvrtc_of(int major) {
  static auto* const mutex = new std::mutex;
  static auto* const loaded = new std::map<int, std::optional<Nvrtc>>;
  const std::lock_guard lock(*mutex);
  const auto [entry, is_new] = loaded->try_emplace(major);
  std::optional<Nvrtc>& nvrtc = entry->second;
  if (const std::optional<SharedLibrary> library = is_new ? open_nvrtc(major) : std::nullopt)
    nvrtc = Nvrtc{*library};
  return nvrtc ? &*nvrtc : nullptr;
}

}  // namespace

// A driver loads the machine code of any NVRTC of its major version, but no PTX newer than itself.
Output output_for(const NvrtcVersion& nvrtc, Output wanted, int driver_version) {
  const std::string name = "NVRTC " + spelled(nvrtc.version);
  if (nvrtc.version < oldest_version)
    throw SystemError(fmt::format("{} is older than {}", name, spelled(oldest_version)));
  const auto newer = std::ranges::upper_bound(nvrtc.archs, wanted.arch);
  if (newer == nvrtc.archs.begin())
    throw SystemError(
        fmt::format("{} cannot compile for sm_{}; install NVRTC 12", name, wanted.arch));
  const Output output{newer[-1], wanted.is_ptx || newer[-1] != wanted.arch};
  const int needed = output.is_ptx ? nvrtc.version : nvrtc.version / 1000 * 1000;
  if (driver_version < needed)
    throw SystemError(
        fmt::format("{} needs a driver for CUDA {}, and this one is for {}; update the driver, or "
                    "install an older NVRTC",
                    name, spelled(needed), spelled(driver_version)));
  return output;
}

Compiler::Compiler(Output wanted, int driver_version) {
  std::vector<std::string> reasons;
  for (const int major : known_majors) {
    try {
      const Nvrtc* each = nvrtc_of(major);
      if (each == nullptr) continue;
      const Output output = output_for(each->about, wanted, driver_version);
      if (nvrtc_ == nullptr || output == wanted)
        std::tie(nvrtc_, output_) = std::pair(each, output);
      if (output == wanted) return;
    } catch (const SystemError& error) {
      reasons.emplace_back(error.what());
    }
  }
  if (nvrtc_ != nullptr) return;
  if (!reasons.empty()) throw SystemError(fmt::to_string(fmt::join(reasons, "; ")));
  throw SystemError(
      fmt::format("kernels for CUDA need {} or {}, which are not installed; install the CUDA "
                  "toolkit, or add its "
                  "library folder to the loader's path",
                  platform::nvrtc_file_name(13), platform::nvrtc_file_name(12)));
}

std::string Compiler::identity() const {
  return platform::identity_of_file(
      platform::library_holding(reinterpret_cast<void*>(nvrtc_->nvrtcCompileProgram)));
}

std::string Compiler::compile(const std::string& text, std::vector<std::string> flags,
                              int max_registers, std::string* log) const {
  const Nvrtc& api = *nvrtc_;
  const bool gives_ptx = output_.is_ptx;
  if (api.about.version < 12090)
    std::erase_if(flags,
                  [](const std::string& each) { return each.starts_with("--Ofast-compile"); });
  const bool limits_by_flag = api.about.version < 12040 && max_registers > 0;
  if (limits_by_flag)
    flags.insert(flags.end(),
                 {"-D__maxnreg__(n)=", fmt::format("--maxrregcount={}", max_registers)});
  // The warpgroup instructions exist only in sm_90a, whose code no later card can run.
  const bool is_specific = output_.arch == 90 && text.find("wgmma.") != std::string::npos;
  flags.insert(flags.end(), {fmt::format("--gpu-architecture={}_{}{}", gives_ptx ? "compute" : "sm",
                                         output_.arch, is_specific ? "a" : ""),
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
  const auto read = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  };
  const std::string said = read(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  std::string output = !succeeded  ? ""
                       : gives_ptx ? read(api.nvrtcGetPTXSize, api.nvrtcGetPTX)
                                   : read(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  api.nvrtcDestroyProgram(&program);
  if (log != nullptr) *log = said;
  if (!succeeded) throw compiler::Rejected(said);
  // The flag leaves no trace in PTX.
  if (limits_by_flag && gives_ptx)
    output.insert(output.find("\n{", output.find(".entry ")),
                  fmt::format("\n.maxnreg {}", max_registers));
  return output;
}

}  // namespace knap::cuda
