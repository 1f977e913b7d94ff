// A stable radix sort, lowest digit first, for a GPU. In a sweep each group counts its tile's
// digits, publishes the counts, ranks its keys, reorders them in shared memory, and only then looks
// back for where each digit's keys go.
#include "library/chain.hpp"
#include "library/collectives.hpp"
#include "library/histogram.hpp"
#include "library/sort.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

/// One group's work. Its first items take a digit each, and `Word` holds a position and two flags.
template <class Word>
class Sweep {
 public:
  /// `totals` has a word for each digit, and `links` one for each digit of each tile.
  static void run(const Array& from, const Array& to, const Array& totals, const Array& links,
                  const Array& next_links, const Array& tickets, const Index& size,
                  const Index& shift, const Tiling& tiling, int digits, RadixKey key, Pass pass) {
    const Index tile = claim_tile(pass, tickets, Index(0));
    Sweep sweep(from, tile, size, shift, tiling, digits, key);
    sweep.read_values();
    const Var<int> count = sweep.count_digits();
    const Var<bool> has_digit = local_id() < digits;
    const Index by_digit = local_id() * group_count() + tile;
    const Index by_tile = tile * digits + local_id();
    if (pass == Pass::totals) {
      if_(has_digit, [&] { links.store(by_digit, detail::places_of(count)); });
      return;
    }
    Var<Word> before;
    if (pass == Pass::look_back) {
      if_(tile == 0, [&] {
        before = workgroup::exclusive_scan(Var<Word>(totals.at<Word>(local_id() % digits)), 0);
      });
      if_(has_digit, [&] {
        atomic_store(links.at<Word>(by_tile),
                     (before + cast<Word>(count)) | select(tile == 0, has_prefix, has_count));
        next_links.at<Word>(by_tile) = 0;
      });
    }
    const Var<int> start = sweep.place_digits(count);
    sweep.reorder();

    const Shared<Word> shifts(digits, "shifts");
    if_(has_digit, [&] {
      if (pass == Pass::carried) before = links.at<Word>(by_digit);
      if (pass == Pass::look_back)
        if_(tile > 0, [&] { before = sweep.look_back(links, cast<Word>(count)); });
      shifts[local_id()] = before - cast<Word>(start);
    });

    barrier();
    sweep.write(to, shifts);
  }

 private:
  static constexpr Word has_count = Word{1} << (8 * sizeof(Word) - 2);
  static constexpr Word has_prefix = 2 * has_count;

  Sweep(const Array& from, const Index& tile, const Index& size, const Index& shift,
        const Tiling& tiling, int digits, RadixKey key)
      : from_(from),
        tile_(tile),
        size_(size),
        shift_(cast<int>(shift)),
        tiling_(tiling),
        key_(key),
        digits_(digits) {
    const Any last = {detail::constant(from.layout().fields[0].type, last_key(key))};
    for (int k = 0; k < tiling.per_item(); ++k) keys_.push_back(detail::copy(last));
    with_tile(from, tiling, first_, size, [&](const Elements& read) {
      for (size_t k = 0; k < read.size(); ++k) {
        const auto& [value, is_kept] = read[k];
        detail::assign_each(keys_[k], is_kept ? pick(as<bool>(*is_kept), {value[0]}, last) : value);
      }
    });
  }

  /// The bits of a key that sorts last, with which the last tile is filled up.
  static uint64_t last_key(RadixKey key) {
    const uint64_t all = UINT64_MAX >> (64 - ir::bits_of(key.type));
    if (ir::is_float(key.type)) return all;
    return (ir::is_signed(key.type) ? all / 2 : all) ^ (key.descending ? all : 0);
  }

  Var<int> digit(const Any& element) const { return digit_of(element[0], key_, shift_, digits_); }
  Var<int>& counter(const Var<int>& subgroup, const Var<int>& digit) const {
    return counters_[subgroup * digits_ + digit];
  }

  Var<int> count_digits() {
    for (int k = 0; k < digits_; k += tiling_.lanes)
      counter(subgroup::id(), subgroup::lane() + k) = 0;
    subgroup::barrier();
    for (const Any& key : keys_) atomic_add(counter(subgroup::id(), digit(key)), 1);
    barrier();
    Var<int> count;
    for (int s = 0; s < tiling_.subgroups; ++s) {
      in_earlier_subgroups_.push_back(count);
      count += counter(s, local_id() % digits_);
    }
    return count;
  }

