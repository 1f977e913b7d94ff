// A tile publishes each 32 bits of a value in a word that also holds its state. So no access needs
// an order: words whose states agree belong together.
#include "library/chain.hpp"

#include "library/collectives.hpp"

namespace knap::library {
namespace {

using detail::Shuffle;

/// Tiles that share 32 bytes slow each other's atomics.
int64_t words_per_tile(const Layout& total) {
  int64_t words = 0;
  for (const detail::Field& field : total.fields) words += ir::size_of(field.type) == 8 ? 2 : 1;
  return divide_up(words, 4) * 4;
}

}  // namespace

Index claim_tile(Pass pass, const Array& counters, const Index& counter) {
  if (pass != Pass::look_back || target().knap_traits.groups_start_in_order) return group_id();
  Index ticket;
  if_(flat_local_id() == 0, [&] {
    ticket = as<int64_t>(detail::copy(
        detail::atomic(ir::Atomic::add, counters.element(counter)[0], {detail::place_of(1)},
                       std::memory_order_relaxed, Scope::device),
        Scalar::i64));
  });
  return as<int64_t>(share(detail::places_of(ticket), flat_local_id() == 0)[0]);
}

Index claim_tile(Pass pass, const Array& links, const Layout& total) {
  return claim_tile(pass, links, group_count() * words_per_tile(total));
}

Chain::Chain(Pass pass, const Array& links, const Index& tile, Any total, Apply op)
    : pass_(pass), links_(links), tile_(tile), total_(std::move(total)), op_(std::move(op)) {
  if (pass == Pass::carried) return;
  if_(flat_local_id() == 0, [&] {
    if (pass == Pass::totals) return links.store(tile_, total_);
    publish(total_, select(tile_ == 0, uint32_t{has_prefix}, uint32_t{has_total}));
  });
}

void Chain::publish(const Any& value, const Var<uint32_t>& state) const {
  Index word = tile_ * words_per_tile(layout_for(value));
  for (const Place scalar : value) {
    const int size = ir::size_of(type_of(scalar));
    const Var<uint64_t> bits = as<uint64_t>(
        detail::copy(detail::reinterpret(scalar, ir::unsigned_of_size(size)), Scalar::u64));
    for (int shift = 0; shift < 8 * size; shift += 32)
      atomic_store(links_.at<uint64_t>(word++),
                   cast<uint64_t>(state) << 32 | (bits >> shift & UINT32_MAX));
  }
}

// Each lane waits for one tile. The first tile stands in for those before it.
Chain::Seen Chain::poll(const Index& first_tile) const {
  const Index first_word =
      max(first_tile + subgroup::lane(), 0) * words_per_tile(layout_for(total_));
  const Any value = detail::copy(total_);
  Var<uint32_t> state;
  const auto is_incomplete = [&] {
    Var<bool> is_torn = false;
    int words = 0;
    for (const Place scalar : value) {
      const int size = ir::size_of(type_of(scalar));
      Var<uint64_t> bits;
      for (int shift = 0; shift < 8 * size; shift += 32, ++words) {
        const Var<uint64_t> word = atomic_load(links_.at<uint64_t>(first_word + words));
        if (words == 0) state = cast<uint32_t>(word >> 32);
        if (words > 0) is_torn = is_torn || state != cast<uint32_t>(word >> 32);
        bits |= (word & UINT32_MAX) << shift;
      }
      detail::assign(
          scalar, detail::reinterpret(detail::copy(bits.knap_place(), ir::unsigned_of_size(size)),
                                      type_of(scalar)));
    }
    return subgroup::any(is_torn || state == uint32_t{empty});
  };
  while_(is_incomplete, [] {});
  return {value, 63 - countl_zero(subgroup::ballot(state == uint32_t{has_prefix}))};
}

Any Chain::fold_in_any_grouping() const {
  const int lanes = subgroup::size();
  Index first_tile = tile_;
  const Maybe later = maybe(detail::copy(total_), false);
  Var<bool> is_done = false;
  while_([&] { return !is_done; },
         [&] {
           first_tile -= lanes;
           auto [value, last_prefix] = poll(first_tile);
           for (int distance = 1; distance < lanes; distance *= 2)
             value = pick(subgroup::lane() + distance < lanes,
                          combine(op_, value, from_lane(Shuffle::down, value, distance)), value);
           const Any window = from_lane(Shuffle::index, value, max(last_prefix, 0));
           detail::assign_each(later.value, after(op_, maybe(window, true), later).value);
           detail::assign(later.is_there, detail::place_of(true));
           is_done = last_prefix >= 0;
         });
  return later.value;
}

// A float sum is then the same whichever prefix it starts from, and so on every run.
Any Chain::fold_left_to_right() const {
  const int lanes = subgroup::size();
  Index first_tile = tile_ - lanes;
  const Any total = detail::copy(total_);
  Var<bool> has_started = false;
  while_([&] { return first_tile < tile_; },
         [&] {
           const Seen seen = poll(first_tile);
           has_started = has_started || seen.last_prefix >= 0;
           if_(has_started, [&] {
             Any so_far = total;
             for (int lane = 0; lane < lanes; ++lane)
               so_far = after(op_, maybe(so_far, lane > seen.last_prefix),
                              from_lane(Shuffle::index, seen.value, lane));
             detail::assign_each(total, so_far);
           });
           first_tile += select(has_started, lanes, -lanes);
         });
  return total;
}

Maybe Chain::total_before() const {
  const Any before = detail::copy(total_);
  if (pass_ == Pass::carried) {
    if_(tile_ > 0, [&] { detail::assign_each(before, links_.load(tile_ - 1)); });
    return maybe(before, tile_ > 0);
  }
  if_(tile_ > 0 && subgroup::id() == 0, [&] {
    detail::assign_each(
        before, has_floats(layout_for(total_)) ? fold_left_to_right() : fold_in_any_grouping());
    if_(subgroup::lane() == 0,
        [&] { publish(combine(op_, before, total_), uint32_t{has_prefix}); });
  });
  return maybe(share(before, flat_local_id() == 0), tile_ > 0);
}

void run_chained(const Call& call, int64_t tiles, const Layout& total,
                 const std::shared_ptr<const trace::Lambda>& op,
                 const std::function<void(Pass, const HostArray&)>& run) {
  if (can_look_back(call.target())) {
    const int tickets = call.target().knap_traits.groups_start_in_order ? 0 : 1;
    return run(Pass::look_back,
               call.allocate(detail::layout_of<uint64_t>(), tiles * words_per_tile(total) + tickets,
                             tiles + tickets > 1));
  }
  const HostArray totals = call.allocate(total, tiles);
  if (tiles > 1) {
    run(Pass::totals, totals);
    scan_into(call, totals, totals, nullptr, op);
  }
  run(Pass::carried, totals);
}

}  // namespace knap::library
