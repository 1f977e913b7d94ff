// A radix sort by one group, with passes for only the bits in which the keys differ. Elements that
// fit one tile stay in the group between passes. More elements go back and forth between two
// arrays.
#include "library/sort/group_sort.hpp"

#include "library/sort/radix_tile.hpp"

namespace knap::library {
namespace {

/// Where the keys of this item's digit start, among all `size` keys.
Var<int> start_of_digit(const std::function<ScalarRef(const Var<int>&)>& key_at,
                        const Var<int>& size, const DigitsOf& digits_of, int digits) {
  const Shared<int> totals(digits, "totals");
  if_(local_id() < digits, [&] { totals[local_id()] = 0; });
  barrier();
  each_item_below(size,
                  [&](const Var<int>& i) { atomic_add(totals[digits_of({key_at(i)})[0]], 1); });
  barrier();
  return workgroup::exclusive_scan(Var<int>(totals[local_id() % digits]), 0);
}

template <class Key>
void sort_keys_in_group(const Array& source, const Array& elements, const Array* spare,
                        const Index& first, const Var<int>& size, RadixKey key,
                        const RadixPolicy& policy) {
  KeyRange<Key> keys(key.of<Key>(source.load(first)[0]));
  each_item_below(size,
                  [&](const Var<int>& i) { keys.include(key.of<Key>(source.load(first + i)[0])); });
  keys.merge_across_group();
  const int bits = std::countr_zero<unsigned>(policy.digits);
  const Var<int> passes =
      max((keys.end_bit() - keys.low_bit() + (bits - 1)) / bits, spare == nullptr ? 1 : 0);
  const int tile_size = policy.tile.size();
  const Var<bool> is_resident = spare == nullptr ? Var<bool>(true) : size <= tile_size;
  const auto with_array = [&](const Var<bool>& is_spare, const auto& use) {
    if (spare == nullptr) return use(elements);
    if_(is_spare, [&] { use(*spare); }).else_([&] { use(elements); });
  };
  RadixTile tile(source.layout(), key, policy, true);
  const Shared<uint32_t> shifts(policy.digits, "shifts");

  for (const auto& pass : range(passes)) {
    // The padding is not below the highest key, so both get the last digit in every pass.
    const auto digits_of = [&, shift = keys.low_bit() + pass * bits](const Scalars& some) {
      std::vector<Var<int>> digits;
      for (const ScalarRef each : some) {
        const Var<Key> own = key.of<Key>(each);
        digits.push_back(select(own >= keys.highest, -1, cast<int>((own - keys.lowest) >> shift)) &
                         (policy.digits - 1));
      }
      return digits;
    };
    const Var<bool> reads_spare = !is_resident && pass % 2 == 1;
    Var<int> next;
    if (spare != nullptr) {
      const auto key_at = [&](const Var<int>& i) {
        const ScalarRef own = detail::copy(Scalars{key.last()})[0];
        with_array(reads_spare,
                   [&](const Array& from) { detail::assign(own, from.load(first + i)[0]); });
        return own;
      };
      if_(!is_resident, [&] { next = start_of_digit(key_at, size, digits_of, policy.digits); });
    }
    for (const auto& offset : range(0, spare == nullptr ? Var<int>(1) : size, tile_size)) {
      tile.resize(min(size - offset, tile_size));
      if_(is_resident && pass > 0, [&] { tile.reload(); }).else_([&] {
        if (spare == nullptr) return tile.load(source, first + offset);
        with_array(reads_spare, [&](const Array& from) { tile.load(from, first + offset); });
      });
      const Var<int> count = tile.count_digits(digits_of);
      const Var<int> start = tile.reorder(count);
      if_(local_id() < policy.digits, [&] {
        shifts[local_id()] = cast<uint32_t>(first + select(is_resident, 0, next - start));
      });
      next += count;
      barrier();
      if_(!is_resident || pass == passes - 1, [&] {
        with_array(!is_resident && !reads_spare,
                   [&](const Array& to) { tile.write<uint32_t>(to, shifts, digits_of); });
        barrier();
      });
    }
  }
  if (spare == nullptr) return;
  if_(!is_resident && passes % 2 == 1, [&] {
    each_item_below(size,
                    [&](const Var<int>& i) { elements.store(first + i, spare->load(first + i)); });
  });
}

}  // namespace

void sort_in_group(const Array& source, const Array& elements, const Array* spare,
                   const Index& first, const Var<int>& size, RadixKey key,
                   const RadixPolicy& policy) {
  (ir::size_of(key.type) == 8
       ? sort_keys_in_group<uint64_t>
       : sort_keys_in_group<uint32_t>)(source, elements, spare, first, size, key, policy);
}

void sort_in_one_group(const ArrayCall& call, const HostArray& from, const HostArray& to,
                       RadixKey key, const RadixPolicy& policy) {
  const auto body = [](const Array& source, const Array& sorted, const Index& size,
                       RadixKey own_key, const RadixPolicy& own_policy) {
    sort_in_group(source, sorted, nullptr, 0, cast<int>(size), own_key, own_policy);
  };
  launch(call, {"sort_in_group", Groups{1, policy.tile.items}}, body, In{from}, Out{to},
         from->size(), CompileTime{key}, CompileTime{policy});
}

}  // namespace knap::library
