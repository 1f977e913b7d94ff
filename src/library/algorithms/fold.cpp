#include "library/algorithms/fold.hpp"

namespace knap::library {

Element Fold::empty_total() const {
  if (initial_ == InitialValue::identity) return {detail::copy(start_)};
  return {detail::copy(start_), detail::ref_of(false)};
}

// The operator is never given a missing value, because it may use its operands as indices.
Element Fold::combined(const Element& a, const Element& b) const {
  if (!a.is_kept && !b.is_kept) return {combine(op_, a.value, b.value)};
  const auto flagged = [](const Element& each) {
    return detail::joined({each.value, {each.is_kept.value_or(detail::ref_of(true))}});
  };
  Scalars total = combine(skipping_absent(op_), flagged(a), flagged(b));
  const ScalarRef is_present = total.back();
  total.pop_back();
  return {total, a.is_kept && b.is_kept ? std::optional(is_present) : std::nullopt};
}

void Fold::add(const Element& total, const Element& more) const {
  const Element sum = combined(total, more);
  detail::assign_each(total.value, sum.value);
  if (total.is_kept) detail::assign(*total.is_kept, sum.is_kept.value_or(detail::ref_of(true)));
}

Element Fold::tree(std::span<const Element> elements) const {
  if (elements.size() > 1) {
    const Element low = tree(elements.first(elements.size() / 2));
    return combined(low, tree(elements.subspan(elements.size() / 2)));
  }
  const auto& [value, is_kept] = elements[0];
  if (!is_kept || initial_ != InitialValue::identity) return elements[0];
  return {select_each(as<bool>(*is_kept), value, start_)};
}

Element Fold::across_group(const Element& mine) const {
  if (!mine.is_kept) return {detail::reduce_items(mine.value, op_)};
  Scalars total =
      detail::reduce_items(detail::joined({mine.value, {*mine.is_kept}}), skipping_absent(op_));
  const ScalarRef is_present = total.back();
  total.pop_back();
  return {total, is_present};
}

Element Fold::range(const Array& in, const Tiling& tiling, const Index& begin, const Index& end,
                    bool commutes) const {
  const Element total = empty_total();
  each_tile(in, tiling, begin, end, [&](const Elements& all) {
    const Element mine = tree(all);
    add(total, commutes ? mine : across_group(mine));
  });
  return commutes ? across_group(total) : total;
}

Scalars Fold::finished(const Element& total) const {
  if (initial_ == InitialValue::start) return combined({start_}, total).value;
  return total.is_kept ? detail::joined({total.value, {*total.is_kept}}) : total.value;
}

Reduction::Partials Reduction::partials(int64_t count) const {
  const HostArray totals = call.allocate(start.layout, count);
  if (initial == InitialValue::identity) return {totals, totals, initial};
  const HostArray flags = call.allocate(detail::layout_of<bool>(), count);
  return {zipped(totals, flags, call.options), masked(totals, flags, call.options),
          InitialValue::none};
}

}  // namespace knap::library
