// Device memory as the host sees it: `Buffer` is an array, and `Span` is a window on one. A kernel
// receives either as a `View`.
#pragma once

#include <array>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "knap/detail/array_operators.hpp"
#include "knap/detail/printing.hpp"
#include "knap/detail/untyped_span.hpp"
#include "knap/view.hpp"

namespace knap {

class Device;

/// A strided window on device memory, for use on the host. A span keeps its memory alive, and
/// copying a span copies no elements. `Span<const T>` is read-only. Only `download`, `read`,
/// `upload` and `write` wait for the device. The other members only compute a new window.
template <class T, int Rank = 1>
class Span : public detail::ArrayOperators<std::remove_const_t<T>, Rank> {
  static_assert(Rank >= 1 && Rank <= detail::max_rank,
                "knap: an array has one to eight dimensions");

 public:
  /// The type of the elements, without `const`.
  using value_type = std::remove_const_t<T>;

  /// An empty span, which can be used with any device.
  Span() { span_.rank = Rank; }

  /// Converts a writable span to a read-only span.
  template <class Writable>
    requires std::same_as<const Writable, T> && (!std::same_as<Writable, T>)
  Span(const Span<Writable, Rank>& other) : span_(other.knap_span()) {}

  /// The number of elements.
  int64_t size() const { return span_.size(); }
  /// The number of elements along one dimension. Throws if there is no such dimension.
  int64_t extent(int dimension, detail::Caller here = {}) const {
    return span_.extent(dimension, here);
  }

  /// The extents of all the dimensions.
  std::array<int64_t, Rank> shape() const { return span_.shape_as<Rank>(); }
  /// The device whose memory this is. Throws for a span that is on none, such as `Span()`.
  Device device(detail::Caller here = {}) const;

  /// The part of the first dimension from `begin` up to, but not including, `end`. `step` may be
  /// negative. Throws if `step` is 0, or if the bounds are out of range.
  Span slice(detail::Size begin, detail::Size end, detail::Size step = 1) const {
    return Span(span_.slice(begin.value, end.value, step.value, begin.here));
  }

  /// The span with its first dimension reversed.
  Span reversed() const { return Span(span_.reversed()); }

  /// The span with its dimensions in the opposite order.
  Span transposed() const { return Span(span_.transposed()); }

  /// The span with its dimensions reordered. Dimension 0 of `a.permuted(2, 0, 1)` is dimension 2 of
  /// `a`. Throws unless each dimension is named once.
  template <std::integral... Rest>
  Span permuted(detail::Size first, Rest... rest) const {
    return Span(span_.permuted(detail::permutation<Rank>(first.value, rest...), first.here));
  }

  /// The same elements, in row-major order, with new extents. Throws if the number of elements
  /// differs, or if the elements are not evenly spaced.
  template <std::integral... Rest>
  Span<T, 1 + sizeof...(Rest)> reshape(detail::Size first, Rest... rest) const {
    return Span<T, 1 + sizeof...(Rest)>(span_.reshape({first.value, rest...}, first.here));
  }

  /// The span with its first index fixed at `i`. Throws if `i` is out of range.
  Span<T, Rank - 1> row(detail::Size i) const {
    return Span<T, Rank - 1>(span_.fix(0, i.value, i.here));
  }

  /// The span with its last index fixed at `j`. Throws if `j` is out of range.
  Span<T, Rank - 1> col(detail::Size j) const {
    return Span<T, Rank - 1>(span_.fix(Rank - 1, j.value, j.here));
  }

  /// The box of size `extents` that starts at `origin`. Throws if either does not have `Rank`
  /// numbers, or if the box is out of range.
  Span tile(Extents origin, Extents extents, detail::Caller here = {}) const {
    return Span(span_.tile(origin, extents, here));
  }

  /// The same bytes as elements of type `U`, as in `bytes.as<Vec<uint8_t, 3>>()`. If `U` has
  /// another size, the last extent changes to match. Throws if that dimension is not contiguous, if
  /// it or a stride is not a whole number of `U`s, or if the span is not aligned for `U`.
  template <class U>
  Span<std::conditional_t<std::is_const_v<T>, const U, U>, Rank> as(
      detail::Caller here = {}) const {
    return Span<std::conditional_t<std::is_const_v<T>, const U, U>, Rank>(
        span_.reinterpreted(detail::layout_of<std::remove_const_t<U>>(), here));
  }

