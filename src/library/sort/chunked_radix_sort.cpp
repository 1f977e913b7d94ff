// A stable radix sort for a CPU. In a pass, each item counts the digits of one chunk, and moves its
// elements once the counts have been scanned.
//
// A large array of wide keys gets one such pass, whose "digits" are buckets that were fitted to a
// sample, and then each bucket is sorted in a core's cache. If one bucket would hold too many keys,
// or the keys are narrow, there is a pass for each byte instead.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

Var<uint64_t> wide_key(const Scalars& element, RadixKey key) {
  return as<uint64_t>(detail::copy(sort_key(element[0], key.type, key.descending), Scalar::u64));
}

/// The range of the sampled keys is cut into equal cells, and a table gives each cell's bucket.
/// `scale` has the lowest key and the shift.
class BucketTable {
 public:
  BucketTable(const Array& scale, const Array& table, RadixKey key)
      : table_(table),
        key_(key),
        lowest_(scale.at<uint64_t>(0)),
        shift_(cast<int>(scale.at<uint64_t>(1))) {}

  Index cell_of(const Scalars& element) const {
    const Var<uint64_t> cell = (max(wide_key(element, key_), lowest_) - lowest_) >> shift_;
    return cast<int64_t>(min(cell, (uint64_t{1} << radix_cell_bits(target(), key_.type)) - 1));
  }
  Var<int> bucket_of(const Scalars& element) const { return table_.at<uint8_t>(cell_of(element)); }

 private:
  const Array& table_;
  const RadixKey key_;
  const Var<uint64_t> lowest_;
  const Var<int> shift_;
};

void fit_buckets(const Array& from, const Array& scale, const Array& table, const Index& size,
                 RadixKey key) {
  const Index samples = min(size / 16, 1 << 14);
  const auto sample = [&](const Index& k) {
    const Index stride = size / samples;  // the jitter avoids any period of the data
    return from.load(k * stride + (k * 40503 >> 4) % stride);
  };
  Var<uint64_t> lowest = UINT64_MAX;
  Var<uint64_t> highest;
  for (const auto& k : range(samples)) {
    const Var<uint64_t> each = wide_key(sample(k), key);
    lowest = min(lowest, each);
    highest = max(highest, each);
  }
  scale.at<uint64_t>(0) = lowest;
  scale.at<uint64_t>(1) = cast<uint64_t>(
      max(64 - countl_zero(highest - lowest) - radix_cell_bits(target(), key.type), 0));
  const BucketTable map(scale, table, key);
  const Shared<uint16_t> counts(1 << radix_cell_bits(target(), key.type));
  for (auto& each : counts) each = uint16_t{0};
  for (const auto& k : range(samples)) counts[map.cell_of(sample(k))] += 1;
  const Index per_sample = (int64_t{digits} << 32) / (samples + 1);
  Index before;
  for (const auto& cell : range(counts.size())) {
    table.at<uint8_t>(cell) = cast<uint8_t>(before >> 32);
    before += counts[cell] * per_sample;
  }
}

/// What a pass sorts by: the bucket, or else the byte at `shift`.
struct Pass {
  auto add_to(KernelPlan& plan) const {
    return [scale = plan.add(In{scale}), table = plan.add(In{table}),
            shift = plan.add(shift.value_or(0)), by_bucket = plan.add(CompileTime{!shift}),
            key = plan.add(CompileTime{key})]() -> DigitOf {
      if (!by_bucket())
        return [key = key(), shift = cast<int>(shift())](const Scalars& element) {
          return digit_of(element[0], key, shift, digits);
        };
      const auto owned = std::make_shared<Array>(table());
      return [owned, map = BucketTable(scale(), *owned, key())](const Scalars& element) {
        return map.bucket_of(element);
      };
    };
  }

  using DigitOf = std::function<Var<int>(const Scalars&)>;

  HostArray scale;
  HostArray table;
  std::optional<int64_t> shift;
  RadixKey key;
};

/// The host does not wait for the choice of passes. A pass that is not needed gets a size of 0.
auto chunk_of(const Array& size, const Index& length) {
  return range(item_id() * length, min((item_id() + 1) * length, size.at<int64_t>(0)));
}

