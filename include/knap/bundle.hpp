// Bundles: files of kernels compiled ahead of time, for programs that run without a compiler.
#pragma once

#include "knap/device.hpp"

namespace knap {

namespace detail {
struct BundleState;
}

/// Calls `work` once for each target, compiles every kernel that `work` launches, and writes the
/// kernels to the file `path`. Targets are names such as "cuda:sm_90", "cuda:compute_75", "vulkan",
/// "spirv" and "cpu:x86-64-v3". `work` receives a stand-in device, which needs no GPU, runs no
/// kernels and returns zeros for every read. Throws if `targets` is empty, if this build cannot
/// compile for a target, or if the file cannot be written.
void write_bundle(const std::string& path, const std::vector<std::string>& targets,
                  const std::function<void(const Device&)>& work, detail::Caller here = {});

/// A file that `write_bundle` wrote. The file holds executable code, so trust it only as you would
/// trust a library.
class Bundle {
 public:
  /// Reads and verifies the file. Throws if the file is unreadable, damaged or not a bundle.
  explicit Bundle(const std::string& path, detail::Caller here = {});

  /// Copies share the loaded file. A move is a copy, so a moved-from bundle stays usable.
  Bundle(const Bundle&) = default;
  Bundle& operator=(const Bundle&) = default;
  ~Bundle() = default;

  /// Like `Device::open`, but chooses among the devices for which the bundle has a target, and
  /// throws if there is none. The device has that target, and takes its kernels from the bundle.
  /// Bundles that open a device with the same target return the same `Device`, which cannot share
  /// buffers with a device from `Device::open`.
  Device open(detail::Caller here = {}) const;
  Device open(std::string_view name, detail::Caller here = {}) const;

 private:
  std::shared_ptr<detail::BundleState> state_;
};

}  // namespace knap
