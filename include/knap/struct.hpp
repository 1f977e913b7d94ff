#pragma once

#include <type_traits>

#include "knap/aggregates.hpp"

namespace knap::detail {

/// A C array in a struct is used as a `std::array`.
template <class T>
struct AsValue {
  using type = std::remove_cv_t<T>;
};
template <class T, size_t N>
struct AsValue<T[N]> {
  using type = std::array<typename AsValue<T>::type, N>;
};

/// Ends a list of base and member initialisers or parameters that a macro gave trailing commas.
struct NoMore {};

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

#define KNAP_DETAIL_TYPE(Type, member) ::knap::detail::AsValue<decltype(::Type::member)>::type
#define KNAP_DETAIL_AND_TYPE(Type, member) , decltype(::Type::member)
#define KNAP_DETAIL_VISIT(Type, member) knap_visit(knap_value.member);
#define KNAP_DETAIL_DECLARE(Type, member) ::knap::Var<KNAP_DETAIL_TYPE(Type, member)> member;
#define KNAP_DETAIL_ADOPT(Type, member) , member(knap_places)
#define KNAP_DETAIL_COLLECT(Type, member) member.knap_collect(knap_places);
#define KNAP_DETAIL_PARAMETER(Type, member) \
  ::knap::detail::Member<KNAP_DETAIL_TYPE(Type, member)> knap_##member##_value,
#define KNAP_DETAIL_ARGUMENT(Type, member) knap_##member##_value.scalars,

/// Makes a struct usable in kernels: `KNAP_STRUCT(Particle, position, mass);` at global scope gives
/// `Var<Particle>`, with `p.mass` and `Var<Particle>{position, mass}`.
#define KNAP_STRUCT(Type, ...)                                                                     \
  template <>                                                                                      \
  struct knap::detail::Members<::Type> {                                                           \
    static constexpr bool may_have_others =                                                        \
        !::knap::detail::MadeOf<::Type KNAP_DETAIL_EACH(KNAP_DETAIL_AND_TYPE, Type, __VA_ARGS__)>; \
    static void each(const ::Type& knap_value, auto&& knap_visit) {                                \
      KNAP_DETAIL_EACH(KNAP_DETAIL_VISIT, Type, __VA_ARGS__)                                       \
    }                                                                                              \
  };                                                                                               \
  template <>                                                                                      \
  class knap::Var<::Type> : ::knap::detail::NoMore {                                               \
   public:                                                                                         \
    KNAP_DETAIL_AGGREGATE(::Type)                                                                  \
    explicit Var(const ::knap::detail::Adopt& knap_places)                                         \
        : ::knap::detail::NoMore() KNAP_DETAIL_EACH(KNAP_DETAIL_ADOPT, Type, __VA_ARGS__) {}       \
    Var(KNAP_DETAIL_EACH(KNAP_DETAIL_PARAMETER, Type, __VA_ARGS__)::knap::detail::NoMore = {})     \
        : Var(::knap::detail::Adopt(::knap::detail::joined(::knap::detail::Parts{                  \
              KNAP_DETAIL_EACH(KNAP_DETAIL_ARGUMENT, Type, __VA_ARGS__)}))) {}                     \
    KNAP_DETAIL_EACH(KNAP_DETAIL_DECLARE, Type, __VA_ARGS__)                                       \
    void knap_collect(::knap::detail::Scalars& knap_places) const {                                \
      KNAP_DETAIL_EACH(KNAP_DETAIL_COLLECT, Type, __VA_ARGS__);                                    \
    }                                                                                              \
  }
