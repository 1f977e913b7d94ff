// The interpreter: branches, loops and jumps.
#include <algorithm>

#include "drivers/check/interpreter.hpp"

namespace knap::check {

using ir::Opcode;

void Interpreter::move_lanes(std::vector<uint16_t>& from, std::vector<uint16_t>& to) {
  if (from.empty()) return;
  scratch_lanes_.resize(from.size() + to.size());
  std::ranges::merge(from, to, scratch_lanes_.begin());
  to.swap(scratch_lanes_);
  from.clear();
}

template <class Test>
void Interpreter::set_aside_unless(Test test, std::vector<uint16_t>& aside) {
  const auto before = std::ssize(aside);
  std::erase_if(active_, [&](uint16_t l) {
    if (test(l)) return false;
    aside.push_back(l);
    return true;
  });
  std::inplace_merge(aside.begin(), aside.begin() + before, aside.end());
}

ir::Value Interpreter::begin_iteration(Frame& loop) {
  const Op& op = kernel_[loop.opener];
  if (op.code == Opcode::for_) {
    const uint64_t* counter = values(loop.opener);
    const uint64_t* end = values(op.args[1]);
    const uint64_t bias = ir::is_signed(op.type) ? uint64_t{1} << 63 : 0;
    set_aside_unless(
        [&](uint16_t l) {
          return op.downward ? counter[l] + bias > end[l] + bias
                             : counter[l] + bias < end[l] + bias;
        },
        loop.finished);
  }
  if (active_.empty()) {
    move_lanes(loop.finished, active_);
    --depth_;
    return prepared_.regions.end(loop.opener) + 1;
  }
  loop.lanes_in_round = active_.size();
  loop.memory_changes = memory_changes_;
  loop.polled_before = polled_;
  loop.variable_changed = false;
  return loop.opener + 1;
}

// Nothing else runs until this group is done, so an iteration that changes nothing repeats for
// ever. A loop that polls the same addresses and changes only variables, such as a count of tries,
// gets many iterations before it is reported too.
void Interpreter::check_progress(Frame& loop) {
  constexpr int max_idle_rounds = 100'000;
  const uint64_t polled = polled_ - loop.polled_before;
  const bool is_idle =
      active_.size() == loop.lanes_in_round && memory_changes_ == loop.memory_changes;
  const bool polls_the_same =
      polled != 0 && std::exchange(loop.polled_in_last_round, polled) == polled;
  loop.idle_rounds = is_idle && polls_the_same ? loop.idle_rounds + 1 : 0;
  if (!is_idle || (loop.variable_changed && loop.idle_rounds < max_idle_rounds)) return;
  if (polled == 0)
    fail(loop.opener, active_[0],
         "never leaves this loop: a round changes no variable and no memory");
  fail(loop.opener, active_[0],
       fmt::format("waits for ever in this loop, on what it reads at {}; it may wait only for a "
                   "group that has already started, "
                   "and for its own group only at a barrier",
                   ir::to_string(kernel_[last_poll_].location)));
}

ir::Value Interpreter::end_iteration(Frame& loop) {
  move_lanes(loop.waiting, active_);
  const Op& op = kernel_[loop.opener];
  if (op.code == Opcode::for_) {
    const uint64_t* step = values(op.args[2]);
    ir::with_type(op.type, [&, counter = values(loop.opener)]<class T>(T) {
      for (const uint16_t l : active_)
        counter[l] = ir::to_bits(ir::from_bits<T>(counter[l] + step[l]));
    });
  } else if (!active_.empty()) {
    check_progress(loop);
  }
  return begin_iteration(loop);
}

ir::Value Interpreter::control(Value v, const Op& op) {
  if (op.opens_region() && op.code != Opcode::else_) {
    if (++depth_ > frames_.size()) frames_.emplace_back();
    frames_[depth_ - 1].opener = v;
    frames_[depth_ - 1].idle_rounds = 0;
  }
  Frame* frame = depth_ == 0 ? nullptr : &frames_[depth_ - 1];
  Value next = v + 1;
  switch (op.code) {
    case Opcode::if_:
      set_aside_unless([condition = values(op.args[0])](uint16_t l) { return condition[l] != 0; },
                       frame->waiting);
      break;
    case Opcode::else_:
      move_lanes(active_, frame->finished);
      move_lanes(frame->waiting, active_);
      break;
    case Opcode::for_:
      define(v, [begin = values(op.args[0])](uint16_t l) { return begin[l]; });
      [[fallthrough]];
    case Opcode::loop: next = begin_iteration(*frame); break;
    case Opcode::end:
      if (kernel_[frame->opener].is_loop()) {
        next = end_iteration(*frame);
        break;
      }
      move_lanes(frame->waiting, active_);
      move_lanes(frame->finished, active_);
      --depth_;
      break;
    case Opcode::return_: active_.clear(); break;
    default:
      while (!kernel_[frame->opener].is_loop()) --frame;
      move_lanes(active_, op.code == Opcode::break_ ? frame->finished : frame->waiting);
  }
  if (!active_.empty() || next == kernel_.size() || kernel_[next].closes_region()) return next;
  const Value region = prepared_.regions.parent(next);
  return region == ir::no_value ? kernel_.size() : prepared_.regions.close(region);
}

}  // namespace knap::check
