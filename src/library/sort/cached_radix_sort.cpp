// How one core sorts a bucket that fits its cache. Radix passes order the keys by the highest bits
// in which they differ, which for most data leaves few ties, and an insertion sort finishes.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

constexpr int widest_digit = 12;

template <class Key>
class CachedSort {
 public:
  CachedSort(const Array& from, const Array& to, const Index& begin, const Index& end, RadixKey key)
      : from_(from), to_(to), begin_(begin), end_(end), key_(key) {}

  void sort() {
    copy_and_survey();
    if_(differences_ == 0U, [] { return_(); });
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
             sort_by_bits(first, top, widest);
             is_sorted = first == bottom || finishes_by_insertion();
             first = bottom;
           });
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);

  Var<Key> key_of(const Scalars& element) const { return key_.of<Key>(element[0]); }

  /// The copy brings both arrays into the cache.
  void copy_and_survey() {
    const Var<Key> first = key_of(from_.load(begin_));
    for (const auto& i : range(begin_, end_)) {
      const Scalars element = from_.load(i);
      to_.store(i, element);
      const Var<Key> each = key_of(element);
      lowest_ = min(lowest_, each);
      highest_ = max(highest_, each);
      differences_ |= each ^ first;
    }
  }

  /// Sorts `to` by the bits in [first, end) of each key less the lowest, in rounds of two passes.
  void sort_by_bits(const Var<int>& first, const Var<int>& end, const Var<int>& widest) const {
    const Var<int> passes = 2 * ((end - first + 2 * widest - 1) / (2 * widest));
    const Var<int> width = (end - first + passes - 1) / passes;
    const Var<Key> mask = (Var<Key>(1) << width) - 1U;
    const Local<int, 2> next(2, 1 << widest_digit);
    for (const auto& shift : range(first, end, 2 * width)) {
      const auto counter = [&](int pass, const Scalars& element) -> decltype(auto) {
        const Var<Key> rest = (key_of(element) - lowest_) >> shift;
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
  Var<Key> lowest_ = ~Key{0};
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
          item_count() > 1, [&] { return Index(starts.at<int64_t>(item_id() + k)); }, size * k);
    };
    sort_range(from, to, start(0), start(1), order);
  };
  launch(call, {"sort_bucket", scalar_launch(call, bounds->size() - 1)}, sort_bucket,
         Out{buffers.from}, Out{buffers.to}, In{bounds}, buffers.from->size(), CompileTime{key});
  buffers.swap();
}

}  // namespace knap::library
