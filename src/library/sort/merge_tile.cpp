#include "library/sort/merge_tile.hpp"

#include "library/group/collectives.hpp"
#include "library/sort/merge_path.hpp"

namespace knap::library {

MergeTile::MergeTile(const Layout& element, TilePolicy shape, const Var<int>& size,
                     const Apply& comes_before)
    : layout_(element),
      shape_(shape),
      size_(size),
      comes_before_(comes_before),
      first_(local_id() * shape.per_item),
      elements_(detail::Space::shared, element, shape.size(), "elements"),
      starts_(shape.items, "starts"),
      has_failed_(1, "has_failed") {}

void MergeTile::load(const Array& from, const TileSource& at) const {
  std::vector<Position> positions;
  for (int k = 0; k < shape_.per_item; ++k)
    positions.push_back({at(min(local_id() + k * shape_.items, size_ - 1)).knap_ref()});
  for (int k = 0; const Element& each : from.read(positions))
    elements_.store(local_id() + k++ * shape_.items, each.value);
  if_(local_id() == 0, [&] { has_failed_[0] = 0; });
  barrier();
}

// Each row that starts among an item's elements sets its bit there. A row that runs on into the
// next item also leaves its start and its end, packed so that a later row is a larger number. A
// scan then finds the row that crosses into each item.
Var<uint32_t> MergeTile::locate_rows(const TileRows& rows, const Shared<uint32_t>& crossing) const {
  starts_[local_id()] = 0;
  crossing[local_id()] = 0;
  barrier();
  each_item_below(rows.count, [&](const Var<int>& row) {
    const Var<int> begin = rows.start(row), end = rows.start(row + 1);
    const Var<int> item = begin / shape_.per_item;
    if_(end > begin, [&] {
      atomic_or(starts_[item], 1 << (begin - item * shape_.per_item));
      if_(end > (item + 1) * shape_.per_item,
          [&] { crossing[item] = cast<uint32_t>(begin << 16 | end); });
    });
  });
  barrier();
  Var<uint32_t> heads = cast<uint32_t>(starts_[local_id()]);
  const Maybe before = across_items(detail::scalars_of(Var<uint32_t>(crossing[local_id()])),
                                    by_scalar(ScalarOp::max))
                           .before;
  crossing[local_id()] = select(as<bool>(before.is_present), as<uint32_t>(before.value[0]), 0U);
  return heads;
}

// An odd-even transposition sort.
void MergeTile::sort_own(const Var<uint32_t>& heads) const {
  std::vector<Scalars> own;
  for (int k = 0; k < shape_.per_item; ++k) own.push_back(elements_.load(first_ + k));
  // A compiler that unrolled all the rounds would take most of a minute, so their number is
  // hidden.
  for ([[maybe_unused]] const auto& two_rounds :
       range(cast<int>(hidden_zero(size_)) + (shape_.per_item + 1) / 2)) {
    for (const int parity : {0, 1}) {
      for (int k = parity; k + 1 < shape_.per_item; k += 2) {
        const Var<bool> swaps =
            precedes(comes_before_, own[k + 1], own[k]) & ((heads & 2U << k) == 0U);
        const Scalars lower = select_each(swaps, own[k + 1], own[k]);
        detail::assign_each(own[k + 1], select_each(swaps, own[k], own[k + 1]));
        detail::assign_each(own[k], lower);
      }
    }
  }
  for (int k = 0; k < shape_.per_item; ++k) elements_.store(first_ + k, own[k]);
  barrier();
}

// Of two sorted runs, only the row that crosses from one to the other needs merging.
void MergeTile::sort(const TileRows* rows) const {
  const Shared<uint32_t> crossing(rows != nullptr ? shape_.items : 1, "crossing");
  const Var<uint32_t> past_end = UINT32_MAX << clamp(size_ - first_, 0, shape_.per_item);
  sort_own(rows != nullptr ? past_end | locate_rows(*rows, crossing) : past_end);
  Var<int> run_items = 1;
  while_([&] { return run_items * shape_.per_item < size_; },
         [&] {
           const Var<int> width = run_items * shape_.per_item;
           const Var<int> first_item = local_id() & (-2 * run_items);
           Var<int> begin = min(first_item * shape_.per_item, size_);
           const Var<int> middle = min(begin + width, size_);
           Var<int> end = min(begin + 2 * width, size_);
           if (rows != nullptr) {
             const Var<uint32_t> row = crossing[first_item + run_items];
             end = clamp(cast<int>(row & 0xFFFFU), middle, end);
             begin = select(end > middle, max(begin, cast<int>(row >> 16)), middle);
           }
           merge(begin, middle, end, rows != nullptr);
           run_items *= 2;
         });
}

void MergeTile::merge(const Var<int>& begin, const Var<int>& middle, const Var<int>& end,
                      bool is_partial) const {
  const auto load = [&](const Var<int>& i) { return elements_.load(min(i, shape_.size() - 1)); };
  const Var<int> own_end = first_ + shape_.per_item;
  const Var<bool> takes_part =
      is_partial ? (first_ < end) & (own_end > begin) & (begin < end) : Var<bool>(true);
  const auto is_inside = [&](int k) {
    return is_partial ? (first_ + k >= begin) & (first_ + k < end) : Var<bool>(true);
  };
  std::vector<Scalars> own;
  for (int k = 0; k < shape_.per_item; ++k) own.push_back(detail::constants(layout_, nullptr));
  Var<int> left;
  if_(takes_part, [&] {
    const Var<int> first = is_partial ? max(first_, begin) : min(first_, end);
    left = split_of<int>([&](const Var<int>& i) { return elements_.load(i); }, comes_before_, begin,
                         middle, end, first);
    Var<int> right = middle + first - left;
    starts_[local_id()] = left;
    Scalars a = load(left);
    Scalars b = load(right);
    for (int k = 0; k < shape_.per_item; ++k) {
      const Var<bool> takes_right =
          (right < end) & ((left >= middle) | precedes(comes_before_, b, a));
      const Var<bool> has_begun = is_partial ? first_ + k >= begin : Var<bool>(true);
      detail::assign_each(own[k], select_each(takes_right, b, a));
      left += cast<int>((!takes_right) & has_begun);
      right += cast<int>(takes_right & has_begun);
      const Scalars next = load(select(takes_right, right, left));
      a = select_each(takes_right, a, next);
      b = select_each(takes_right, next, b);
    }
  });
  barrier();
  if_(takes_part, [&] {
    if_(own_end < end && starts_[local_id() + 1] != left, [&] { atomic_store(has_failed_[0], 1); });
    for (int k = 0; k < shape_.per_item; ++k)
      if_(is_inside(k), [&] { elements_.store(first_ + k, own[k]); });
  });
  barrier();
}

void MergeTile::write(const Array& to, const Index& first) const {
  for (int k = 0; k < shape_.per_item; ++k) {
    const Var<int> i = local_id() + k * shape_.items;
    if_(i < size_, [&] { to.store(first + i, elements_.load(i)); });
  }
}

void MergeTile::write_or_copy(const Array& from, const TileSource& at, const Array& to,
                              const Index& first) const {
  if_(has_failed(), [&] {
    each_item_below(size_, [&](const Var<int>& i) { to.store(first + i, from.load(at(i))); });
  }).else_([&] { write(to, first); });
}

SerialTile::SerialTile(const Layout& element, TilePolicy shape, const Var<int>& size,
                       const Apply& comes_before)
    : capacity_(shape.size()),
      size_(size),
      comes_before_(comes_before),
      elements_(detail::Space::shared, element, int64_t{2} * capacity_, "elements") {}

void SerialTile::load(const Array& from, const TileSource& at) const {
  for (const auto& i : range(size_)) elements_.store(i, from.load(at(i)));
}

void SerialTile::sort(const TileRows* rows) const {
  if (rows == nullptr) return sort_row(0, size_);
  for (const auto& row : range(rows->count)) {
    const Var<int> begin = rows->start(row), end = rows->start(row + 1);
    if_(end - begin <= 24, [&] { insert_each(begin, end); }).else_([&] { sort_row(begin, end); });
  }
}

void SerialTile::insert_each(const Var<int>& begin, const Var<int>& end) const {
  for (const auto& next : range(begin + 1, end)) {
    const Scalars own = elements_.load(next);
    Var<int> hole = next;
    while_([&] { return hole > begin; },
           [&] {
             const Scalars before = elements_.load(hole - 1);
             if_(!precedes(comes_before_, own, before), [] { break_(); });
             elements_.store(hole--, before);
           });
    elements_.store(hole, own);
  }
}

void SerialTile::sort_row(const Var<int>& begin, const Var<int>& end) const {
  constexpr int run = 4;
  // An insertion sort by exchanges, which has no branches on the keys.
  for (const auto& first : range(begin, end - 1, run)) {
    std::vector<Scalars> own;
    for (int k = 0; k < run; ++k) own.push_back(elements_.load(min(first + k, end - 1)));
    for (int k = 1; k < run; ++k) {
      for (int i = k; i > 0; --i) {
        const Var<bool> swaps = (first + k < end) & precedes(comes_before_, own[i], own[i - 1]);
        const Scalars lower = select_each(swaps, own[i], own[i - 1]);
        own[i] = select_each(swaps, own[i - 1], own[i]);
        own[i - 1] = lower;
      }
    }
    for (int k = run - 1; k >= 0; --k) elements_.store(min(first + k, end - 1), own[k]);
  }
  Var<int> half;
  Var<int> width = run;
  while_([&] { return width < end - begin; },
         [&] {
           for (const auto& first : range(begin, end, 2 * width))
             merge_across(half, first, min(first + width, end), min(first + 2 * width, end));
           half = capacity_ - half;
           width *= 2;
         });
  if_(half != 0, [&] { copy_back(begin, end); });
}

void SerialTile::merge_across(const Var<int>& half, const Var<int>& begin, const Var<int>& middle,
                              const Var<int>& end) const {
  const Var<int> left_end = half + middle, right_end = half + end;
  Var<int> left = half + begin, right = left_end;
  for (const auto& i : range(capacity_ - half + begin, capacity_ - half + end)) {
    const Var<bool> is_less = precedes(comes_before_, elements_.load(min(right, right_end - 1)),
                                       elements_.load(min(left, left_end - 1)));
    const Var<int> takes_right = cast<int>((right < right_end) & (is_less | (left == left_end)));
    elements_.store(i, elements_.load(left ^ ((left ^ right) & -takes_right)));
    left += 1 - takes_right;
    right += takes_right;
  }
}

void SerialTile::copy_back(const Var<int>& begin, const Var<int>& end) const {
  for (const auto& i : range(begin, end)) elements_.store(i, elements_.load(capacity_ + i));
}

void SerialTile::merge(const Var<int>& middle) const {
  if_(middle > 0, [&] {
    merge_across(0, 0, middle, size_);
    copy_back(0, size_);
  });
}

void SerialTile::write_or_copy(const Array& /*from*/, const TileSource& /*at*/, const Array& to,
                               const Index& first) const {
  for (const auto& i : range(size_)) to.store(first + i, elements_.load(i));
}

}  // namespace knap::library
