#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include "knap/detail/scalar.hpp"
#include "knap/vec.hpp"

namespace knap::detail {

struct Field {
  Scalar type;
  int64_t offset;
};

/// A host type as the scalars in it. This is all that knap knows of any type.
struct Layout {
  int64_t size;
  std::vector<Field> fields;
};

/// `each(value, f)` calls `f` on the members of a host value. KNAP_STRUCT specialises it.
template <class T>
struct Members;

template <class T>
concept Storable = Number<T> || requires { sizeof(Members<T>); };

template <class T, int N>
struct IndexedMembers {
  static void each(const T& value, auto&& visit) {
    for (int i = 0; i < N; ++i) visit(value[i]);
  }
};

template <class T>
struct TupleMembers {
  static void each(const T& value, auto&& visit) {
    std::apply([&](const auto&... members) { (visit(members), ...); }, value);
  }
};

template <class T, int N>
struct Members<Vec<T, N>> : IndexedMembers<Vec<T, N>, N> {};
template <Storable T, size_t N>
struct Members<std::array<T, N>> : IndexedMembers<std::array<T, N>, N> {};
template <Storable T, size_t N>
struct Members<T[N]> : IndexedMembers<T[N], N> {};
template <Storable A, Storable B>
struct Members<std::pair<A, B>> : TupleMembers<std::pair<A, B>> {};
template <Storable... T>
struct Members<std::tuple<T...>> : TupleMembers<std::tuple<T...>> {};

template <class T>
void list_fields(const T& member, const void* whole, std::vector<Field>& fields) {
  if constexpr (Number<T>) {
    const auto* address = reinterpret_cast<const char*>(&member);
    fields.push_back({scalar<T>, address - static_cast<const char*>(whole)});
  } else {
    Members<T>::each(member, [&](const auto& inner) { list_fields(inner, whole, fields); });
  }
}

template <class T>
const Layout& layout_of() {
  static_assert(Storable<T>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");
  // Never destroyed, so that a global's destructor can still launch a kernel.
  static const Layout* const layout = [] {
    alignas(T) static const std::array<char, sizeof(T)> storage{};  // only addresses are taken
    auto* made = new Layout{sizeof(T), {}};
    list_fields(*reinterpret_cast<const T*>(storage.data()), storage.data(), made->fields);
    return made;
  }();
  return *layout;
}

}  // namespace knap::detail
