// Onesweep (Adinets and Merrill, 2022): a stable least-significant-digit radix sort for GPUs, with
// one pass over the data for each digit. In a pass, each group counts its tile's digits, publishes
// the counts, ranks its keys and reorders them in shared memory. Only then does the group look back
// to learn where each digit's keys go. By that time, earlier tiles have usually finished.
#include "library/algorithms/histogram.hpp"
#include "library/group/collectives.hpp"
#include "library/group/lookback.hpp"
#include "library/group/tiles.hpp"
#include "library/sort/sort.hpp"
#include "target/target_info.hpp"

namespace knap::library {
namespace {

/// One group's work in one pass. The group's first items each handle one digit value. `Word` holds
/// a position and two flag bits.
template <class Word>
class OnesweepPass {
 public:
  /// `totals` has a word for each digit, and `tile_status` one for each digit of each tile.
  static void run(const Array& from, const Array& to, const Array& totals, const Array& tile_status,
                  const Array& next_status, const Array& tickets, const Index& size,
                  const Index& shift, const Tiling& tiling, int digits, int lookback_width,
                  RadixKey key, ScanPhase phase) {
    const Index tile = claim_tile(phase, tickets, Index(0));
    OnesweepPass pass(from, tile, size, shift, tiling, digits, key);
    pass.read_values();
    const Var<int> count = pass.count_digits();
    const Var<bool> has_digit = local_id() < digits;
    const Index by_digit = local_id() * group_count() + tile;
    const Index by_tile = tile * digits + local_id();
    if (phase == ScanPhase::reduce) {
      if_(has_digit, [&] { tile_status.store(by_digit, detail::scalars_of(count)); });
      return;
    }
    const CounterLookback<Word> lookback(tile_status, tile, digits);
    Var<Word> before;
    if (phase == ScanPhase::single_pass) {
      if_(tile == 0, [&] {
        before = workgroup::exclusive_scan(Var<Word>(totals.at<Word>(local_id() % digits)), 0);
      });
      if_(has_digit, [&] {
        lookback.publish(by_tile, before + cast<Word>(count));
        next_status.at<Word>(by_tile) = 0;
      });
    }
    const Var<int> start = pass.scan_digit_counts(count);
    pass.reorder();

    const Shared<Word> shifts(digits, "shifts");
    if_(has_digit, [&] {
      if (phase == ScanPhase::downsweep) before = tile_status.at<Word>(by_digit);
      if (phase == ScanPhase::single_pass)
        if_(tile > 0,
            [&] { before = lookback.exclusive_prefix(cast<Word>(count), lookback_width); });
      shifts[local_id()] = before - cast<Word>(start);
    });

    barrier();
    pass.write(to, shifts);
  }

 private:
  OnesweepPass(const Array& from, const Index& tile, const Index& size, const Index& shift,
               const Tiling& tiling, int digits, RadixKey key)
      : from_(from),
        tile_(tile),
        size_(size),
        shift_(cast<int>(shift)),
        tiling_(tiling),
        key_(key),
        digits_(digits) {
    const Scalars last = {detail::constant(from.layout().fields[0].type, last_key(key))};
    for (int k = 0; k < tiling.per_item(); ++k) keys_.push_back(detail::copy(last));
    with_tile(from, tiling, first_, size, [&](const Elements& read) {
      for (size_t k = 0; k < read.size(); ++k) {
        const auto& [value, is_kept] = read[k];
        detail::assign_each(keys_[k],
                            is_kept ? select_each(as<bool>(*is_kept), {value[0]}, last) : value);
      }
    });
  }

  /// The bits of a key that sorts last, for padding the last tile.
  static uint64_t last_key(RadixKey key) {
    const uint64_t all = UINT64_MAX >> (64 - ir::bits_of(key.type));
    if (ir::is_float(key.type)) return all;
    return (ir::is_signed(key.type) ? all / 2 : all) ^ (key.descending ? all : 0);
  }

  Var<int> digit(const Scalars& element) const {
    return digit_of(element[0], key_, shift_, digits_);
  }
  Var<int>& counter(const Var<int>& subgroup, const Var<int>& digit) const {
    return counters_[subgroup * digits_ + digit];
  }

  Var<int> count_digits() {
    for (int k = 0; k < digits_; k += tiling_.lanes)
      counter(subgroup::id(), subgroup::lane() + k) = 0;
    subgroup::barrier();
    for (const Scalars& key : keys_) atomic_add(counter(subgroup::id(), digit(key)), 1);
    barrier();
    Var<int> count;
    for (int s = 0; s < tiling_.subgroups; ++s) {
      in_earlier_subgroups_.push_back(count);
      count += counter(s, local_id() % digits_);
    }
    return count;
  }

  /// Sets each subgroup's counters to the positions in the tile where its keys of each digit start.
  Var<int> scan_digit_counts(const Var<int>& count) const {
    const Var<int> start = workgroup::exclusive_scan(count, 0);
    if_(local_id() < digits_, [&] {
      for (int s = 0; s < tiling_.subgroups; ++s)
        counter(s, local_id()) = start + in_earlier_subgroups_[s];
    });
    barrier();
    return start;
  }

  template <class Mask>
  Var<int> rank_key(const Var<int>& digit) const {
    const Var<Mask> alike =
        cast<Mask>(subgroup::match(cast<uint32_t>(digit), std::countr_zero<unsigned>(digits_)));
    const Var<Mask> own = Mask{1} << subgroup::lane();
    Var<int>& next = counter(subgroup::id(), digit);
    const Var<int> position = next + popcount(alike & (own - 1));
    subgroup::barrier();
    if_(alike <= (own | (own - 1)), [&] { next = position + 1; });
    subgroup::barrier();
    return position;
  }

