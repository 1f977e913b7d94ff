// The last step of the hybrid sort: one group sorts each bucket in shared memory.
//
// The group sorts 32-bit tags. A tag is the leading bits of the key's offset in the bucket's range,
// followed by the element's position, which keeps the sort stable. A 32-bit key without a value can
// be rebuilt from its tag, and so drops the position if it needs the bits. The group counts the
// tags into about as many bins as there are tags, and moves them there. Each tag is then close to
// its place, and sorting networks finish the work.
//
// A bucket is hard if it is too large, if its keys crowd into few bins, or if a key that would be
// rebuilt may be special. Hard buckets go on a list, and a second kernel radix sorts them.
#include "library/sort/digits.hpp"
#include "library/sort/group_sort.hpp"
#include "library/sort/hybrid_plan.hpp"
#include "library/sort/networks.hpp"

namespace knap::library {
namespace {

/// The tags of a bucket, of which each item sorts some consecutive ones in its registers.
class Tags {
 public:
  static constexpr uint32_t padding = UINT32_MAX;

  Tags(const BucketPolicy& policy, const Var<int>& size) : policy_(policy), size_(size) {
    for (int k = 0; k < policy.bins_per_item; ++k) counters_[first_bin_ + k] = 0;
    // Rows past the bucket's end go to a dummy bin for each item. Its counter starts at the tile's
    // size, so `move_to_bins` drops them.
    counters_[bins_ + local_id()] = policy.tile.size();
    if_(local_id() == 0, [&] { fullest_[0] = 0; });
  }

  int bins() const { return bins_; }
  Var<uint32_t>& operator[](const Var<int>& i) const { return tags_[i]; }

  /// Each item gives the bin of each of its rows. Returns the size of the fullest bin, or any
  /// number up to `reach` if there is no larger bin. A barrier must come first.
  Var<int> count(const std::function<Var<int>(int)>& bin_of) {
    for (int row = 0; row < policy_.tile.per_item; ++row) {
      const Var<int> bin =
          select(local_id() < size_ - row * policy_.tile.items, bin_of(row), bins_ + local_id());
      own_bins_.set(row, bin);
      atomic_add(counters_[bin], 1);
    }
    barrier();
    std::vector<Var<int>> before(1);
    Var<int> fullest;
    for (int k = 0; k < policy_.bins_per_item; ++k) {
      fullest = max(fullest, counters_[first_bin_ + k]);
      before.push_back(before.back() + counters_[first_bin_ + k]);
    }
    if_(fullest > reach_, [&] { atomic_max(fullest_[0], fullest); });
    const Var<int> earlier = workgroup::exclusive_scan(before.back(), 0);
    for (int k = 0; k < policy_.bins_per_item; ++k) counters_[first_bin_ + k] = earlier + before[k];
    barrier();
    return fullest_[0];
  }

  void move_to_bins(const std::vector<Var<uint32_t>>& own) const {
    for (int row = 0; row < policy_.tile.per_item; ++row) {
      const Var<int> position = atomic_add(counters_[own_bins_[row]], 1);
      if_(position < policy_.tile.size(), [&] { tags_[position] = own[row]; });
    }
    for (int k = 0; k < policy_.tile.per_item + reach_; k += policy_.tile.items)
      if_(local_id() + k < policy_.tile.per_item + reach_,
          [&] { tags_[size_ + local_id() + k] = padding; });
    barrier();
  }

  /// Each item sorts its own tags, and then merges its last few with the next item's first few.
  /// That sorts every bin of up to `reach` tags. Fuller bins may take more rounds.
  void sort_within_bins(const Var<int>& fullest) const {
    const int per_item = policy_.tile.per_item;
    Var<int> round;
    while_([] { return Var<bool>(true); },
           [&] {
             if_(first_ < size_, [&] { apply(sorting_network(per_item), first_, per_item); });
             barrier();
             round += 1;
             if_(first_ + per_item < size_, [&] {
               if_(apply(sorting_network(2 * reach_, reach_), first_ + (per_item - reach_),
                         2 * reach_) &
                       (fullest > reach_),
                   [&] { atomic_store(fullest_[0], -round); });
             });
             barrier();
             if_(fullest_[0] != -round, [] { break_(); });
           });
  }

