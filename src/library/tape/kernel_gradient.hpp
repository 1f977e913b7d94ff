// All that is derived from one kernel for one way of passing its views: what a launch has to keep,
// and the kernels that log and reverse it.
#pragma once

#include <mutex>

#include "library/tape/gather_kernel.hpp"

namespace knap::library::tape {

class KernelGradient {
 public:
  struct View {
    /// The reverse kernel reads its elements, as they were before the launch.
    bool is_kept = false;
    /// The launch may store something there that depends on an input.
    bool becomes_active = false;
    /// Each item stores all of the element at its id.
    bool is_replaced = false;
  };

  /// Throws if the kernel would hide a float that depends on an input among integers.
  KernelGradient(std::shared_ptr<const ir::Module> traced, const Target& target,
                 LaunchTraits traits);

  /// `has_gradient` says for each view whether the launch's writes to it matter.
  const ReversePlan& reverse_plan(const std::vector<bool>& has_gradient);
  std::shared_ptr<detail::KernelState> reverse_kernel(const ReversePlan& plan,
                                                      const ReverseTraits& traits);
  std::shared_ptr<detail::KernelState> gather_kernel(const ReversePlan& plan,
                                                     const GatherTraits& traits);

  const LogFormat& log() const { return source_->log; }
  const LaunchTraits& traits() const { return source_->traits; }

  std::vector<View> views;
  std::optional<Refusal> refusal;
  /// Takes the kernel's place if it has a log.
  std::shared_ptr<detail::KernelState> logging_kernel;
  /// The most chunks that a launch's chains have taken.
  std::atomic<int64_t> most_chunks = 0;

 private:
  std::shared_ptr<detail::KernelState> derived_kernel(std::string_view suffix,
                                                      std::function<void(Recorder&)> record) const;

  /// The derived kernels share it.
  std::shared_ptr<KernelSource> source_;
  std::mutex mutex_;
  std::map<std::vector<bool>, ReversePlan> plans_;
  std::map<std::pair<const ReversePlan*, ReverseTraits>, std::shared_ptr<detail::KernelState>>
      reverse_kernels_;
  std::map<std::pair<const ReversePlan*, GatherTraits>, std::shared_ptr<detail::KernelState>>
      gather_kernels_;
};

}  // namespace knap::library::tape
