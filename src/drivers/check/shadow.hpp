// The check device's shadow memory: what it records about the memory that kernels use.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

#include "platform/memory.hpp"
#include "runtime/driver.hpp"

namespace knap::check {

/// An array of zeros whose pages cost nothing until they are written.
template <class T>
class SparseArray {
 public:
  explicit SparseArray(int64_t count)
      : data_(nullptr, Unmap{static_cast<size_t>(count + 1) * sizeof(T)}) {
    void* pages = platform::reserve_zero_pages(data_.get_deleter().bytes);
    if (pages == nullptr) throw SystemError("out of memory for the record of accesses");
    data_.reset(static_cast<T*>(pages));
  }

  T& operator[](int64_t i) const { return data_.get()[i]; }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(T* pages) const { platform::release_zero_pages(pages, bytes); }
  };
  std::unique_ptr<T, Unmap> data_;
};

/// Memory, with a shadow bit for each byte that says whether the byte has been written.
class Block {
 public:
  Block(std::byte* data, int64_t bytes)
      : data_(data), bytes_(bytes), written_(static_cast<size_t>(bytes / 8 + 1)) {}

  std::byte* data() const { return data_; }
  int64_t bytes() const { return bytes_; }
  bool is_written(int64_t offset) const { return (written_[offset / 8] >> (offset % 8) & 1) != 0; }
  void set_written(int64_t offset) { written_[offset / 8] |= 1 << (offset % 8); }

  /// These take an aligned scalar of up to 8 bytes.
  bool is_scalar_written(int64_t offset, int size) const {
    return (~written_[offset / 8] & bits_of(offset, size)) == 0;
  }
  void set_scalar_written(int64_t offset, int size) {
    written_[offset / 8] |= bits_of(offset, size);
  }

  void mark(int64_t offset, bool is_written) {
    written_[offset / 8] &= ~(1 << (offset % 8));
    if (is_written) set_written(offset);
  }

  void set_written(int64_t offset, int64_t count) {
    const int64_t end = offset + count;
    for (; offset < end && offset % 8 != 0; ++offset) set_written(offset);
    std::memset(&written_[offset / 8], 0xFF, (end - offset) / 8);
    for (offset += (end - offset) / 8 * 8; offset < end; ++offset) set_written(offset);
  }

  /// Marks bytes as unwritten. `offset` must be a multiple of 8, and `count` is rounded up to one.
  void forget(int64_t offset, int64_t count) {
    std::memset(&written_[offset / 8], 0, (count + 7) / 8);
  }

 private:
  static int bits_of(int64_t offset, int size) { return ((1 << size) - 1) << (offset % 8); }

  std::byte* data_;
  int64_t bytes_;
  std::vector<uint8_t> written_;
};

}  // namespace knap::check
