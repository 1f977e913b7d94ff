#include "library/unlisted.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace knap::library {

namespace {

using detail::Field;

const std::vector<Field>& all_fields_of(const Layout& layout) {
  return layout.whole == nullptr ? layout.fields : layout.whole->fields;
}

auto find_field(const Layout& layout, const Field& field) {
  return std::ranges::find(layout.fields, field.offset, &Field::offset);
}

bool has_field(const Layout& layout, const Field& field) {
  return find_field(layout, field) != layout.fields.end();
}

/// The layout with each unlisted field for which `is_carried(index among all fields)` holds.
template <class Test>
const Layout& with_unlisted_if(const Layout& layout, Test is_carried) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no layout is ever destroyed
  if (layout.whole == nullptr) return layout;
  Layout part{layout.size, {}, layout.whole};
  std::vector<bool> chosen;
  for (const Field& field : layout.whole->fields) {
    chosen.push_back(field.is_listed || is_carried(chosen.size()));
    if (chosen.back()) part.fields.push_back(field);
  }
  static auto* const mutex = new std::mutex;
  static auto* const layouts = new std::map<std::pair<const Layout*, std::vector<bool>>, Layout>;
  const std::lock_guard lock(*mutex);
  return layouts->try_emplace({layout.whole, chosen}, std::move(part)).first->second;
}

}  // namespace

const Layout& with_all_unlisted(const Layout& layout) {
  return with_unlisted_if(layout, [](size_t) { return true; });
}

const Layout& with_no_unlisted(const Layout& layout) {
  return with_unlisted_if(layout, [](size_t) { return false; });
}

const Layout& with_unlisted_of_both(const Layout& a, const Layout& b) {
  return with_unlisted_if(a, [&](size_t i) {
    return has_field(a, a.whole->fields[i]) || has_field(b, a.whole->fields[i]);
  });
}

bool have_same_unlisted(const Layout& a, const Layout& b) {
  return std::ranges::equal(all_fields_of(a), all_fields_of(b), [](const Field& x, const Field& y) {
    return x.is_listed == y.is_listed && (x.is_listed || x.type == y.type);
  });
}

Regrouping regrouping(std::span<const Layout* const> inputs, size_t first, const Layout& layout) {
  if (std::ranges::all_of(inputs, [](const Layout* each) { return each->whole == nullptr; }))
    return {&layout, first};
  std::vector<bool> is_carried;  // starts at the first scalar that is taken
  size_t listed = 0;
  size_t skipped = 0;
  for (const Layout* input : inputs) {
    for (const Field& field : all_fields_of(*input)) {
      listed += field.is_listed ? 1 : 0;
      if (listed > first) is_carried.push_back(has_field(*input, field));
      if (listed <= first && has_field(*input, field)) ++skipped;
    }
  }
  return {&with_unlisted_if(layout, [&](size_t i) -> bool { return is_carried[i]; }), skipped};
}

Scalars conformed(const Scalars& value, const Layout& from, const Layout& to) {
  if (from.whole == nullptr || &from == &to) return value;
  Scalars result;
  for (const Field& field : to.fields) {
    const auto found = find_field(from, field);
    result.push_back(found == from.fields.end() ? detail::constant(field.type, 0)
                                                : value[found - from.fields.begin()]);
  }
  return result;
}

}  // namespace knap::library
