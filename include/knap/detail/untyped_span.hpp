// The type-erased form of `Span`, and its transfers to and from the host.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "knap/detail/layout.hpp"
#include "knap/shape.hpp"

namespace knap::detail {

struct Allocation;
class DeviceState;

/// A `Span` without its type. The strides count elements.
struct UntypedSpan {
  std::shared_ptr<Allocation> memory;
  int64_t element_size = 1;
  int rank = 1;
  int64_t byte_offset = 0;
  Sizes extents{0};
  Sizes strides{};

  bool operator==(const UntypedSpan&) const = default;

  int64_t size() const { return extents.product(); }
  Extents shape() const {
    Extents all = 0;
    all.rank = rank;
    all.sizes = extents;
    return all;
  }
  template <int Rank>
  std::array<int64_t, Rank> shape_as() const {
    std::array<int64_t, Rank> all;
    std::copy_n(extents.begin(), Rank, all.begin());
    return all;
  }
  /// The distance between consecutive elements in row-major order, if that distance is constant.
  std::optional<int64_t> spacing() const;
  /// The offsets in `memory` of the span's lowest byte, and of one past its highest. The span must
  /// not be empty.
  std::pair<int64_t, int64_t> bytes() const;
  int64_t extent(int dimension, SourceLocation here) const;
  UntypedSpan slice(int64_t begin, int64_t end, int64_t step, SourceLocation here) const;
  UntypedSpan reversed() const;
  UntypedSpan transposed() const;
  UntypedSpan permuted(std::span<const int64_t> order, SourceLocation here) const;
  DeviceState& device(SourceLocation here) const;
  UntypedSpan reshape(Extents shape, SourceLocation here) const;
  /// Fixes the index of one dimension, which removes that dimension.
  UntypedSpan fix(int dimension, int64_t index, SourceLocation here) const;
  UntypedSpan tile(Extents origin, Extents shape, SourceLocation here) const;
  /// The same bytes as elements of `layout`, which changes the last extent.
  UntypedSpan reinterpreted(const Layout& layout, SourceLocation here) const;
  /// A span of the one element at position `flat` in row-major order.
  UntypedSpan element(int64_t flat, SourceLocation here) const;
};

/// Throws unless `order` has each dimension of an array of its length once.
void check_permutation(std::span<const int64_t> order, SourceLocation here);

/// Makes every stream wait for the work that fills this new array, before that stream first uses
/// it.
UntypedSpan published(UntypedSpan span);

void download(const UntypedSpan& span, const Layout& layout, void* host, SourceLocation here);
void upload(const UntypedSpan& span, const Layout& layout, const void* host, int64_t count,
            SourceLocation here);

/// Calls `use(data, count)` with the elements of `range`, which are copied only if they are not
/// contiguous.
template <class T, class R, class Use>
auto with_array(R& range, Use use) {
  static_assert(std::same_as<std::ranges::range_value_t<R>, T>,
                "knap: the range's elements have another type than the array's");
  if constexpr (std::ranges::contiguous_range<R> && std::ranges::sized_range<R>) {
    return use(std::ranges::data(range), std::ranges::ssize(range));
  } else {
    std::vector<std::conditional_t<std::same_as<T, bool>, uint8_t, T>> array;
    for (auto&& element : range) array.push_back(element);
    return use(array.data(), std::ssize(array));
  }
}

}  // namespace knap::detail
