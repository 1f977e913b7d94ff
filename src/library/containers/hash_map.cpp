// `HashMap`: open addressing with linear probing. A key is cut into words that are never 0, and an
// item claims a slot word by word with compare-and-swap. If a word turns out to be another key's,
// the item moves on, and whoever sets the last word has matched all the others. So a key of any
// size needs no lock.
#include "knap/hash_map.hpp"

#include "library/graph/formula.hpp"
#include "library/graph/nodes.hpp"

namespace knap::library {
namespace {

constexpr uint32_t in_use = 1U << 31;
constexpr int payload_bits = 31;

int limbs_of(Scalar type) { return ir::size_of(type) == 8 ? 2 : 1; }

/// A word for each 32 bits of each scalar. The top bits that `in_use` displaces are gathered in
/// further words.
std::vector<Var<uint32_t>> encoded(const Scalars& key) {
  std::vector<Var<uint32_t>> words, top_bits;
  int gathered = 0;
  for (const ScalarRef scalar : key) {
    const Scalar type = type_of(scalar);
    const int bytes = ir::size_of(type);
    Var<uint64_t> bits = as<uint64_t>(
        detail::copy(detail::reinterpret(scalar, ir::unsigned_of_size(bytes)), Scalar::u64));
    if (ir::is_float(type))
      bits = select(bits == uint64_t{1} << (8 * bytes - 1), uint64_t{0}, bits);
    for (int i = 0; i < limbs_of(type); ++i) {
      const Var<uint32_t> limb = cast<uint32_t>(bits >> 32 * i);
      words.push_back(limb | in_use);
      if (bytes < 4) continue;
      if (gathered % payload_bits == 0) top_bits.emplace_back(in_use);
      top_bits.back() |= limb >> payload_bits << gathered++ % payload_bits;
    }
  }
  words.insert(words.end(), top_bits.begin(), top_bits.end());
  return words;
}

/// The key of a slot. The constants are the types of the key's scalars, after their number.
Scalars decoded(const Formula& f) {
  std::vector<Scalar> types;
  int limbs = 0;
  for (int i = 1; i <= f.constant(0); ++i)
    limbs += limbs_of(types.emplace_back(static_cast<Scalar>(f.constant(i))));
  const int64_t words = detail::key_words(layout_for(types));
  const auto word = [&](int64_t i) { return as<uint32_t>(f.load(0, f.index() * words + i)[0]); };
  Scalars key;
  int next = 0, gathered = 0;
  for (const Scalar type : types) {
    Var<uint64_t> bits;
    for (int i = 0; i < limbs_of(type); ++i) {
      Var<uint32_t> limb = word(next++) & ~in_use;
      if (ir::size_of(type) >= 4) {
        limb |= word(limbs + gathered / payload_bits) >> gathered % payload_bits << payload_bits;
        ++gathered;
      }
      bits |= cast<uint64_t>(limb) << 32 * i;
    }
    const ScalarRef narrow = detail::copy(bits.knap_ref(), ir::unsigned_of_size(ir::size_of(type)));
    key.push_back(type == Scalar::boolean ? narrow : detail::reinterpret(narrow, type));
  }
  return key;
}

Var<uint32_t> hash_of(const std::vector<Var<uint32_t>>& words) {
  Var<uint32_t> hash = 0x9E3779B9U;
  for (const Var<uint32_t>& word : words) {
    hash = (hash ^ word) * 0x85EBCA6BU;
    hash ^= hash >> 15;
  }
  hash *= 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

int64_t key_words(const Layout& key) {
  int64_t limbs = 0, displaced = 0;
  for (const Field& field : key.fields) {
    limbs += limbs_of(field.type);
    if (ir::size_of(field.type) >= 4) displaced += limbs_of(field.type);
  }
  return limbs + divide_up(displaced, payload_bits);
}

Probe probe_table(ViewId table, ViewId count, const Index& slots, const Scalars& key, bool inserts,
                  SourceLocation here) {
  at(here);
  const View<uint32_t> words(table, here);
  const View<int> keys(count, here);
  const std::vector<Var<uint32_t>> own = encoded(key);
  const Index capacity = slots >> 1;
  Probe found{cast<int64_t>(cast<uint64_t>(hash_of(own)) * cast<uint64_t>(slots) >> 32), false};
  Var<bool> has_slot = false, is_over = false;
  Index tries;
  while_([&] { return !is_over; },
         [&] {
           Var<bool> is_free = false;
           has_slot = true;
           for (int64_t i = 0; i < std::ssize(own); ++i) {
             if_(has_slot, [&] {
               Var<uint32_t>& word = words[found.slot * std::ssize(own) + i];
               Var<uint32_t> seen = atomic_load(word);
               if (inserts)
                 if_(seen == 0U, [&] { seen = atomic_compare_exchange(word, 0U, own[i]); });
               is_free = seen == 0U;
               has_slot = inserts ? is_free | (seen == own[i]) : seen == own[i];
             });
           }
           found.result = inserts ? has_slot & is_free : has_slot;
           is_over = has_slot | is_free;
           if_(!is_over, [&] {
             found.slot = select(found.slot + 1 == slots, 0, found.slot + 1);
             // A map that has overflowed may have no free slot, and searching all of it would take
             // too long.
             constexpr int patience = 64;
             tries += 1;
             is_over = tries == slots || (tries % patience == 0 && atomic_load(keys[0]) > capacity);
           });
         });
  Var<bool> has_room = has_slot;
  if (inserts) {
    if_(found.result, [&] { has_room = atomic_add(keys[0], 1) < capacity; });
    require(has_room, "adds a key to a full HashMap, whose capacity is {}", {capacity}, here);
  }
  found.slot = select(has_slot, found.slot, slots);
  return found;
}

HostArray table_entries(const HostArray& words, const HostArray& values, const Layout& key,
                        const Layout& pair, SourceLocation here) {
  const ArrayCall call({words}, here);
  const int64_t slots = values->size() - 1, each = key_words(key);
  std::vector<int> types{static_cast<int>(key.fields.size())};
  for (const Field& field : key.fields) types.push_back(static_cast<int>(field.type));
  const HostArray keys = formula_array(call, key, slots, decoded, {{words}, {}, std::move(types)});
  const HostArray last_words = sliced(words, each - 1, words->size(), each, here);
  return masked(regrouped({keys, sliced(values, 0, slots, 1, here)}, 0, pair, here),
                converted(last_words, layout_of<bool>(), here), here);
}

}  // namespace knap::detail
