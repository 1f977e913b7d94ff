// The sweep's inputs, which are made on the device, and the digests of its results.
#pragma once

#include "sweep/case.hpp"

namespace knap::bench {

enum class Data : uint8_t {
  uniform,  ///< any bits, or a float from 0 to 1 with 24 random bits
  normal,   ///< for an integer, around the middle of its range
  log_normal,
  below_2_20,
  around_zero,   ///< from -1000 to 1000, wrapped if the type is unsigned
  few_distinct,  ///< 100 of the uniform values
  constant,
  sorted,
  reversed,
  sorted_runs,   ///< runs of 100,000
  zipf,          ///< the value k has a probability in proportion to 1 / k
  morton_cloud,  ///< Morton codes of normally distributed points
  morton_surface,
  with_zeros,  ///< uniform, but one in a hundred is 0
  with_one_nan,
};

std::string name_of(Data data);
template <class T>
std::string name_of() {
  if constexpr (std::same_as<T, Vec3f>) return "f32x3";
  return (std::integral<T> ? "u" : "f") + std::to_string(8 * sizeof(T));
}

// These are defined for the sweep's element types.

/// The array starts `offset` elements into its buffer.
template <class T>
Span<T> make(const Device& dev, Data data, int64_t size, int offset = 0);
template <class T>
Span<T> room_for(const Device& dev, int64_t size, int offset = 0) {
  return dev.alloc<T>(size + offset).slice(offset, size + offset);
}
template <class T>
void spoil(const Span<T>& out);
template <class T>
Digest exact(const Device& dev, const Span<T>& result);
/// For a result whose floats are sums.
template <class T>
Digest rounded(const Device& dev, const Span<T>& result);

/// Numbers below `limit`.
Span<uint32_t> make_below(const Device& dev, Data data, int64_t size, uint32_t limit);
/// Keys in runs of about `length`, or of very different lengths if that is 0.
Span<uint32_t> make_runs(const Device& dev, int64_t size, int64_t length);

/// Calls `use` with a value of each type.
template <class... T>
void each_type(auto use) {
  (use(T{}), ...);
}

}  // namespace knap::bench
