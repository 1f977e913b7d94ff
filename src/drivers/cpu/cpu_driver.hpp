#pragma once

#include "runtime/driver.hpp"

namespace knap::cpu {

std::vector<runtime::Candidate> list_devices();
std::unique_ptr<runtime::Driver> open_device(const std::string& which);
runtime::Toolchain toolchain_for(const Target& target);

}  // namespace knap::cpu
