#include "library/tape/twin_memory.hpp"

#include <bit>

namespace knap::library::tape {

using diff::TwinAccess;

Value TwinArrays::load(const TwinArray& twin, const TwinAccess& access) const {
  return r_.add({.code = Opcode::load,
                 .type = diff::derivative_type(access.op.type),
                 .args = {twin.array, access.index},
                 .guard = access.guard});
}

void TwinArrays::store(const TwinArray& twin, const TwinAccess& access, Value value) const {
  r_.add({.code = Opcode::store,
          .type = r_.type_of(value),
          .args = {twin.array, access.index, value},
          .guard = access.guard});
}

Value TwinArrays::if_real(Value value) const {
  return is_real_ == no_value
             ? value
             : r_.compute(ScalarOp::select, {is_real_, value, r_.constant(r_.type_of(value), 0)});
}

// The test for zero also covers an addition that has left a branch, where its index may be out of
// range.
void TwinArrays::add_atomically(const TwinArray& twin, Addition addition, Value guard,
                                Value condition) const {
  const bool is_private =
      twin.use.view < 0 || (has_private_replicas_ && twin.form == TwinForm::replicated);
  raw_.only_if(both(condition, is_nonzero(addition.share)), [&] {
    const Value index =
        twin.origin == no_value ? addition.index : raw_(ScalarOp::add, addition.index, twin.origin);
    r_.add({.code = Opcode::atomic,
            .type = r_.type_of(addition.share),
            .atomic = ir::Atomic::add,
            .scope = is_private ? Scope::workgroup : Scope::device,
            .args = {twin.array, index, addition.share},
            .guard = guard});
  });
}

void TwinArrays::add(const TwinAccess& access, Value share) {
  const TwinArray& twin = twins_.at(access.op.args[0]);
  const auto add_plainly = [&] {
    store(twin, access, raw_(ScalarOp::add, load(twin, access), share));
  };
  if (twin.use.is_own) {
    if (!twin.was_active) return;
    if (share == no_value) share = r_.constant(diff::derivative_type(access.op.type), 0);
    const bool is_empty =
        twin.form == TwinForm::fresh ||
        twin.use.fields.at(accesses_.offsets[parts_.origins.at(access.position)]).is_stored;
    return raw_.only_if(is_real_, [&] { is_empty ? store(twin, access, share) : add_plainly(); });
  }
  if (share == no_value) return;
  if (twin.use.is_exclusive) return raw_.only_if(both(is_real_, is_nonzero(share)), add_plainly);
  if (r_.kernel.module.math == Math::reproducible)
    r_.fail(
        "several items may read this element, so its gradient is a sum in no fixed order, which "
        "Math::reproducible does not allow; use Math::precise for this kernel, or detach the "
        "value");
  if (access.op.pure) return pending_[access.op.args[0]].push_back({access.index, if_real(share)});
  add_atomically(twin, {access.index, share}, access.guard, is_real_);
}

Value TwinArrays::take(const TwinAccess& access) {
  const TwinArray& twin = twins_.at(access.op.args[0]);
  if (twin.form == TwinForm::fresh) return no_value;
  const Value zero = r_.constant(diff::derivative_type(access.op.type), 0);
  // An addition leaves the derivative where it is. So does an own element that gets a new one.
  const bool stays = access.op.code == Opcode::atomic ||
                     (twin.use.is_own &&
                      (twin.form == TwinForm::spent || !twin.was_active ||
                       twin.added.contains(accesses_.offsets[parts_.origins.at(access.position)])));
  const Value taken = raw_.slot(zero);
  raw_.only_if(is_real_, [&] {
    if (stays || twin.use.is_exclusive) {
      raw_.set(taken, load(twin, access));
      if (!stays) store(twin, access, zero);
      return;
    }
    // If several items store the same value, only one may count.
    raw_.set(taken, r_.add({.code = Opcode::atomic,
                            .type = r_.type_of(zero),
                            .atomic = ir::Atomic::exchange,
                            .scope = twin.use.view < 0 ? Scope::workgroup : Scope::device,
                            .args = {twin.array, access.index, zero},
                            .guard = access.guard}));
  });
  return raw_.get(taken);
}

// Each exchange halves the sums that a lane holds, until each sum is in a run of lanes.
void TwinArrays::add_sums(const TwinArray& twin, std::span<const Addition> all) const {
  using enum ScalarOp;
  const int lanes = subgroup::size(), count = static_cast<int>(std::bit_ceil(all.size()));
  const Value lane = r_.read(subgroup::lane().knap_ref());
  Values sums(count, r_.constant(r_.type_of(all[0].share), 0));
  std::ranges::transform(all, sums.begin(), &Addition::share);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    const Value is_upper = raw_.with(ne, raw_.with(bit_and, lane, distance), 0);
    const size_t half = sums.size() / 2;
    for (size_t k = 0; k < std::max<size_t>(half, 1); ++k) {
      const Value sent = r_.compute(select, {is_upper, sums[k], sums[k + half]});
      const Value got =
          r_.read(detail::shuffle(ir::Shuffle::butterfly, r_.new_variable(sent),
                                  r_.new_variable(r_.integer(distance, Scalar::i32))));
      sums[k] = raw_(ScalarOp::add, r_.compute(select, {is_upper, sums[k + half], sums[k]}), got);
    }
    sums.resize(std::max<size_t>(half, 1));
  }
  Value index = all[0].index;
  for (int k = 1; k < std::ssize(all); ++k)
    index = r_.compute(select, {raw_.with(eq, lane, k * lanes / count), all[k].index, index});
  add_atomically(twin, {index, sums[0]}, no_value,
                 raw_.with(eq, raw_.with(bit_and, lane, lanes / count - 1), 0));
}

void TwinArrays::flush() {
  for (const auto& [parameter, additions] : std::exchange(pending_, {})) {
    const auto lanes = static_cast<size_t>(subgroup::size());
    for (size_t first = 0; first < additions.size(); first += lanes)
      add_sums(twins_.at(parameter),
               std::span(additions).subspan(first, std::min(lanes, additions.size() - first)));
  }
}

}  // namespace knap::library::tape
