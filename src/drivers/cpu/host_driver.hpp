#pragma once

#include "runtime/driver.hpp"

namespace knap::cpu {

/// A device whose memory is the host's, and whose work is done when the call for it returns.
class HostDriver : public runtime::Driver {
 public:
  HostDriver();

  runtime::Address allocate(int64_t bytes) override;
  void release(runtime::Address address, int64_t bytes) noexcept override;
  void upload(runtime::Address to, const void* from, int64_t bytes) override;
  void download(void* to, runtime::Address from, int64_t bytes) override;
  void zero(runtime::Address address, int64_t bytes) override;
  void synchronize() override {}
  double milliseconds_for(const std::function<void()>& queue_work) override;
};

}  // namespace knap::cpu
