// The macros and types from which `KNAP_STRUCT` is built.
#pragma once

#include <type_traits>

#include "knap/aggregates.hpp"

namespace knap::detail {

/// The type that a member has in a kernel. A C array becomes a `std::array`.
template <class T>
struct MemberValue {
  using type = std::remove_cv_t<T>;
};
template <class T, size_t N>
struct MemberValue<T[N]> {
  using type = std::array<typename MemberValue<T>::type, N>;
};

/// A placeholder at one end of a list of initialisers or parameters, to absorb a macro's extra
/// comma.
struct ListEnd {};

}  // namespace knap::detail

// Calls `macro(Type, member)` for each of up to 85 members.
#define KNAP_DETAIL_EACH(macro, Type, ...) \
  KNAP_DETAIL_SCAN64(KNAP_DETAIL_EACH_STEP(macro, Type, __VA_ARGS__))
#define KNAP_DETAIL_EACH_STEP(macro, Type, member, ...) \
  macro(Type, member)                                   \
      __VA_OPT__(KNAP_DETAIL_EACH_AGAIN KNAP_DETAIL_PARENS(macro, Type, __VA_ARGS__))
#define KNAP_DETAIL_EACH_AGAIN() KNAP_DETAIL_EACH_STEP
#define KNAP_DETAIL_PARENS ()
#define KNAP_DETAIL_SCAN64(...) \
  KNAP_DETAIL_SCAN16(KNAP_DETAIL_SCAN16(KNAP_DETAIL_SCAN16(KNAP_DETAIL_SCAN16(__VA_ARGS__))))
#define KNAP_DETAIL_SCAN16(...) \
  KNAP_DETAIL_SCAN4(KNAP_DETAIL_SCAN4(KNAP_DETAIL_SCAN4(KNAP_DETAIL_SCAN4(__VA_ARGS__))))
#define KNAP_DETAIL_SCAN4(...) \
  KNAP_DETAIL_SCAN(KNAP_DETAIL_SCAN(KNAP_DETAIL_SCAN(KNAP_DETAIL_SCAN(__VA_ARGS__))))
#define KNAP_DETAIL_SCAN(...) __VA_ARGS__

#define KNAP_DETAIL_TYPE(Type, member) ::knap::detail::MemberValue<decltype(::Type::member)>::type
#define KNAP_DETAIL_AND_TYPE(Type, member) , decltype(::Type::member)
#define KNAP_DETAIL_VISIT(Type, member) knap_visit(knap_value.member);
#define KNAP_DETAIL_DECLARE(Type, member) ::knap::Var<KNAP_DETAIL_TYPE(Type, member)> member;
#define KNAP_DETAIL_ADOPT(Type, member) , member(knap_scalars)
#define KNAP_DETAIL_COLLECT(Type, member) member.knap_collect(knap_scalars);
#define KNAP_DETAIL_PARAMETER(Type, member) \
  ::knap::detail::Initializer<KNAP_DETAIL_TYPE(Type, member)> knap_##member##_value,
#define KNAP_DETAIL_ARGUMENT(Type, member) knap_##member##_value.scalars,
