#include "library/fold.hpp"

namespace knap::library {

Fold::Element Fold::empty_total() const {
  if (seeding_ == Seeding::identity) return {detail::copy(start_)};
  return {detail::copy(start_), detail::place_of(false)};
}

// The operator is never given a value that is missing, since it may use one as an index.
Fold::Element Fold::combined(const Element& a, const Element& b) const {
  if (!a.is_kept && !b.is_kept) return {combine(op_, a.value, b.value)};
  const auto flagged = [](const Element& each) {
    return detail::joined({each.value, {each.is_kept.value_or(detail::place_of(true))}});
  };
  Any total = combine(skipping_absent(op_), flagged(a), flagged(b));
  const Place is_there = total.back();
  total.pop_back();
  return {total, a.is_kept && b.is_kept ? std::optional(is_there) : std::nullopt};
}

void Fold::add(const Element& total, const Element& more) const {
  const Element sum = combined(total, more);
  detail::assign_each(total.value, sum.value);
  if (total.is_kept) detail::assign(*total.is_kept, sum.is_kept.value_or(detail::place_of(true)));
}

Fold::Element Fold::tree(std::span<const Element> elements) const {
  if (elements.size() > 1) {
    const Element low = tree(elements.first(elements.size() / 2));
    return combined(low, tree(elements.subspan(elements.size() / 2)));
  }
  const auto& [value, is_kept] = elements[0];
  if (!is_kept || seeding_ != Seeding::identity) return elements[0];
  return {pick(as<bool>(*is_kept), value, start_)};
}

Fold::Element Fold::across_group(const Element& mine) const {
  if (!mine.is_kept) return {detail::reduce_items(mine.value, op_)};
  Any total =
      detail::reduce_items(detail::joined({mine.value, {*mine.is_kept}}), skipping_absent(op_));
  const Place is_there = total.back();
  total.pop_back();
  return {total, is_there};
}

Any Fold::finished(const Element& total) const {
  if (seeding_ == Seeding::start) return combined({start_}, total).value;
  return total.is_kept ? detail::joined({total.value, {*total.is_kept}}) : total.value;
}

Reduction::Partials Reduction::partials(int64_t count) const {
  const HostArray totals = call.allocate(start.layout, count);
  if (seeding == Seeding::identity) return {totals, totals, seeding};
  const HostArray flags = call.allocate(detail::layout_of<bool>(), count);
  return {zipped(totals, flags, call.how), masked(totals, flags, call.how), Seeding::none};
}

}  // namespace knap::library
