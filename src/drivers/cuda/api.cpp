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
  const char* text = "unknown error";
  cuGetErrorString(result, &text);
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
