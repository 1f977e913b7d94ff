// A stable radix sort, lowest digit first, for a device without subgroups or for a CPU. Each item
// counts the digits of one chunk, and when the counts have been scanned, moves its elements.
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
    to.store(next[digit_of(element[0], key, cast<int>(shift), digits)]++, element);
  }
}

}  // namespace

void sort_by_chunks(const Call& call, Sorting& sorting, RadixKey key) {
  const int64_t size = sorting.from->size();
  const int64_t length =
      std::clamp<int64_t>(divide_up(size, call.is_on_gpu() ? 1 << 16 : 64), 1 << 14, 1 << 30);
  const int64_t chunks = divide_up(size, length);
  const HostArray counts = call.allocate(detail::layout_of<int64_t>(), chunks * digits);
  for (int64_t shift = 0; shift < ir::bits_of(key.type); shift += digit_bits, sorting.turn()) {
    launch(call, {"count_digits", one_by_one(call, chunks)}, count_digits, In{sorting.from},
           Out{counts}, size, length, shift, Fixed{key});
    sum_counts_before(call, counts);
    launch(call, {"move_by_digit", one_by_one(call, chunks)}, move_by_digit, In{sorting.from},
           Out{sorting.to}, In{counts}, size, length, shift, Fixed{key});
  }
}

}  // namespace knap::library
