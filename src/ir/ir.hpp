// The IR. A function is one flat list of operations, and a value is the position of the operation
// that gives it. Regions are bracketed in that list, and a value is visible from its position to
// the end of its region. Only slots and memory change.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/errors.hpp"
#include "ir/operands.hpp"
#include "ir/sizes.hpp"
#include "ir/types.hpp"
#include "knap/options.hpp"
#include "knap/scope.hpp"
#include "knap/shape.hpp"

namespace knap::ir {

inline constexpr Value no_value = -1;
inline constexpr size_t max_operations = 4'000'000;

/// An index into `Module::texts`; 0 is the empty text.
using Text = uint32_t;

enum class Code : uint8_t {
  // Pure.
  constant,       // `bits`
  parameter,      // number `index`; an array if `space` is set
  compute,        // `operation` on the operands
  intrinsic,      // `Intrinsic` number `index` on the operands
  result,         // (op): result number `index` of a wide load, a call or raw text
  address,        // (array, index): for raw text
  bounds,         // (index, extent)...: whether each is in range; the first `index` are the view's
  hidden_zero,    // 0, which a vendor's compiler cannot know, nor relate to that of another `index`
  views_overlap,  // whether a written argument of this launch may overlap another
  launch_id,      // of the item in `Items`, of the group in `Groups`; dimension `index`
  launch_count,   // dimension `index`
  grid_id,        // the hardware's group id on axis `index`, x first; below `bits`
  flat_local_id,  // this and the next two are below `bits`
  subgroup_id,
  lane,
  assume_uniform,  // (value)

  // Variables.
  slot,  // ([initial value])
  get,   // (slot)
  set,   // (slot, value)

  // Memory. An index counts scalars of the operation's own type from the start of the array.
  allocate,  // `bits` bytes in `space`, for elements of `index` bytes
  load,      // (array, index): `index` neighbours if that is above 1
  store,     // (array, index, values...)
  atomic,    // (array, index, operands...): `atomic`, `order`, `scope`

  // Between items.
  barrier,  // `scope`
  shuffle,  // (value, amount below the subgroup size): `shuffle`
  ballot,   // (condition)
  any,      // (condition)

  call,  // (arguments...): function `index`
  raw,   // (arguments...): text `index`; bit k of `bits` says that argument k is assigned to

  // Reports, which lower_reports turns into accesses to the log.
  print,      // (values...): format text `index`; bit k of `bits` joins value k to the one before
  assertion,  // (condition, values...): text `index`, which is a format if it is `implicit`
  probe,      // does nothing, but has the guard of an index into a variable

  // Regions, each closed by `end`. An `else_` closes its `if_` and opens a region of its own.
  if_,            // (condition)
  else_,          //
  loop,           // until a jump
  for_,           // (begin, end, step): gives the counter; the step is negative if `downward`
  each_subgroup,  // on a CPU, the part of a group's work between two barriers
  end,

  // Jumps.
  break_,
  continue_,
  return_,  // (results...)
};

struct Op {
  Code code = Code::constant;
  /// Of the result, of a slot's value, or of the scalars that an array mostly holds.
  Scalar type = Scalar::none;
  Operation operation = Operation::add;
  Atomic atomic = Atomic::load;
  Shuffle shuffle = Shuffle::index;
  Space space = Space::none;
  Scope scope = Scope::device;
  /// Arithmetic on an index: if the access that it leads to is in range, it does not overflow.
  bool addressing = false;
  bool downward = false;
  /// Raw text or a call that only computes, or a slot that only carries one value across a barrier.
  bool pure = false;
  /// A barrier that is only offered, or a shared array whose memory others may have when it is
  /// dead.
  bool managed = false;
  /// A slot or a local array with a copy for each subgroup, since it lives across a barrier; or
  /// raw text that is only a hint about one address, and runs for lane 0 alone.
  bool per_subgroup = false;
  /// The user did not write it, so the fingerprint leaves it out: an assertion of knap's own, or a
  /// loop that `stage_copies` may need.
  bool implicit = false;
  /// A store of `workgroup::copy`.
  bool staged = false;
  /// A load that only moves bytes, which need not have been written.
  bool may_be_unwritten = false;
  std::memory_order order = std::memory_order_relaxed;
  uint32_t index = 0;
  uint64_t bits = 0;
  Operands args = {};
  /// If set, the operation takes effect only where this is true: the bounds of an access as
  /// traced, or the active lanes on a CPU.
  Value guard = no_value;
  Text name = 0;
  Location location = {};

