// `copy`, `evaluate` and `fill`.
#include "library/destination.hpp"
#include "library/filter.hpp"
#include "library/materialise.hpp"
#include "library/plan.hpp"
#include "library/unlisted.hpp"

namespace knap::library {
namespace {

void copy_one(const Array& from, const Array& to, int rank) {
  Array::Position position;
  for (int d = 0; d < rank; ++d) position.push_back(item_id(d).knap_place());
  to.write(position, from.read({position})[0].value);
}

template <class Body>
void if_in_range(const Array& indices, const Index& room, Body body) {
  const Index to = as<int64_t>(indices.load(item_id())[0]);
  if_(cast<uint64_t>(to) < cast<uint64_t>(room), [&] { body(to); });
}

void scatter_words(const Array& values, const Array& indices, const Array& out, const Index& room) {
  if_in_range(indices, room, [&](const Index& to) {
    detail::atomic(ir::Atomic::store, out.element(to)[0], {values.load(item_id())[0]},
                   std::memory_order_relaxed, Scope::device);
  });
}

void claim(const Array& indices, const Array& winners, const Index& room) {
  if_in_range(indices, room, [&](const Index& to) {
    detail::atomic(ir::Atomic::max, winners.element(to)[0], {(item_id() + 1).knap_place()},
                   std::memory_order_relaxed, Scope::device);
  });
}

void scatter_winners(const Array& values, const Array& indices, const Array& winners,
                     const Array& out, const Index& room) {
  if_in_range(indices, room, [&](const Index& to) {
    const Index winner = as<int64_t>(detail::copy(winners.load(to)[0], Scalar::i64));
    if_(winner == item_id() + 1, [&] { out.store(to, values.load(item_id())); });
  });
}

// Where indices repeat, a store that is not atomic could leave parts of several values.
void scatter_into(const Call& call, const HostArray& scatter, const HostArray& out) {
  HostArray values = scatter->inputs[0];
  HostArray indices = scatter->inputs[1];
  if (may_clobber(out, values, false)) values = evaluated(values, call.how);
  if (may_clobber(out, indices, false)) indices = evaluated(indices, call.how);
  const Items items{values->size()};
  const int bytes = out->layout->fields.size() == 1 ? ir::size_of(out->layout->fields[0].type) : 0;
  if (out->inputs.empty() && (bytes == 4 || (bytes == 8 && call.target().has_64_bit_atomics)))
    return launch(call, {"scatter", items}, scatter_words, In{values}, In{indices}, Out{out},
                  out->size());
  const HostArray winners = call.allocate(
      layout_for({values->size() < UINT32_MAX ? Scalar::u32 : Scalar::u64}), out->size(), true);
  launch(call, {"claim", items}, claim, In{indices}, Out{winners}, out->size());
  launch(call, {"scatter_winners", items}, scatter_winners, In{values}, In{indices}, In{winners},
         Out{out}, out->size());
}

int64_t read_count(const HostArray& count, How how) {
  return detail::only_element<int64_t>(count->window, how);
}

int64_t count_kept(const HostArray& a, How how) {
  const Layout& count = detail::layout_of<int64_t>();
  const HostArray ones = detail::transformed(
      {a}, {[](const Any&) { return detail::places_of(int64_t{1}); }, &count}, how);
  const int64_t zero = 0;
  return detail::only_element<int64_t>(
      detail::reduce_array(ones, {&zero, true}, {by_scalar(Operation::add), &count, true}, nullptr,
                           how),
      how);
}

int64_t copy_kept(const Call& call, const HostArray& from, const HostArray& to,
                  const HostArray& count) {
  const HostArray out = flat(destination_for(to, *from->layout, call.how), call.how);
  if (may_clobber(out, from, false) || (count != nullptr && may_clobber(count, from, false)))
    return detail::copy_array(evaluated(from, call.how), flat(to, call.how), count, call.how);
  if (out->size() < from->size()) room_for(call, out, *from->layout, count_kept(from, call.how));
  const HostArray total = count != nullptr ? count : call.allocate(detail::layout_of<int64_t>(), 1);
  compact(call, from, out, total);
  return count != nullptr ? 0 : read_count(total, call.how);
}

}  // namespace

void copy_elements(const Call& call, const HostArray& from, const HostArray& to) {
  if (from->window.rank != to->window.rank || (to->window.rank > 1 && from->is_flat && to->is_flat))
    return copy_elements(call, flat(from, call.how), flat(to, call.how));
  launch(call, {"copy", Items(extents_of(to))}, copy_one, In{from}, Out{to},
         Fixed{to->window.rank});
}

}  // namespace knap::library

namespace knap::detail {

using namespace library;

// Counting a filter's elements first costs a pass, and saves memory for those that it drops.
Window evaluate_array(const HostArray& array, How how) {
  const Call call({array}, how);
  const HostArray a = Materialiser(call).copyable(array, std::nullopt);
  const bool scatters = a->kind == ArrayNode::Kind::scatter;
  const HostArray out =
      call.allocate(*a->layout, a->is_sparse ? count_kept(a, how) : extents_of(a), scatters);
  if (a->is_sparse) {
    compact(call, a, out, call.allocate(layout_of<int64_t>(), 1));
  } else {
    scatters ? scatter_into(call, a, out) : copy_elements(call, a, out);
  }
  return out->window;
}

int64_t copy_array(const HostArray& array, const HostArray& to, const HostArray& count, How how) {
  const Call call({array, to, count}, how);
  const HostArray counted =
      count == nullptr ? nullptr : room_for(call, count, layout_of<int64_t>(), 1);
  const HostArray moved =
      have_same_unlisted(*array->layout, *to->layout) || array->layout->whole == nullptr
          ? array
          : converted(array, with_no_unlisted(*array->layout), how);
  const HostArray from = Materialiser(call).copyable(moved, to->size());
  if (from->is_sparse) return copy_kept(call, from, to, counted);
  const HostArray out = room_for(call, to, *from->layout, extents_of(from));
  if (from->kind == ArrayNode::Kind::scatter) {
    scatter_into(call, from, flat(out, how));
  } else {
    write_safely(call, out, !may_clobber(out, from, true),
                 [&](const HostArray& safe) { copy_elements(call, from, safe); });
  }
  const int64_t size = out->size();
  if (counted != nullptr) {
    launch(
        call, {"store_count", Items{1}},
        [](const Array& place, const Index& n) { place.store(0, places_of(n)); }, Out{counted},
        size);
  }
  return size;
}

void fill_array(const HostArray& to, const void* value, How how) {
  destination_for(to, *to->layout, how);
  const auto store = [](const Array& out, const Any& each) { out.store(item_id(), each); };
  launch(Call({to}, how), {"fill", Items{to->size()}}, store, Out{flat(to, how)},
         HostValue{*to->layout, value});
}

}  // namespace knap::detail
