// The Vars of vectors, arrays, pairs and tuples.
#pragma once

#include <array>
#include <tuple>
#include <utility>

#include "knap/detail/aggregate.hpp"

namespace knap {
namespace detail {

template <class T, int N>
struct Elements {
  explicit Elements(const Adopt& scalars)
      : elements_(adopt_each<T>(scalars, std::make_index_sequence<N>())) {}
  Var<T>& knap_at(int i) { return elements_[i]; }

 protected:
  std::array<Var<T>, N> elements_;
};

template <class T, int N>
struct Components : Elements<T, N> {
  using Elements<T, N>::Elements;
};

template <class T>
struct Components<T, 2> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y}[i]; }
  Var<T> x, y;
};

template <class T>
struct Components<T, 3> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars), z(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y, &z}[i]; }
  Var<T> x, y, z;
};

template <class T>
struct Components<T, 4> {
  explicit Components(const Adopt& scalars) : x(scalars), y(scalars), z(scalars), w(scalars) {}
  Var<T>& knap_at(int i) { return *std::array{&x, &y, &z, &w}[i]; }
  Var<T> x, y, z, w;
};

/// Indexing, by a host or a symbolic index, over either kind of storage.
template <class T, int N, class Storage>
struct Indexed : Storage {
  using Storage::Storage;

  Var<T>& operator[](FixedIndex<N> i) { return this->knap_at(i.value); }
  const Var<T>& operator[](FixedIndex<N> i) const { return unconst().knap_at(i.value); }
  Var<T>& operator[](SymbolicIndex i) { return pick(i.ref); }
  const Var<T>& operator[](SymbolicIndex i) const { return pick(i.ref); }
  static constexpr int size() { return N; }

  void knap_collect(Scalars& scalars) const {
    for (int i = 0; i < N; ++i) unconst().knap_at(i).knap_collect(scalars);
  }

 private:
  Indexed& unconst() const { return const_cast<Indexed&>(*this); }
  Var<T>& pick(ScalarRef index) const {
    Scalars whole;
    knap_collect(whole);
    return chosen<T>(whole, N, index);
  }
};

}  // namespace detail

/// A symbolic vector: `.x`, `[i]`, and arithmetic by element.
template <class T, int N>
class Var<Vec<T, N>> : public detail::Indexed<T, N, detail::Components<T, N>>,
                       detail::Arithmetic<Var<Vec<T, N>>>,
                       detail::Assignments<Var<Vec<T, N>>> {
 public:
  KNAP_DETAIL_AGGREGATE(Vec<T, N>)
  explicit Var(const detail::Adopt& scalars)
      : detail::Indexed<T, N, detail::Components<T, N>>(scalars) {}

  template <detail::ScalarOperand... Rest>
    requires(sizeof...(Rest) + 1 == N)
  Var(detail::Member<T> first, Rest... rest)
      : Var(detail::Adopt(
            detail::joined(detail::Parts{first.scalars, detail::Member<T>(rest).scalars...}))) {}

  template <class From>
    requires(!std::same_as<From, T>)
  Var(const Var<Vec<From, N>>& other,
      detail::SourceLocation here = detail::SourceLocation::current())
      : Var(detail::by_element([here](const auto& x) { return Var<T>(x, here); }, other)) {}
};

/// A symbolic array. A symbolic index into one that is a variable costs a select for each element;
/// `Local` suits long ones.
template <class T, size_t N>
class Var<std::array<T, N>> : public detail::Indexed<T, N, detail::Elements<T, N>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::array<T, N>)
  explicit Var(const detail::Adopt& scalars)
      : detail::Indexed<T, N, detail::Elements<T, N>>(scalars) {}

  template <std::convertible_to<Var<T>>... Rest>
    requires(sizeof...(Rest) + 1 == N)
  Var(detail::Member<T> first, Rest... rest)
      : Var(detail::Adopt(
            detail::joined(detail::Parts{first.scalars, detail::Member<T>(rest).scalars...}))) {}

  /// A C++ loop over these is unrolled.
  auto begin() { return this->elements_.begin(); }
  auto end() { return this->elements_.end(); }
  auto begin() const { return this->elements_.begin(); }
  auto end() const { return this->elements_.end(); }

  template <size_t I>
  Var<T>& get() {
    return std::get<I>(this->elements_);
  }
  template <size_t I>
  const Var<T>& get() const {
    return std::get<I>(this->elements_);
  }
};

/// A symbolic pair.
template <class A, class B>
class Var<std::pair<A, B>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::pair<A, B>)
  explicit Var(const detail::Adopt& scalars) : first(scalars), second(scalars) {}
  Var(detail::Member<A> a, detail::Member<B> b)
      : Var(detail::Adopt(detail::joined(detail::Parts{a.scalars, b.scalars}))) {}

  void knap_collect(detail::Scalars& scalars) const {
    first.knap_collect(scalars);
    second.knap_collect(scalars);
  }

  Var<A> first;
  Var<B> second;
};

/// A symbolic tuple: `get<I>(t)`, or a structured binding.
template <class... T>
class Var<std::tuple<T...>> {
 public:
  KNAP_DETAIL_AGGREGATE(std::tuple<T...>)
  explicit Var(const detail::Adopt& scalars) : members_{Var<T>(scalars)...} {}
  Var(detail::Member<T>... members)
      : Var(detail::Adopt(detail::joined(detail::Parts{members.scalars...}))) {}

  template <size_t I>
  auto& get() {
    return std::get<I>(members_.values).var;
  }
  template <size_t I>
  const auto& get() const {
    return std::get<I>(members_.values).var;
  }

  void knap_collect(detail::Scalars& scalars) const {
    std::apply([&](const auto&... each) { (each.var.knap_collect(scalars), ...); },
               members_.values);
  }

 private:
  // std::tuple builds its members in no fixed order, so each is given its own places.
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

/// Member `I` of a symbolic tuple or array.
template <size_t I, class V>
  requires detail::Symbolic<V> && requires(V& v) { v.template get<I>(); }
auto& get(V& aggregate) {
  return aggregate.template get<I>();
}

}  // namespace knap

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
