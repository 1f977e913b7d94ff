// A stable least-significant-digit radix sort for a CPU. Each
// item counts the digits of one chunk, and moves its elements once the counts have been scanned.
#include "library/graph/kernel_plan.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;

Index only_element_of(const Array& size) { return as<int64_t>(size.load(0)[0]); }

auto chunk_of(const Array& size, const Index& length) {
  return range(item_id() * length, min((item_id() + 1) * length, only_element_of(size)));
}

void count_digits(const Array& from, const Array& counts, const Array& size, const Index& length,
                  const Index& shift, RadixKey key) {
  const Local<int> mine(digits);
  for (auto& each : mine) each = 0;
  for (const auto& i : chunk_of(size, length))
    mine[digit_of(from.load(i)[0], key, cast<int>(shift), digits)] += 1;
  for (const auto& digit : range(digits))
    counts.at<int64_t>(digit * item_count() + item_id()) = mine[digit];
}

void move_by_digit(const Array& from, const Array& to, const Array& starts, const Array& size,
                   const Index& length, const Index& shift, RadixKey key) {
  const Local<int64_t> next(digits);
  for (const auto& digit : range(digits))
    next[digit] = starts.at<int64_t>(digit * item_count() + item_id());
  for (const auto& i : chunk_of(size, length)) {
    const Scalars element = from.load(i);
    const Index position = next[digit_of(element[0], key, cast<int>(shift), digits)]++;
    to.store(position, element);
    to.prefetch(position, 96);  // a CPU's own prefetcher follows far fewer than 256 runs
  }
}

std::pair<Index, Index> bucket_of(const Index& digit, const Array& starts, const Index& size,
                                  const Index& chunks) {
  const auto start_of_next = [&] { return Index(starts.at<int64_t>((digit + 1) * chunks)); };
  return {starts.at<int64_t>(digit * chunks), select(digit < digits - 1, start_of_next, size)};
}

/// Chooses between sorting by the top digit first and by the lowest digit first. The top digit is
/// used if its buckets are small enough to share out evenly. The method that is not chosen gets a
/// size of 0, so the host need not wait for the choice.
void choose_a_way(const Array& starts, const Array& sizes, const Index& size, const Index& chunks) {
  Index largest;
  for (const auto& digit : range(digits)) {
    const auto [begin, end] = bucket_of(digit, starts, size, chunks);
    largest = max(largest, end - begin);
  }
  sizes.at<int64_t>(select(largest <= min(size / 32, INT32_MAX), 0, 1)) = 0;
}

/// Sorts one bucket of the top digit by the other digits, alternating between the two arrays.
void sort_bucket(const Array& from, const Array& to, const Array& starts, const Array& size,
                 const Index& chunks, RadixKey key, int pass_bits) {
  const int passes = (ir::bits_of(key.type) - digit_bits) / pass_bits;
  const int values = 1 << pass_bits;
  if_(only_element_of(size) == 0, [] { return_(); });
  const auto [begin, end] = bucket_of(item_id(), starts, only_element_of(size), chunks);
  const Local<int, 2> next(passes, values);
  const auto counter = [&](int pass, const Scalars& element) -> decltype(auto) {
    return next(pass, digit_of(element[0], key, pass * pass_bits, values));
  };
  for (auto& each : next.reshape(passes * values)) each = 0;
  // Copying the bucket brings both arrays into the cache, and lets the first pass read either.
  for (const auto& i : range(begin, end)) {
    const Scalars element = from.load(i);
    to.store(i, element);
    for (int pass = 0; pass < passes; ++pass) counter(pass, element) += 1;
  }
  for (int pass = 0; pass < passes; ++pass) {
    const bool goes_forth = (passes - pass) % 2 == 1;
    Var<int> before;
    for (auto& each : next.row(pass)) before += std::exchange(each, Var<int>(before));
    for (const auto& i : range(begin, end)) {
      const Scalars element = (goes_forth ? from : to).load(i);
      (goes_forth ? to : from).store(begin + counter(pass, element)++, element);
    }
  }
}

}  // namespace

void chunked_radix_sort(const ArrayCall& call, DoubleBuffer& buffers, RadixKey key) {
  const int64_t size = buffers.from->size();
  const int64_t length = radix_chunk_policy(size);
  const int64_t chunks = divide_up(size, length);
  const HostArray counts = call.allocate(detail::layout_of<int64_t>(), chunks * digits);
  const HostArray sizes = call.allocate(detail::layout_of<int64_t>(), 2);
  detail::fill_array(sizes, &size, call.options);
  const HostArray lowest_first = detail::sliced(sizes, 0, 1, 1, call.options);
  const HostArray top_first = detail::sliced(sizes, 1, 2, 1, call.options);
  const auto count = [&](const HostArray& way, int64_t shift) {
    launch(call, {"count_digits", scalar_launch(call, chunks)}, count_digits, In{buffers.from},
           Out{counts}, In{way}, length, shift, CompileTime{key});
    exclusive_sum(call, counts);
  };
  const auto move = [&](const HostArray& way, int64_t shift) {
    launch(call, {"move_by_digit", scalar_launch(call, chunks)}, move_by_digit, In{buffers.from},
           Out{buffers.to}, In{counts}, In{way}, length, shift, CompileTime{key});
    buffers.swap();
  };
  // Sorting by the top digit first leaves buckets that stay in the cache for the other
  // passes. Both methods swap the buffers an even number of times.
  const int top = ir::bits_of(key.type) - digit_bits;
  if (chunks > 2 && top > 0) {
    count(top_first, top);
    launch(call, {"choose_a_way", scalar_launch(call, 1)}, choose_a_way, In{counts}, Out{sizes},
           size, chunks);
    move(top_first, top);
    const int pass_bits = top == 24 && size >= 1 << 22 ? 12 : digit_bits;
    launch(call, {"sort_bucket", scalar_launch(call, digits)}, sort_bucket, Out{buffers.from},
           Out{buffers.to}, In{counts}, In{top_first}, chunks, CompileTime{key},
           CompileTime{pass_bits});
    buffers.swap();
  }
  for (int shift = 0; shift <= top; shift += digit_bits) {
    count(lowest_first, shift);
    move(lowest_first, shift);
  }
}

}  // namespace knap::library
