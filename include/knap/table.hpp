// `ConstantTable`, a small array that is compiled into the kernels that index it.
// `knap/knap.hpp` does not include this header.
#pragma once

#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "knap/aggregates.hpp"
#include "knap/shape.hpp"

namespace knap {

namespace detail {
/// A `Size` that leaves a `Var` to another overload.
struct HostIndex : Size {
  HostIndex(std::integral auto index, Caller at = {}) : Size(index, at) {}
};

Scalars look_up(std::span<const std::byte> entries, const Layout& layout, ScalarRef index);
[[noreturn]] void table_index_out_of_range(int64_t index, int64_t size, SourceLocation here);
}  // namespace detail

/// Host values that a kernel can index with a `Var`, as in `ConstantTable weights{1, 4, 6, 4, 1}`.
/// A table can be declared anywhere, and copies of it share the values. The tables of one kernel
/// may hold 256 KiB in all, where a scalar of fewer than 4 bytes counts as 4.
template <class T>
class ConstantTable {
  static_assert(detail::holds<detail::Storable<T>>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");

 public:
  /// A copy of the values in a list, a `std::vector`, an array or any other range.
  template <std::ranges::forward_range R>
    requires std::same_as<std::ranges::range_value_t<R>, T>
  explicit ConstantTable(const R& values) : size_(std::ranges::distance(values)) {
    const auto entries = std::make_shared<T[]>(static_cast<size_t>(size_));
    std::ranges::copy(values, entries.get());
    entries_ = entries;
  }
  ConstantTable(std::initializer_list<T> values) : ConstantTable(std::span(values)) {}

  /// The number of entries.
  int64_t size() const { return size_; }

  /// The entry at a host index, on the host or in a kernel. Throws if `i` is out of range.
  const T& operator[](detail::HostIndex i) const {
    if (i.value < 0 || i.value >= size_) detail::table_index_out_of_range(i.value, size_, i.here);
    return entries_[i.value];
  }

  /// The entry at a `Var`. An index that is out of range gives some entry, and the check device and
  /// `Options::checked` report it. Throws if the table is empty or too large.
  const Var<T> operator[](detail::SymbolicIndex i) const {
    const std::span entries(entries_.get(), static_cast<size_t>(size_));
    return Var<T>(
        detail::Adopt(detail::look_up(std::as_bytes(entries), detail::layout_of<T>(), i.ref)));
  }

 private:
  int64_t size_;
  std::shared_ptr<const T[]> entries_;
};

template <std::ranges::forward_range R>
ConstantTable(const R&) -> ConstantTable<std::ranges::range_value_t<R>>;

}  // namespace knap
