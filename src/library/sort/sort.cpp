// Chooses a sort, and holds what the sorts share.
#include "library/sort/sort.hpp"

#include "library/algorithms/scan.hpp"
#include "library/graph/formula.hpp"
#include "library/graph/output.hpp"
#include "library/group/lookback.hpp"
#include "library/sort/order.hpp"
#include "library/tape/moves.hpp"
#include "library/unlisted.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {

Var<int> digit_of(ScalarRef bits, RadixKey key, const Var<int>& shift, int digits) {
  const ScalarRef ordered = sort_key(bits, key.type, key.descending);
  const ScalarRef shifted =
      detail::apply(ScalarOp::shr, type_of(ordered), {ordered, shift.knap_ref()});
  return as<int>(detail::copy(shifted, Scalar::i32)) & (digits - 1);
}

void exclusive_sum(const ArrayCall& call, const HostArray& counts) {
  const uint64_t zero = 0;
  scan_into(call, counts, counts, &zero, call.trace({by_scalar(ScalarOp::add), counts->layout}));
}

HostArray allocate_like(const ArrayCall& call, const HostArray& elements, int64_t size) {
  if (elements->inputs.size() != 2) return call.allocate(*elements->layout, size);
  const auto part = [&](size_t i) { return call.allocate(*elements->inputs[i]->layout, size); };
  return zipped(part(0), part(1), call.options);
}

Comparison comparison_by_key(const ArrayCall& call, const Layout& key, const Layout& element,
                             const detail::Order& order) {
  Callable by_key = comparison_of(call, order, true);
  by_key.apply = [&key, compare = by_key.apply](const Scalars& two) {
    const auto key_at = [&](auto first) {
      return listed_part({first, first + std::ssize(key.fields)}, key);
    };
    return combine(compare, key_at(two.begin()), key_at(two.begin() + std::ssize(two) / 2));
  };
  // A trace is found by its type and the element's layout, which says nothing of where the key ends
  // unless it is one scalar.
  if (key.fields.size() > 1) by_key.type = nullptr;
  return call.trace(std::array{&element, &element}, by_key);
}

HostArray stored_positions(const ArrayCall& call, int64_t size) {
  return call.evaluated(converted(positions(call, size), position_layout(size), call.options));
}

void sort_by_positions(const ArrayCall& call, const HostArray& values,
                       const std::function<void(const HostArray&)>& sort) {
  const HostArray origins = stored_positions(call, values->size());
  sort(origins);
  detail::copy_array(gathered_unchecked(values, origins, call.options), values, nullptr,
                     call.options);
}

HostArray part_of(const ArrayCall& call, const HostArray& whole, int64_t first, int64_t count) {
  return detail::sliced(whole, first, first + count, 1, call.options);
}

namespace {

void sort_numbers(const ArrayCall& call, const HostArray& elements, RadixKey key) {
  const Target& target = call.target();
  const int64_t size = elements->size();
  if (!call.is_on_gpu()) {
    DoubleBuffer buffers{elements, allocate_like(call, elements, size)};
    chunked_radix_sort(call, buffers, key);
    if (buffers.from != elements) copy_elements(call, buffers.from, elements);
  } else if (const RadixPolicy one = group_sort_policy(target, *elements->layout);
             size <= one.tile.size()) {
    sort_in_one_group(call, elements, elements, key, one);
  } else if (const auto hybrid = hybrid_policy(target, *elements->layout, key.type, size)) {
    hybrid_sort(call, elements, key, *hybrid);
  } else {
    onesweep_sort(call, elements, key);
  }
}

/// A program cannot know the sizes at which the kernels change, so a rehearsal covers the smaller
/// ones.
void rehearse_smaller(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                      const detail::Order& order) {
  const auto start_of = [&](const HostArray& a, int64_t size) {
    return a == nullptr ? a : part_of(call, a, 0, size);
  };
  const auto* const above = std::ranges::lower_bound(sort_size_classes, keys->size());
  if (above != sort_size_classes.begin())
    detail::sort_arrays(start_of(keys, above[-1]), start_of(values, above[-1]), order,
                        call.options);
}

void sort_by_comparing(const ArrayCall& call, const HostArray& keys, const HostArray& values,
                       const detail::Order& order) {
  const Layout& key = *keys->layout;
  const int64_t size = keys->size();
  const HostArray home = values == nullptr ? keys : zipped(keys, values, call.options);
  DoubleBuffer buffers{
      home, values == nullptr ? call.allocate(key, size) : allocate_like(call, home, size)};
  const Comparison comes_before = comparison_by_key(call, key, *home->layout, order);
  // A comparison that reads the arrays being sorted must see their original contents.
  if (may_clobber(home, {buffers.to, false, comes_before.get()}))
    buffers.from = call.evaluated(home);
  const auto tiled = merge_policy(call.target(), *home->layout, comes_before->cost, size);
  tiled ? tiled_merge_sort(call, buffers, comes_before, *tiled)
        : merge_sort(call, buffers, comes_before);
  if (buffers.from != home) copy_elements(call, buffers.from, home);
}

bool is_one_number(const Layout& key) {
  return key.fields.size() == 1 && key.size == ir::size_of(key.fields[0].type);
}

Scalars bits_of_number(const Formula& f) {
  const Layout& number = f.layout_of(0);
  return {detail::reinterpret(f.own(0).value[0], ir::unsigned_of_size(number.size))};
}

}  // namespace

