#pragma once

#include "runtime/driver.hpp"

namespace knap::runtime {

/// A device whose memory is the host's, and whose work is done when the call for it returns.
class HostDriver : public Driver {
 public:
  HostDriver();

  Address allocate(int64_t bytes) override;
  void release(Address address, int64_t bytes) noexcept override;
  void upload(Address to, const void* from, int64_t bytes) override;
  void download(void* to, Address from, int64_t bytes) override;
  void zero(Address address, int64_t bytes) override;
  void synchronize() override {}
  double milliseconds_for(const std::function<void()>& queue_work) override;
};

}  // namespace knap::runtime
