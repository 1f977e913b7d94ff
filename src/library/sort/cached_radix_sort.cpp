// How one core sorts a bucket that fits its cache. Radix passes order the keys by the highest bits
// in which they differ, which for most data leaves few ties, and an insertion sort finishes.
#include "library/graph/kernel_plan.hpp"
#include "library/group/tiles.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

constexpr int widest_digit = 12;

template <class Key>
class CachedSort {
 public:
  CachedSort(const Array& from, const Array& to, const Index& begin, const Index& end, RadixKey key)
      : from_(from), to_(to), begin_(begin), end_(end), key_(key) {}

  /// Every lane must call this, but after the survey only one works.
  void sort() {
    copy_and_survey();
    barrier();
    if_(local_id() == 0 && differences_ != 0U, [&] { sort_alone(); });
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);

  using KeyOf = std::function<Var<Key>(const Scalars&)>;

  Var<Key> key_of(const Scalars& element) const { return key_.of<Key>(element[0]); }
  Var<Key> flipped(const Scalars& element) const { return as<Key>(element[0]) ^ flip_; }

  void sort_alone() const {
    const Var<int> top = key_bits - countl_zero(highest_ - lowest_);
    const Var<int> bottom = countr_zero(differences_);
    // A table of counters should not be much longer than the bucket.
    const Var<int> size_bits = 64 - countl_zero(cast<uint64_t>(end_ - begin_));
    const Var<int> widest = clamp(size_bits - 2, 3, widest_digit);
    const Var<int> rounds = (size_bits + 2 + 2 * widest - 1) / (2 * widest);
    Var<int> first = max(bottom, top - 2 * widest * rounds);
    Var<bool> is_sorted = false;
    while_([&] { return !is_sorted; },
           [&] {
             const Var<Key> offset = offset_ - lowest_;
             const auto by_sum = [&] {
               sort_by_bits(first, top, widest,
                            [&](const Scalars& each) { return flipped(each) + offset; });
             };
             const auto by_key = [&] {
               sort_by_bits(first, top, widest,
                            [&](const Scalars& each) { return key_of(each) - lowest_; });
             };
             if (ir::is_float(key_.type)) {
               if_(is_linear_, by_sum).else_(by_key);
             } else {
               by_sum();
             }
             is_sorted = first == bottom || finishes_by_insertion();
             first = bottom;
           });
  }

  /// The copy brings both arrays into the cache.
  void copy_and_survey() {
    const Scalars start = from_.load(begin_);
    const Var<Key> first = key_of(start);
    // A negative float's key falls as its bits rise.
    const Var<bool> is_negative =
        ir::is_float(key_.type) ? as<Key>(start[0]) >> (key_bits - 1) != 0U : Var<bool>(false);
    flip_ = select(is_negative != key_.descending, ~Key{0}, Key{0});
    offset_ = first - flipped(start);
    Var<Key> lowest = first;
    Var<Key> highest = first;
    Var<Key> differences;
    Var<bool> is_linear = true;
    each_lane_below(cast<int>(end_ - begin_), [&](const Var<int>& i) {
      const Scalars element = from_.load(begin_ + i);
      to_.store(begin_ + i, element);
      const Var<Key> each = key_of(element);
      lowest = min(lowest, each);
      highest = max(highest, each);
      differences |= each ^ first;
      is_linear &= each == flipped(element) + offset_;
    });
    const auto across_lanes = [](const Var<Key>& own, auto op) {
      return assume_uniform(subgroup::reduce(own, op));
    };
    lowest_ = across_lanes(lowest, [](auto a, auto b) { return min(a, b); });
    highest_ = across_lanes(highest, [](auto a, auto b) { return max(a, b); });
    differences_ = across_lanes(differences, std::bit_or<>{});
    is_linear_ = subgroup::all(is_linear);
  }

