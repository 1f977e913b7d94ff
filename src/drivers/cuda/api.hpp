#pragma once

#include <cuda.h>

#include "drivers/cuda/symbol.hpp"
#include "runtime/shared_library.hpp"

namespace knap::cuda {

/// CUDA's driver API, loaded at run time.
struct Api {
  /// Loads and initialises it the first time, or throws a `DriverError` that says why not.
  static const Api& get();

  /// Throws a `DriverError` unless `result` is success.
  void check(CUresult result, std::string_view doing) const {
    if (result != CUDA_SUCCESS) fail(result, doing);
  }
  [[noreturn]] void fail(CUresult result, std::string_view doing) const;

  runtime::SharedLibrary library{"libcuda.so.1"};
  KNAP_CUDA_SYMBOL(cuInit);
  KNAP_CUDA_SYMBOL(cuGetErrorString);
  KNAP_CUDA_SYMBOL(cuDeviceGetCount);
  KNAP_CUDA_SYMBOL(cuDeviceGet);
  KNAP_CUDA_SYMBOL(cuDeviceGetName);
  KNAP_CUDA_SYMBOL(cuDeviceGetAttribute);
  KNAP_CUDA_SYMBOL(cuDeviceTotalMem);
  KNAP_CUDA_SYMBOL(cuDevicePrimaryCtxRetain);
  KNAP_CUDA_SYMBOL(cuCtxGetCurrent);
  KNAP_CUDA_SYMBOL(cuCtxSetCurrent);
  KNAP_CUDA_SYMBOL(cuStreamCreate);
  KNAP_CUDA_SYMBOL(cuStreamSynchronize);
  KNAP_CUDA_SYMBOL(cuMemAlloc);
  KNAP_CUDA_SYMBOL(cuMemFree);
  KNAP_CUDA_SYMBOL(cuMemcpyHtoDAsync);
  KNAP_CUDA_SYMBOL(cuMemcpyDtoHAsync);
  KNAP_CUDA_SYMBOL(cuMemsetD8Async);
  KNAP_CUDA_SYMBOL(cuModuleLoadData);
  KNAP_CUDA_SYMBOL(cuModuleUnload);
  KNAP_CUDA_SYMBOL(cuModuleGetFunction);
  KNAP_CUDA_SYMBOL(cuFuncGetAttribute);
  KNAP_CUDA_SYMBOL(cuFuncSetAttribute);
  KNAP_CUDA_SYMBOL(cuLaunchKernel);
  KNAP_CUDA_SYMBOL(cuEventCreate);
  KNAP_CUDA_SYMBOL(cuEventDestroy);
  KNAP_CUDA_SYMBOL(cuEventRecord);
  KNAP_CUDA_SYMBOL(cuEventSynchronize);
  KNAP_CUDA_SYMBOL(cuEventElapsedTime);
};

/// Makes a context current on this thread, and afterwards puts back any other that was.
class Bound {
 public:
  Bound(const Api& api, CUcontext context) : api_(api) {
    api.cuCtxGetCurrent(&before_);
    if (before_ == context) {
      before_ = nullptr;
    } else {
      api.cuCtxSetCurrent(context);
    }
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() {
    if (before_ != nullptr) api_.cuCtxSetCurrent(before_);
  }

 private:
  const Api& api_;
  CUcontext before_ = nullptr;
};

}  // namespace knap::cuda
