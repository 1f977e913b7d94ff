// A hash table that work-items fill and search. `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/detail/resident.hpp"

namespace knap {

namespace detail {

/// The 32-bit words that a slot's key takes.
int64_t key_words(const Layout& key);

/// A key together with the caller's line, for an operator.
template <class K>
struct LocatedKey {
  template <std::convertible_to<Var<K>> Given>
  LocatedKey(const Given& given, Caller at = {}) : key(given, at), here(at) {}

  Var<K> key;
  SourceLocation here;
};

struct Probe {
  /// The key's slot, or the spare slot past the others if it has none.
  Index slot;
  /// Whether the key was there before, or for an insertion whether it is new.
  Var<bool> result;
};
Probe probe_table(ViewId words, ViewId count, const Index& slots, const Scalars& key, bool inserts,
                  SourceLocation here);
HostArray table_entries(const HostArray& words, const HostArray& values, const Layout& key,
                        const Layout& pair, SourceLocation here);

}  // namespace detail

/// A map of a fixed capacity. A kernel takes it as a parameter of this same type, and the lambda of
/// an array call captures it. Copies refer to the same map.
///
/// A key may be of any type. Keys are equal if their members have the same bits, except that -0.0
/// equals 0.0. No work-item ever waits for another. Read values in a later launch than the one that
/// writes them, or use atomics for both.
template <detail::Storable K, detail::Storable V>
class HashMap {
 public:
  /// An empty map with room for `capacity` keys, which takes twice as many slots. Throws unless
  /// `capacity` is from 0 to 2^30, or if memory runs out.
  HashMap(const Device& dev, detail::Size capacity)
      : values_{dev.zeros<V>(
            {2 * detail::checked_capacity(capacity, "HashMap") + 2, capacity.here})},
        words_{dev.zeros<uint32_t>(
            {(values_.span.size() - 1) * detail::key_words(detail::layout_of<K>()),
             capacity.here})},
        count_{dev.zeros<int>({1, capacity.here})} {}

  // In a kernel. If a new key finds the map full, the next wait throws.

  /// Adds the entry unless the key is there, and returns whether it did. If several work-items
  /// insert one key, exactly one succeeds.
  Var<bool> insert(const detail::VarArgument<K>& key, const detail::VarArgument<V>& value,
                   detail::Caller here = {}) const {
    const detail::Probe found = probe(key, true, here);
    detail::at(here);
    detail::begin_if(found.result.knap_ref());
    detail::assign_each(detail::scalars_of(value_at(found, here)), detail::scalars_of(value));
    detail::end_if(1);
    return found.result;
  }

  /// The key's value, as in `atomic_add(map[key], 1)`. A new key is added, with a value of zero.
  Var<V>& operator[](const detail::LocatedKey<K>& key) const {
    return value_at(probe(key.key, true, key.here), key.here);
  }

  /// Whether the key is there. Unlike `map[key]`, this adds nothing.
  Var<bool> contains(const detail::VarArgument<K>& key, detail::Caller here = {}) const {
    return probe(key, false, here).result;
  }

  /// The key's value, or `missing` if the key is not there.
  Var<V> find(const detail::VarArgument<K>& key, const detail::VarArgument<V>& missing,
              detail::Caller here = {}) const {
    const detail::Probe found = probe(key, false, here);
    return knap::select(found.result, value_at(found, here), missing);
  }

  // On the host. Only `size` waits.

  /// The number of keys that the map was made to hold.
  int64_t capacity() const { return values_.span.size() / 2 - 1; }
  /// The number of keys.
  int64_t size(detail::Caller here = {}) const {
    detail::check_on_host("size() of a HashMap", here);
    return count_.span.read({0, here});
  }
  /// The keys and their values, as a lazy array for any array call. Their order differs from run to
  /// run.
  LazyPush<std::pair<K, V>> entries(detail::Caller here = {}) const {
    using namespace detail;
    return LazyPush<std::pair<K, V>>(table_entries(erased(words_.span), erased(values_.span),
                                                   layout_of<K>(), layout_of<std::pair<K, V>>(),
                                                   here));
  }
  /// Queues work that removes every entry.
  void clear(detail::CallOptions options = {}) const {
    const std::array<std::byte, sizeof(V)> zero{};
    detail::fill_array(detail::erased(values_.span), zero.data(), options);
    knap::fill(words_.span, 0, options);
    knap::fill(count_.span, 0, options);
  }

  // For knap's own use.
  static HashMap knap_parameter() {
    return {detail::Resident<V>::parameter(), detail::Resident<uint32_t>::parameter(),
            detail::Resident<int>::parameter()};
  }
  void knap_pass(detail::Arguments& arguments) const {
    values_.pass(arguments);
    words_.pass(arguments);
    count_.pass(arguments);
  }

 private:
  HashMap(detail::Resident<V> values, detail::Resident<uint32_t> words, detail::Resident<int> count)
      : values_(std::move(values)), words_(std::move(words)), count_(std::move(count)) {}

  detail::Probe probe(const Var<K>& key, bool inserts, detail::SourceLocation here) const {
    return detail::probe_table(words_.view(here).knap_id(), count_.view(here).knap_id(),
                               values_.view(here).size() - 1, detail::scalars_of(key), inserts,
                               here);
  }
  Var<V>& value_at(const detail::Probe& found, detail::SourceLocation here) const {
    return values_.view(here)[found.slot];
  }

  detail::Resident<V> values_;
  detail::Resident<uint32_t> words_;
  detail::Resident<int> count_;
};

}  // namespace knap
