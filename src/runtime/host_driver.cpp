#include "runtime/host_driver.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <cstring>

namespace knap::runtime {

HostDriver::HostDriver() { memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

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

void HostDriver::upload(Address to, const void* from, int64_t bytes) {
  std::memcpy(std::bit_cast<void*>(to), from, static_cast<size_t>(bytes));
}

void HostDriver::download(void* to, Address from, int64_t bytes) {
  std::memcpy(to, std::bit_cast<void*>(from), static_cast<size_t>(bytes));
}

void HostDriver::zero(Address address, int64_t bytes) {
  std::memset(std::bit_cast<void*>(address), 0, static_cast<size_t>(bytes));
}

double HostDriver::milliseconds_for(const std::function<void()>& queue_work) {
  const auto start = std::chrono::steady_clock::now();
  queue_work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace knap::runtime
