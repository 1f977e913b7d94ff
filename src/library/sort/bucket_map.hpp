// The function from a key to its bucket in the hybrid sort. It never decreases, and it is fitted to
// a sample so that the buckets get about equally many keys.
//
// The sample's range is cut into equal cells. A table gives the share of the samples before each
// cell and within it, and the function is linear within a cell. If integers fill the cells about
// equally, the table is not used.
#pragma once

#include "library/graph/kernel_plan.hpp"
#include "library/sort/order.hpp"

namespace knap::library {

/// An entry of the table holds the share before its cell in the high bits, and the cell's own share
/// in the low bits. So a cell must have less than a sixteenth of the samples.
inline constexpr int share_bits = 18;
inline constexpr int cell_share_bits = 32 - share_bits;

using TableLookup = std::function<Var<uint32_t>(const Var<int>& cell)>;

template <class Key>
class BucketMap {
 public:
  /// How many `Key`s `store` writes.
  static constexpr int stored_size = 8;

  /// A map onto the cells. For floats, `smallest` is the sample's least magnitude above zero. The
  /// many exponents below it are left out, as they would take most of the cells.
  BucketMap(RadixKey key, const Var<Key>& lowest, const Var<Key>& highest, const Var<Key>& smallest,
            int cells)
      : key_(key),
        lowest_(lowest),
        highest_(highest),
        gap_(smallest & static_cast<Key>(key.infinity())) {
    origin_ = without_gap(lowest);
    // The density of floats doubles at each power of two, which must therefore not be inside a
    // cell.
    const int cell_bits = std::countr_zero<unsigned>(cells);
    const Var<Key> half = range() >> 1;
    const Var<int> width_bits =
        max(key_bits + 1 - countl_zero(half + (half >> (cell_bits - 2)) + 1U) - cell_bits, 1);
    if (ir::is_float(key.type)) origin_ = origin_ >> width_bits << width_bits;
    const Var<int> shift = max(key_bits - 32 - countl_zero(range()), 0);
    shift_ = cast<Key>(shift);
    if (ir::is_float(key.type)) {
      scale_ = Key{1} << (32 - width_bits + shift);
    } else {
      divide_into(static_cast<uint32_t>(cells));
    }
  }

  BucketMap(RadixKey key, const Array& stored) : key_(key) {
    for (int i = 0; const auto member : members) this->*member = stored.at<Key>(i++);
  }
  void store(const Array& stored) const {
    for (int i = 0; const auto member : members) stored.at<Key>(i++) = this->*member;
  }

  Var<Key> range() const { return without_gap(highest_) - origin_; }
  Var<int> cell_of(const Var<Key>& key) const {
    return cast<int>(high_product(position_of(key), cast<uint32_t>(scale_)));
  }

  /// These two choose how `buckets_of` works.
  void use_equal_buckets(const Var<uint32_t>& buckets) { divide_into(buckets); }
  void use_table(const Var<uint32_t>& buckets) { buckets_of_table_ = cast<Key>(buckets); }
  Var<bool> has_table() const {
    return ir::is_float(key_.type) ? Var<bool>(true) : buckets_of_table_ != 0U;
  }

  /// The buckets of several keys, given their bits.
  std::vector<Var<int>> buckets_of(const Scalars& keys, const TableLookup& table) const {
    std::vector<Var<int>> buckets(keys.size());
    std::vector<Var<uint32_t>> positions;
    for (const ScalarRef each : keys) positions.push_back(position_of(key_.of<Key>(each)));
    const Var<uint32_t> scale = cast<uint32_t>(scale_);
    if_(has_table(), [&] {
      for (size_t i = 0; i < keys.size(); ++i) {
        const Var<uint32_t> entry = table(cast<int>(high_product(positions[i], scale)));
        constexpr uint32_t own_share = (1U << cell_share_bits) - 1;
        const Var<uint32_t> share =
            (entry & ~own_share) +
            high_product(positions[i] * scale, (entry & own_share) << cell_share_bits);
        buckets[i] = cast<int>(high_product(share, cast<uint32_t>(buckets_of_table_)));
      }
    }).else_([&] {
      for (size_t i = 0; i < keys.size(); ++i)
        buckets[i] = cast<int>(high_product(positions[i], scale));
    });
    return buckets;
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);

  Var<Key> without_gap(const Var<Key>& key) const {
    if (!ir::is_float(key_.type)) return key;
    const auto zero = static_cast<Key>(key_.zero());
    return key - clamp(key, zero - gap_, zero + gap_);
  }

  /// The key's offset in the range, cut to 32 bits.
  Var<uint32_t> position_of(const Var<Key>& key) const {
    const Var<Key> offset = without_gap(clamp(key, lowest_, highest_)) - origin_;
    return cast<uint32_t>(sizeof(Key) == 8 ? offset >> (cast<int>(shift_) & 63) : offset);
  }

  void divide_into(const Var<uint32_t>& parts) {
    const Var<uint64_t> positions = cast<uint64_t>(position_of(highest_)) + 1U;
    scale_ = cast<Key>(min((cast<uint64_t>(parts) << 32) / positions, uint64_t{UINT32_MAX}));
  }

  RadixKey key_;
  Var<Key> lowest_, highest_, origin_, scale_, buckets_of_table_, gap_, shift_;

  static constexpr std::array members{
      &BucketMap::lowest_,           &BucketMap::highest_, &BucketMap::origin_, &BucketMap::scale_,
      &BucketMap::buckets_of_table_, &BucketMap::gap_,     &BucketMap::shift_};
};

}  // namespace knap::library
