#pragma once

#include "runtime/driver.hpp"

namespace knap::opencl {

std::vector<runtime::Candidate> list_devices(Dialect dialect);
std::unique_ptr<runtime::Driver> open_device(Dialect dialect, const std::string& which);
std::unique_ptr<runtime::Driver> open_in_context(void* context, void* device);

}  // namespace knap::opencl