  /// Sorts each run of tags that differ only below `bit`, with a comparison of whole tags.
  void sort_ties(
      int bit,
      const std::function<Var<bool>(const Var<uint32_t>&, const Var<uint32_t>&)>& is_less) const {
    const auto are_tied = [&](const Var<uint32_t>& a, const Var<uint32_t>& b) {
      return (a ^ b) >> bit == 0U;
    };
    Var<uint64_t> starts;
    if_(first_ < size_, [&] {
      Var<bool> is_in_run = first_ > 0 && are_tied(tags_[max(first_ - 1, 0)], tags_[first_]);
      for (int k = 0; k < policy_.tile.per_item; ++k) {
        const Var<bool> goes_on = are_tied(tags_[first_ + k], tags_[first_ + k + 1]);
        starts |= select(goes_on & !is_in_run, uint64_t{1} << k, uint64_t{0});
        is_in_run = goes_on;
      }
    });
    barrier();
    // An insertion sort. It reads one tag past its run, which another item may be moving.
    while_([&] { return starts != 0U; },
           [&] {
             const Var<int> start = first_ + countr_zero(starts);
             starts &= starts - 1U;
             Var<int> next = start + 1;
             while_(
                 [&] {
                   return next < size_ &&
                          are_tied(atomic_load(tags_[start]), atomic_load(tags_[next]));
                 },
                 [&] {
                   const Var<uint32_t> tag = atomic_load(tags_[next]);
                   Var<int> i = next;
                   while_([&] { return i > start && is_less(tag, atomic_load(tags_[i - 1])); },
                          [&] {
                            atomic_store(tags_[i], atomic_load(tags_[i - 1]));
                            i -= 1;
                          });
                   atomic_store(tags_[i], tag);
                   next += 1;
                 });
           });
    barrier();
  }

 private:
  /// Returns whether the two tags in the middle were out of order.
  Var<bool> apply(const Network& network, const Var<int>& first, int count) const {
    std::vector<Var<uint32_t>> own;
    for (int k = 0; k < count; ++k) own.push_back(tags_[first + k]);
    const Var<bool> were_crossed = own[count / 2 - 1] > own[count / 2];
    for (const auto& [i, j] : network) {
      const Var<uint32_t> lower = min(own[i], own[j]);
      own[j] = max(own[i], own[j]);
      own[i] = lower;
    }
    for (int k = 0; k < count; ++k) tags_[first + k] = own[k];
    return were_crossed;
  }

