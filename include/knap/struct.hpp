// `KNAP_STRUCT`, which makes a struct of your own usable in kernels and as the element of an array.
#pragma once

#include <type_traits>

#include "knap/aggregates.hpp"
#include "knap/detail/struct.hpp"

/// Write `KNAP_STRUCT(Particle, position, mass);` at global scope, listing up to 85 members. Each
/// member must have a type that a `Var` can hold, or be a C array of such a type.
///
/// The macro defines `Var<Particle>`, which has a `Var` for each listed member, as in `p.mass`.
/// That class is zero by default, and can be copied, assigned, and constructed from a host
/// `Particle` or from one value for each member, as in `Var<Particle>{position, mass}`. Kernels
/// never access an unlisted member, but transfers and array calls copy it with the rest of the
/// element.
#define KNAP_STRUCT(Type, ...)                                                                  \
  template <>                                                                                   \
  struct knap::detail::Members<::Type> {                                                        \
    static constexpr bool may_have_others =                                                     \
        !::knap::detail::HasOnlyMembers<::Type KNAP_DETAIL_EACH(KNAP_DETAIL_AND_TYPE, Type,     \
                                                                __VA_ARGS__)>;                  \
    static void each(const ::Type& knap_value, auto&& knap_visit) {                             \
      KNAP_DETAIL_EACH(KNAP_DETAIL_VISIT, Type, __VA_ARGS__)                                    \
    }                                                                                           \
  };                                                                                            \
  template <>                                                                                   \
  class knap::Var<::Type> : ::knap::detail::ListEnd {                                           \
   public:                                                                                      \
    KNAP_DETAIL_AGGREGATE(::Type)                                                               \
    explicit Var(const ::knap::detail::Adopt& knap_scalars)                                     \
        : ::knap::detail::ListEnd() KNAP_DETAIL_EACH(KNAP_DETAIL_ADOPT, Type, __VA_ARGS__) {}   \
    Var(KNAP_DETAIL_EACH(KNAP_DETAIL_PARAMETER, Type, __VA_ARGS__)::knap::detail::ListEnd = {}) \
        : Var(::knap::detail::Adopt(::knap::detail::joined(::knap::detail::Parts{               \
              KNAP_DETAIL_EACH(KNAP_DETAIL_ARGUMENT, Type, __VA_ARGS__)}))) {}                  \
    KNAP_DETAIL_EACH(KNAP_DETAIL_DECLARE, Type, __VA_ARGS__)                                    \
    void knap_collect(::knap::detail::Scalars& knap_scalars) const {                            \
      KNAP_DETAIL_EACH(KNAP_DETAIL_COLLECT, Type, __VA_ARGS__);                                 \
    }                                                                                           \
  }
