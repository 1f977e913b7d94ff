#include "library/group/segmented_tile.hpp"

#include "library/group/collectives.hpp"
#include "library/policies/balance_policies.hpp"

namespace knap::library {
namespace {

bool is_on_core() { return architecture_of(target()) == Architecture::cpu; }

Scalars without_flag(const Scalars& value) { return {value.begin(), value.end() - 1}; }

}  // namespace

SegmentedTile::SegmentedTile(const Layout& value, TilePolicy shape, const Var<int>& count, Apply op)
    : value_(value),
      shape_(shape),
      count_(count),
      op_(std::move(op)),
      values_(detail::Space::shared, value, shape.size(), "values"),
      heads_(detail::Space::shared, layout_for({small_shared_type(target(), Scalar::u8)}),
             shape.size(), "heads") {}

const Layout& SegmentedTile::status_layout(const Layout& value) {
  std::vector<Scalar> types = types_of(value);
  types.push_back(Scalar::boolean);
  return layout_for(types);
}

void SegmentedTile::store(const Var<int>& i, const Scalars& element) const {
  const bool has_flag = element.size() > value_.fields.size();
  values_.store(i, has_flag ? without_flag(element) : element);
  heads_.store(i, {has_flag ? element.back() : detail::ref_of(false)});
}

// The slots past the last element get copies of it, so that the operator sees only real values.
void SegmentedTile::load(const Array& in, const Index& first, const Index& size) const {
  const Index origin = min(first, size - 1);
  const Var<int> last = max(count_ - 1, 0);
  if (is_on_core()) {
    each_row(in, Tiling::for_core(shape_), origin, origin + last + 1,
             [&](const Var<int>& row, const Element& element) {
               store(row + subgroup::lane(), element.value);
             });
  } else {
    std::vector<Position> positions;
    for (int k = 0; k < shape_.per_item; ++k)
      positions.push_back({(origin + min(local_id() + k * shape_.items, last)).knap_ref()});
    for (int k = 0; const Element& each : in.read(positions))
      store(local_id() + k++ * shape_.items, each.value);
  }
  barrier();
}

void SegmentedTile::fill(const Scalars& value) const {
  each_in_tile(shape_, shape_.size(), [&](const Var<int>& i) { store(i, value); });
  barrier();
}

void SegmentedTile::mark_head(const Var<int>& i) const { heads_.store(i, {detail::ref_of(true)}); }

Scalars SegmentedTile::flagged(const Var<int>& i) const {
  return detail::joined({values_.load(i), {detail::copy(heads_.load(i)[0], Scalar::boolean)}});
}

void SegmentedTile::scan() { is_on_core() ? scan_by_rows() : scan_by_items(); }

// Each item takes consecutive elements. Their number is odd, which avoids bank conflicts.
void SegmentedTile::scan_by_items() {
  const Apply segmented = restarting(op_);
  const Var<int> first = local_id() * shape_.per_item;
  std::vector<Scalars> own;
  Var<uint32_t> heads;
  for (int k = 0; k < shape_.per_item; ++k) {
    own.push_back(flagged(first + k));
    heads |= select(as<bool>(own[k].back()), 1U << k, 0U);
    if (k > 0) own[k] = combine(segmented, own[k - 1], own[k]);
  }
  const Shared<int> first_head(1, "first_head");
  const Prefix prefix = across_items(own.back(), segmented);
  const Var<int> own_head = min(countr_zero(heads), shape_.per_item);
  const Var<int> continued = select(as<bool>(prefix.before.is_present), own_head, 0);
  for (int k = 0; k < shape_.per_item; ++k) {
    const Scalars value = without_flag(own[k]);
    values_.store(
        first + k,
        select_each(k < continued, combine(op_, without_flag(prefix.before.value), value), value));
  }
  const Var<bool> follows_head =
      as<bool>(prefix.before.is_present) & as<bool>(prefix.before.value.back());
  if_((!follows_head) & ((heads != 0U) | (local_id() == shape_.items - 1)),
      [&] { first_head[0] = first + own_head; });
  barrier();
  first_head_ = first_head[0];
}

void SegmentedTile::scan_by_rows() {
  const Apply segmented = restarting(op_);
  const int lanes = subgroup::size();
  const Scalars total = detail::copy(flagged(0));
  barrier();
  for (const auto& row : range(0, count_, lanes)) {
    const Scalars in_row = detail::scan_lanes(flagged(row + subgroup::lane()), segmented);
    const Maybe before_row = maybe(total, row > 0);
    const Scalars result = combine_present(segmented, before_row, in_row);
    values_.store(row + subgroup::lane(), without_flag(result));
    first_head_ += popcount(subgroup::ballot(!as<bool>(result.back())));
    detail::assign_each(total,
                        combine_present(segmented, before_row,
                                        shuffle_each(detail::Shuffle::index, in_row, lanes - 1)));
  }
  barrier();
}

void SegmentedTile::look_back(ScanPhase phase, const TileStatus& status, const Index& number) {
  const Scalars total =
      detail::joined({values_.load(max(count_ - 1, 0)), {(first_head_ < count_).knap_ref()}});
  const DecoupledLookback lookback(phase, status, number, total, restarting(op_), true);
  if (phase == ScanPhase::reduce) return;
  before_ = lookback.exclusive_prefix();
  before_->value.pop_back();
}

Scalars SegmentedTile::inclusive(const Var<int>& i) const {
  const Scalars own = values_.load(max(i, 0));
  if (!before_) return own;
  const Maybe before = maybe(before_->value, as<bool>(before_->is_present) & (i < first_head_));
  return select_each(i < 0, before.value, combine_present(op_, before, own));
}

Scalars SegmentedTile::exclusive(const Var<int>& i, const Scalars& start) const {
  const Var<bool> has_earlier =
      (i > 0) | (before_ ? as<bool>(before_->is_present) : Var<bool>(false));
  return select_each(as<bool>(flagged(i).back()) | !has_earlier, start,
                     combine(op_, start, inclusive(i - 1)));
}

}  // namespace knap::library