  void reorder() const {
    for (size_t k = 0; k < keys_.size(); ++k) {
      const Var<int> position = tiling_.lanes <= 32 ? rank_key<uint32_t>(digit(keys_[k]))
                                                    : rank_key<uint64_t>(digit(keys_[k]));
      sorted_keys_.store(position, keys_[k]);
      if (sorted_values_) sorted_values_->store(position, values_[k]);
    }
  }

  void read_values() {
    if (from_.layout().fields.size() == 1) return;
    values_ = read_tile(from_, tiling_, first_, size_).values;
    for (Scalars& each : values_) each.erase(each.begin());
    sorted_values_.emplace(detail::Space::shared, layout_for(values_[0]), tiling_.size(), "values");
  }

  /// `shifts[digit]` maps a key's position in the tile to its position in the result.
  void write(const Array& to, const View<Word>& shifts) const {
    const auto write_one = [&](const Var<int>& i) {
      const Scalars key = sorted_keys_.load(i);
      const Var<Word> position = shifts[digit(key)] + cast<Word>(i);
      to.store(position, sorted_values_ ? detail::joined({key, sorted_values_->load(i)}) : key);
    };
    if_(first_ + tiling_.size() <= size_, [&] {
      for (int k = 0; k < tiling_.size(); k += tiling_.items()) write_one(local_id() + k);
    }).else_([&] {
      for (const auto& i : workgroup::parallel(range(cast<int>(size_ - first_)))) write_one(i);
    });
  }

  const Array& from_;
  const Index tile_;
  const Index size_;
  const Var<int> shift_;
  const Tiling tiling_;
  const RadixKey key_;
  const int digits_;
  const Index first_ = tile_ * tiling_.size();
  const Shared<int> counters_{tiling_.subgroups * digits_, "counters"};
  const ScratchArray sorted_keys_{
      detail::Space::shared, layout_for({from_.layout().fields[0].type}), tiling_.size(), "keys"};
  std::optional<ScratchArray> sorted_values_;
  std::vector<Scalars> keys_;
  std::vector<Scalars> values_;

  std::vector<Var<int>> in_earlier_subgroups_;
};

/// The digit histograms of all passes, from one read of the keys.
void count_all_digits(const ArrayCall& call, const HostArray& from, RadixKey key, int digits,
                      const HostArray& totals) {
  const int bits = std::countr_zero<unsigned>(digits);
  const std::vector types(static_cast<size_t>(totals->size() / digits), Scalar::i32);
  const auto bins = [&](const Scalars& element) {
    Scalars all;
    for (int pass = 0; pass < std::ssize(types); ++pass)
      all.push_back((digit_of(element[0], key, pass * bits, digits) + pass * digits).knap_ref());
    return all;
  };
  add_to_bins(call, detail::transformed({from}, {bins, &layout_for(types)}, call.options), false,
              totals);
}

template <class Word>
void run_all_passes(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key) {
  const Layout& word = detail::layout_of<Word>();
  const OnesweepPolicy policy =
      onesweep_policy(call.target(), *buffers.from->layout, key.type, buffers.from->size());
  const int lanes = call.target().subgroup_size;
  const Tiling tiling{lanes, policy.tile.items / lanes, policy.tile.per_item, 1};
  const int digits = policy.digits;
  const int bits = std::countr_zero<unsigned>(digits);
  const int64_t passes = divide_up(ir::bits_of(key.type), bits);
  const int64_t size = buffers.from->size();
  const int64_t status_words = tiling.tiles_in(size) * digits;
  const bool looks_back = can_look_back(call.target());
  const auto part = [&](const HostArray& whole, int64_t first, int64_t count) {
    return detail::sliced(whole, first, first + count, 1, call.options);
  };
  const HostArray zeros = call.allocate(word, passes * digits + status_words + passes, looks_back);
  const auto ticket_of = [&](int64_t pass) {
    const bool is_used = looks_back && !features_of(call.target()).groups_start_in_order;
    return is_used ? part(zeros, zeros->size() - 1 - pass, 1) : part(zeros, 0, 0);
  };
  // Each pass clears the status words of the next.
  HostArray tile_status = part(zeros, passes * digits, status_words);
  HostArray next_status = call.allocate(word, looks_back ? status_words : 0);
  if (looks_back)
    count_all_digits(call, buffers.from, key, digits, part(zeros, 0, passes * digits));
  const LaunchConfig config{"radix_sweep", Groups{tiling.tiles_in(size), tiling.items()},
                            policy.max_registers};
  for (int64_t pass = 0; pass < passes; ++pass, buffers.swap()) {
    const auto run = [&](ScanPhase phase) {
      launch(call, config, OnesweepPass<Word>::run, In{buffers.from}, Out{buffers.to},
             In{part(zeros, pass * digits, digits)}, Out{tile_status}, Out{next_status},
             Out{ticket_of(pass)}, size, pass * bits, CompileTime{tiling}, CompileTime{digits},
             CompileTime{policy.lookback_width}, CompileTime{key}, CompileTime{phase});
    };
    run_scan_phases(call.target(), false, run, [&] { exclusive_sum(call, tile_status); });
    if (looks_back) tile_status.swap(next_status);
  }
}

}  // namespace

void onesweep_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key) {
  // The last tile is padded, and its padding is counted too.
  constexpr int64_t max_for_32_bits = CounterLookback<uint32_t>::limit - (1 << 16);
  buffers.from->size() <= max_for_32_bits ? run_all_passes<uint32_t>(call, buffers, key)
                                          : run_all_passes<uint64_t>(call, buffers, key);
}

}  // namespace knap::library