  const BucketPolicy policy_;
  const Var<int> size_;
  const int bins_ = policy_.tile.items * policy_.bins_per_item;
  const int reach_ =
      static_cast<int>(std::min<int64_t>(8, power_of_two_below(policy_.tile.per_item / 2)));
  const Var<int> first_ = local_id() * policy_.tile.per_item;
  const Var<int> first_bin_ = local_id() * policy_.bins_per_item;
  const Shared<int> counters_{bins_ + policy_.tile.items, "counters"};
  const Shared<uint32_t> tags_{policy_.tile.size() + policy_.tile.per_item + reach_, "tags"};
  /// While sorting a bin larger than `reach_`: minus the last round that found the tags of
  /// neighbouring items out of order.
  const Shared<int> fullest_{1, "fullest"};
  PackedNumbers own_bins_{16, policy_.tile.per_item, hidden_zero(size_)};
};

template <class Key>
void sort_by_bins(const Array& elements, const Array& starts, const Array& hard_list,
                  const Array& state, RadixKey key, const BucketPolicy& policy) {
  if_(is_method(word(state, final_method), Method::onesweep), [] { return_(); });
  const auto give_up_if = [&](const Var<bool>& is_hard) {
    if_(is_hard, [&] {
      if_(local_id() == 0, [&] {
        hard_list.at<uint32_t>(atomic_add(word(state, hard_buckets), 1U)) =
            cast<uint32_t>(group_id());
      });
      return_();
    });
  };
  const Var<uint32_t> first = starts.at<uint32_t>(group_id());
  const Var<int> size = cast<int>(starts.at<uint32_t>(group_id() + 1) - first);
  if_(size < 2, [] { return_(); });
  give_up_if(size > policy.tile.size());
  const int rows = policy.tile.per_item;
  const auto position = [&](int row) { return local_id() + row * policy.tile.items; };
  const auto in_array = [&](const Var<int>& i) { return cast<int64_t>(first + cast<uint32_t>(i)); };
  const bool is_rebuilt = elements.layout().fields.size() == 1 && sizeof(Key) == 4;

  std::vector<Position> positions;
  for (int row = 0; row < rows; ++row)
    positions.push_back({in_array(min(position(row), size - 1)).knap_ref()});
  const Elements own = elements.read(positions);
  KeyRange<Key> keys(key.of<Key>(elements.load(first)[0]));
  Tags tags(policy, size);

  for (const Element& each : own) keys.include(key.of<Key>(each.value[0]));
  keys.merge_across_group();
  barrier();
  if_(keys.lowest == keys.highest, [] { return_(); });
  if (is_rebuilt && ir::is_float(key.type)) {
    const auto zero = static_cast<Key>(key.zero());
    give_up_if(word(state, has_special_keys) != 0U &&
               ((keys.lowest <= zero && zero <= keys.highest) || keys.highest == ~Key{0}));
  }

  const int position_bits = std::bit_width<unsigned>(policy.tile.size() - 1);
  const Var<int> leading_shift = max(keys.end_bit() - (32 - position_bits), keys.low_bit());
  const Var<bool> has_whole_keys = leading_shift == keys.low_bit();
  const Var<bool> has_position = !is_rebuilt || has_whole_keys;
  const Var<int> shift = select(has_position, leading_shift, 0) & (8 * int{sizeof(Key)} - 1);
  const auto leading = [&](const Var<Key>& own_key) {
    return cast<uint32_t>((own_key - keys.lowest) >> shift);
  };
  // The bins divide up the pairs of key and position, so that equal keys spread over many bins.
  const Var<uint32_t> positions_per_key = select(has_position, cast<uint32_t>(size), 1U);
  const Var<uint32_t> position_weight = cast<uint32_t>(has_position);
  const Var<uint32_t> key_weight = select(has_position, 1U << position_bits, 1U);
  const Var<float> pairs =
      (cast<float>(leading(keys.highest)) + 1) * cast<float>(positions_per_key);
  // Leaving a few bins unused covers the rounding. It also keeps the bins of a few distinct keys
  // from being a multiple of 32 apart, and so in one bank.
  const Var<uint32_t> scale =
      cast<uint32_t>(min(static_cast<float>(tags.bins()) * 0.99F / pairs, 0.99F) * 0x1p32F);
  std::vector<Var<uint32_t>> own_tags;
  const Var<int> fullest = tags.count([&](int row) {
    const Var<uint32_t> part = leading(key.of<Key>(own[row].value[0]));
    const Var<uint32_t> place = cast<uint32_t>(position(row)) * position_weight;
    own_tags.push_back(part * key_weight + place);
    return cast<int>(high_product(part * positions_per_key + place, scale));
  });
  give_up_if(fullest > policy.max_in_bin);
  tags.move_to_bins(own_tags);
  tags.sort_within_bins(fullest);

  const auto element_of = [&](const Var<uint32_t>& tag) {
    if (is_rebuilt) {
      const Var<uint32_t> part = tag >> (select(has_position, position_bits, 0) & 31);
      return Scalars{key.bits_of(((cast<Key>(part) << shift) + keys.lowest).knap_ref())};
    }
    return elements.load(in_array(cast<int>(tag & ((1U << position_bits) - 1))));
  };
  if (!is_rebuilt) {
    if_(!has_whole_keys, [&] {
      tags.sort_ties(position_bits, [&](const Var<uint32_t>& a, const Var<uint32_t>& b) {
        return key.of<Key>(element_of(a)[0]) < key.of<Key>(element_of(b)[0]);
      });
    });
  }
  // Each key is rebuilt from its tag, or else its element is read again, from the cache.
  std::vector<Scalars> results;
  for (int row = 0; row < rows; ++row)
    results.push_back(element_of(tags[min(position(row), size - 1)]));
  if (!is_rebuilt) barrier();
  for (int row = 0; row < rows; ++row)
    if_(position(row) < size, [&] { elements.store(in_array(position(row)), results[row]); });
}

void sort_hard_buckets(const Array& elements, const Array& spare, const Array& starts,
                       const Array& hard_list, const Array& state, RadixKey key,
                       const RadixPolicy& policy) {
  if_(is_method(word(state, final_method), Method::onesweep), [] { return_(); });
  for (const auto& i : range(group_id(), cast<int64_t>(word(state, hard_buckets)), group_count())) {
    const Index bucket = cast<int64_t>(hard_list.at<uint32_t>(i));
    const Var<uint32_t> first = starts.at<uint32_t>(bucket);
    const Var<int> size = cast<int>(starts.at<uint32_t>(bucket + 1) - first);
    sort_in_group(elements, elements, &spare, cast<int64_t>(first), size, key, policy);
  }
}

}  // namespace

void sort_buckets(const HybridPlan& plan) {
  const HybridPolicy& policy = plan.policy;
  const int64_t buckets = policy.buckets();
  launch(plan.call,
         {"sort_bucket", Groups{buckets, policy.bucket.tile.items}, policy.bucket.max_registers},
         ir::size_of(plan.key.type) == 8 ? sort_by_bins<uint64_t> : sort_by_bins<uint32_t>,
         Out{plan.buffers.from}, In{plan.bucket_starts}, Out{plan.hard_list}, Out{plan.state},
         CompileTime{plan.key}, CompileTime{policy.bucket});
  launch(plan.call,
         {"sort_hard_buckets", Groups{divide_up(buckets, 16), policy.hard_bucket.tile.items},
          policy.hard_bucket.max_registers},
         sort_hard_buckets, Out{plan.buffers.from}, Out{plan.buffers.to}, In{plan.bucket_starts},
         In{plan.hard_list}, In{plan.state}, CompileTime{plan.key},
         CompileTime{policy.hard_bucket});
}

}  // namespace knap::library
