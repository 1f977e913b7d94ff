#include "runtime/host_driver.hpp"

#include <bit>
#include <chrono>
#include <cstring>

#include "platform/memory.hpp"

namespace knap::runtime {
namespace {

class HostEvent final : public QueueEvent {
 public:
  bool is_reached() override { return true; }
  void wait() override {}
  double milliseconds_since(QueueEvent& earlier) override {
    return std::chrono::duration<double, std::milli>(time_ - static_cast<HostEvent&>(earlier).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class HostBlock final : public PinnedBlock {
 public:
  ~HostBlock() override { platform::free_aligned(data); }
};

}  // namespace

HostDriver::HostDriver() {
  memory_bytes = platform::physical_memory_bytes();
  uses_host_memory = true;
}

Address HostDriver::allocate(int64_t bytes) {
  return std::bit_cast<Address>(platform::allocate_aligned(static_cast<size_t>(bytes)));
}

void HostDriver::release(Address address, int64_t /*bytes*/) noexcept {
  platform::free_aligned(std::bit_cast<void*>(address));
}

void HostQueue::upload(Address to, const void* from, int64_t bytes) {
  std::memcpy(std::bit_cast<void*>(to), from, static_cast<size_t>(bytes));
}

void HostQueue::download(void* to, Address from, int64_t bytes) {
  std::memcpy(to, std::bit_cast<void*>(from), static_cast<size_t>(bytes));
}

void HostQueue::zero(Address address, int64_t bytes) {
  std::memset(std::bit_cast<void*>(address), 0, static_cast<size_t>(bytes));
}

std::shared_ptr<QueueEvent> HostQueue::record_event(bool /*is_timed*/) {
  return std::make_shared<HostEvent>();
}

std::unique_ptr<PinnedBlock> HostDriver::pin(int64_t bytes) {
  auto block = std::make_unique<HostBlock>();
  block->data =
      bytes > memory_bytes ? nullptr : std::bit_cast<std::byte*>(HostDriver::allocate(bytes));
  return block->data == nullptr ? nullptr : std::move(block);
}

}  // namespace knap::runtime
