#include "runtime/memory/pool.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "platform/control_groups.hpp"

namespace knap::runtime {
namespace {

/// Size classes: eight for each power of two, so that a block wastes at most an eighth, or 2 MiB.
int64_t block_size(int64_t bytes) {
  const auto step = static_cast<int64_t>(
      std::clamp<uint64_t>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8, 256, 2 << 20));
  return (bytes + step - 1) / step * step;
}

}  // namespace

Pool::Pool(Driver& driver, Streams& streams)
    : driver_(driver),
      streams_(streams),
      budget_bytes_(std::min(driver.memory_bytes, driver.uses_host_memory
                                                      ? platform::container_memory_bytes()
                                                      : INT64_MAX)) {}

// Other programs share the device, so spare blocks never take more than a quarter of its memory.
int64_t Pool::max_spare_bytes(int64_t used) const {
  constexpr int64_t always_worth_keeping = 32 << 20;
  const int64_t by_use = std::max(2 * std::max(max_used_bytes_, used) - used, always_worth_keeping);
  return std::clamp<int64_t>(budget_bytes_ - used, 0, std::min(by_use, budget_bytes_ / 4));
}

// Taking a block that another stream is still using would serialise the two streams. So a busy
// block is taken only if there are as many spare blocks of its size as streams.
Pool::Block Pool::take_spare(int64_t size, StreamSet stream) {
  const auto found = spare_.find(size);
  if (found == spare_.end()) return {};
  std::deque<Spare>& blocks = found->second;
  const auto latest = blocks | std::views::reverse | std::views::take(Streams::max_streams);
  const auto suits = [&](const Spare& each) {
    return (streams_.busy_with(each.block.pending) & ~stream) == 0;
  };
  auto chosen = std::ranges::find_if(latest, suits);
  if (chosen == latest.end() && std::ssize(blocks) < streams_.count()) return {};
  const auto taken = chosen == latest.end() ? blocks.begin() : std::prev(chosen.base());
  const Block block = taken->block;
  blocks.erase(taken);
  spare_bytes_ -= size;
  driver_.reuse(block.address, size);
  return block;
}

Pool::Block Pool::allocate(int64_t bytes, StreamSet stream) {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  Block block = take_spare(size, stream);
  if (block.address == 0 && size <= driver_.memory_bytes - used_bytes_) {
    give_back_until(max_spare_bytes(used_bytes_ + size));
    block.address = driver_.allocate(size);
    if (block.address == 0) {
      give_back_until(0);
      block.address = driver_.allocate(size);
    }
  }
  if (block.address != 0) peak_bytes_ = std::max(peak_bytes_, used_bytes_ += bytes);
  max_used_bytes_ = std::max(max_used_bytes_, used_bytes_);
  return block;
}

void Pool::release(Block block, int64_t bytes) noexcept {
  const int64_t size = block_size(bytes);
  const std::lock_guard lock(mutex_);
  used_bytes_ -= bytes;
  spare_[size].push_back({block, ++releases_});
  spare_bytes_ += size;
  give_back_until(max_spare_bytes(used_bytes_));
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
    std::erase_if(spare_, [](const auto& each) { return each.second.empty(); });
    auto& [size, blocks] = *std::ranges::min_element(
        spare_, {}, [](const auto& each) { return each.second.front().freed_at; });
    streams_.wait_for(blocks.front().block.pending);
    driver_.release(blocks.front().block.address, size);
    blocks.erase(blocks.begin());
    spare_bytes_ -= size;
  }
}

}  // namespace knap::runtime
