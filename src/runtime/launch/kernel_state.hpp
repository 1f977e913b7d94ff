#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime/devices/device_state.hpp"
#include "trace/trace.hpp"

namespace knap::detail {

/// What the copies of a `Kernel` share: its lambda, and all that has been traced and built from it.
class KernelState : public std::enable_shared_from_this<KernelState> {
 public:
  /// One variant on one device.
  struct Built {
    const DeviceState* device;
    ir::LaunchForm form;
    passes::Variant variant;
    runtime::BuiltKernel kernel;
    /// The module's `table_bytes`, on the device.
    UntypedSpan tables;
    const Built* earlier;
  };

  explicit KernelState(tracing::Definition definition) : definition_(std::move(definition)) {}

  const tracing::Definition& definition() const { return definition_; }
  /// The kernel in the prepared stage, traced the first time that a target and form need it.
  const std::shared_ptr<const ir::Module>& module_for(const Target& target,
                                                      const ir::LaunchForm& form,
                                                      SourceLocation here);
  /// For a launch on the check device: throws if the lambda no longer records what it first did.
  void check_unchanged(const Target& target, const ir::LaunchForm& form, SourceLocation here);
  /// Builds the variant on first use. Later calls take no lock.
  const Built& built_for(DeviceState& device, const ir::LaunchForm& form,
                         const passes::Variant& variant, SourceLocation here);

  /// What tapes have derived from the kernel.
  struct {
    std::mutex mutex;
    std::shared_ptr<void> kernels;
  } derived;

 private:
  struct Prepared {
    Target target;
    std::shared_ptr<const ir::Module> module;
    std::function<void()> check_unchanged;
  };

  void while_tracing(SourceLocation here, const std::function<void()>& work);
  const Built* find(const DeviceState& device, const ir::LaunchForm& form,
                    const passes::Variant& variant) const;

  const tracing::Definition definition_;
  std::recursive_mutex mutex_;
  bool is_tracing_ = false;
  std::deque<Prepared> prepared_;
  std::deque<Built> built_;
  std::atomic<const Built*> latest_ = nullptr;
};

}  // namespace knap::detail
