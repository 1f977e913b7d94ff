// Enumerates OpenCL's devices and their capabilities.
#pragma once

#include "drivers/opencl/api.hpp"

namespace knap::opencl {

class Adapter {
 public:
  /// The devices of all platforms, best first. Throws a `SystemError` if there are none.
  static const std::vector<Adapter>& all();

  template <class T>
  T info(cl_device_info what) const {
    T value{};
    check(Api::get().clGetDeviceInfo(id, what, sizeof(T), &value, nullptr), "inspecting a device");
    return value;
  }
  /// Empty if the device does not support the query.
  std::string text(cl_device_info what) const;
  bool has(std::string_view extension) const;

  runtime::Candidate::Kind kind() const;
  bool is_pocl() const;

  /// Why the device cannot run kernels in this dialect. Empty if it can.
  std::string problem(Dialect dialect) const;
  /// Why another device may be the better choice. Empty if there is no such reason.
  std::string drawback(Dialect dialect) const;
  Target target(Dialect dialect, std::string name) const;

  cl_platform_id platform;
  cl_device_id id;

 private:
  template <class T>
  std::vector<T> list(cl_device_info what) const;
  /// Whether it is a GPU under AMD's own driver.
  bool is_amds() const;
  void find_subgroups(Target& target) const;
  DeviceFence device_fence() const;
  bool is_rusticl() const;
  void identify_driver(Target& target) const;
};

}  // namespace knap::opencl
