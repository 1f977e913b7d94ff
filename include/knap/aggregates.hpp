// The forms of `Var` for `Vec`, `std::array`, `std::pair` and `std::tuple`, which may be nested.
//
// Like the `Var` of a number, each is zero by default, can be constructed from a host value, copies
// into a new variable, and can be assigned. An index that is a host integer throws an `Error`
// during tracing if it is out of range.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "knap/detail/indexed.hpp"
#include "knap/enum.hpp"

namespace knap {

/// A vector in a kernel. It has `size()`, `[i]` and, with 2 to 4 elements, the members `x`, `y`,
/// `z` and `w`. The operators `+ - * / % & | ^ << >>`, their compound assignments, unary `+ - ~`,
/// `++` and `--` work element by element. A scalar operand applies to every element.
/// So do `== != < <= > >=`, which give a vector of `bool` for `any`, `all` or `select`.
template <class T, int N>
class Var<Vec<T, N>> : public detail::Indexed<T, N, detail::Components<T, N>>,
                       detail::Arithmetic<Var<Vec<T, N>>>,
                       detail::Assignments<Var<Vec<T, N>>> {
 public:
  KNAP_DETAIL_AGGREGATE(Vec<T, N>)

  /// Takes one value for each element.
  template <detail::ScalarOperand... Rest>
    requires(sizeof...(Rest) + 1 == N)
  Var(detail::Initializer<T> first, Rest... rest)
      : Var(detail::Adopt(detail::joined(
            detail::Parts{first.scalars, detail::Initializer<T>(rest).scalars...}))) {}

  /// Converts each element to `T`.
  template <class From>
    requires(!std::same_as<From, T>)
  Var(const Var<Vec<From, N>>& other, detail::Caller here = {})
      : Var(detail::by_element([here](const auto& x) { return Var<T>(x, here); }, other)) {}

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars)
      : detail::Indexed<T, N, detail::Components<T, N>>(scalars) {}
};

#define KNAP_DETAIL_COMPARISON(op, operation)                                             \
  template <detail::Operand A, detail::Operand B>                                         \
    requires(detail::VecOperand<A> || detail::VecOperand<B>) && detail::AnySymbolic<A, B> \
  auto operator op(A a, B b) {                                                            \
    return detail::compare_elements<detail::ScalarOp::operation>(a, b);                   \
  }
/// Compares element by element, and gives a vector of `bool`.
/// @{
KNAP_DETAIL_COMPARISON(==, eq)
KNAP_DETAIL_COMPARISON(!=, ne)
KNAP_DETAIL_COMPARISON(<, lt)
KNAP_DETAIL_COMPARISON(<=, le)
KNAP_DETAIL_COMPARISON(>, gt)
KNAP_DETAIL_COMPARISON(>=, ge)
/// @}
#undef KNAP_DETAIL_COMPARISON

/// A `std::array` in a kernel, with `size()`, `[i]` and structured bindings. If the array is a
/// variable, indexing it with a `Var` costs one select for each element, so prefer `Local` for long
/// arrays.
template <class T, size_t N>
class Var<std::array<T, N>> : public detail::Indexed<T, N, detail::Elements<T, N>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::array<T, N>)

  /// Takes one value for each element.
  template <std::convertible_to<Var<T>>... Rest>
    requires(sizeof...(Rest) + 1 == N)
  Var(detail::Initializer<T> first, Rest... rest)
      : Var(detail::Adopt(detail::joined(
            detail::Parts{first.scalars, detail::Initializer<T>(rest).scalars...}))) {}

  /// C++ iterators, so a loop over the elements is unrolled.
  auto begin() { return this->elements_.begin(); }
  auto end() { return this->elements_.end(); }
  auto begin() const { return this->elements_.begin(); }
  auto end() const { return this->elements_.end(); }

  /// Element `I`.
  template <size_t I>
  Var<T>& get() {
    return std::get<I>(this->elements_);
  }
  template <size_t I>
  const Var<T>& get() const {
    return std::get<I>(this->elements_);
  }

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars)
      : detail::Indexed<T, N, detail::Elements<T, N>>(scalars) {}
};

/// A `std::pair` in a kernel.
template <class A, class B>
class Var<std::pair<A, B>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::pair<A, B>)

  /// Takes a value for `first` and a value for `second`.
  Var(detail::Initializer<A> a, detail::Initializer<B> b)
      : Var(detail::Adopt(detail::joined(detail::Parts{a.scalars, b.scalars}))) {}

  /// The first member.
  Var<A> first;
  /// The second member.
  Var<B> second;

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : first(scalars), second(scalars) {}
  void knap_collect(detail::Scalars& scalars) const {
    first.knap_collect(scalars);
    second.knap_collect(scalars);
  }
};

/// A `std::tuple` in a kernel. Use `get<I>(t)` or a structured binding to reach its members.
template <class... T>
class Var<std::tuple<T...>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::tuple<T...>)

  /// Takes one value for each member.
  Var(detail::Initializer<T>... members)
      : Var(detail::Adopt(detail::joined(detail::Parts{members.scalars...}))) {}

  /// Member `I`, as a `Var`.
  template <size_t I>
  auto& get() {
    return std::get<I>(members_.values).var;
  }
  template <size_t I>
  const auto& get() const {
    return std::get<I>(members_.values).var;
  }

  // For knap's own use.
  explicit Var(const detail::Adopt& scalars) : members_{Var<T>(scalars)...} {}
  void knap_collect(detail::Scalars& scalars) const {
    std::apply([&](const auto&... each) { (each.var.knap_collect(scalars), ...); },
               members_.values);
  }

 private:
  // std::tuple constructs its members in an unspecified order, so they cannot share one `Adopt`.
  template <class U>
  struct Bound {
    explicit Bound(const Var<U>& from) : var(detail::Adopt(detail::scalars_of(from))) {}
    Var<U> var;
  };
  struct Storage {
    Storage(const Var<T>&... from) : values(from...) {}
    std::tuple<Bound<T>...> values;
  } members_;
};

/// Member `I` of the `Var` of a tuple or an array.
template <size_t I, class V>
  requires detail::Symbolic<V> && requires(V& v) { v.template get<I>(); }
auto& get(V& aggregate) {
  return aggregate.template get<I>();
}

}  // namespace knap

// These enable structured bindings.
template <class... T>
struct std::tuple_size<knap::Var<std::tuple<T...>>> : std::tuple_size<std::tuple<T...>> {};
template <size_t I, class... T>
struct std::tuple_element<I, knap::Var<std::tuple<T...>>> {
  using type = knap::Var<std::tuple_element_t<I, std::tuple<T...>>>;
};
template <class T, size_t N>
struct std::tuple_size<knap::Var<std::array<T, N>>> : std::integral_constant<size_t, N> {};
template <size_t I, class T, size_t N>
struct std::tuple_element<I, knap::Var<std::array<T, N>>> {
  using type = knap::Var<T>;
};
