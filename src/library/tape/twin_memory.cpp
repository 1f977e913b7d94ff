#include "library/tape/twin_memory.hpp"

#include <bit>

#include "library/policies/policies.hpp"

namespace knap::library::tape {

using diff::TwinAccess;

namespace {

Value both(Recorder& r, Value a, Value b) {
  return a == no_value ? b : r.compute(ScalarOp::bit_and, {a, b});
}
Value is_nonzero(Recorder& r, Value share) {
  return r.compute(ScalarOp::ne, {share, r.constant(r.type_of(share), 0)});
}

// The test for zero also covers an addition that has left a branch, where its index may be out of
// range.
void add_atomically(Recorder& r, const TwinArray& twin, Addition addition, Value guard,
                    Value condition, bool has_private_replicas) {
  const RawOps raw{r};
  const bool is_private =
      twin.use.view < 0 || (has_private_replicas && twin.form == TwinForm::replicated);
  raw.only_if(both(r, condition, is_nonzero(r, addition.share)), [&] {
    const Value index =
        twin.origin == no_value ? addition.index : raw(ScalarOp::add, addition.index, twin.origin);
    r.add({.code = Opcode::atomic,
           .type = r.type_of(addition.share),
           .atomic = ir::Atomic::add,
           .scope = is_private ? Scope::workgroup : Scope::device,
           .args = {twin.array, index, addition.share},
           .guard = guard});
  });
}

/// Sums each of a power of two of values across the subgroup, and leaves each sum in a run of
/// lanes. An exchange halves the sums that a lane holds.
Value sums_by_lane(Recorder& r, Values sums) {
  using enum ScalarOp;
  const RawOps raw{r};
  const Value lane = r.read(subgroup::lane().knap_ref());
  for (int distance = subgroup::size() / 2; distance > 0; distance /= 2) {
    const Value is_upper = raw.with(ne, raw.with(bit_and, lane, distance), 0);
    const size_t half = sums.size() / 2;
    for (size_t k = 0; k < std::max<size_t>(half, 1); ++k) {
      const Value sent = r.compute(select, {is_upper, sums[k], sums[k + half]});
      const Value got = r.read(detail::shuffle(ir::Shuffle::butterfly, r.new_variable(sent),
                                               r.new_variable(r.integer(distance, Scalar::i32))));
      sums[k] = raw(add, r.compute(select, {is_upper, sums[k + half], sums[k]}), got);
    }
    sums.resize(std::max<size_t>(half, 1));
  }
  return sums[0];
}

void add_sums(Recorder& r, const TwinArray& twin, std::span<const Addition> all,
              bool has_private_replicas) {
  using enum ScalarOp;
  const RawOps raw{r};
  const int lanes = subgroup::size(), count = static_cast<int>(std::bit_ceil(all.size()));
  const Value lane = r.read(subgroup::lane().knap_ref());
  Values shares(count, r.constant(r.type_of(all[0].share), 0));
  std::ranges::transform(all, shares.begin(), &Addition::share);
  const Value sum = sums_by_lane(r, std::move(shares));
  Value index = all[0].index;
  for (int k = 1; k < std::ssize(all); ++k)
    index = r.compute(select, {raw.with(eq, lane, k * lanes / count), all[k].index, index});
  add_atomically(r, twin, {index, sum}, no_value,
                 raw.with(eq, raw.with(bit_and, lane, lanes / count - 1), 0), has_private_replicas);
}

/// A GPU's lanes each read a row, so an odd pitch avoids bank conflicts.
int pitch_of_queue() { return subgroup::size() + (runs_on_cores(target()) ? 0 : 1); }

}  // namespace

int64_t SumQueue::bytes(Scalar type) {
  return int64_t{items_in_group()} * pitch_of_queue() * ir::size_of(type);
}

SumQueue::SumQueue(Recorder& r, const TwinArray& twin, Scalar type, bool has_private_replicas)
    : r_(r),
      twin_(twin),
      has_private_replicas_(has_private_replicas),
      lanes_(subgroup::size()),
      pitch_(pitch_of_queue()),
      shares_(ir::Space::shared, layout_for({type}), int64_t{items_in_group()} * pitch_, "shares"),

