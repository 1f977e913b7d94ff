#include "runtime/pool.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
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

// Taking a block that another stream is busy with would make the two take turns, so there may be
// one for each stream first.
Pool::Block Pool::take_spare(int64_t size, StreamSet stream) {
  const auto found = spare_.find(size);
  if (found == spare_.end()) return {};
  std::vector<Block>& blocks = found->second;
  const auto latest = blocks | std::views::reverse | std::views::take(Streams::most);
  const auto suits = [&](const Block& each) {
    return (streams_.busy_with(each.backlog) & ~stream) == 0;
  };
  auto chosen = std::ranges::find_if(latest, suits);
  if (chosen == latest.end() && std::ssize(blocks) < streams_.count()) return {};
  std::swap(chosen == latest.end() ? blocks.front() : *chosen, blocks.back());
  const Block block = blocks.back();
  blocks.pop_back();
  spare_bytes_ -= size;
  driver_.reuse(block.address, size);
  return block;
}

Pool::Block Pool::allocate(int64_t bytes, StreamSet stream) {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  Block block = take_spare(size, stream);
  if (block.address == 0 && size <= driver_.memory_bytes - used_bytes_) {
    give_back_until(driver_.memory_bytes - used_bytes_ - size);
    block.address = driver_.allocate(size);
    if (block.address == 0) {
      give_back_until(0);
      block.address = driver_.allocate(size);
    }
  }
  if (block.address != 0) peak_bytes_ = std::max(peak_bytes_, used_bytes_ += bytes);
  return block;
}

void Pool::release(Block block, int64_t bytes) noexcept {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  used_bytes_ -= bytes;
  spare_[size].push_back(block);
  spare_bytes_ += size;
  give_back_until(driver_.memory_bytes / 4);  // other programs share the device
}

int64_t Pool::spare_bytes() const {
  const std::lock_guard lock(mutex_);
  return spare_bytes_;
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
    streams_.outlast(largest->second.back().backlog);
    driver_.release(largest->second.back().address, largest->first);
    largest->second.pop_back();
    spare_bytes_ -= largest->first;
  }
}

}  // namespace knap::runtime
