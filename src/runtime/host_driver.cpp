#include "runtime/host_driver.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <cstring>

namespace knap::runtime {
namespace {

class HostMarker final : public Marker {
 public:
  bool is_reached() override { return true; }
  void wait() override {}
  double milliseconds_since(Marker& earlier) override {
    return std::chrono::duration<double, std::milli>(time_ -
                                                     static_cast<HostMarker&>(earlier).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

class HostBlock final : public PinnedBlock {
 public:
  ~HostBlock() override { std::free(data); }
};

}  // namespace

HostDriver::HostDriver() {
  memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  uses_host_memory = true;
}

Address HostDriver::allocate(int64_t bytes) {
  constexpr size_t huge_page = 2 << 20;
  const auto size = static_cast<size_t>(bytes);
  void* memory = nullptr;
  if (posix_memalign(&memory, size >= huge_page ? huge_page : 256, size) != 0) return 0;
  if (size >= huge_page) madvise(memory, size, MADV_HUGEPAGE);
  return std::bit_cast<Address>(memory);
}

void HostDriver::release(Address address, int64_t /*bytes*/) noexcept {
  std::free(std::bit_cast<void*>(address));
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

std::shared_ptr<Marker> HostQueue::mark(bool /*is_timed*/) {
  return std::make_shared<HostMarker>();
}

std::unique_ptr<PinnedBlock> HostDriver::pin(int64_t bytes) {
  auto block = std::make_unique<HostBlock>();
  block->data =
      bytes > memory_bytes ? nullptr : std::bit_cast<std::byte*>(HostDriver::allocate(bytes));
  return block->data == nullptr ? nullptr : std::move(block);
}

}  // namespace knap::runtime
