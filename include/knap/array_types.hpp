// Arrays that hold no memory. A pull array is a shape and a function from index to value; a push
// array is a program that hands indices and values to a writer.
#pragma once

#include "knap/buffer.hpp"
#include "knap/detail/library.hpp"

namespace knap {

/// On the host: a push array. It keeps the buffers that it reads alive, and reads them when it is
/// run.
template <class T, int Rank = 1>
class LazyPush {
 public:
  using value_type = T;

  explicit LazyPush(detail::HostArray array) : array_(std::move(array)) {}
  const detail::HostArray& knap_array() const { return array_; }

 private:
  detail::HostArray array_;
};

/// On the host: a pull array.
template <class T, int Rank = 1>
class Lazy : public LazyPush<T, Rank> {
 public:
  explicit Lazy(detail::HostArray array) : LazyPush<T, Rank>(std::move(array)) {}
  template <class Element>
    requires std::same_as<const Element, const T>
  Lazy(const Span<Element, Rank>& span)
      : Lazy(detail::array_of(span.knap_span(), detail::layout_of<T>(),
                              !std::is_const_v<Element>)) {}

  /// As those of a `Span`.
  int64_t size() const { return detail::shape_of(this->knap_array()).size(); }
  int64_t extent(int dimension,
                 detail::SourceLocation here = detail::SourceLocation::current()) const {
    return detail::shape_of(this->knap_array()).extent(dimension, here);
  }
};

/// In a kernel: a push array. Like a `View`, it is rebound while tracing.
template <class T>
class Push {
  using SourceLocation = detail::SourceLocation;

 public:
  using value_type = T;

  Push(const Push& other, SourceLocation here = SourceLocation::current())
      : Push(other.array_, here) {}
  ~Push() = default;
  template <class Element>
    requires std::same_as<const Element, const T>
  Push(const View<Element>& view, SourceLocation here = SourceLocation::current())
      : Push(detail::array_of(view.knap_id(), detail::layout_of<T>()), here) {}

  Push& operator=(Push other) {
    detail::check_assignable(declared_, "Pull or Push");
    array_ = other.array_;
    return *this;
  }

  /// The number of elements.
  Index size(SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return Index(detail::Adopt(detail::size_of(array_)));
  }

  /// The size while tracing. It throws if that is known only at run time.
  int64_t static_size(SourceLocation here = SourceLocation::current()) const {
    detail::at(here);
    return detail::static_size_of(array_);
  }

  Push(detail::KernelArray array, SourceLocation here) : array_(std::move(array)) {
    detail::at(here);
    declared_ = detail::declare();
  }
  const detail::KernelArray& knap_array() const { return array_; }

 private:
  detail::KernelArray array_;
  detail::Declaration declared_;
};

/// In a kernel: a pull array. Indexing it computes the element.
template <class T>
class Pull : public Push<T> {
  using SourceLocation = detail::SourceLocation;

 public:
  using Push<T>::Push;
  Pull(const Pull& other, SourceLocation here = SourceLocation::current()) : Push<T>(other, here) {}
  ~Pull() = default;
  template <detail::Number From>
    requires(detail::Number<T> && !std::same_as<From, T>)
  Pull(const Pull<From>& other, SourceLocation here = SourceLocation::current())
      : Push<T>(detail::regrouped({other.knap_array()}, 0, detail::layout_of<T>(), here), here) {
    detail::check_conversion<T, From>();
  }

  Pull& operator=(Pull other) {
    Push<T>::operator=(other);
    return *this;
  }

  /// Computes one element.
  Var<T> operator[](detail::IndexArgument i) const {
    return detail::adopt<T>(detail::element_of(this->knap_array(), i.ref));
  }
};

namespace detail {

template <class T, int Rank, bool IsPull, bool InKernel>
struct ArrayKind {
  using Element = std::remove_const_t<T>;
  static constexpr int rank = Rank;
  static constexpr bool is_pull = IsPull;
  static constexpr bool in_kernel = InKernel;
};

template <class T, int Rank>
ArrayKind<T, Rank, true, false> kind_of(const Span<T, Rank>&);
template <class T, int Rank>
ArrayKind<T, Rank, true, false> kind_of(const Lazy<T, Rank>&);
template <class T, int Rank>
ArrayKind<T, Rank, false, false> kind_of(const LazyPush<T, Rank>&);
template <class T>
ArrayKind<T, 1, true, true> kind_of(const View<T>&);
template <class T>
ArrayKind<T, 1, true, true> kind_of(const Pull<T>&);
template <class T>
ArrayKind<T, 1, false, true> kind_of(const Push<T>&);

template <class A>
using KindOf = decltype(kind_of(std::declval<const A&>()));
template <class A>
using ElementOf = typename KindOf<A>::Element;

template <class A>
concept AnyArray = requires { typename KindOf<A>; };
template <class A>
concept PullArray = AnyArray<A> && KindOf<A>::is_pull;
template <class A>
concept OnHost = AnyArray<A> && !KindOf<A>::in_kernel;
template <class A>
concept InKernel = AnyArray<A> && KindOf<A>::in_kernel;
template <class A>
concept IndexArray = AnyArray<A> && std::integral<ElementOf<A>>;

template <AnyArray A>
auto erased(const A& a) {
  if constexpr (requires { a.knap_array(); }) {
    return a.knap_array();
  } else if constexpr (InKernel<A>) {
    return array_of(a.knap_id(), layout_of<ElementOf<A>>());
  } else {
    return Lazy<ElementOf<A>, KindOf<A>::rank>(a).knap_array();
  }
}

template <class T, bool IsPull, int Rank = 1>
auto typed(HostArray array, SourceLocation) {
  return std::conditional_t<IsPull, Lazy<T, Rank>, LazyPush<T>>(std::move(array));
}

template <class T, bool IsPull, int Rank = 1>
auto typed(KernelArray array, SourceLocation here) {
  return std::conditional_t<IsPull, Pull<T>, Push<T>>(std::move(array), here);
}

}  // namespace detail

/// For `sort`: the greatest first.
inline constexpr struct Descending {
} descending;

namespace detail {

struct Ascending {};

template <class T, class Comparison>
Order order_of(Comparison& comparison) {
  if constexpr (std::same_as<Comparison, Ascending> || std::same_as<Comparison, Descending>) {
    static_assert(
        Number<T> || requires { std::tuple_size<T>::value; },
        "knap: to sort this type, give a lambda that says whether one comes before another");
    return {.descending = std::same_as<Comparison, Descending>};
  } else {
    return {.comes_before = applier<bool, T, T>(std::ref(comparison))};
  }
}

}  // namespace detail
}  // namespace knap
