#pragma once

#include <cuda.h>

#include "platform/shared_library.hpp"
#include "runtime/driver.hpp"

namespace knap::cuda {

/// CUDA's driver API, loaded at run time.
struct Api {
  /// Loads and initialises the API on the first call, or throws a `SystemError` with the reason.
  static const Api& get();

  /// Throws a `SystemError` unless `result` is success.
  void check(CUresult result, std::string_view doing) const {
    if (result != CUDA_SUCCESS) fail(result, doing);
  }
  [[noreturn]] void fail(CUresult result, std::string_view doing) const;
  /// The newest CUDA that the driver supports, such as 12040.
  int driver_version() const {
    int version = 0;
    cuDriverGetVersion(&version);
    return version;
  }

  platform::SharedLibrary library{platform::Library::cuda};
  KNAP_SYMBOL(cuInit);
  KNAP_SYMBOL(cuGetErrorString);
  KNAP_SYMBOL(cuDeviceGetCount);
  KNAP_SYMBOL(cuDeviceGet);
  KNAP_SYMBOL(cuDeviceGetName);
  KNAP_SYMBOL(cuDeviceGetAttribute);
  KNAP_SYMBOL(cuDeviceTotalMem);
  KNAP_SYMBOL(cuDevicePrimaryCtxRetain);
  KNAP_SYMBOL(cuCtxGetCurrent);
  KNAP_SYMBOL(cuCtxSetCurrent);
  KNAP_SYMBOL(cuStreamCreate);
  KNAP_SYMBOL(cuStreamSynchronize);
  KNAP_SYMBOL(cuMemAlloc);
  KNAP_SYMBOL(cuMemFree);
  KNAP_SYMBOL(cuMemcpyHtoDAsync);
  KNAP_SYMBOL(cuMemcpyDtoHAsync);
  KNAP_SYMBOL(cuMemsetD8Async);
  KNAP_SYMBOL(cuModuleLoadData);
  KNAP_SYMBOL(cuModuleUnload);
  KNAP_SYMBOL(cuModuleGetFunction);
  KNAP_SYMBOL(cuFuncGetAttribute);
  KNAP_SYMBOL(cuFuncSetAttribute);
  KNAP_SYMBOL(cuLaunchKernel);
  KNAP_SYMBOL(cuDriverGetVersion);
  KNAP_SYMBOL(cuStreamDestroy);
  KNAP_SYMBOL(cuStreamWaitEvent);
  KNAP_SYMBOL(cuStreamBeginCapture);
  KNAP_SYMBOL(cuStreamEndCapture);
  KNAP_SYMBOL(cuGraphInstantiateWithFlags);
  KNAP_SYMBOL(cuGraphLaunch);
  KNAP_SYMBOL(cuGraphDestroy);
  KNAP_SYMBOL(cuGraphExecDestroy);
  KNAP_SYMBOL(cuMemHostAlloc);
  KNAP_SYMBOL(cuMemFreeHost);
  KNAP_SYMBOL(cuMemcpyDtoDAsync);
  KNAP_SYMBOL(cuPointerGetAttribute);
  KNAP_SYMBOL(cuStreamGetCtx);
  KNAP_SYMBOL(cuEventQuery);
  KNAP_SYMBOL(cuEventCreate);
  KNAP_SYMBOL(cuEventDestroy);
  KNAP_SYMBOL(cuEventRecord);
  KNAP_SYMBOL(cuEventSynchronize);
  // Drivers before 525 lack this, and have no card that needs it.
  decltype(&::cuTensorMapEncodeTiled) tensor_map_encoder() const {
    return library.find<decltype(&::cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  }
  // The header names a second version, which drivers before 570 lack.
  CUresult (*elapsed_time)(float*, CUevent, CUevent) =
      library.find<CUresult (*)(float*, CUevent, CUevent)>("cuEventElapsedTime");
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, CUresult (*)(Handle)>;

/// Makes a context current on this thread, and restores any previous context when destroyed.
class ContextGuard {
 public:
  ContextGuard(const Api& api, CUcontext context) : api_(api) {
    api.cuCtxGetCurrent(&before_);
    if (before_ == context) {
      before_ = nullptr;
    } else {
      api.cuCtxSetCurrent(context);
    }
  }
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;
  ~ContextGuard() {
    if (before_ != nullptr) api_.cuCtxSetCurrent(before_);
  }

 private:
  const Api& api_;
  CUcontext before_ = nullptr;
};

}  // namespace knap::cuda
