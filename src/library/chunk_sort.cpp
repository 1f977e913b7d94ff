// A stable radix sort, lowest digit first, for a device without subgroups or for a CPU. Each item
// counts the digits of one chunk, and when the counts have been scanned, moves its elements.

#include "library/sort.hpp"
#include "library/tiles.hpp"

namespace knap::library {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

auto chunk_of(const Index& number, const Index& size, const Index& length) {
  return range(number * length, min((number + 1) * length, size));
}

void count_digits(const Array& from, const Array& counts, const Index& size, const Index& length,
                  const Index& shift, RadixKey key) {
  const Local<int> mine(digits);
  for (auto& each : mine) each = 0;
  for (const auto& i : chunk_of(item_id(), size, length))
    mine[digit_of(from.load(i)[0], key, cast<int>(shift), digits)] += 1;
  for (const auto& digit : range(digits))
    counts.at<int64_t>(digit * item_count() + item_id()) = mine[digit];
}

void move_by_digit(const Array& from, const Array& to, const Array& starts, const Index& size,
                   const Index& length, const Index& shift, RadixKey key) {
  const Local<int64_t> next(digits);
  for (const auto& digit : range(digits))
    next[digit] = starts.at<int64_t>(digit * item_count() + item_id());
  for (const auto& i : chunk_of(item_id(), size, length)) {
    const Any element = from.load(i);
    to.store(next[digit_of(element[0], key, cast<int>(shift), digits)]++, element);
  }
}

/// For a CPU, whose group is one subgroup. Stores to 256 places at once would evict each other, so
/// each digit's elements gather in a line, which goes out by vectors when it is full.
void move_by_lines(const Array& from, const Array& to, const Array& starts, const Index& size,
                   const Index& length, const Index& shift, RadixKey key) {
  const int lanes = subgroup::size();
  const int line = std::max<int>(lanes, std::bit_floor<uint64_t>(128 / from.layout().size));
  const Scratch lines(detail::Space::shared, from.layout(), digits * line, "lines");
  const Local<int64_t> next(digits);
  const auto start_of = [&](const Var<int>& digit) {
    return Index(starts.at<int64_t>(digit * group_count() + group_id()));
  };
  const auto write_line = [&](const Var<int>& digit, const Index& first, const Var<int>& count) {
    const Var<int> skipped = cast<int>(clamp(start_of(digit) - first, 0, line));
    const auto write = [&](const Var<int>& i) {
      to.store(first + i, lines.load(digit * line + i));
    };
    subgroup::barrier();
    if_(skipped == 0 && count == line, [&] {
      for (int k = 0; k < line; k += lanes) write(subgroup::lane() + k);
    }).else_([&] {
      each_lane_below(max(count - skipped, 0), [&](const Var<int>& i) { write(skipped + i); });
    });
    subgroup::barrier();
  };
  for (const auto& digit : range(digits)) next[digit] = start_of(digit);
  for (const auto& i : chunk_of(group_id(), size, length)) {
    const Any element = from.load(i);
    const Var<int> digit = digit_of(element[0], key, cast<int>(shift), digits);
    const Index place = next[digit]++;
    const Var<int> in_line = cast<int>(place) & (line - 1);
    if_(subgroup::lane() == 0, [&] { lines.store(digit * line + in_line, element); });
    if_(in_line == line - 1, [&] { write_line(digit, place - in_line, line); });
  }
  for (const auto& digit : range(digits))
    write_line(digit, next[digit] & -line, cast<int>(next[digit]) & (line - 1));
}

}  // namespace

void sort_by_chunks(const Call& call, Sorting& sorting, RadixKey key) {
  const int64_t size = sorting.from->size();
  const int64_t length =
      std::clamp<int64_t>(divide_up(size, call.is_on_gpu() ? 1 << 16 : 128), 1 << 14, 1 << 30);
  const int64_t chunks = divide_up(size, length);
  const HostArray counts = call.allocate(detail::layout_of<int64_t>(), chunks * digits);
  for (int64_t shift = 0; shift < ir::bits_of(key.type); shift += digit_bits, sorting.turn()) {
    launch(call, {"count_digits", one_by_one(call, chunks)}, count_digits, In{sorting.from},
           Out{counts}, size, length, shift, Fixed{key});
    sum_counts_before(call, counts);
    launch(call,
           {"move_by_digit", call.is_on_gpu() ? detail::Shape(Items{chunks})
                                              : Groups{chunks, call.target().subgroup_size}},
           call.is_on_gpu() ? move_by_digit : move_by_lines, In{sorting.from}, Out{sorting.to},
           In{counts}, size, length, shift, Fixed{key});
  }
}

}  // namespace knap::library
