// A stable radix sort, lowest digit first, for a device without subgroups or for a CPU. Each item
// counts the digits of one chunk, and when the counts have been scanned, moves its elements.
#include <numeric>

#include "library/plan.hpp"
#include "library/sort.hpp"

namespace knap::library {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

auto chunk_of(const Index& size, const Index& length) {
  return range(item_id() * length, min((item_id() + 1) * length, size));
}

void count_digits(const Array& from, const Array& counts, const Index& size, const Index& length,
                  const Index& shift, RadixKey key) {
  const Local<int> mine(digits);
  for (auto& each : mine) each = 0;
  for (const auto& i : chunk_of(size, length))
    mine[digit_of(from.load(i)[0], key, cast<int>(shift), digits)] += 1;
  for (const auto& digit : range(digits))
    counts.at<int64_t>(digit * item_count() + item_id()) = mine[digit];
}

void move_by_digit(const Array& from, const Array& to, const Array& starts, const Index& size,
                   const Index& length, const Index& shift, RadixKey key) {
  const Local<int64_t> next(digits);
  for (const auto& digit : range(digits))
    next[digit] = starts.at<int64_t>(digit * item_count() + item_id());
  for (const auto& i : chunk_of(size, length)) {
    const Any element = from.load(i);
    const Index place = next[digit_of(element[0], key, cast<int>(shift), digits)]++;
    to.store(place, element);
    to.prefetch(place, 96);  // a CPU's own prefetcher follows far fewer than 256 runs
  }
}

/// Sorts the elements of one top digit by their other digits, going to and fro between the arrays.
void sort_bucket(const Array& from, const Array& to, const Array& starts, const Index& size,
                 const Index& chunks, RadixKey key, int pass_bits) {
  const int passes = (ir::bits_of(key.type) - digit_bits) / pass_bits;
  const int values = 1 << pass_bits;
  const Index begin = starts.at<int64_t>(item_id() * chunks);
  const Index end = select(
      item_id() < digits - 1, [&] { return Index(starts.at<int64_t>((item_id() + 1) * chunks)); },
      size);
  const Local<int, 2> next(passes, values);
  const auto counter = [&](int pass, const Any& element) -> decltype(auto) {
    return next(pass, digit_of(element[0], key, pass * pass_bits, values));
  };
  for (auto& each : next.reshape(passes * values)) each = 0;
  // With a copy in each array, both are in the cache, and the first pass can start from either.
  for (const auto& i : range(begin, end)) {
    const Any element = from.load(i);
    to.store(i, element);
    for (int pass = 0; pass < passes; ++pass) counter(pass, element) += 1;
  }
  for (int pass = 0; pass < passes; ++pass) {
    const bool goes_forth = (passes - pass) % 2 == 1;
    Var<int> before;
    for (auto& each : next.row(pass)) before += std::exchange(each, Var<int>(before));
    for (const auto& i : range(begin, end)) {
      const Any element = (goes_forth ? from : to).load(i);
      (goes_forth ? to : from).store(begin + counter(pass, element)++, element);
    }
  }
}

/// Whether the top digit cuts the keys into parts small enough to share out evenly.
bool splits_evenly(const Call& call, const HostArray& starts, int64_t chunks, int64_t size) {
  std::vector<int64_t> edges =
      Span<const int64_t>(starts->window).slice(0, starts->size(), chunks).download(call.how);
  edges.push_back(size);
  std::adjacent_difference(edges.begin(), edges.end(), edges.begin());
  return std::ranges::max(edges) <= std::min<int64_t>(size / 32, INT32_MAX);
}

}  // namespace

void sort_by_chunks(const Call& call, Sorting& sorting, RadixKey key) {
  const int64_t size = sorting.from->size();
  const int64_t length =
      std::clamp<int64_t>(divide_up(size, call.is_on_gpu() ? 1 << 16 : 64), 1 << 14, 1 << 30);
  const int64_t chunks = divide_up(size, length);
  const HostArray counts = call.allocate(detail::layout_of<int64_t>(), chunks * digits);
  const auto count = [&](int64_t shift) {
    launch(call, {"count_digits", one_by_one(call, chunks)}, count_digits, In{sorting.from},
           Out{counts}, size, length, shift, Fixed{key});
    sum_counts_before(call, counts);
  };
  const auto move = [&](int64_t shift) {
    launch(call, {"move_by_digit", one_by_one(call, chunks)}, move_by_digit, In{sorting.from},
           Out{sorting.to}, In{counts}, size, length, shift, Fixed{key});
    sorting.turn();
  };
  // On a CPU, going by the top digit first leaves parts that the other passes find in the cache.
  const int top = ir::bits_of(key.type) - digit_bits;
  if (!call.is_on_gpu() && chunks > 1 && top > 0) {
    count(top);
    if (splits_evenly(call, counts, chunks, size)) {
      move(top);
      const int pass_bits = top == 24 && size >= 1 << 22 ? 12 : digit_bits;
      launch(call, {"sort_bucket", one_by_one(call, digits)}, sort_bucket, Out{sorting.from},
             Out{sorting.to}, In{counts}, size, chunks, Fixed{key}, Fixed{pass_bits});
      return sorting.turn();
    }
  }
  for (int shift = 0; shift <= top; shift += digit_bits) {
    count(shift);
    move(shift);
  }
}

}  // namespace knap::library
