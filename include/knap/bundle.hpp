// Kernels compiled ahead of time, for programs that run where there is no compiler.
#pragma once

#include "knap/device.hpp"

namespace knap {
namespace detail {
struct BundleState;
}

/// Calls `work` once for each target, such as "cuda:sm_90", "cuda:compute_75", "vulkan", "spirv" or
/// "cpu:x86-64-v3", and writes every kernel that it launches to the file. The device that `work`
/// gets is a stand-in: it needs no GPU, runs nothing, and reads back zeros.
void write_bundle(const std::string& path, const std::vector<std::string>& targets,
                  const std::function<void(const Device&)>& work,
                  detail::SourceLocation here = detail::SourceLocation::current());

/// A file that `write_bundle` wrote. It holds code that will run, so trust it as you would a
/// library.
class Bundle {
 public:
  /// Reads and verifies it.
  explicit Bundle(const std::string& path,
                  detail::SourceLocation here = detail::SourceLocation::current());

  // No move: a bundle that has been moved from stays usable.
  Bundle(const Bundle&) = default;
  Bundle& operator=(const Bundle&) = default;
  ~Bundle() = default;

  /// As `Device::open`, among the devices that it has a target for. The device has that target and
  /// takes its kernels from here. All bundles that give a device the same target give the same
  /// `Device`, which shares no buffers with one from `Device::open`.
  Device open(detail::SourceLocation here = detail::SourceLocation::current()) const;
  Device open(std::string_view name,
              detail::SourceLocation here = detail::SourceLocation::current()) const;

 private:
  std::shared_ptr<detail::BundleState> state_;
};

}  // namespace knap
