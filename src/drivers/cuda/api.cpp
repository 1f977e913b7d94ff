#include "drivers/cuda/api.hpp"

namespace knap::cuda {

const Api& Api::get() {
  static const Api* const api = [] {
    auto loaded = std::make_unique<Api>();
    loaded->check(loaded->cuInit(0), "starting CUDA");
    return loaded.release();
  }();
  return *api;
}

void Api::fail(CUresult result, std::string_view doing) const {
  const char* known = nullptr;
  cuGetErrorString(result, &known);
  const std::string text =
      known != nullptr ? known : fmt::format("error {}", static_cast<int>(result));
  if (result == CUDA_ERROR_LAUNCH_TIMEOUT) {
    throw SystemError(
        "a kernel launched before this line ran longer than a GPU with a display allows, and CUDA "
        "cannot be used again in this process; launch the work in smaller parts");
  }
  const bool is_fault =
      result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_MISALIGNED_ADDRESS ||
      result == CUDA_ERROR_LAUNCH_FAILED || result == CUDA_ERROR_ILLEGAL_INSTRUCTION;
  if (is_fault) {
    throw SystemError(
        fmt::format("a kernel launched before this line failed ({}), and CUDA cannot be used again "
                    "in this process; look for an "
                    "index that is out of range, with KNAP_CHECKED=1",
                    text));
  }
  throw SystemError(fmt::format("{} failed: {}", doing, text));
}

}  // namespace knap::cuda
