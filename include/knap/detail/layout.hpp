// Describes a host type as a list of scalars, which is all that the compiler knows about the type.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "knap/detail/scalar.hpp"
#include "knap/vec.hpp"

namespace knap::detail {

/// One scalar, and its offset in bytes.
struct Field {
  Scalar type;
  int64_t offset;
  /// False for bytes of a struct that `KNAP_STRUCT` does not list. Lambdas never see those bytes.
  bool is_listed = true;
};

/// The size of a type in bytes, and its scalars.
struct Layout {
  int64_t size;
  std::vector<Field> fields;
  /// If the type has unlisted bytes, the layout that also covers them, with each struct's unlisted
  /// fields after its listed ones. Null otherwise.
  const Layout* whole = nullptr;
};

/// `Members<T>::each(value, f)` calls `f` on each member of a host value. `KNAP_STRUCT` specialises
/// this.
template <class T>
struct Members;

/// An `enum` or an `enum class`, which is stored as its underlying integer.
template <class T>
concept Enum = std::is_enum_v<T> && std::same_as<T, std::remove_cv_t<T>>;

/// A type that a `Var` or an array can hold.
template <class T>
concept Storable = Number<T> || Enum<T> || requires { sizeof(Members<T>); };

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

/// Whether `T` provably has no members other than `Listed`, so that any gaps are only padding.
template <class T, class... Listed>
concept HasOnlyMembers = std::is_aggregate_v<T> && requires(Listed&... each) { T{each...}; } &&
                         !requires(Listed&... each) { T{each..., {}}; };

/// Appends unlisted fields for the struct's bytes that `fields[first]` and later fields do not
/// cover.
void add_unlisted(std::vector<Field>& fields, size_t first, int64_t offset, int64_t size,
                  int64_t alignment);
/// The result is never destroyed, so that a global's destructor can still launch a kernel.
const Layout& make_layout(int64_t size, std::vector<Field> all_fields);

/// Appends the scalars of `member`, with offsets from the address `whole`.
template <class T>
void list_fields(const T& member, const void* whole, std::vector<Field>& fields) {
  const int64_t offset = reinterpret_cast<const char*>(&member) - static_cast<const char*>(whole);
  if constexpr (Number<T>) {
    fields.push_back({scalar<T>, offset});
  } else if constexpr (Enum<T>) {
    fields.push_back({scalar<std::underlying_type_t<T>>, offset});
  } else {
    const size_t first = fields.size();
    Members<T>::each(member, [&](const auto& inner) { list_fields(inner, whole, fields); });
    if constexpr (requires { requires Members<T>::may_have_others; })
      add_unlisted(fields, first, offset, sizeof(T), alignof(T));
  }
}

/// The layout of `T`, which is computed once.
template <class T>
const Layout& layout_of() {
  static_assert(holds<Storable<T>>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");
  static const Layout* const layout = [] {
    alignas(T) static const std::array<char, sizeof(T)> storage{};  // only addresses are taken
    std::vector<Field> fields;
    if constexpr (Storable<T>)
      list_fields(*reinterpret_cast<const T*>(storage.data()), storage.data(), fields);
    return &make_layout(sizeof(T), std::move(fields));
  }();
  return *layout;
}

}  // namespace knap::detail
