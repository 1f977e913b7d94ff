#pragma once

#include <array>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "knap/detail/untyped_span.hpp"
#include "knap/view.hpp"

namespace knap {

/// On the host: a strided window on device memory, which it keeps alive.
template <class T, int Rank = 1>
class Span {
  static_assert(Rank >= 1 && Rank <= 3, "knap: an array has one to three dimensions");
  using SourceLocation = detail::SourceLocation;
  using Size = detail::Size;

 public:
  using value_type = std::remove_const_t<T>;

  /// A span of no elements, which suits any device.
  Span() { window_.rank = Rank; }

  /// A span that can be written converts to one that cannot.
  template <class Writable>
    requires std::same_as<const Writable, T> && (!std::same_as<Writable, T>)
  Span(const Span<Writable, Rank>& other) : window_(other.knap_span()) {}

  /// The number of elements.
  int64_t size() const { return window_.size(); }
  /// The number of indices in one dimension.
  int64_t extent(int dimension, SourceLocation here = SourceLocation::current()) const {
    return window_.extent(dimension, here);
  }

  /// The part of the first dimension from `begin` to before `end`. The step may be negative.
  Span slice(Size begin, Size end, Size step = 1) const {
    return Span(window_.slice(begin.value, end.value, step.value, begin.here));
  }

  /// The first dimension backwards.
  Span reversed() const { return Span(window_.reversed()); }

  /// The dimensions in the opposite order.
  Span transposed() const { return Span(window_.transposed()); }

  /// The same elements in row-major order, in another shape. They must be evenly spaced.
  template <std::integral... Rest>
  Span<T, 1 + sizeof...(Rest)> reshape(Size first, Rest... rest) const {
    return Span<T, 1 + sizeof...(Rest)>(window_.reshape({first.value, rest...}, first.here));
  }

  /// The span with its first index fixed.
  auto row(Size i) const { return Span<T, Rank - 1>(window_.fix(0, i.value, i.here)); }

  /// The span with its last index fixed.
  auto col(Size j) const { return Span<T, Rank - 1>(window_.fix(Rank - 1, j.value, j.here)); }

  /// The box of `extents` at `origin`.
  Span tile(Extents origin, Extents extents,
            SourceLocation here = SourceLocation::current()) const {
    return Span(window_.tile(origin, extents, here));
  }

  /// Waits for the device, and gives the elements in row-major order.
  std::vector<value_type> download(SourceLocation here = SourceLocation::current()) const {
    if constexpr (std::same_as<value_type, bool>) {  // std::vector<bool> has no array in it
      std::vector<uint8_t> bytes(static_cast<size_t>(size()));
      detail::download(window_, layout(), bytes.data(), here);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<value_type> host(static_cast<size_t>(size()));
      detail::download(window_, layout(), host.data(), here);
      return host;
    }
  }

  /// Waits for the device, and gives element `i` in row-major order.
  value_type read(Size i) const {
    value_type value;
    detail::download(window_.element(i.value, i.here), layout(), &value, i.here);
    return value;
  }

  /// Overwrites the elements in row-major order. The range may be dropped as soon as this returns.
  template <std::ranges::input_range R = std::initializer_list<value_type>>
  void upload(R&& range, SourceLocation here = SourceLocation::current()) const {
    static_assert(!std::is_const_v<T>, "knap: this span is read-only");
    detail::with_array<value_type>(range, [&](const void* data, int64_t count) {
      detail::upload(window_, layout(), data, count, here);
    });
  }

  /// In the lambda of an array call, these index the span, which becomes an argument of its kernel.
  decltype(auto) operator[](detail::IndexArgument i) const {
    return captured()[Index(detail::Adopt(i.ref))];
  }
  template <detail::ScalarOperand... Rest>
  decltype(auto) operator()(detail::IndexArgument first, Rest... rest) const {
    return captured()(Index(detail::Adopt(first.ref)), rest...);
  }

  explicit Span(detail::UntypedSpan span) : window_(std::move(span)) {}
  const detail::UntypedSpan& knap_span() const { return window_; }

 private:
  View<T, Rank> captured() const {
    return {detail::capture(window_, layout()), SourceLocation::current()};
  }
  static const detail::Layout& layout() { return detail::layout_of<value_type>(); }

  detail::UntypedSpan window_;
};

/// An array on a device, which `Device` makes. It moves but does not copy.
template <class T, int Rank = 1>
class Buffer : public Span<T, Rank> {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// These leave `other` empty.
  Buffer(Buffer&& other) noexcept : Span<T, Rank>(other.take()) {}
  Buffer& operator=(Buffer&& other) noexcept {
    Span<T, Rank>::operator=(other.take());
    return *this;
  }

  explicit Buffer(detail::UntypedSpan span) : Span<T, Rank>(detail::published(std::move(span))) {}

 private:
  Span<T, Rank> take() { return std::exchange<Span<T, Rank>>(*this, {}); }
};

}  // namespace knap
