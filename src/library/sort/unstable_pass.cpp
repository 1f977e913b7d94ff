#include "library/sort/unstable_pass.hpp"

namespace knap::library {

UnstablePass::UnstablePass(const Array& from, const Index& first, const Var<int>& size,
                           const Tiling& tiling, int digits)
    : size_(size), tiling_(tiling), digits_(digits) {
  for (int k = 0; k < tiling.per_item(); ++k)
    keys_.push_back(detail::constants(from.layout(), nullptr)[0]);
  const auto read = [&](bool is_full) {
    std::vector<Position> positions;
    for (const Var<int>& offset : tiling.offsets())
      positions.push_back({(first + (is_full ? offset : min(offset, size - 1))).knap_ref()});
    for (size_t k = 0; const Element& each : from.read(positions))
      detail::assign(keys_[k++], each.value[0]);
  };
  if_(size == tiling.size(), [&] { read(true); }).else_([&] { read(false); });
}

void UnstablePass::run(const Array& to, const DigitsOf& digits_of,
                       const std::function<Var<uint32_t>(const Var<uint32_t>&)>& claim) const {
  const Shared<uint32_t> counters(digits_, "counters");
  const Shared<uint32_t> shifts(digits_, "shifts");
  const Shared<int> is_cancelled(1, "is_cancelled");
  const ScratchArray sorted(detail::Space::shared, layout_for({type_of(keys_[0])}), tiling_.size(),
                            "keys");
  const Var<bool> has_digit = local_id() < digits_;
  if_(has_digit, [&] { counters[local_id()] = 0U; });
  if_(local_id() == 0, [&] { is_cancelled[0] = 0; });
  barrier();

  // A partial tile takes a branch of its own at each step, so that a full tile needs no tests.
  const std::vector<Var<int>> offsets = tiling_.offsets();
  const auto full_or_partial = [&](const auto& trace) {
    if_(size_ == tiling_.size(), [&] { trace([](int, const auto& work) { work(); }); }).else_([&] {
      trace([&](int k, const auto& work) { if_(offsets[k] < size_, work); });
    });
  };
  const Shared<uint8_t> sorted_digits(tiling_.size(), "digits");
  PackedNumbers digits(8, tiling_.per_item(), hidden_zero(size_));

  each_digit(keys_, digits_of, [&](int k, const Var<int>& digit) { digits.set(k, digit); });
  full_or_partial([&](const auto& if_inside) {
    for (int k = 0; k < std::ssize(keys_); ++k) {
      if_inside(k, [&] { atomic_add(counters[digits[k]], 1U); });
    }
  });
  barrier();

  Var<uint32_t> count;
  Var<uint32_t> room;
  if_(has_digit, [&] { count = counters[local_id()]; });
  if_(count > 0U, [&] { room = claim(count); });
  const Var<uint32_t> start = workgroup::exclusive_scan(count, 0U);
  if_(has_digit, [&] { counters[local_id()] = start; });

  barrier();

  full_or_partial([&](const auto& if_inside) {
    for (int k = 0; k < std::ssize(keys_); ++k) {
      if_inside(k, [&] {
        const Var<uint32_t> position = atomic_add(counters[digits[k]], 1U);
        sorted.store(position, {keys_[k]});
        sorted_digits[position] = cast<uint8_t>(digits[k]);
      });
    }
  });
  if_(has_digit, [&] { shifts[local_id()] = room - start; });
  if_(room == no_room, [&] { atomic_store(is_cancelled[0], 1); });
  barrier();

  if_(is_cancelled[0] != 0, [] { return_(); });
  const auto write = [&](const Var<int>& i) {
    to.store(shifts[sorted_digits[i]] + cast<uint32_t>(i), sorted.load(i));
  };
  if_(size_ == tiling_.size(), [&] {
    for (int k = 0; k < tiling_.size(); k += tiling_.items()) write(local_id() + k);
  }).else_([&] { each_item_below(size_, write); });
}

}  // namespace knap::library
