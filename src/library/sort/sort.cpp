// What the sorts share.
#include "library/sort/sort.hpp"

#include "library/algorithms/scan.hpp"
#include "library/graph/output.hpp"
#include "library/group/lookback.hpp"
#include "library/sort/order.hpp"
#include "library/unlisted.hpp"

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

}  // namespace knap::library

namespace knap::detail {

using namespace library;

void sort_arrays(const HostArray& keys, const HostArray& values, const Order& order,
                 CallOptions options) {
  const ArrayCall call({keys, values}, options);
  const auto with = [&](const HostArray& first, const HostArray& rest) {
    return rest == nullptr ? first : zipped(first, rest, options);
  };
  const HostArray both = with(keys, values);
  checked_destination(both, *both->layout, options);
  const int64_t size = keys->size();
  if (size < 2) return;

  constexpr int64_t widest_to_move = 16;
  if (values != nullptr && values->layout->size > widest_to_move) {
    const HostArray origins = call.evaluated(
        converted(positions(call, size),
                  size <= UINT32_MAX ? layout_of<uint32_t>() : layout_of<int64_t>(), options));
    sort_arrays(keys, origins, order, options);
    copy_array(gathered_unchecked(values, origins, options), values, nullptr, options);
    return;
  }

  const Layout& key = *keys->layout;
  const bool is_number = !order.comes_before && keys->kind().is_memory && key.fields.size() == 1 &&
                         key.size == ir::size_of(key.fields[0].type);
  const HostArray own_keys =
      is_number ? array_of(keys->span, layout_for({ir::unsigned_of_size(key.size)}), true) : keys;
  const HostArray home = with(own_keys, values);
  DoubleBuffer buffers{home,
                       with(call.allocate(*own_keys->layout, size),
                            values == nullptr ? nullptr : call.allocate(*values->layout, size))};
  if (is_number) {
    const bool has_subgroups = call.is_on_gpu() && call.target().subgroup_size > 1;
    (has_subgroups ? onesweep_sort : chunked_radix_sort)(call, buffers,
                                                         {key.fields[0].type, order.descending});
  } else {
    const auto by_key = [&, compare = comparison_for(order)](const Scalars& two) {
      const auto second = two.begin() + std::ssize(two) / 2;
      const auto key_at = [&](auto first) {
        return listed_part({first, first + std::ssize(key.fields)}, key);
      };
      return combine(compare, key_at(two.begin()), key_at(second));
    };
    const auto comes_before = call.trace({home->layout, home->layout}, layout_of<bool>(), by_key);
    // A comparison that reads the arrays being sorted must see their original contents.
    if (may_clobber(home, {buffers.to, false, comes_before.get()}))
      buffers.from = call.evaluated(home);
    merge_sort(call, buffers, comes_before);
  }
  if (buffers.from != home) copy_elements(call, buffers.from, home);
}

}  // namespace knap::detail
