// The types of lazy arrays, which describe elements and hold no memory. A pull array is a shape and
// a function from an index to a value, so its elements can be read in any order. A push array is a
// program that passes pairs of an index and a value to its consumer. arrays.hpp makes both kinds.
#pragma once

#include "knap/buffer.hpp"
#include "knap/detail/array_traits.hpp"

namespace knap {

/// A push array on the host, such as the result of `filter`. It keeps the buffers that it reads
/// alive, and reads their contents when an array call runs it. `evaluate` stores it in a buffer.
template <class T, int Rank = 1>
class LazyPush {
 public:
  /// The type of the elements.
  using value_type = T;

  /// Computes the elements, waits, and returns them in row-major order. Throws as `evaluate` and
  /// `Span::download` do.
  std::vector<T> download(detail::CallOptions options = {}) const {
    return Span<T, Rank>(detail::evaluate_array(array_, options)).download(options);
  }

  // These only turn mistakes into advice.
  int64_t size() const KNAP_DETAIL_MISTAKE(
      "this array's size is known only once it has run; evaluate it, or use count_if");
  void operator[](detail::Ignored) const
      KNAP_DETAIL_MISTAKE("a lazy array holds no elements; evaluate or download it first");
  void begin() const
      KNAP_DETAIL_MISTAKE("the host cannot loop over a lazy array; loop over its download()");
  void end() const;

  // For knap's own use.
  explicit LazyPush(detail::HostArray array) : array_(std::move(array)) {}
  const detail::HostArray& knap_array() const { return array_; }
  detail::PrintedArray knap_printed(detail::SourceLocation here) const {
    return Span<T, Rank>(detail::evaluate_array(array_, here)).knap_printed(here);
  }

 private:
  detail::HostArray array_;
};

/// A pull array on the host, such as the result of `transform` on buffers. Only `download` waits.
template <class T, int Rank = 1>
class Lazy : public LazyPush<T, Rank>, public detail::ArrayOperators<T, Rank> {
 public:
  /// A lazy array that reads `span`.
  template <class Element>
    requires std::same_as<const Element, const T>
  Lazy(const Span<Element, Rank>& span)
      : Lazy(detail::array_of(span.knap_span(), detail::layout_of<T>(),
                              !std::is_const_v<Element>)) {}

  /// The number of elements.
  int64_t size() const { return detail::shape_of(this->knap_array()).size(); }
  /// The number of elements along one dimension. Throws if there is no such dimension.
  int64_t extent(int dimension, detail::Caller here = {}) const {
    return detail::shape_of(this->knap_array()).extent(dimension, here);
  }
  /// The extents of all the dimensions.
  std::array<int64_t, Rank> shape() const {
    return detail::shape_of(this->knap_array()).template shape_as<Rank>();
  }

  /// The array with its dimensions in the opposite order.
  Lazy transposed(detail::Caller here = {}) const {
    std::array<int64_t, Rank> order;
    for (int d = 0; d < Rank; ++d) order[d] = Rank - 1 - d;
    return Lazy(detail::permuted(this->knap_array(), order, here));
  }
  /// The array with its dimensions reordered, as by `Span::permuted`.
  template <std::integral... Rest>
  Lazy permuted(detail::Size first, Rest... rest) const {
    return Lazy(detail::permuted(this->knap_array(),
                                 detail::permutation<Rank>(first.value, rest...), first.here));
  }

  // For knap's own use.
  explicit Lazy(detail::HostArray array) : LazyPush<T, Rank>(std::move(array)) {}
};

/// A push array inside a kernel, of rank 1. `workgroup::force` stores it, so that it can be
/// indexed.
template <class T>
class Push {
 public:
  /// The type of the elements.
  using value_type = T;

  /// A copy describes the same elements, and computes none of them.
  Push(const Push& other, detail::Caller here = {}) : Push(other.array_, here) {}
  ~Push() = default;

  /// An array that reads `view`.
  template <class Element>
    requires std::same_as<const Element, const T>
  Push(const View<Element>& view, detail::Caller here = {})
      : Push(detail::array_of(view.knap_id(), detail::layout_of<T>()), here) {}

  /// Rebinds this object during tracing. Throws inside a device branch or loop, if the object was
  /// declared outside that branch or loop.
  Push& operator=(Push other) {
    detail::check_assignable(declared_, "Pull or Push");
    array_ = other.array_;
    return *this;
  }

  /// The number of elements.
  Index size(detail::Caller here = {}) const {
    detail::at(here);
    return Index(detail::Adopt(detail::size_of(array_)));
  }

  /// The number of elements as a C++ number. Throws if the size is known only at run time.
  int64_t static_size(detail::Caller here = {}) const {
    detail::at(here);
    return detail::static_size_of(array_);
  }

  // For knap's own use.
  Push(detail::KernelArray array, detail::SourceLocation here) : array_(std::move(array)) {
    detail::at(here);
    declared_ = detail::declare();
  }
  const detail::KernelArray& knap_array() const { return array_; }

 private:
  detail::KernelArray array_;
  detail::Declaration declared_;
};

/// A pull array inside a kernel, of rank 1. A `View` converts to one.
template <class T>
class Pull : public Push<T> {
 public:
  using Push<T>::Push;
  /// A copy describes the same elements, and computes none of them.
  Pull(const Pull& other, detail::Caller here = {}) : Push<T>(other, here) {}
  ~Pull() = default;

  /// Converts each element to `T`. Conversion from a float to an integer does not compile.
  template <detail::Number From>
    requires(detail::Number<T> && !std::same_as<From, T>)
  Pull(const Pull<From>& other, detail::Caller here = {})
      : Push<T>(detail::regrouped({other.knap_array()}, 0, detail::layout_of<T>(), here), here) {
    detail::check_conversion<T, From>();
  }

  /// Rebinds this object, under the same rule as for a `Push`.
  Pull& operator=(Pull other) {
    Push<T>::operator=(other);
    return *this;
  }

  /// Computes element `i`. Each read computes the element again, including any side effects.
  Var<T> operator[](detail::IndexArgument i) const {
    return detail::adopt<T>(detail::element_of(this->knap_array(), i.ref));
  }
};

/// The order for a sort that puts the largest key first, as in `sort(keys, descending)`.
inline constexpr struct Descending {
} descending;

}  // namespace knap
