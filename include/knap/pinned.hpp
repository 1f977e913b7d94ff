#pragma once

#include <cstddef>
#include <memory>

#include "knap/shape.hpp"

namespace knap {
namespace detail {

struct PinnedMemory;

/// A `Pinned` without its type.
struct PinnedSlice {
  std::shared_ptr<PinnedMemory> memory;
  std::byte* data = nullptr;
  int64_t count = 0;

  PinnedSlice slice(int64_t begin, int64_t end, int64_t element_size, SourceLocation here) const;
};

}  // namespace detail

/// An array on the host that a `Stream` can copy while the host goes on. `Device::pinned` makes
/// one. Its copies and slices share its elements, and the last to go waits for copies in flight.
template <class T>
class Pinned {
 public:
  using value_type = T;

  Pinned() = default;

  /// It is a contiguous range.
  int64_t size() const { return slice_.count; }
  T* data() const { return reinterpret_cast<T*>(slice_.data); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](int64_t i) const { return data()[i]; }

  /// From `begin` to before `end`.
  Pinned slice(detail::Size begin, detail::Size end) const {
    return Pinned(slice_.slice(begin.value, end.value, sizeof(T), begin.here));
  }

  explicit Pinned(detail::PinnedSlice slice) : slice_(std::move(slice)) {}
  const detail::PinnedSlice& knap_slice() const { return slice_; }

 private:
  detail::PinnedSlice slice_;
};

}  // namespace knap
