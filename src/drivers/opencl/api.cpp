#include "drivers/opencl/api.hpp"

#include <fmt/format.h>

namespace knap::opencl {

const Api& Api::get() {
  static const Api& api = *new Api;
  return api;
}

void check(cl_int result, std::string_view doing) {
  if (result == CL_SUCCESS) return;
  std::string_view semantics;
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY)
    semantics = ": out of memory";
  // Drivers have no dedicated error code for a kernel that faults.
  if (result == CL_OUT_OF_RESOURCES || result == CL_INVALID_COMMAND_QUEUE) {
    semantics =
        ": a kernel needed too much, or one launched before this line failed; look for an "
        "index that is out of range, with KNAP_CHECKED=1";
  }
  throw SystemError(fmt::format("{} failed with OpenCL's error {}{}", doing, result, semantics));
}

}  // namespace knap::opencl
