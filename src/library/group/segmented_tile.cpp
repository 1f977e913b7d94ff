#include "library/group/segmented_tile.hpp"

#include "library/group/collectives.hpp"

namespace knap::library {
namespace {

Scalars without_flag(const Scalars& value) { return {value.begin(), value.end() - 1}; }

}  // namespace

SegmentedTile::SegmentedTile(const Layout& value, TilePolicy shape, const Var<int>& count, Apply op)
    : value_(value),
      shape_(shape),
      count_(count),
      op_(std::move(op)),
      values_(detail::Space::shared, value, shape.size(), "values"),
      per_word_(runs_on_cores(target()) ? subgroup::size() : 32),
      heads_(shape.size() / per_word_ + 2, "heads") {
  const int words = shape.size() / per_word_ + 2;
  if (runs_on_cores(target())) {
    each_lane_below(words, [&](const Var<int>& word) { heads_[word] = 0; });
  } else {
    for (int k = 0; k < words; k += shape.items)
      if_(local_id() + k < words, [&] { heads_[local_id() + k] = 0; });
  }
  barrier();
}

const Layout& SegmentedTile::status_layout(const Layout& value) {
  std::vector<Scalar> types = types_of(value);
  types.push_back(Scalar::boolean);
  return layout_for(types);
}

void SegmentedTile::store(const Var<int>& row, const Scalars& element) const {
  const Var<int> i = row + local_id();
  const bool has_flag = element.size() > value_.fields.size();
  values_.store(i, has_flag ? without_flag(element) : element);
  if (!has_flag) return;
  const Var<uint64_t> flags = subgroup::ballot(as<bool>(element.back()));
  if (runs_on_cores(target())) {
    const Var<int> word = row >> std::countr_zero<unsigned>(per_word_);
    if_(subgroup::lane() == 0, [&] { heads_[word] = cast<uint32_t>(flags); });
  } else {
    if_(subgroup::lane() % 32 == 0,
        [&] { atomic_or(heads_[i >> 5], cast<uint32_t>(flags >> subgroup::lane()) << (i & 31)); });
  }
}

// The slots past the last element get later ones or copies of it, so that the operator sees only
// real values.
void SegmentedTile::load(const Array& in, const Index& first, const Index& size) const {
  const Index origin = min(first, size - 1);
  const Var<int> last = max(count_ - 1, 0);
  if (runs_on_cores(target())) {
    each_row(in, Tiling::for_core(shape_), origin, origin + last + 1,
             [&](const Var<int>& row, const Element& element) { store(row, element.value); });
    return barrier();
  }
  const auto read = [&](const std::vector<Var<int>>& offsets, bool /*is_whole*/) {
    std::vector<Position> positions;
    for (const Var<int>& i : offsets) positions.push_back({(origin + i).knap_ref()});
    return in.read(positions);
  };
  read_by_turns(shape_, origin + shape_.size() <= size, last, read,
                [&](const Var<int>& i, const Scalars& element) { store(i - local_id(), element); });
}

void SegmentedTile::fill(const Scalars& value) const {
  each_in_tile(shape_, shape_.size(), [&](const Var<int>& i) { values_.store(i, value); });
  barrier();
}

void SegmentedTile::mark_head(const Var<int>& i) const {
  Var<uint32_t>& word = heads_[i >> std::countr_zero<unsigned>(per_word_)];
  const Var<uint32_t> bit = 1U << (i & (per_word_ - 1));
  if (runs_on_cores(target())) {
    word |= bit;
  } else {
    atomic_or(word, bit);
  }
}

Var<bool> SegmentedTile::is_head(const Var<int>& i) const {
  return (heads_[i >> std::countr_zero<unsigned>(per_word_)] >> (i & (per_word_ - 1)) & 1U) != 0U;
}

void SegmentedTile::scan() {
  barrier();
  runs_on_cores(target()) ? scan_by_rows() : scan_by_items();
}

// Each item takes consecutive elements. Their number is odd, which avoids bank conflicts.
void SegmentedTile::scan_by_items() {
  const Var<int> first = local_id() * shape_.per_item;
  const Var<uint64_t> words =
      cast<uint64_t>(heads_[(first >> 5) + 1]) << 32 | cast<uint64_t>(heads_[first >> 5]);
  const Var<uint32_t> heads = cast<uint32_t>(words >> (first & 31)) & ((1U << shape_.per_item) - 1);
  std::vector<Scalars> own;
  for (int k = 0; k < shape_.per_item; ++k) {
    own.push_back(values_.load(first + k));
    if (k > 0)
      own[k] = select_each((heads & 1U << k) != 0U, own[k], combine(op_, own[k - 1], own[k]));
  }
  const Shared<int> first_head(1, "first_head");
  const Prefix prefix =
      across_items(detail::joined({own.back(), {(heads != 0U).knap_ref()}}), restarting(op_));
  const Var<int> own_head = min(countr_zero(heads), shape_.per_item);
  const Var<int> continued = select(as<bool>(prefix.before.is_present), own_head, 0);
  for (int k = 0; k < shape_.per_item; ++k)
    values_.store(first + k,
                  select_each(k < continued,
                              combine(op_, without_flag(prefix.before.value), own[k]), own[k]));
  const Var<bool> follows_head =
      as<bool>(prefix.before.is_present) & as<bool>(prefix.before.value.back());
  if_((!follows_head) & ((heads != 0U) | (local_id() == shape_.items - 1)),
      [&] { first_head[0] = first + own_head; });
  barrier();
  first_head_ = first_head[0];
}

// Each lane shifts the row's heads so that its own is the top bit, which saves shuffling them.
void SegmentedTile::scan_by_rows() {
  const int lanes = subgroup::size();
  const Scalars before = detail::copy(values_.load(0));
  barrier();
  for (const auto& row : range((count_ + (lanes - 1)) >> std::countr_zero<unsigned>(lanes))) {
    const Var<uint32_t> heads = heads_[row];
    const Var<uint32_t> at_or_below = heads << (31 - subgroup::lane());
    const Var<uint32_t> stops = at_or_below | 1U << (31 - subgroup::lane());
    Scalars own = values_.load(row * lanes + subgroup::lane());
    for (int distance = 1; distance < lanes; distance *= 2) {
      const Scalars below = shuffle_each(detail::Shuffle::index, own, subgroup::lane() - distance);
      own = select_each(stops >> (32 - distance) == 0U, combine(op_, below, own), own);
    }
    own = select_each((at_or_below == 0U) & (row > 0), combine(op_, before, own), own);
    values_.store(row * lanes + subgroup::lane(), own);
    detail::assign_each(before, shuffle_each(detail::Shuffle::index, own, lanes - 1));
    first_head_ += select(first_head_ == row * lanes, min(countr_zero(heads), lanes), 0);
  }
  barrier();
}

DecoupledLookback SegmentedTile::publish(const Lookback& memory, const TileTurn& turn) const {
  const Scalars total =
      detail::joined({values_.load(max(count_ - 1, 0)), {(first_head_ < count_).knap_ref()}});
  return {memory, turn, total, restarting(op_), true};
}

void SegmentedTile::look_back(const DecoupledLookback& published) {
  before_ = published.exclusive_prefix();
  before_->value.pop_back();
}

Scalars SegmentedTile::inclusive(const Var<int>& i) const {
  Scalars own = values_.load(max(i, 0));
  if (!before_) return own;
  const Maybe before = maybe(before_->value, as<bool>(before_->is_present) & (i < first_head_));
  return select_each(i < 0, before.value, combine_present(op_, before, own));
}

Scalars SegmentedTile::exclusive(const Var<int>& i, const Scalars& start) const {
  const Var<bool> has_earlier =
      (i > 0) | (before_ ? as<bool>(before_->is_present) : Var<bool>(false));
  return select_each(is_head(i) | !has_earlier, start, combine(op_, start, inclusive(i - 1)));
}

}  // namespace knap::library
