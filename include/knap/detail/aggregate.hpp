// What the Vars of all aggregates share. Each is a tree of scalar Vars that can list its places
// (knap_collect) and be built from such a list (Adopt); everything else follows from those two.
#pragma once

#include <new>

#include "knap/var.hpp"

namespace knap::detail {

template <class T>
Places constants_at(Here here, const T* host) {
  at(here);
  return constants(layout_of<T>(), host);
}

template <class V>
Places copies_at(Here here, const V& value) {
  at(here);
  return copy(places_of(value));
}

inline Places moved_at(Here here, Places places) noexcept {
  at(here);
  for (Place& place : places) place = move(place);
  return places;
}

inline void assign_each(const Places& to, const Places& from) {
  for (size_t i = 0; i < to.size(); ++i) assign(to[i], from[i]);
}

/// A `Var` bound to `places`, which lives until the trace ends.
template <class T>
Var<T>& bind(const Places& places) {
  return *new (allocate(sizeof(Var<T>), alignof(Var<T>))) Var<T>(Adopt(places));
}

/// An index or a size: any integer, symbolic or not, read where it is written.
struct IndexArgument {
  template <ScalarOperand V>
  IndexArgument(V value, Here here = Here::current()) {
    static_assert(std::integral<Held<V>>, "knap: an index is an integer; write cast<int>(v)");
    at(here);
    place = copy(place_of(value), Scalar::i64);
  }
  Place place;
};

/// The value of one member, for constructors that take one for each.
template <class T>
struct Member {
  template <class V>
    requires std::convertible_to<const V&, Var<T>>
  Member(V value, Here here = Here::current()) : places(places_of(Var<T>(value, here))) {}
  Places places;
};

/// A delegating constructor has to name this type, or nvcc garbles its braces.
using Parts = std::initializer_list<Places>;

inline Places joined(Parts members) {
  Places places;
  for (const Places& member : members) places.insert(places.end(), member.begin(), member.end());
  return places;
}

[[noreturn]] void index_out_of_range(int64_t index, int64_t size, Here here);

/// A host index into `N` members, checked.
template <int64_t N>
struct FixedIndex {
  template <HostNumber I>
    requires std::integral<Held<I>>
  FixedIndex(I index, Here here = Here::current()) : value(static_cast<int>(index)) {
    if (std::cmp_less(+index, 0) || std::cmp_greater_equal(+index, N)) {
      index_out_of_range(static_cast<int64_t>(index), N, here);
    }
    at(here);
  }
  int value;
};

struct SymbolicIndex : IndexArgument {
  template <class T>
  SymbolicIndex(const Var<T>& value, Here here = Here::current()) : IndexArgument(value, here) {}
};

/// The one of `count` equal members of `whole` that a symbolic index picks.
template <class T>
Var<T>& chosen(const Places& whole, size_t count, Place index) {
  const size_t fields = whole.size() / count;
  Places places;
  for (size_t field = 0; field < fields; ++field) {
    Places options;
    for (size_t i = 0; i < count; ++i) options.push_back(whole[i * fields + field]);
    places.push_back(choose(options, index));
  }
  return detail::bind<T>(places);
}

template <class T, size_t... I>
std::array<Var<T>, sizeof...(I)> adopt_each(const Adopt& places, std::index_sequence<I...>) {
  return {(static_cast<void>(I), Var<T>(places))...};
}

}  // namespace knap::detail

/// The constructors and assignment of the `Var` of an aggregate, whose host type is the argument.
#define KNAP_DETAIL_AGGREGATE(...)                                                                 \
  Var(::knap::detail::Here knap_here = ::knap::detail::Here::current())                            \
      : Var(::knap::detail::Adopt(                                                                 \
            ::knap::detail::constants_at<__VA_ARGS__>(knap_here, nullptr))) {}                     \
  template <std::same_as<__VA_ARGS__> KnapHost>                                                    \
  Var(KnapHost knap_host, ::knap::detail::Here knap_here = ::knap::detail::Here::current())        \
      : Var(::knap::detail::Adopt(::knap::detail::constants_at(knap_here, &knap_host))) {}         \
  Var(const Var& knap_other, ::knap::detail::Here knap_here = ::knap::detail::Here::current())     \
      : Var(::knap::detail::Adopt(::knap::detail::copies_at(knap_here, knap_other))) {}            \
  Var(Var&& knap_other, ::knap::detail::Here knap_here = ::knap::detail::Here::current()) noexcept \
      : Var(::knap::detail::Adopt(                                                                 \
            ::knap::detail::moved_at(knap_here, ::knap::detail::places_of(knap_other)))) {}        \
  ~Var() = default;                                                                                \
  Var& operator=(Var knap_value) {                                                                 \
    ::knap::detail::assign_each(::knap::detail::places_of(*this),                                  \
                                ::knap::detail::places_of(knap_value));                            \
    return *this;                                                                                  \
  }