  bool is(Operation wanted) const { return code == Code::compute && operation == wanted; }
  bool is_arithmetic() const { return code == Code::compute || code == Code::intrinsic; }
  Intrinsic intrinsic() const { return static_cast<Intrinsic>(index); }
  bool is_half_intrinsic() const {
    return code == Code::intrinsic && intrinsic() >= Intrinsic::from_float16 &&
           intrinsic() <= Intrinsic::mul_float16;
  }
  bool is_array() const {
    return code == Code::allocate || (code == Code::parameter && space != Space::none);
  }
  bool is_access() const { return code >= Code::load && code <= Code::atomic; }
  bool is_loop() const { return code == Code::loop || code == Code::for_; }
  bool is_jump() const { return code >= Code::break_; }
  bool opens_region() const { return code >= Code::if_ && code < Code::end; }
  bool closes_region() const { return code == Code::else_ || code == Code::end; }
  /// Its value depends on its operands and the item alone.
  bool is_pure() const { return code <= Code::assume_uniform || (code == Code::raw && pure); }
  /// It may write memory, or order other items' writes.
  bool touches_memory() const {
    return code == Code::store || code == Code::atomic || code == Code::barrier ||
           ((code == Code::call || code == Code::raw) && !pure);
  }
  bool is_collective() const { return code >= Code::barrier && code <= Code::any; }
  bool is_subgroup_operation() const {
    return is_collective() && (code != Code::barrier || scope == Scope::subgroup);
  }
  bool is_wide() const {
    return (code == Code::load && index > 1) || (code == Code::store && args.size() > 3);
  }
  bool acquires() const {
    return atomic != Atomic::store && order != std::memory_order_relaxed &&
           order != std::memory_order_release;
  }
  bool releases() const {
    return atomic != Atomic::load && order != std::memory_order_relaxed &&
           order != std::memory_order_acquire;
  }
};

/// A traced `for_` whose 64-bit arithmetic might overflow has these as further operands. They give
/// the same loop as `for (k = 0; k < end; k += step) counter = begin + k * unit`, which cannot.
/// `count_rounds` takes that form unless `is_unneeded` has folded to true.
struct Rounds {
  Value is_unneeded = no_value;
  Value begin = no_value;
  Value end = no_value;
  Value step = no_value;
  Value unit = no_value;
};
inline constexpr uint32_t plain_for_operands = 3;

inline std::optional<Rounds> rounds_of(const Op& op) {
  if (op.code != Code::for_ || op.args.size() == plain_for_operands) return std::nullopt;
  return Rounds{op.args[3], op.args[4], op.args[5], op.args[6], op.args[7]};
}

/// Calls `visit` on each operand and on the guard.
template <class O, class Visit>
void for_each_input(O& op, Visit&& visit) {
  for (auto& arg : op.args) visit(arg);
  if (op.guard != no_value) visit(op.guard);
}

enum class Role : uint8_t {
  value,
  array,

  offset,  // of a view that a function takes; a kernel's arrays start at their first element
  extent,
  outer_stride,
  last_stride,
  launch_count,
  run_length,  // on a CPU, how many items of a row one job takes
  first_job,   // on a CPU, the jobs that one call runs
  end_job,
};

/// A launch passes one 64-bit word for each parameter. These come before the user's.
enum LaunchWord : uint8_t {
  count_word = 0,
  run_length_word = 3,
  log_word,
  log_tag_word,
  first_user_word
};

struct Parameter {
  Role role = Role::value;
  Scalar type = Scalar::none;
  Space space = Space::none;
  bool writable = false;
  /// An array that the launch provides; see `Shadow`.
  bool is_shadow = false;
  Text name = 0;
  int word = 0;
  /// For a stride: the bytes in one element of its view.
  int64_t element_size = 0;
  /// What is known of an integer: its range and its low bits that are zero.
  int64_t lowest = INT64_MIN;
  int64_t highest = INT64_MAX;
  int zero_bits = 0;
};

struct Function {
  Text name = 0;
  std::vector<Parameter> parameters = {};
  std::vector<Scalar> results = {};
  std::vector<Op> ops = {};
  bool always_inline = false;

  const Op& operator[](Value value) const { return ops[static_cast<size_t>(value)]; }
  Op& operator[](Value value) { return ops[static_cast<size_t>(value)]; }
  Value size() const { return static_cast<Value>(ops.size()); }
  Value append(Op op) {
    ops.push_back(std::move(op));
    return size() - 1;
  }
  /// The same function with no operations.
  Function header() const { return {name, parameters, results}; }
};

/// The form of launch that a kernel was traced for.
struct LaunchForm {
  bool grouped = false;
  int rank = 1;
  Extents group_size{1};

  int items_per_group() const {
    return static_cast<int>(group_size[0] * group_size[1] * group_size[2]);
  }
  int subgroups_per_group(int lanes) const {
    return static_cast<int>(divide_up(items_per_group(), lanes));
  }
  bool operator==(const LaunchForm&) const = default;
};

/// A kernel reshapes an argument, so a launch must find `outer_stride == extent * stride`. Each is
/// the number of a launch word.
struct EvenSpacing {
  int outer_stride;
  int extent;
  int stride;
  Location location;
};

/// Scratch memory with the shape of a view argument, which a launch passes as a further view.
struct Shadow {
  /// The launch word of the argument's address.
  int word;
  int rank;
  int64_t element_size;
  /// Or else only a launch whose views overlap needs it.
  bool is_always_needed;
};

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
};

/// A kernel and the functions that it calls.
struct Module {
  /// Each comes before its callers, so the kernel is last.
  std::vector<Function> functions = {};
  std::vector<std::string> texts = {""};
  std::vector<Text> declarations = {};
  std::vector<EvenSpacing> even_spacings = {};
  std::vector<Shadow> shadows = {};
  LaunchForm form = {};
  Math math = Math::precise;
  int max_registers = 0;
  /// Accesses are checked against their bounds.
  bool checked = false;
  /// Source locations reach what is built, and so are part of the hash.
  bool debug = false;

  /// Tells it from all others in this process.
  uint32_t serial = 0;
  /// Of the module as it was traced.
  Hash fingerprint = {};
  Location location = {};

  const Function& kernel() const { return functions.back(); }
  Function& kernel() { return functions.back(); }
  const std::string& name() const { return texts[kernel().name]; }
  template <class Test>
  bool any_operation(Test test) const {
    return std::ranges::any_of(functions, [&](const Function& function) {
      return std::ranges::any_of(function.ops, test);
    });
  }
  bool has_raw_text() const {
    return !declarations.empty() ||
           any_operation([](const Op& op) { return op.code == Code::raw; });
  }
  Text add_text(std::string text) {
    texts.push_back(std::move(text));
    return static_cast<Text>(texts.size() - 1);
  }
};

}  // namespace knap::ir