  /// Sets each subgroup's counters to where in the tile its keys go.
  Var<int> place_digits(const Var<int>& count) const {
    const Var<int> start = workgroup::exclusive_scan(count, 0);
    if_(local_id() < digits_, [&] {
      for (int s = 0; s < tiling_.subgroups; ++s)
        counter(s, local_id()) = start + in_earlier_subgroups_[s];
    });
    barrier();
    return start;
  }

  template <class Mask>
  Var<int> take_place(const Var<int>& digit) const {
    const Var<Mask> alike =
        cast<Mask>(subgroup::match(cast<uint32_t>(digit), std::countr_zero<unsigned>(digits_)));
    const Var<Mask> own = Mask{1} << subgroup::lane();
    Var<int>& next = counter(subgroup::id(), digit);
    const Var<int> place = next + popcount(alike & (own - 1));
    subgroup::barrier();
    if_(alike <= (own | (own - 1)), [&] { next = place + 1; });
    subgroup::barrier();
    return place;
  }

  void reorder() const {
    for (size_t k = 0; k < keys_.size(); ++k) {
      const Var<int> place = tiling_.lanes <= 32 ? take_place<uint32_t>(digit(keys_[k]))
                                                 : take_place<uint64_t>(digit(keys_[k]));
      sorted_keys_.store(place, keys_[k]);
      if (sorted_values_) sorted_values_->store(place, values_[k]);
    }
  }

  void read_values() {
    if (from_.layout().fields.size() == 1) return;
    values_ = read_tile(from_, tiling_, first_, size_).values;
    for (Any& each : values_) each.erase(each.begin());
    sorted_values_.emplace(detail::Space::shared, layout_for(values_[0]), tiling_.size(), "values");
  }

  Var<Word> look_back(const Array& links, const Var<Word>& count) const {
    const Index own = tile_ * digits_ + local_id();
    Var<Word> before;
    Var<Word> last;
    Index link = own - digits_;
    // With few groups on a multiprocessor nothing hides the wait, so it reads several tiles at
    // once.
    const int at_a_time = target().knap_traits.has_little_shared_memory ? 4 : 1;
    while_([&] { return last < has_prefix; },
           [&] {
             std::vector<Var<Word>> seen{atomic_load(links.at<Word>(link))};
             for (int k = 1; k < at_a_time; ++k)
               seen.push_back(atomic_load(links.at<Word>(max(link - k * digits_, local_id()))));
             last = has_count;
             for (const Var<Word>& word : seen) {
               const Var<bool> goes_on = last != 0 && last < has_prefix;
               last = select(goes_on, word, last);
               before += select(goes_on, word & (has_count - 1), Word{0});
               link -= select(goes_on && word != 0, digits_, 0);
             }
           });
    atomic_store(links.at<Word>(own), (before + count) | has_prefix);
    return before;
  }

