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

struct Field {
  Scalar type;
  int64_t offset;
  /// False for bytes of a struct that `KNAP_STRUCT` does not list. No lambda sees those.
  bool is_listed = true;
};

/// A host type as the scalars in it. This is all that knap knows of any type.
struct Layout {
  int64_t size;
  std::vector<Field> fields;
  /// If there are unlisted bytes: the same with those too, each struct's after its listed fields.
  const Layout* whole = nullptr;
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

/// Whether a struct provably has no members but these, so that its gaps are only padding.
template <class T, class... Listed>
concept MadeOf = std::is_aggregate_v<T> && requires(Listed&... each) { T{each...}; } &&
                 !requires(Listed&... each) { T{each..., {}}; };

/// Adds unlisted fields for those of a struct's bytes that the fields from `first` on leave out.
void add_unlisted(std::vector<Field>& fields, size_t first, int64_t offset, int64_t size,
                  int64_t alignment);
/// It lasts for ever, so that a global's destructor can still launch a kernel.
const Layout& make_layout(int64_t size, std::vector<Field> all_fields);

template <class T>
void list_fields(const T& member, const void* whole, std::vector<Field>& fields) {
  const int64_t offset = reinterpret_cast<const char*>(&member) - static_cast<const char*>(whole);
  if constexpr (Number<T>) {
    fields.push_back({scalar<T>, offset});
  } else {
    const size_t first = fields.size();
    Members<T>::each(member, [&](const auto& inner) { list_fields(inner, whole, fields); });
    if constexpr (requires { requires Members<T>::may_have_others; })
      add_unlisted(fields, first, offset, sizeof(T), alignof(T));
  }
}

template <class T>
const Layout& layout_of() {
  static_assert(Storable<T>,
                "knap: this type cannot be used in a kernel; for a struct, write "
                "KNAP_STRUCT(Type, members...) at global scope");
  static const Layout* const layout = [] {
    alignas(T) static const std::array<char, sizeof(T)> storage{};  // only addresses are taken
    std::vector<Field> fields;
    list_fields(*reinterpret_cast<const T*>(storage.data()), storage.data(), fields);
    return &make_layout(sizeof(T), std::move(fields));
  }();
  return *layout;
}

}  // namespace knap::detail
