// `Pinned`, host memory that a `Stream` can copy to and from asynchronously.
#pragma once

#include <cstddef>
#include <memory>

#include "knap/detail/pinned.hpp"
#include "knap/shape.hpp"

namespace knap {

/// An array in pinned host memory, from `Device::pinned`. Copies and slices share the elements.
/// Destroying the last of them waits for any transfer that is still using the memory. No other
/// member waits, so synchronise the stream before you access elements that a transfer uses.
template <class T>
class Pinned {
 public:
  /// The type of the elements.
  using value_type = T;

  /// An empty array.
  Pinned() = default;

  /// The members of a contiguous range. Indexing is not checked.
  /// @{
  int64_t size() const { return slice_.count; }
  T* data() const { return reinterpret_cast<T*>(slice_.data); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }
  T& operator[](int64_t i) const { return data()[i]; }
  /// @}

  /// The elements from `begin` up to, but not including, `end`. Throws if the bounds are out of
  /// range.
  Pinned slice(detail::Size begin, detail::Size end) const {
    return Pinned(slice_.slice(begin.value, end.value, sizeof(T), begin.here));
  }

  // For knap's own use.
  explicit Pinned(detail::PinnedSlice slice) : slice_(std::move(slice)) {}
  const detail::PinnedSlice& knap_slice() const { return slice_; }

 private:
  detail::PinnedSlice slice_;
};

}  // namespace knap
