#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace knap::runtime {
namespace {

/// Eight sizes to each doubling, so that a block wastes at most an eighth, or 2 MiB.
int64_t block_size(int64_t bytes) {
  const auto step = static_cast<int64_t>(
      std::clamp<uint64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8, 256, 2 << 20));
  return (bytes + step - 1) / step * step;
}

}  // namespace

Address Pool::allocate(int64_t bytes) {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  Address address = 0;
  if (const auto blocks = spare_.find(size); blocks != spare_.end() && !blocks->second.empty()) {
    address = blocks->second.back();
    blocks->second.pop_back();
    spare_bytes_ -= size;
    driver_.reuse(address, size);
  } else if (size <= driver_.memory_bytes - used_bytes_) {
    give_back_until(driver_.memory_bytes - used_bytes_ - size);
    address = driver_.allocate(size);
    if (address == 0) {
      give_back_until(0);
      address = driver_.allocate(size);
    }
  }
  if (address != 0) peak_bytes_ = std::max(peak_bytes_, used_bytes_ += bytes);
  return address;
}

void Pool::release(Address address, int64_t bytes) noexcept {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  used_bytes_ -= bytes;
  spare_[size].push_back(address);
  spare_bytes_ += size;
  give_back_until(driver_.memory_bytes / 4);  // other programs share the device
}

int64_t Pool::used_bytes() const {
  const std::lock_guard lock(mutex_);
  return used_bytes_;
}

int64_t Pool::take_peak() {
  const std::lock_guard lock(mutex_);
  return std::exchange(peak_bytes_, used_bytes_);
}

void Pool::give_back_until(int64_t spare_bytes) noexcept {
  while (spare_bytes_ > spare_bytes) {
    const auto largest = std::prev(spare_.end());
    if (largest->second.empty()) {
      spare_.erase(largest);
      continue;
    }
    driver_.release(largest->second.back(), largest->first);
    largest->second.pop_back();
    spare_bytes_ -= largest->first;
  }
}

}  // namespace knap::runtime