/// Also finds, for each chunk, the bits in which any key differs from the array's first.
void count_digits(const Array& from, const Array& counts, const Array& varying, const Array& size,
                  const Index& length, const Pass::DigitOf& digit_in, RadixKey key) {
  if_(size.at<int64_t>(0) == 0, [] { return_(); });  // `from` may hold nothing yet
  const Local<int> mine(digits);
  for (auto& each : mine) each = 0;
  const Var<uint64_t> first = wide_key(from.load(0), key);
  Var<uint64_t> differences;
  for (const auto& i : chunk_of(size, length)) {
    const Scalars element = from.load(i);
    mine[digit_in(element)] += 1;
    differences |= wide_key(element, key) ^ first;
  }
  varying.at<uint64_t>(item_id()) = differences;
  for (const auto& digit : range(digits))
    counts.at<int64_t>(digit * item_count() + item_id()) = mine[digit];
}

void move_by_digit(const Array& from, const Array& to, const Array& starts, const Array& size,
                   const Index& length, const Pass::DigitOf& digit_in) {
  const Local<int64_t> next(digits);
  for (const auto& digit : range(digits))
    next[digit] = starts.at<int64_t>(digit * item_count() + item_id());
  for (const auto& i : chunk_of(size, length)) {
    const Scalars element = from.load(i);
    const Index position = next[digit_in(element)]++;
    to.store(position, element);
    to.prefetch(position, 96);  // a CPU's own prefetcher follows far fewer than 256 runs
  }
}

/// `sizes` has one for the pass by bucket, and one for each two bytes of the key, whose passes
/// together leave the elements in the array where they began. `bounds` gets each bucket's start.
void choose_passes(const Array& starts, const Array& varying, const Array& sizes,
                   const Array& bounds, const Index& size, const Index& chunks) {
  const auto start_of = [&](const Index& digit) {
    return select(digit < digits, [&] { return Index(starts.at<int64_t>(digit * chunks)); }, size);
  };
  Index largest;
  for (const auto& digit : range(digits))
    largest = max(largest, start_of(digit + 1) - start_of(digit));
  const Var<bool> is_even = largest <= min(size / 10, 1 << 29);
  for (const auto& digit : range(digits + 1))
    bounds.at<int64_t>(digit) = select(is_even, start_of(digit), 0);
  Var<uint64_t> differences;
  for (const auto& chunk : range(chunks)) differences |= varying.at<uint64_t>(chunk);
  sizes.at<int64_t>(0) = select(is_even, size, 0);
  for (int pair = 0; pair < 4; ++pair)
    sizes.at<int64_t>(1 + pair) =
        select(!is_even && (differences >> (16 * pair) & 0xFFFFU) != 0U, size, 0);
}

}  // namespace

void chunked_radix_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key) {
  const int64_t size = buffers.from->size();
  const bool is_wide = ir::bits_of(key.type) > 16;
  const Layout& word = detail::layout_of<int64_t>();
  if (is_wide && size <= cached_sort_policy(call.target()))
    return sort_in_cache(call, buffers, nullptr, key);

  const int64_t length = radix_chunk_policy(call.target(), size);
  const int64_t chunks = divide_up(size, length);
  const HostArray counts = call.allocate(word, chunks * digits);
  const HostArray varying = call.allocate(detail::layout_of<uint64_t>(), chunks);
  const HostArray sizes = call.allocate(word, 5);
  detail::fill_array(sizes, &size, call.options);
  Pass pass{call.allocate(detail::layout_of<uint64_t>(), 2),
            call.allocate(detail::layout_of<uint8_t>(),
                          is_wide ? 1 << radix_cell_bits(call.target(), key.type) : 1),
            std::nullopt, key};
  const auto own_size = [&] {
    return In{part_of(call, sizes, pass.shift ? 1 + *pass.shift / 16 : 0, 1)};
  };
  const auto count = [&] {
    launch(call, {"count_digits", scalar_launch(call, chunks)}, count_digits, In{buffers.from},
           Out{counts}, Out{varying}, own_size(), length, pass, CompileTime{key});
    exclusive_sum(call, counts);
  };
  const auto move = [&] {
    launch(call, {"move_by_digit", scalar_launch(call, chunks)}, move_by_digit, In{buffers.from},
           Out{buffers.to}, In{counts}, own_size(), length, pass);
    buffers.swap();
  };
  if (is_wide) {
    const HostArray bounds = call.allocate(word, digits + 1);
    launch(call, {"fit_buckets", scalar_launch(call, 1)}, fit_buckets, In{buffers.from},
           Out{pass.scale}, Out{pass.table}, size, CompileTime{key});
    count();
    launch(call, {"choose_passes", scalar_launch(call, 1)}, choose_passes, In{counts}, In{varying},
           Out{sizes}, Out{bounds}, size, chunks);
    move();
    sort_in_cache(call, buffers, bounds, key);
  }
  for (int shift = 0; shift < ir::bits_of(key.type); shift += digit_bits) {
    pass.shift = shift;
    count();
    move();
  }
}

}  // namespace knap::library