  /// Sorts `to` by the bits in [first, end) of each key less the lowest, in rounds of two passes.
  void sort_by_bits(const Var<int>& first, const Var<int>& end, const Var<int>& widest,
                    const KeyOf& above_lowest) const {
    const Var<int> passes = 2 * ((end - first + 2 * widest - 1) / (2 * widest));
    const Var<int> width = (end - first + passes - 1) / passes;
    const Var<Key> mask = (Var<Key>(1) << width) - 1U;
    const Local<int, 2> next(2, 1 << widest_digit);
    for (const auto& shift : range(first, end, 2 * width)) {
      const auto counter = [&](int pass, const Scalars& element) -> decltype(auto) {
        const Var<Key> rest = above_lowest(element) >> shift;
        return next(pass, cast<int64_t>((pass == 0 ? rest : rest >> width) & mask));
      };
      for (const auto& digit : range(1 << width)) next(0, digit) = next(1, digit) = 0;
      for (const auto& i : range(begin_, end_)) {
        const Scalars element = to_.load(i);
        for (const int pass : {0, 1}) counter(pass, element) += 1;
      }
      for (const int pass : {0, 1}) {
        Var<int> before;
        for (const auto& digit : range(1 << width))
          before += std::exchange(next(pass, digit), Var<int>(before));
        for (const auto& i : range(begin_, end_)) {
          const Scalars element = (pass == 0 ? to_ : from_).load(i);
          (pass == 0 ? from_ : to_).store(begin_ + counter(pass, element)++, element);
        }
      }
    }
  }

  /// Gives up once it has made as many moves as a few passes would.
  Var<bool> finishes_by_insertion() const {
    Index budget = 2 * (end_ - begin_);
    Var<Key> largest;
    for (const auto& i : range(begin_, end_)) {
      const Scalars element = to_.load(i);
      const Var<Key> own = key_of(element);
      if_(own < largest, [&] {
        Index hole = i;
        while_([&] { return hole > begin_ && own < key_of(to_.load(hole - 1)); },
               [&] {
                 to_.store(hole, to_.load(hole - 1));
                 hole -= 1;
               });
        to_.store(hole, element);
        budget -= i - hole;
        if_(budget < 0, [] { break_(); });
      });
      largest = max(largest, own);
    }
    return budget >= 0;
  }

  const Array& from_;
  const Array& to_;
  const Index begin_;
  const Index end_;
  const RadixKey key_;
  /// If the keys are `is_linear_`, as all are but floats of both signs and NaNs, a key is the
  /// number's bits with `flip_` and `offset_` applied.
  Var<bool> is_linear_;
  Var<Key> flip_;
  Var<Key> offset_;
  Var<Key> lowest_;
  Var<Key> highest_;
  Var<Key> differences_;
};

void sort_range(const Array& from, const Array& to, const Index& begin, const Index& end,
                RadixKey key) {
  if_(begin == end, [] { return_(); });
  ir::size_of(key.type) == 8 ? CachedSort<uint64_t>(from, to, begin, end, key).sort()
                             : CachedSort<uint32_t>(from, to, begin, end, key).sort();
}

}  // namespace

void sort_in_cache(const ArrayCall& call, DoubleBuffer& buffers, const HostArray& given_bounds,
                   RadixKey key) {
  // One kernel serves both uses, and ignores the bounds if it is the only item.
  const HostArray bounds =
      given_bounds != nullptr ? given_bounds : call.allocate(detail::layout_of<int64_t>(), 2);
  const auto sort_bucket = [](const Array& from, const Array& to, const Array& starts,
                              const Index& size, RadixKey order) {
    const auto start = [&](int k) {
      return select(
          group_count() > 1, [&] { return Index(starts.at<int64_t>(group_id() + k)); }, size * k);
    };
    sort_range(from, to, start(0), start(1), order);
  };
  launch(call, {"sort_bucket", Groups{bounds->size() - 1, call.target().subgroup_size}},
         sort_bucket, Out{buffers.from}, Out{buffers.to}, In{bounds}, buffers.from->size(),
         CompileTime{key});
  buffers.swap();
}

}  // namespace knap::library
