#include "library/sort/radix_tile.hpp"

namespace knap::library {

RadixTile::RadixTile(const Layout& element, RadixKey key, const RadixPolicy& policy,
                     bool is_often_partial)
    : key_(key),
      policy_(policy),
      is_often_partial_(is_often_partial),

      sorted_keys_(detail::Space::shared, layout_for({element.fields[0].type}), policy.tile.size(),
                   "keys") {
  if (policy.stores_digits != 0) sorted_digits_.emplace(policy.tile.size(), "digits");
  if (!uses_ballots_) masks_.emplace(teams_ * policy.digits, "masks");
  const std::vector<Scalar> types = types_of(element);
  if (types.size() > 1)
    sorted_values_.emplace(detail::Space::shared,
                           layout_for(std::vector(types.begin() + 1, types.end())),
                           policy.tile.size(), "values");
  for (int row = 0; row < policy.tile.per_item; ++row)
    elements_.push_back(detail::constants(element, nullptr));
}

void RadixTile::resize(const Var<int>& size) {
  size_ = size;
  if (is_often_partial_) rows_ = (size + (policy_.tile.items - 1)) / policy_.tile.items;
}

Var<int> RadixTile::offset(int row) const {
  return team_ * (rows_ * policy_.team) + lane_ + row * policy_.team;
}

void RadixTile::if_used(int row, const std::function<void()>& use) const {
  is_often_partial_ ? static_cast<void>(if_(row < rows_, use)) : use();
}

void RadixTile::each_row(const std::function<void(int)>& use) const {
  // The tests nest, so that the first unused row skips all the rest.
  const std::function<void(int)> from = [&](int row) {
    if (row == policy_.tile.per_item) return;
    if_used(row, [&] {
      use(row);
      from(row + 1);
    });
  };
  from(0);
}

void RadixTile::team_barrier() const { uses_ballots_ ? subgroup::barrier() : barrier(); }

void RadixTile::load(const Array& from, const Index& first) const {
  const auto read = [&](int begin, int end, bool is_full) {
    std::vector<Position> positions;
    for (int row = begin; row < end; ++row)
      positions.push_back(
          {(first + (is_full ? offset(row) : min(offset(row), size_ - 1))).knap_ref()});
    for (int row = begin; Element & each : from.read(positions)) {
      Scalars& value = each.value;
      if (!is_full) value[0] = select_each(offset(row) < size_, {value[0]}, {key_.last()})[0];
      detail::assign_each(elements_[row++], value);
    }
  };
  const int rows = policy_.tile.per_item;
  if (is_often_partial_) {
    const int few = std::min(rows, 4);
    if_(rows_ <= few, [&] { read(0, few, false); }).else_([&] { read(0, rows, false); });
  } else {
    if_(size_ == policy_.tile.size(), [&] { read(0, rows, true); }).else_([&] {
      read(0, rows, false);
    });
  }
}

Scalars RadixTile::sorted(const Var<int>& position) const {
  const Scalars key = sorted_keys_.load(position);
  return sorted_values_ ? detail::joined({key, sorted_values_->load(position)}) : key;
}

void RadixTile::reload() const {
  each_row([&](int row) { detail::assign_each(elements_[row], sorted(offset(row))); });
}

Var<int> RadixTile::count_digits(const DigitsOf& digits_of) {
  for (int k = 0; k < policy_.digits; k += policy_.team) {
    counter(team_, lane_ + k) = 0;
    if (masks_) (*masks_)[team_ * policy_.digits + lane_ + k] = 0U;
  }
  team_barrier();
  Scalars keys;
  for (const Scalars& each : elements_) keys.push_back(each[0]);
  digits_.emplace(8, policy_.tile.per_item, hidden_zero(size_));
  const auto count_digit = [&](int row, const Var<int>& digit) {
    digits_->set(row, digit);
    atomic_add(counter(team_, digit), 1);
  };
  if (is_often_partial_) {
    each_row([&](int row) { count_digit(row, digits_of({keys[row]})[0]); });
  } else {
    each_digit(keys, digits_of, count_digit);
  }
  barrier();
  Var<int> count;
  for (int team = 0; team < teams_; ++team) {
    in_earlier_teams_.push_back(count);
    count += counter(team, local_id() % policy_.digits);
  }
  return count;
}

template <class Mask>
Var<int> RadixTile::rank_in_team(const Var<int>& digit) const {
  const Var<Mask> own = Mask{1} << lane_;
  const auto mask = [&]() -> Var<uint32_t>& { return (*masks_)[team_ * policy_.digits + digit]; };
  if (masks_) {
    atomic_xor(mask(), cast<uint32_t>(own));
    barrier();
  }
  const int bits = std::countr_zero<unsigned>(policy_.digits);
  const Var<Mask> alike =
      masks_ ? cast<Mask>(mask()) : cast<Mask>(subgroup::match(cast<uint32_t>(digit), bits));
  Var<int>& next = counter(team_, digit);
  const Var<int> position = next + popcount(alike & (own - 1));
  team_barrier();
  if_(alike <= (own | (own - 1)), [&] {
    next = position + 1;
    // The next row's bits may be arriving already.
    if (masks_) atomic_xor(mask(), cast<uint32_t>(alike));
  });
  if (!masks_) subgroup::barrier();
  return position;
}

Var<int> RadixTile::reorder(const Var<int>& count) {
  const Var<int> start = workgroup::exclusive_scan(count, 0);
  if_(local_id() < policy_.digits, [&] {
    for (int team = 0; team < teams_; ++team)
      counter(team, local_id()) = start + in_earlier_teams_[team];
  });
  barrier();
  if (policy_.values_follow != 0) positions_.emplace(16, policy_.tile.per_item, hidden_zero(size_));
  each_row([&](int row) {
    const Var<int> position = policy_.team <= 32 ? rank_in_team<uint32_t>((*digits_)[row])
                                                 : rank_in_team<uint64_t>((*digits_)[row]);
    const Scalars& element = elements_[row];
    sorted_keys_.store(position, {element[0]});
    if (sorted_digits_) (*sorted_digits_)[position] = cast<uint8_t>((*digits_)[row]);
    if (positions_) return positions_->set(row, position);
    if (sorted_values_) sorted_values_->store(position, {element.begin() + 1, element.end()});
  });
  return start;
}

template <class Word>
void RadixTile::write(const Array& to, const View<Word>& shifts, const DigitsOf& digits_of) const {
  const auto each_position = [&](const std::function<void(const Var<int>&)>& use) {
    if (is_often_partial_) return each_item_below(size_, use);
    if_(size_ == policy_.tile.size(), [&] {
      for (int k = 0; k < policy_.tile.size(); k += policy_.tile.items) use(local_id() + k);
    }).else_([&] { each_item_below(size_, use); });
  };
  const auto destination = [&](const Var<int>& i) {
    const Var<int> digit =
        sorted_digits_ ? cast<int>((*sorted_digits_)[i]) : digits_of(sorted_keys_.load(i))[0];
    return shifts[digit] + cast<Word>(i);
  };
  if (!positions_)
    return each_position([&](const Var<int>& i) { to.store(destination(i), sorted(i)); });

  // `pack_shared` gives the values the memory that the keys had.
  each_position([&](const Var<int>& i) { to.part(0).store(destination(i), sorted_keys_.load(i)); });
  barrier();
  each_row([&](int row) {
    sorted_values_->store((*positions_)[row], {elements_[row].begin() + 1, elements_[row].end()});
  });
  barrier();
  each_position(
      [&](const Var<int>& i) { to.part(1).store(destination(i), sorted_values_->load(i)); });
}

template void RadixTile::write(const Array&, const View<uint32_t>&, const DigitsOf&) const;
template void RadixTile::write(const Array&, const View<uint64_t>&, const DigitsOf&) const;

}  // namespace knap::library
