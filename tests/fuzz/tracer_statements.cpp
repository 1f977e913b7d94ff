#include <algorithm>

#include "fuzz/tracer.hpp"
#include "ir/types.hpp"

namespace knap::fuzz {

using detail::Atomic;
using detail::layout_of;

namespace {

Index flat_local_id() { return subgroup::id() * subgroup::size() + subgroup::lane(); }

/// Stores the same value in each field, converted.
void fill(const Scalars& fields, ScalarRef value) {
  for (const ScalarRef field : fields) detail::assign(field, value);
}

}  // namespace

bool Tracer::all_arrive() const {
  return divergent_depth_ == 0 && !some_have_returned_ &&
         std::ranges::none_of(loops_, &Loop::some_have_continued);
}

void Tracer::nested(bool is_uniform, const std::function<void()>& body) {
  divergent_depth_ += is_uniform ? 0 : 1;
  ++branch_depth_;
  body();
  --branch_depth_;
  divergent_depth_ -= is_uniform ? 0 : 1;
}

void Tracer::declare(ScalarRef value, Scalar type, bool is_uniform) {
  variables_.push_back({detail::copy(value, type), type, is_uniform});
}

void Tracer::play(const std::vector<Statement>& block) {
  const size_t variables = variables_.size();
  const size_t locals = locals_.size();
  for (const Statement& s : block) play(s);
  for (; variables_.size() > variables; variables_.pop_back())
    join_digest(digest_, variables_.back().ref, variables_.back().type);
  locals_.resize(locals);
}

void Tracer::copy_run(const Statement& s) {
  const Index me = item_id(case_.count.rank - 1);
  const ScalarRef added = value(s.operands[0], Scalar::i32);
  std::vector<Scalars> loaded;
  for (int k = 0; k < case_.run; ++k) {
    const Scalars from = s.pick % 2 == 0
                             ? own_element(s.pick / 2, k, me).fields
                             : detail::element(inputs_[s.pick / 2 % 2],
                                               std::array{detail::ref_of(me * case_.run + k)});
    loaded.push_back(detail::copy(from));
  }
  for (int k = case_.run - 1; k >= 0; --k) {
    const Scalars to = own_element(s.pick / 4, k, me).fields;
    for (size_t f = 0; f < to.size(); ++f) {
      detail::assign(to[f], detail::apply(detail::ScalarOp::add, Scalar::i32,
                                          {loaded[k][f % loaded[k].size()], added}));
    }
  }
}

void Tracer::loop_body(const Statement& s) {
  digest_ += 1U;  // so that a wrong number of rounds shows
  if (s.pick >> 30 == 0) jump({.pick = s.pick >> 12, .operands = s.operands});
  play(s.body);
}

void Tracer::range_loop(const Statement& s) {
  uint32_t pick = s.pick;
  const bool uniform = draw(pick, 2) == 0 && all_arrive();
  const Scalar type = std::array{Scalar::i32, Scalar::i32, Scalar::i64,
                                 Scalar::u32, Scalar::u64, Scalar::i8}[draw(pick, 6)];
  const int fixed_step = std::array{1, 1, 1, -1, 2, -3, 0}[draw(pick, 7)];
  // An end that wraps gives no rounds, so long as the step's sign is known.
  const Scalar begin_type = fixed_step == 0 ? Scalar::u8 : type == Scalar::i64 ? Scalar::i32 : type;
  const Index begin = as<int64_t>(value(s.operands[0], begin_type, uniform || draw(pick, 2) == 0)) +
                      (fixed_step == 0 ? 4 : 0);
  const Index length = below(value(s.operands[1], Scalar::u32, uniform), 5);
  const Index step = fixed_step != 0 ? Index(fixed_step)
                                     : below(value(s.operands[2], Scalar::u32, uniform), 5) - 2;
  const Index end = begin + (fixed_step == 0  ? 2 * length - 4
                             : fixed_step > 0 ? Index(length)
                                              : -length);
  const Scalar counter_type = fixed_step == 0 && type == Scalar::i8 ? Scalar::i16 : type;

  const ScalarRef counter =
      detail::begin_range(counter_type, begin.knap_ref(), end.knap_ref(), step.knap_ref());
  if (draw(pick, 2) == 0) detail::unroll_loop(2 + draw(pick, 2));
  loops_.push_back({uniform});
  declare(counter, counter_type, uniform);
  nested(uniform, [&] { loop_body(s); });
  variables_.pop_back();
  loops_.pop_back();
  detail::end_loop();
}

void Tracer::while_loop(const Statement& s) {
  const bool uniform = s.pick % 2 == 0 && all_arrive();
  Var<int> rounds;
  loops_.push_back({uniform});
  nested(uniform, [&] {
    while_(
        [&] {
          return rounds++ < 3 &&
                 (rounds == 1 || as<bool>(value(s.operands[0], Scalar::boolean, uniform)));
        },
        [&] { loop_body(s); });
  });
  loops_.pop_back();
}

void Tracer::leave() {
  if (in_function_) return return_(digest_);
  if (!case_.keeps_digest) return;
  Scalars position;
  for (int d = 0; d < case_.count.rank; ++d) position.push_back(detail::ref_of(item_id(d)));
  detail::assign(detail::element(digests_, position)[0], digest_.knap_ref());
}

void Tracer::jump(const Statement& s) {
  uint32_t pick = s.pick;
  const bool uniform = draw(pick, 3) == 0;
  const bool together = uniform && all_arrive();
  enum : uint8_t { continues, breaks, returns };
  int kind = loops_.empty() ? returns : draw(pick, 5) / 2;
  // A loop that all run together may hold a barrier, so only all together may leave it.
  const auto left = std::span(loops_).last(kind == returns ? loops_.size() : 1);
  if (!together && std::ranges::any_of(left, &Loop::is_uniform)) kind = continues;

  const auto go = [&] {
    if (kind != returns) return kind == breaks ? break_() : continue_();
    leave();
    if (!in_function_) return_();
  };
  if (draw(pick, 8) == 0 && (divergent_depth_ > 0 || !loops_.empty())) {
    go();
  } else {
    if_(below(value(s.operands[0], Scalar::u32, uniform), 3) == 1, go);
  }
  if (!together && kind == continues) loops_.back().some_have_continued = true;
  any_have_returned_ = any_have_returned_ || kind == returns;
  if (!together && kind == returns) some_have_returned_ = true;
}

void Tracer::private_atomic(const Statement& s) {
  uint32_t pick = s.pick;
  const Element element =
      own_element(draw(pick, 2), draw(pick, case_.run), item_id(case_.count.rank - 1));
  const size_t field = draw(pick, element.fields.size());
  const Scalar type = element.layout->fields[field].type;
  auto kind = static_cast<Atomic>(draw(pick, ir::is_float(type) ? 7 : 10));
  if (ir::size_of(type) < 4) return;
  if (ir::is_float(type) && kind == Atomic::compare_exchange)
    kind = Atomic::add;  // NaNs' bits differ
  const auto order = draw(pick, 3) == 0 ? std::memory_order_seq_cst : std::memory_order_relaxed;
  const ScalarRef a = value(s.operands[0], type);
  const auto run = [&](std::initializer_list<ScalarRef> operands) {
    return detail::atomic(kind, element.fields[field], operands, order, Scope::device);
  };
  const ScalarRef old = kind == Atomic::load               ? run({})
                        : kind == Atomic::compare_exchange ? run({a, value(s.operands[1], type)})
                                                           : run({a});
  if (kind != Atomic::store) declare(old, type);
}

// Each counter has one operation, which commutes, so the order of items does not show.
void Tracer::shared_atomic(const Statement& s, ScalarRef operand) {
  const int kind = static_cast<int>(s.pick % 6);
  const Index index = 2 * kind + below(operand, 2);
  detail::atomic(static_cast<Atomic>(static_cast<int>(Atomic::add) + kind),
                 detail::element(counters_, std::array{index.knap_ref()})[0], {operand},
                 std::memory_order_relaxed, Scope::device);
}

void Tracer::exchange(const Statement& s) {
  uint32_t pick = s.pick;
  const int last = case_.count.rank - 1;
  const Scalars mine = detail::element(shared_, std::array{detail::ref_of(flat_local_id())});
  if (draw(pick, 2) == 0) fill(mine, value(s.operands[0], s.operands[0].type));
  if (!all_arrive()) return declare(mine[pick % mine.size()], s.operands[1].type);

  const ScalarRef other = value(s.operands[1], Scalar::u32);
  barrier();
  const Scalars theirs =
      draw(pick, 3) == 0
          ? own_element(pick, 0, group_id(last) * group_size(last) + below(other, group_size(last)))
                .fields
          : detail::element(
                shared_,
                std::array{detail::ref_of(below(other, as<int64_t>(detail::view_size(shared_))))});
  declare(theirs[pick % theirs.size()], s.operands[2].type);
  barrier();
}

void Tracer::play(const Statement& s) {
  using enum Statement::Kind;
  uint32_t pick = s.pick;
  const Expression& first = s.operands[0];
  const bool touches_outputs = s.kind == store || s.kind == copy_run || s.kind == private_atomic ||
                               s.kind == shared_atomic || s.kind == exchange || s.kind == parallel;
  const bool lacks_scope = (touches_outputs && in_function_) ||
                           (s.kind == exchange && !case_.grouped) ||
                           (s.kind == assign && variables_.empty());
  switch (lacks_scope ? declare : s.kind) {
    case declare: {
      const bool uniform = draw(pick, 3) == 0 && all_arrive();
      ScalarRef initial = value(first, first.type, uniform);
      if (uniform && case_.grouped && !in_function_ && !ir::is_float(first.type) &&
          draw(pick, 3) == 0)
        initial = detail::assume_uniform(initial);
      return this->declare(initial, first.type, uniform);
    }
    case assign: {
      const Variable v = variables_[pick % variables_.size()];
      if (!v.is_uniform || all_arrive()) detail::assign(v.ref, value(first, v.type, v.is_uniform));
      return;
    }
    case store: {
      const ScalarRef stored = value(first, first.type);
      const Index k = draw(pick, 2) == 0 ? Index(draw(pick, case_.run))
                                         : below(value(s.operands[1], Scalar::u32), case_.run);
      const Scalars fields = own_element(draw(pick, 2), k, item_id(case_.count.rank - 1)).fields;
      return draw(pick, 2) == 0 ? fill(fields, stored)
                                : detail::assign(fields[pick % fields.size()], stored);
    }
    case branch: {
      const bool uniform = draw(pick, 3) == 0;
      if_(below(value(first, Scalar::u32, uniform), 3) != 1, [&] {
        nested(uniform, [&] { play(s.body); });
        digest_ += 1;
      }).else_([&] { nested(uniform, [&] { play(s.otherwise); }); });
      return;
    }
    case local: {
      const ScalarRef stored = value(first, first.type);
      if (locals_.empty() || draw(pick, 3) == 0) {
        const detail::Layout* layout = case_.inputs[draw(pick, 2)].layout;
        locals_.emplace_back(
            detail::new_array(detail::Space::local, *layout, std::array<int64_t, 1>{3}, ""),
            layout);
        for (int i = 0; i < 3; ++i)
          fill(detail::element(locals_.back().first, std::array{detail::ref_of(i)}),
               detail::ref_of(i));
      }
      const Index at = below(value(s.operands[1], Scalar::u32), 3);
      const Scalars fields =
          detail::element(locals_[pick % locals_.size()].first, std::array{at.knap_ref()});
      detail::assign(fields[pick / 8 % fields.size()], stored);
      return this->declare(detail::element(locals_.back().first, std::array{detail::ref_of(1)})[0],
                           first.type);
    }
    case parallel:
      // Which group gets which round is the device's choice, so all groups must be here.
      if (branch_depth_ > 0 || any_have_returned_ || !loops_.empty()) return;
      for (auto i : knap::parallel(
               knap::range(3, as<int64_t>(detail::view_size(inputs_[0])), 1 + draw(pick, 5) / 4)
                   .unrolled(1 + s.pick / 5 % 3))) {
        this->shared_atomic(
            s, detail::copy(detail::element(inputs_[0], std::array{i.knap_ref()})[0], Scalar::i64));
      }
      return;
    case copy_run: return this->copy_run(s);
    case range: return range_loop(s);
    case while_loop: return this->while_loop(s);
    case jump: return this->jump(s);
    case private_atomic: return this->private_atomic(s);
    case shared_atomic: return this->shared_atomic(s, value(first, Scalar::i64));
    case exchange: return this->exchange(s);
  }
}

void Tracer::trace_function() {
  in_function_ = true;
  for (size_t i = 0; i < inputs_.size(); ++i)
    inputs_[i] = detail::view_parameter(*case_.inputs[i].layout, 1, false);
  argument_ = detail::value_parameter(layout_of<int64_t>())[0];
  declare(detail::value_parameter(layout_of<float>())[0], Scalar::f32);
  detail::begin_function_body();
  divergent_depth_ = 1;
  play(case_.function);
  leave();
}

void Tracer::trace_kernel() {
  int position = 0;
  const auto view = [&](const detail::Layout& layout, int rank, bool writable) {
    detail::begin_parameter(position++);
    return detail::view_parameter(layout, rank, writable);
  };
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i] = view(*case_.inputs[i].layout, 1, false);
  for (size_t i = 0; i < outputs_.size(); ++i)
    outputs_[i] = view(*case_.outputs[i].layout, case_.count.rank, true);
  digests_ = view(layout_of<uint32_t>(), case_.count.rank, true);
  counters_ = view(layout_of<int64_t>(), 1, true);
  view(layout_of<int>(), 2, false);
  detail::begin_parameter(position);
  argument_ = detail::value_parameter(layout_of<int64_t>())[0];

  function_ = std::make_shared<const detail::FunctionBody>(detail::FunctionBody{
      "helper", &layout_of<uint32_t>(), [this] { Tracer(case_).trace_function(); }});
  if (case_.grouped) {
    const std::array items{case_.group_size[0] * case_.group_size[1] * case_.group_size[2]};
    shared_ = detail::new_array(detail::Space::shared, *case_.outputs[0].layout, items, "shared");
    fill(detail::element(shared_, std::array{detail::ref_of(flat_local_id())}),
         detail::ref_of(flat_local_id()));
  }
  play(case_.kernel);
  leave();
}

void trace(const Case& c) { Tracer(c).trace_kernel(); }

}  // namespace knap::fuzz
