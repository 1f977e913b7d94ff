// Runs one launch. Groups run one after another, and the items of a group in lockstep: each
// operation is done for all the items that reach it. Independent items run in batches, as if in
// groups. For a target without forward progress, the schedule is as unfair as that allows.
#pragma once

#include <deque>
#include <functional>

#include "drivers/check/prepared_kernel.hpp"
#include "drivers/check/races.hpp"
#include "drivers/check/transfers.hpp"
#include "runtime/diagnostics/faults.hpp"

namespace knap::check {

class Interpreter {
 public:
  /// `block_at` finds the allocation that an address is in, if any.
  Interpreter(const PreparedKernel& prepared, const Target& target, std::span<const uint64_t> words,
              const std::function<Block*(runtime::Address)>& block_at);

  /// Throws an `Error` at the first fault.
  void run();

 private:
  using Value = ir::Value;
  using Op = ir::Op;

  /// An open branch or loop.
  struct Frame {
    Value opener = ir::no_value;
    /// The items that resume after the region's end, and those that wait for its else or its next
    /// iteration.
    std::vector<uint16_t> finished;
    std::vector<uint16_t> waiting;
    // For detecting an endless loop: the state at the start of the iteration.
    size_t lanes_in_round = 0;
    uint64_t memory_changes = 0;
    uint64_t polled_before = 0;
    uint64_t polled_in_last_round = 0;
    bool variable_changed = false;
    int idle_rounds = 0;
  };

  /// An array whose index 0 is at byte `origin` of `block`. Relative to that origin, the array owns
  /// the bytes [begin, end).
  struct Array {
    Block* block = nullptr;
    History* history = nullptr;  // null where there can be no race
    int64_t origin = 0;
    int64_t begin = 0;
    int64_t end = 0;
    /// For a local array: the distance between two items' copies.
    int64_t lane_spacing = 0;
  };

  uint64_t* values(Value v) { return &registers_[size_t{prepared_.register_of[v]} * group_size_]; }
  template <class F>
  void define(Value v, F value_of_lane) {
    uint64_t* result = values(v);
    for (const uint16_t l : active_) result[l] = static_cast<uint64_t>(value_of_lane(l));
  }
  runtime::ItemId item_id(uint32_t item) const;
  [[noreturn]] void fail(Value v, uint16_t lane, std::string_view what) const;

  // interpreter_schedule.cpp.
  uint64_t item_count() const;
  void run_next_group();
  /// Sets the running group aside, and runs later groups before it goes on.
  void starve(uint64_t groups);

  // interpreter.cpp: values and collective operations.
  void execute(Value v, const Op& op);
  void assign(const Op& op);
  void shuffle(Value v, const Op& op);
  void vote(Value v, const Op& op);
  void check_uniform(Value v, const Op& op);

  // interpreter_control.cpp. A returned `Value` is the next operation to run.
  Value control(Value v, const Op& op);
  Value begin_iteration(Frame& loop);
  Value end_iteration(Frame& loop);
  void check_progress(Frame& loop);
  void move_lanes(std::vector<uint16_t>& from, std::vector<uint16_t>& to);
  template <class Test>
  void set_aside_unless(Test test, std::vector<uint16_t>& aside);

  // interpreter_memory.cpp.
  void bind_parameters(const std::function<Block*(runtime::Address)>& block_at);
  /// Makes shadow blocks for views of memory that knap did not allocate.
  void shadow_foreign_memory(std::span<Array*> foreign);
  void make_own_arrays();
  void begin_group_memory();
  void access(Value v, const Op& op);
  uint64_t update(const Op& op, uint16_t lane, std::byte* place, uint64_t old, uint32_t scope);
  uint32_t scope_of(const Op& atomic) const;
  std::string element_text(const Op& access, uint16_t lane);
  [[noreturn]] void fail_out_of_range(Value v, uint16_t lane);
  [[noreturn]] void fail_race(Value v, uint16_t lane, Access earlier);

  // interpreter_copies.cpp: tile operations, and those of them that copy or wait.
  void tile_operation(Value v, const Op& op);
  int64_t integer(const Op& op, size_t operand, uint16_t lane) {
    return static_cast<int64_t>(values(op.args[operand])[lane]);
  }
  /// Checks and records an access to some bytes of an array, and returns their address.
  std::byte* touch(Value v, uint16_t lane, Value array, int64_t begin, int64_t bytes, bool writes);
  void check_not_in_flight(Value v, uint16_t lane, Value array, int64_t begin, int64_t bytes,
                           bool writes);
  void copy_chunk(Value v, const Op& op, uint16_t lane);
  void copy_box(Value v, const Op& op, uint16_t lane);
  Transfers::Arrival& arrival(Value v, size_t operand, uint16_t lane);
  void await_arrival(Value v, const Op& op, uint16_t lane);
  void wait(const ir::WaitForm& form, uint16_t lane);
  bool count_off(const Op& op, uint16_t lane);

  // interpreter_products.cpp. Each of the first four runs for the subgroup that starts at `first`.
  void load_fragment(Value v, const Op& op, uint16_t first);
  void multiply(const Op& op, uint16_t first);
  void multiply_slabs(Value v, const Op& op, uint16_t first);
  void multiply_packed(Value v, const Op& op, uint16_t first);
  std::vector<double> read_factor(Value v, uint16_t first, bool is_a, int first_row, int count);
  uint64_t settled(Value v, const Op& op, uint16_t lane);
  uint64_t& tile_result(size_t number, uint16_t lane);

  const PreparedKernel& prepared_;
  const ir::Function& kernel_;
  const ir::LaunchForm& form_;
  const std::span<const uint64_t> words_;
  /// Groups run from last to first, and some are starved before one of their atomic stores.
  bool is_unfair_;
  const uint32_t subgroup_size_;
  const uint32_t group_size_;
  uint32_t first_item_ = 0;
  uint64_t started_items_ = 0;
  bool is_one_starved_ = false;
  /// The shared and local arrays of the groups that run while one is starved.
  std::unordered_map<Value, Array> spare_arrays_;

  std::vector<uint64_t> registers_;
  std::vector<uint16_t> active_;
  std::vector<uint16_t> scratch_lanes_;
  std::vector<Frame> frames_;  // frames beyond `depth_` are kept to reuse their vectors
  size_t depth_ = 0;

  std::unordered_map<Value, Array> arrays_;
  std::deque<std::vector<uint64_t>> own_memory_;
  std::deque<Block> own_blocks_;
  std::deque<History> histories_;
  Ordering ordering_;
  RaceFinder races_{ordering_};
  Transfers transfers_;
  /// The results of the latest tile operation.
  std::vector<uint64_t> tile_results_;
  uint64_t memory_changes_ = 0;
  /// A checksum of the addresses that atomics have read, and the latest such read.
  uint64_t polled_ = 0;
  Value last_poll_ = ir::no_value;
};

}  // namespace knap::check
