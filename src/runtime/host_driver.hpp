#pragma once

#include "runtime/driver.hpp"

namespace knap::runtime {

/// A synchronous queue: each call finishes its work before it returns.
class HostQueue : public Queue {
 public:
  void upload(Address to, const void* from, int64_t bytes) override;
  void download(void* to, Address from, int64_t bytes) override;
  void upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) override {
    upload(to, from.data + offset, bytes);
  }
  void download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) override {
    download(to.data + offset, from, bytes);
  }
  void copy(Address to, Address from, int64_t bytes) override {
    upload(to, std::bit_cast<const void*>(from), bytes);
  }
  void zero(Address address, int64_t bytes) override;
  std::shared_ptr<QueueEvent> record_event(bool is_timed) override;
  void wait_event(QueueEvent& /*event*/) override {}
  void synchronize() override {}
};

/// A device whose memory is the host's.
class HostDriver : public Driver {
 public:
  HostDriver();

  Address allocate(int64_t bytes) override;
  void release(Address address, int64_t bytes) noexcept override;
  std::unique_ptr<PinnedBlock> pin(int64_t bytes) override;
  Adopted adopt(const void* handle, int64_t offset, int64_t /*bytes*/) override {
    return {std::bit_cast<Address>(handle) + offset};
  }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<HostQueue>(); }
};

}  // namespace knap::runtime
