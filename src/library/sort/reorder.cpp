// `argsort` and `shuffle`.
#include "library/sort/reorder.hpp"

#include "knap/order.hpp"
#include "library/algorithms/axes.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/results.hpp"
#include "library/sort/sort.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

/// Users rely on the order that a seed gives, so nothing about the permutation may change.
constexpr int feistel_rounds = 12;

Var<uint32_t> scrambled(const Var<uint32_t>& half, const Var<uint32_t>& key) {
  Var<uint32_t> bits = (half ^ key) * 0x9E3779B1U;
  bits ^= bits >> 15;
  return bits * 0x85EBCA77U;
}

/// A Feistel network, which permutes a rectangle of positions that is barely larger than the array.
void permute(const Formula& f, std::span<Index> positions) {
  const Var<int> low_bits = cast<int>(f.size(1));
  const Var<uint32_t> height = cast<uint32_t>(f.size(2));
  const Var<uint32_t> mask = (1U << low_bits) - 1;
  std::vector<std::array<Var<uint32_t>, 2>> halves;
  for (const Index& each : positions)
    halves.push_back({cast<uint32_t>(each) & mask, cast<uint32_t>(each >> low_bits)});
  for (int round = 0; round < feistel_rounds; round += 2) {
    const Index keys = f.size(3 + round / 2);
    for (auto& [low, high] : halves)
      low = (low + (scrambled(high, cast<uint32_t>(keys)) >> (32 - low_bits))) & mask;
    for (auto& [low, high] : halves) {
      high += high_product(scrambled(low, cast<uint32_t>(keys >> 32)), height);
      high = min(high, high - height);
    }
  }
  for (size_t k = 0; const auto& [low, high] : halves)
    positions[k++] = cast<int64_t>(high) << low_bits | cast<int64_t>(low);
}

/// The network is applied until the result is inside the array (Black and Rogaway, 2002). An
/// element is as many neighbouring positions as the constant says.
Scalars shuffled_positions(const Formula& f) {
  const int count = f.constant(0);
  std::vector<Index> positions;
  for (int k = 0; k < count; ++k) positions.push_back(min(f.index() * count + k, f.size(0) - 1));
  permute(f, positions);
  Scalars all;
  for (Index& each : positions) {
    while_([&] { return each >= f.size(0); }, [&] { permute(f, {&each, 1}); });
    all.push_back(each.knap_ref());
  }
  return all;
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
  if (call.is_on_gpu())
    return formula_array(call, detail::layout_of<int64_t>(), size, shuffled_positions,
                         {{}, std::move(sizes), {1}});
  // Each step waits for the one before, so a CPU needs several positions to work on at once.
  constexpr int together = 4;
  const Layout& position = position_layout(size);
  const Layout& several = layout_for(std::vector(together, position.fields[0].type));
  UntypedSpan stored =
      call.evaluated(formula_array(call, several, divide_up(size, together), shuffled_positions,
                                   {{}, std::move(sizes), {together}}))
          ->span;
  stored.element_size = position.size;
  stored.extents[0] = size;
  return span_of(stored, position);
}

Results positions_by_rows(const HostArray& a, const detail::Order& order, const Destination& to) {
  const ArrayCall call({a, to.out}, to.options);
  const HostArray keys = call.dense(a);
  const tape::ModeScope detached(tape::Mode::detached);

  const Extents shape = extents_of(a->is_sparse ? keys : a);
  return write_result(call, to, {to.element}, shape, {}, [&](const HostArray& out) {
    const int64_t size = keys->size();
    if (shape.rank > 1)
      return copy_elements(call, sorted_copy(call, keys, shape[shape.rank - 1], order).origins,
                           out);
    sort_into(call, keys, converted(positions(call, size), position_layout(size), call.options),
              call.allocate(*keys->layout, size), out, order);
  });
}

}  // namespace

SortedCopy sorted_copy(const ArrayCall& call, const HostArray& keys, int64_t length,
                       const detail::Order& order) {
  const SourceLocation here = call.options;
  const int64_t size = keys->size();
  const SortedCopy copy{call.allocate(*keys->layout, size),
                        call.allocate(position_layout(length), size)};
  if (length == size) {
    sort_into(call, keys, converted(positions(call, size), *copy.origins->layout, here), copy.keys,
              copy.origins, order);
    return copy;
  }
  const HostArray places =
      flat(broadcast_to(positions(call, length), {size / length, length}, here), here);
  copy_elements(call, zipped(keys, places, here), zipped(copy.keys, copy.origins, here));
  sort_equal_rows(call, copy.keys, copy.origins, length, order);
  return copy;
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

Results sorting_positions(const HostArray& a, int64_t axis, const Order& order,
                          const Destination& to) {
  return along_axis(a, axis, to, {to.element}, [&](const HostArray& rows, const Destination& into) {
    return positions_by_rows(rows, order, into);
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