std::optional<RadixKey> radix_key_of(const HostArray& keys, const detail::Order& order) {
  const Layout& key = *keys->layout;
  if (order.comes_before || !keys->kind().is_memory || !is_one_number(key)) return std::nullopt;
  return RadixKey{key.fields[0].type, order.descending};
}

HostArray radix_elements(const ArrayCall& call, const HostArray& keys, const HostArray& values) {
  const Layout& word = layout_for({ir::unsigned_of_size(keys->layout->size)});
  return zipped_if_any(array_of(keys->span, word, true), values, call.options);
}

void sort_into(const ArrayCall& call, const HostArray& keys, const HostArray& values,
               const HostArray& sorted_keys, const HostArray& sorted_values,
               const detail::Order& order, std::optional<int> key_bits) {
  const SourceLocation here = call.options;
  const int64_t size = keys->size();
  if (size == 0) return;
  const std::optional<RadixKey> key = radix_key_of(sorted_keys, order);
  const bool is_direct = sorted_values->kind().is_memory && !may_clobber(sorted_values, {keys}) &&
                         !may_clobber(sorted_values, {values});
  if (call.is_on_gpu() && is_direct && !tape::is_followed(call, {keys, values, sorted_values}) &&
      key && key->type != Scalar::boolean && !is_too_wide_to_move(*values->layout)) {
    const Layout& word = layout_for({ir::unsigned_of_size(keys->layout->size)});
    const HostArray from =
        zipped(formula_array(call, word, size, bits_of_number, {{keys}}), values, here);
    const HostArray to = zipped(span_of(sorted_keys->span, word), sorted_values, here);
    if (const RadixPolicy one = group_sort_policy(call.target(), *from->layout);
        size <= one.tile.size())
      return sort_in_one_group(call, from, to, *key, one);
    if (key_bits) return sort_low_digits(call, from, to, *key, *key_bits);
  }
  const HostArray moved = is_direct && sorted_values->layout == values->layout
                              ? sorted_values
                              : call.allocate(*values->layout, size);
  copy_elements(call, zipped(keys, values, here), zipped(sorted_keys, moved, here));
  detail::sort_arrays(sorted_keys, moved, order, here);
  if (moved != sorted_values) copy_elements(call, moved, sorted_values);
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

void sort_arrays(const HostArray& keys, const HostArray& values, const Order& order,
                 CallOptions options) {
  const ArrayCall call({keys, values}, options);
  const HostArray both = zipped_if_any(keys, values, options);
  checked_destination(both, *both->layout, options);
  const int64_t size = keys->size();
  if (size < 2) return;
  if (tape::is_followed(call, {keys, values}))
    return tape::sort(call, keys, values, [&](const HostArray& copy, const HostArray& origins) {
      sort_arrays(copy, origins, order, options);
    });
  const tape::ModeScope detached(tape::Mode::detached);
  if (is_stand_in(*call.device)) rehearse_smaller(call, keys, values, order);

  if (values != nullptr && is_too_wide_to_move(*values->layout))
    return sort_by_positions(call, values, [&](const HostArray& origins) {
      sort_arrays(keys, origins, order, options);
    });

  const std::optional<RadixKey> key = radix_key_of(keys, order);
  if (!key) return sort_by_comparing(call, keys, values, order);
  sort_numbers(call, radix_elements(call, keys, values), *key);
}

}  // namespace knap::detail