  /// `shifts` take each digit's keys from their places in the tile to those in the result.
  void write(const Array& to, const View<Word>& shifts) const {
    const auto write_one = [&](const Var<int>& i) {
      const Any key = sorted_keys_.load(i);
      const Var<Word> place = shifts[digit(key)] + cast<Word>(i);
      to.store(place, sorted_values_ ? detail::joined({key, sorted_values_->load(i)}) : key);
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
  const Scratch sorted_keys_{detail::Space::shared, layout_for({from_.layout().fields[0].type}),
                             tiling_.size(), "keys"};
  std::optional<Scratch> sorted_values_;
  std::vector<Any> keys_;
  std::vector<Any> values_;

  std::vector<Var<int>> in_earlier_subgroups_;
};

int digits_for(const Target& target) {
  return std::min<int>({256, 8 * target.subgroup_size,
                        static_cast<int>(std::bit_floor<unsigned>(target.max_group_size))});
}

/// As many keys for each item as stay in registers. Pairs are bound by how long a run each digit
/// writes, so they take twice the items where there is room.
Tiling sweep_tiling(const Call& call, const HostArray& elements, RadixKey key) {
  const Target& target = call.target();
  const int digits = digits_for(target);
  const int bytes = register_bytes(*elements->layout);
  const bool has_values = elements->layout->fields.size() > 1;
  int rows = has_values ? 256 / bytes : bytes == 8 ? 20 : ir::is_float(key.type) ? 24 : 28;
  if (target.knap_traits.has_little_shared_memory) rows = 36;  // which leaves registers to spare
  if (!can_look_back(target)) rows = std::min(rows, 16);
  const bool is_doubled =
      has_values && target.max_shared_bytes >= (160 << 10) && elements->size() > (1 << 22);
  const int items = is_doubled ? 2 * digits : digits;
  const int subgroups = items / target.subgroup_size;
  const int64_t room = target.max_shared_bytes - (subgroups + 3) * digits * 4;
  return {target.subgroup_size, subgroups,
          static_cast<int>(std::min<int64_t>(rows, room / items / elements->layout->size)), 1};
}

/// For each sweep in turn, how many keys have each digit.
void count_all_digits(const Call& call, const HostArray& from, RadixKey key, int digits,
                      const HostArray& totals) {
  const int bits = std::countr_zero<unsigned>(digits);
  const std::vector types(static_cast<size_t>(totals->size() / digits), Scalar::i32);
  const auto bins = [&](const Any& element) {
    Any all;
    for (int sweep = 0; sweep < std::ssize(types); ++sweep)
      all.push_back(
          (digit_of(element[0], key, sweep * bits, digits) + sweep * digits).knap_place());
    return all;
  };
  add_to_bins(call, detail::transformed({from}, {bins, &layout_for(types)}, call.how), false,
              totals);
}

template <class Word>
void sweep_all(const Call& call, Sorting& sorting, RadixKey key) {
  const Layout& word = detail::layout_of<Word>();
  const Tiling tiling = sweep_tiling(call, sorting.from, key);
  const int digits = digits_for(call.target());
  const int bits = std::countr_zero<unsigned>(digits);
  const int64_t sweeps = divide_up(ir::bits_of(key.type), bits);
  const int64_t size = sorting.from->size();
  const int64_t link_count = tiling.tiles_in(size) * digits;
  const bool looks_back = can_look_back(call.target());
  const auto part = [&](const HostArray& whole, int64_t first, int64_t count) {
    return detail::sliced(whole, first, first + count, 1, call.how);
  };
  const HostArray zeros = call.allocate(word, sweeps * digits + link_count + sweeps, looks_back);
  const auto ticket_of = [&](int64_t sweep) {
    const bool is_used = looks_back && !call.target().knap_traits.groups_start_in_order;
    return is_used ? part(zeros, zeros->size() - 1 - sweep, 1) : part(zeros, 0, 0);
  };
  // Each sweep clears the links of the next.
  HostArray links = part(zeros, sweeps * digits, link_count);
  HostArray next_links = call.allocate(word, looks_back ? link_count : 0);
  if (looks_back)
    count_all_digits(call, sorting.from, key, digits, part(zeros, 0, sweeps * digits));
  // Three groups of small keys fit a multiprocessor, and two or one of the rest.
  const bool has_large_elements = sorting.from->layout->size > 4;
  const Launch how{"radix_sweep", Groups{tiling.tiles_in(size), tiling.items()},
                   has_large_elements ? 128 : 80};
  for (int64_t sweep = 0; sweep < sweeps; ++sweep, sorting.turn()) {
    const auto run = [&](Pass pass) {
      launch(call, how, Sweep<Word>::run, In{sorting.from}, Out{sorting.to},
             In{part(zeros, sweep * digits, digits)}, Out{links}, Out{next_links},
             Out{ticket_of(sweep)}, size, sweep * bits, Fixed{tiling}, Fixed{digits}, Fixed{key},
             Fixed{pass});
    };
    if (looks_back) {
      run(Pass::look_back);
      links.swap(next_links);
    } else {
      run(Pass::totals);
      sum_counts_before(call, links);
      run(Pass::carried);
    }
  }
}

}  // namespace

void sort_by_sweeps(const Call& call, Sorting& sorting, RadixKey key) {
  constexpr int64_t most_for_32_bits = (1 << 30) - (1 << 16);  // a tile is filled up
  sorting.from->size() <= most_for_32_bits ? sweep_all<uint32_t>(call, sorting, key)
                                           : sweep_all<uint64_t>(call, sorting, key);
}

}  // namespace knap::library
