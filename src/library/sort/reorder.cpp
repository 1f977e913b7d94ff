// `argsort` and `shuffle`.
#include "library/sort/reorder.hpp"

#include "knap/detail/axes.hpp"
#include "knap/order.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/sort/sort.hpp"

namespace knap::library {
namespace {

/// Users rely on the order that a seed gives, so nothing about the permutation may change.
constexpr int feistel_rounds = 12;

Var<uint32_t> scrambled(const Var<uint32_t>& half, const Var<uint32_t>& key) {
  Var<uint32_t> bits = (half ^ key) * 0x9E3779B1U;
  bits ^= bits >> 15;
  return bits * 0x85EBCA77U;
}

/// A Feistel network permutes a rectangle of positions that is barely larger than the array, and is
/// applied again until the result is inside the array (Black and Rogaway, 2002).
Scalars shuffled_position(const Formula& f) {
  const Var<int> low_bits = cast<int>(f.size(1));
  const Var<uint32_t> height = cast<uint32_t>(f.size(2));
  Index position = f.index();
  Var<bool> is_outside = true;
  while_([&] { return is_outside; },
         [&] {
           const Var<uint32_t> mask = (1U << low_bits) - 1;
           Var<uint32_t> low = cast<uint32_t>(position) & mask;
           Var<uint32_t> high = cast<uint32_t>(position >> low_bits);
           for (int round = 0; round < feistel_rounds; round += 2) {
             const Index keys = f.size(3 + round / 2);
             low = (low + (scrambled(high, cast<uint32_t>(keys)) >> (32 - low_bits))) & mask;
             high += high_product(scrambled(low, cast<uint32_t>(keys >> 32)), height);
             high = min(high, high - height);
           }
           position = cast<int64_t>(high) << low_bits | cast<int64_t>(low);
           is_outside = position >= f.size(0);
         });
  return detail::scalars_of(position);
}

HostArray random_permutation(const ArrayCall& call, int64_t size, uint64_t seed) {
  // Halves of very few values would mix too slowly.
  constexpr int fewest_bits = 3;
  const int low_bits =
      std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(size))) / 2, fewest_bits);
  std::vector<int64_t> sizes{
      size, low_bits, std::max<int64_t>(divide_up(size, int64_t{1} << low_bits), 1 << fewest_bits)};
  // SplitMix64 makes the rounds' keys.
  for (int round = 0; round < feistel_rounds; round += 2) {
    uint64_t bits = seed += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    sizes.push_back(static_cast<int64_t>(bits ^ bits >> 31));
  }
  return formula_array(call, detail::layout_of<int64_t>(), size, shuffled_position,
                       {.sizes = std::move(sizes)});
}

}  // namespace

SortedCopy sorted_copy(const ArrayCall& call, const HostArray& keys, int64_t length,
                       const detail::Order& order) {
  const SourceLocation here = call.options;
  const int64_t size = keys->size();
  const SortedCopy copy{call.allocate(*keys->layout, size),
                        call.allocate(position_layout(length), size)};
  const HostArray places =
      flat(broadcast_to(positions(call, length), {size / length, length}, here), here);
  copy_elements(call, zipped(keys, length == size ? positions(call, size) : places, here),
                zipped(copy.keys, copy.origins, here));
  sort_equal_rows(call, copy.keys, copy.origins, length, order);
  return copy;
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

Results sorting_positions(const HostArray& a, const Order& order, const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const HostArray keys = call.dense(a);
  const Extents shape = extents_of(a->is_sparse ? keys : a);
  return write_result(call, to, {to.element}, shape, {}, [&](const HostArray& out) {
    copy_elements(call, sorted_copy(call, keys, shape[shape.rank - 1], order).origins, out);
  });
}

Results shuffle_rows(const HostArray& a, uint64_t seed, const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const HostArray in = a->span.rank == 1 ? call.dense(a) : call.readable(a);
  const HostArray order = random_permutation(call, in->span.extents[0], seed);
  return copy_result(call, to,
                     in->span.rank == 1 ? gathered_unchecked(in, order, call.options)
                                        : gathered_rows(in, call.evaluated(order), call.options));
}

}  // namespace knap::detail
