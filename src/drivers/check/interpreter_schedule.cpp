// The interpreter: the order in which groups run.
#include <numeric>
#include <random>

#include "drivers/check/interpreter.hpp"

namespace knap::check {

uint64_t Interpreter::item_count() const {
  return words_[0] * words_[1] * words_[2] * form_.items_per_group();
}

void Interpreter::run() {
  if (item_count() > UINT32_MAX)
    throw SystemError("a launch here has fewer than 2^32 items; check a smaller case");
  while (started_items_ < item_count()) run_next_group();
}

void Interpreter::run_next_group() {
  first_item_ = static_cast<uint32_t>(started_items_);
  active_.resize(std::min<uint64_t>(group_size_, item_count() - started_items_));
  std::iota(active_.begin(), active_.end(), 0);
  started_items_ += group_size_;
  ordering_.begin_group(first_item_);
  begin_group_memory();
  std::minstd_rand dice((first_item_ + item_count()) * 2654435761U >> 8);
  for (Value v = 0; v < kernel_.size();) {
    const Op& op = kernel_[v];
    if (is_unfair_ && !is_one_starved_ && op.code == ir::Opcode::atomic &&
        op.atomic == ir::Atomic::store && dice() % 8 == 0)
      starve(uint64_t{1} << dice() % 8);
    if (op.is_control_flow()) {
      v = control(v, op);
    } else {
      execute(v++, op);
    }
  }
  if (const Value left = transfers_.any(); left != ir::no_value)
    fail(left, 0, "ends while this is still going on");
  transfers_.arrivals.clear();
}

void Interpreter::starve(uint64_t groups) {
  const auto own_state = [&] {
    return std::tie(first_item_, registers_, active_, frames_, depth_);
  };
  const std::tuple kept{first_item_, registers_, active_, frames_, depth_};
  const Ordering::Clocks clocks = ordering_.interrupt_group();
  const bool has_spare = !spare_arrays_.empty();
  if (!has_spare) spare_arrays_ = arrays_;
  arrays_.swap(spare_arrays_);
  if (!has_spare) make_own_arrays();
  frames_.clear();
  depth_ = 0;

  is_one_starved_ = true;
  for (; groups > 0 && started_items_ < item_count(); --groups) run_next_group();
  is_one_starved_ = false;

  arrays_.swap(spare_arrays_);
  ordering_.resume_group(clocks);
  own_state() = kept;
}

}  // namespace knap::check
