// What the Vars of all aggregates share. Each is a tree of scalar Vars that can list its places
// (knap_collect) and be built from such a list (Adopt); everything else follows from those two.
#pragma once

#include <new>

#include "knap/var.hpp"

namespace knap::detail {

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

inline void assign_each(const Scalars& to, const Scalars& from) {
  for (size_t i = 0; i < to.size(); ++i) assign(to[i], from[i]);
}

/// A `Var` bound to `scalars`, which lives until the trace ends.
template <class T>
Var<T>& bind(const Scalars& scalars) {
  return *new (allocate(sizeof(Var<T>), alignof(Var<T>))) Var<T>(Adopt(scalars));
}

/// An index or a size: any integer, symbolic or not, read where it is written.
struct IndexArgument {
  template <ScalarOperand V>
  IndexArgument(V value, SourceLocation here = SourceLocation::current()) {
    static_assert(std::integral<Held<V>>, "knap: an index is an integer; write cast<int>(v)");
    at(here);
    ref = copy(ref_of(value), Scalar::i64);
  }
  ScalarRef ref;
};

/// The value of one member, for constructors that take one for each.
template <class T>
struct Member {
  template <class V>
    requires std::convertible_to<const V&, Var<T>>
  Member(V value, SourceLocation here = SourceLocation::current())
      : scalars(scalars_of(Var<T>(value, here))) {}
  Scalars scalars;
};

/// A delegating constructor has to name this type, or nvcc garbles its braces.
using Parts = std::initializer_list<Scalars>;

inline Scalars joined(Parts members) {
  Scalars scalars;
  for (const Scalars& member : members) scalars.insert(scalars.end(), member.begin(), member.end());
  return scalars;
}

[[noreturn]] void index_out_of_range(int64_t index, int64_t size, SourceLocation here);

/// A host index into `N` members, checked.
template <int64_t N>
struct FixedIndex {
  template <HostNumber I>
    requires std::integral<Held<I>>
  FixedIndex(I index, SourceLocation here = SourceLocation::current())
      : value(static_cast<int>(index)) {
    if (std::cmp_less(+index, 0) || std::cmp_greater_equal(+index, N)) {
      index_out_of_range(static_cast<int64_t>(index), N, here);
    }
    at(here);
  }
  int value;
};

struct SymbolicIndex : IndexArgument {
  template <class T>
  SymbolicIndex(const Var<T>& value, SourceLocation here = SourceLocation::current())
      : IndexArgument(value, here) {}
};

/// The one of `count` equal members of `whole` that a symbolic index picks.
template <class T>
Var<T>& chosen(const Scalars& whole, size_t count, ScalarRef index) {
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

/// The constructors and assignment of the `Var` of an aggregate, whose host type is the argument.
#define KNAP_DETAIL_AGGREGATE(...)                                                           \
  Var(::knap::detail::SourceLocation knap_here = ::knap::detail::SourceLocation::current())  \
      : Var(::knap::detail::Adopt(                                                           \
            ::knap::detail::constants_at<__VA_ARGS__>(knap_here, nullptr))) {}               \
  template <std::same_as<__VA_ARGS__> KnapHost>                                              \
  Var(KnapHost knap_host,                                                                    \
      ::knap::detail::SourceLocation knap_here = ::knap::detail::SourceLocation::current())  \
      : Var(::knap::detail::Adopt(::knap::detail::constants_at(knap_here, &knap_host))) {}   \
  Var(const Var& knap_other,                                                                 \
      ::knap::detail::SourceLocation knap_here = ::knap::detail::SourceLocation::current())  \
      : Var(::knap::detail::Adopt(::knap::detail::copies_at(knap_here, knap_other))) {}      \
  Var(Var&& knap_other, ::knap::detail::SourceLocation knap_here =                           \
                            ::knap::detail::SourceLocation::current()) noexcept              \
      : Var(::knap::detail::Adopt(                                                           \
            ::knap::detail::moved_at(knap_here, ::knap::detail::scalars_of(knap_other)))) {} \
  ~Var() = default;                                                                          \
  Var& operator=(Var knap_value) {                                                           \
    ::knap::detail::assign_each(::knap::detail::scalars_of(*this),                           \
                                ::knap::detail::scalars_of(knap_value));                     \
    return *this;                                                                            \
  }
