// What the `Var`s of all aggregates share. Such a `Var` is a tree of scalar `Var`s. It can list its
// scalars (`knap_collect`) and be constructed from such a list (`Adopt`), and all its other members
// are built on those two.
#pragma once

#include <new>

#include "knap/var.hpp"

namespace knap::detail {

/// These three set the caller's line, and then create, copy or move the scalars of a value.
template <class T>
Scalars constants_at(SourceLocation here, const T* host) {
  at(here);
  return constants(layout_of<T>(), host);
}

template <class V>
Scalars copies_at(SourceLocation here, const V& value) {
  at(here);
  return copy(scalars_of(value));
}

inline Scalars moved_at(SourceLocation here, Scalars scalars) noexcept {
  at(here);
  for (ScalarRef& ref : scalars) ref = move(ref);
  return scalars;
}

/// Assigns scalar by scalar.
inline void assign_each(const Scalars& to, const Scalars& from) {
  for (size_t i = 0; i < to.size(); ++i) assign(to[i], from[i]);
}

/// A `Var` that refers to `scalars` and lives until the trace ends.
template <class T>
Var<T>& bind(const Scalars& scalars) {
  return *new (allocate(sizeof(Var<T>), alignof(Var<T>))) Var<T>(Adopt(scalars));
}

/// A parameter that takes any integer, as a `Var` or a host value. The conversion reads the value,
/// so later arguments cannot change it.
struct IndexArgument {
  template <ScalarOperand V>
  IndexArgument(V value, Caller here = {}) {
    static_assert(std::integral<Held<V>>, "knap: an index is an integer; write cast<int>(v)");
    at(here);
    ref = copy(ref_of(value), Scalar::i64);
  }
  ScalarRef ref;
};

/// A parameter that takes the initial value of one member of an aggregate.
template <class T>
struct Initializer {
  template <class V>
    requires std::convertible_to<const V&, Var<T>>
  Initializer(V value, Caller here = {}) : scalars(scalars_of(Var<T>(value, here))) {}
  Scalars scalars;
};

/// A delegating constructor must name this type, because nvcc mistranslates bare braces there.
using Parts = std::initializer_list<Scalars>;

/// Concatenates lists of scalars.
inline Scalars joined(Parts members) {
  Scalars scalars;
  for (const Scalars& member : members) scalars.insert(scalars.end(), member.begin(), member.end());
  return scalars;
}

[[noreturn]] void index_out_of_range(int64_t index, int64_t size, SourceLocation here);

/// A host index into `N` members. The conversion throws if the index is out of range.
template <int64_t N>
struct FixedIndex {
  template <HostNumber I>
    requires std::integral<Held<I>>
  FixedIndex(I index, Caller here = {}) : value(static_cast<int>(index)) {
    if (std::cmp_less(+index, 0) || std::cmp_greater_equal(+index, N)) {
      index_out_of_range(static_cast<int64_t>(index), N, here);
    }
    at(here);
  }
  int value;
};

/// An index that is a `Var`.
struct SymbolicIndex : IndexArgument {
  template <class T>
  SymbolicIndex(const Var<T>& value, Caller here = {}) : IndexArgument(value, here) {}
};

/// Treats `whole` as `count` members of type `T`, and refers to the member at a run-time index.
template <class T>
Var<T>& member_at(const Scalars& whole, size_t count, ScalarRef index) {
  const size_t fields = whole.size() / count;
  Scalars scalars;
  for (size_t field = 0; field < fields; ++field) {
    Scalars options;
    for (size_t i = 0; i < count; ++i) options.push_back(whole[i * fields + field]);
    scalars.push_back(choose(options, index));
  }
  return detail::bind<T>(scalars);
}

template <class T, size_t... I>
std::array<Var<T>, sizeof...(I)> adopt_each(const Adopt& scalars, std::index_sequence<I...>) {
  return {(static_cast<void>(I), Var<T>(scalars))...};
}

}  // namespace knap::detail

/// The constructors and assignment of the `Var` of an aggregate, given its host type.
#define KNAP_DETAIL_AGGREGATE(...)                                                           \
  Var(::knap::detail::Caller knap_here = {})                                                 \
      : Var(::knap::detail::Adopt(                                                           \
            ::knap::detail::constants_at<__VA_ARGS__>(knap_here, nullptr))) {}               \
  template <std::same_as<__VA_ARGS__> KnapHost>                                              \
  Var(KnapHost knap_host, ::knap::detail::Caller knap_here = {})                             \
      : Var(::knap::detail::Adopt(::knap::detail::constants_at(knap_here, &knap_host))) {}   \
  Var(const Var& knap_other, ::knap::detail::Caller knap_here = {})                          \
      : Var(::knap::detail::Adopt(::knap::detail::copies_at(knap_here, knap_other))) {}      \
  Var(Var&& knap_other, ::knap::detail::Caller knap_here = {}) noexcept                      \
      : Var(::knap::detail::Adopt(                                                           \
            ::knap::detail::moved_at(knap_here, ::knap::detail::scalars_of(knap_other)))) {} \
  ~Var() = default;                                                                          \
  Var& operator=(Var knap_value) {                                                           \
    ::knap::detail::assign_each(::knap::detail::scalars_of(*this),                           \
                                ::knap::detail::scalars_of(knap_value));                     \
    return *this;                                                                            \
  }
