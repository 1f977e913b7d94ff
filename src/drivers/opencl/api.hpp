#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "platform/shared_library.hpp"
#include "runtime/driver.hpp"

namespace knap::opencl {

/// The OpenCL 1.2 API, loaded at run time through the ICD loader.
struct Api {
  /// Loads the API on the first call, or throws a `SystemError` with the reason.
  static const Api& get();

  platform::SharedLibrary library{platform::Library::opencl};
  KNAP_SYMBOL(clGetPlatformIDs);
  KNAP_SYMBOL(clGetPlatformInfo);
  KNAP_SYMBOL(clGetDeviceIDs);
  KNAP_SYMBOL(clGetDeviceInfo);
  KNAP_SYMBOL(clGetExtensionFunctionAddressForPlatform);
  KNAP_SYMBOL(clCreateContext);
  KNAP_SYMBOL(clCreateCommandQueue);
  KNAP_SYMBOL(clCreateBuffer);
  KNAP_SYMBOL(clReleaseMemObject);
  KNAP_SYMBOL(clEnqueueWriteBuffer);
  KNAP_SYMBOL(clEnqueueReadBuffer);
  KNAP_SYMBOL(clEnqueueFillBuffer);
  KNAP_SYMBOL(clCreateProgramWithSource);
  KNAP_SYMBOL(clBuildProgram);
  KNAP_SYMBOL(clGetProgramBuildInfo);
  KNAP_SYMBOL(clReleaseProgram);
  KNAP_SYMBOL(clCreateKernel);
  KNAP_SYMBOL(clGetKernelWorkGroupInfo);
  KNAP_SYMBOL(clSetKernelArg);
  KNAP_SYMBOL(clReleaseKernel);
  KNAP_SYMBOL(clEnqueueNDRangeKernel);
  KNAP_SYMBOL(clEnqueueMarkerWithWaitList);
  KNAP_SYMBOL(clGetEventProfilingInfo);
  KNAP_SYMBOL(clReleaseEvent);
  KNAP_SYMBOL(clEnqueueBarrierWithWaitList);
  KNAP_SYMBOL(clEnqueueCopyBuffer);
  KNAP_SYMBOL(clEnqueueMapBuffer);
  KNAP_SYMBOL(clEnqueueUnmapMemObject);
  KNAP_SYMBOL(clGetEventInfo);
  KNAP_SYMBOL(clWaitForEvents);
  KNAP_SYMBOL(clCreateProgramWithBinary);
  KNAP_SYMBOL(clGetProgramInfo);
  KNAP_SYMBOL(clRetainContext);
  KNAP_SYMBOL(clRetainMemObject);
  KNAP_SYMBOL(clGetMemObjectInfo);
  KNAP_SYMBOL(clGetCommandQueueInfo);
  KNAP_SYMBOL(clFlush);
  KNAP_SYMBOL(clFinish);
};

/// Throws a `SystemError` unless `result` is success.
void check(cl_int result, std::string_view doing);

/// Queries a caller's object with one of the API's clGet...Info functions.
template <class T, class Function, class Handle>
T query(Function function, Handle handle, cl_uint what) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the answer may be a handle
  check(function(handle, what, sizeof(T), static_cast<void*>(&value), nullptr),
        "inspecting the handle");
  return value;
}

/// A handle that is released by one of the API's functions.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

}  // namespace knap::opencl