  /// Waits for every stream that has used the buffer, and returns the elements in row-major order.
  /// Throws if any of that work failed, or during `Device::record`.
  std::vector<value_type> download(detail::Caller here = {}) const {
    if constexpr (std::same_as<value_type, bool>) {  // std::vector<bool> is not contiguous
      std::vector<uint8_t> bytes(static_cast<size_t>(size()));
      detail::download(span_, layout(), bytes.data(), here);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<value_type> host(static_cast<size_t>(size()));
      detail::download(span_, layout(), host.data(), here);
      return host;
    }
  }

  /// Downloads only element `i`, counted in row-major order. Waits and throws as `download` does,
  /// and also throws if `i` is out of range.
  value_type read(detail::Size i) const {
    value_type value;
    detail::download(span_.element(i.value, i.here), layout(), &value, i.here);
    return value;
  }

  /// Overwrites the elements in row-major order, after the earlier work on the buffer, and may wait
  /// for that work. `range` is not needed once this returns. Throws if `range` does not have
  /// `size()` elements.
  template <std::ranges::input_range R = std::initializer_list<value_type>>
  void upload(R&& range, detail::Caller here = {}) const {
    static_assert(!std::is_const_v<T>, "knap: this span is read-only");
    detail::with_array<value_type>(range, [&](const void* data, int64_t count) {
      detail::upload(span_, layout(), data, count, here);
    });
  }

  /// Overwrites only element `i`, counted in row-major order. Waits as `upload` does, and throws if
  /// `i` is out of range.
  void write(detail::Size i, const value_type& value) const {
    static_assert(!std::is_const_v<T>, "knap: this span is read-only");
    detail::upload(span_.element(i.value, i.here), layout(), &value, 1, i.here);
  }

  /// Inside the lambda of an array call, these index the span like a `View`, and the span becomes
  /// an argument of the kernel. Anywhere else they throw.
  decltype(auto) operator[](detail::IndexArgument i) const {
    return captured()[Index(detail::Adopt(i.ref))];
  }
  template <detail::ScalarOperand... Rest>
  decltype(auto) operator()(detail::IndexArgument first, Rest... rest) const {
    return captured()(Index(detail::Adopt(first.ref)), rest...);
  }

  // These only turn mistakes into advice.
  void begin() const
      KNAP_DETAIL_MISTAKE("the host cannot loop over device memory; loop over its download()");
  void end() const;
  void data() const KNAP_DETAIL_MISTAKE(
      "device memory has no host pointer; download() it, or see knap/native.hpp");

  // For knap's own use.
  explicit Span(detail::UntypedSpan span) : span_(std::move(span)) {}
  detail::PrintedArray knap_printed(detail::SourceLocation here) const {
    return {span_, layout(), nullptr, here};
  }
  const detail::UntypedSpan& knap_span() const { return span_; }

 private:
  View<T, Rank> captured() const {
    return {detail::capture(span_, layout()), detail::SourceLocation::current()};
  }
  static const detail::Layout& layout() { return detail::layout_of<value_type>(); }

  detail::UntypedSpan span_;
};

/// An array in device memory, with all the members of a `Span`. `Device::alloc`, `zeros` and
/// `upload` make buffers. A buffer can be moved but not copied. Destroying a buffer is safe while
/// work on it is still running, and the memory lives until the last span of it is gone.
template <class T, int Rank = 1>
class Buffer : public Span<T, Rank> {
 public:
  /// An empty buffer.
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// A move leaves `other` empty.
  Buffer(Buffer&& other) noexcept : Span<T, Rank>(other.take()) {}
  Buffer& operator=(Buffer&& other) noexcept {
    Span<T, Rank>::operator=(other.take());
    return *this;
  }

  // These only turn mistakes into advice.
  template <std::integral Size>
  explicit Buffer(Size, detail::Ignored = {})
      KNAP_DETAIL_MISTAKE("a device makes buffers; write dev.alloc<T>(n) or dev.zeros<T>(n)");
  template <class A>
    requires requires(const A& a) { a.knap_array(); }
  Buffer(const A&)
      KNAP_DETAIL_MISTAKE("a lazy array holds no memory; write evaluate(a) to get a Buffer");

  // For knap's own use.
  explicit Buffer(detail::UntypedSpan span) : Span<T, Rank>(detail::published(std::move(span))) {}

 private:
  Span<T, Rank> take() { return std::exchange<Span<T, Rank>>(*this, {}); }
};

/// Prints a `Buffer`, a `Span`, a lazy array, or a host `Vec` or `Mat`, as NumPy does: `[1 2 3]`.
/// Of an array of more than 1,000 elements, only three at each end of each dimension are shown.
/// Numbers take the stream's format. Waits and throws as `download` does.
std::ostream& operator<<(std::ostream& out, const detail::PrintedArray& array);

}  // namespace knap