      first_(subgroup::id() * lanes_) {
  for (int k = 0; k < lanes_; ++k)
    shares_.store((first_ + k) * pitch_ + subgroup::lane(), {detail::constant(type, 0)});

  subgroup::barrier();
}

void SumQueue::push(std::span<const Addition> all) const {
  const auto count = static_cast<int>(all.size());
  if_(filled_ > lanes_ - count, [&] { drain(); });
  const Var<int> row = first_ + filled_;
  for (int k = 0; k < count; ++k)
    shares_.store((row + k) * pitch_ + subgroup::lane(), {r_.new_variable(all[k].share)});
  const Var<int> own = subgroup::lane() - filled_;
  for (int k = 0; k < count; ++k)
    index_ =
        select(own == k, as<int>(r_.new_variable(r_.convert(all[k].index, Scalar::i32))), index_);
  filled_ += count;
}

void SumQueue::drain() const {
  subgroup::barrier();
  const bool has_rows = !runs_on_cores(target());
  Values shares;
  for (int k = 0; k < lanes_; ++k)
    shares.push_back(
        r_.read(shares_.element(has_rows ? (first_ + subgroup::lane()) * pitch_ + k
                                         : (first_ + k) * pitch_ + subgroup::lane())[0]));
  for (int half = lanes_ / 2; has_rows && half > 0; half /= 2) {
    for (int k = 0; k < half; ++k)
      shares[k] = r_.compute(ScalarOp::add, {shares[k], shares[k + half]});
  }
  const Value sum = has_rows ? shares[0] : sums_by_lane(r_, shares);
  add_atomically(r_, twin_, {r_.convert(r_.read(index_.knap_ref()), Scalar::i64), sum}, no_value,
                 r_.read((subgroup::lane() < filled_).knap_ref()), has_private_replicas_);
  subgroup::barrier();
  filled_ = 0;
}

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
  if (twin.use.is_exclusive)
    return raw_.only_if(both(r_, is_real_, is_nonzero(r_, share)), add_plainly);
  if (r_.kernel.module.math == Math::reproducible)
    r_.fail(
        "several items may read this element, so its gradient is a sum in no fixed order, which "
        "Math::reproducible does not allow; use Math::precise for this kernel, or detach the "
        "value");
  const bool is_gathered = twin.form == TwinForm::gathered;
  // An item that is not real has taken zeros, so its shares are zero.
  if (access.op.pure && !is_gathered)
    return pending_[access.op.args[0]].push_back({access.index, share});
  add_atomically(r_, twin, {access.index, share}, access.guard,
                 is_gathered ? is_in_frame_ : no_value, has_private_replicas_);
}

Value TwinArrays::take(const TwinAccess& access) {
  const TwinArray& twin = twins_.at(access.op.args[0]);
  if (twin.form == TwinForm::fresh) return no_value;
  const Value zero = r_.constant(diff::derivative_type(access.op.type), 0);
  // An addition leaves the derivative where it is. So does an own element that gets a new one.
  const bool stays = access.op.code == Opcode::atomic || twin.form == TwinForm::spent ||
                     (twin.use.is_own &&
                      (!twin.was_active ||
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

void TwinArrays::flush() {
  const auto lanes = static_cast<size_t>(target().subgroup_size);
  for (const auto& [parameter, additions] : std::exchange(pending_, {})) {
    const TwinArray& twin = twins_.at(parameter);
    // Where a kernel branches, most shares may be zero.
    Value has_any = no_value;
    if (std::ranges::count(parts_.program.function.ops, Opcode::if_, &Op::code) > 0) {
      for (const Addition& each : additions)
        has_any = has_any == no_value ? is_nonzero(r_, each.share)
                                      : raw_(ScalarOp::bit_or, has_any, is_nonzero(r_, each.share));
      has_any = r_.read(subgroup::any(as<bool>(r_.new_variable(has_any))).knap_ref());
    }
    raw_.only_if(has_any, [&, &additions = additions] {
      for (size_t first = 0; first < additions.size(); first += lanes) {
        const auto some =
            std::span(additions).subspan(first, std::min(lanes, additions.size() - first));
        twin.queue ? twin.queue->push(some) : add_sums(r_, twin, some, has_private_replicas_);
      }
    });
  }
}

}  // namespace knap::library::tape
