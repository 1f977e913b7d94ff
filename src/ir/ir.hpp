// The IR. A function is one flat list of operations, and a value is the position of the operation
// that defines it. A region (a branch or a loop body) is a bracketed range of that list, and a
// value is visible from its definition to the end of its region. Values are immutable. Only slots,
// which hold mutable variables, and memory change.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <array>
#include "ir/errors.hpp"
#include "ir/opcodes.hpp"
#include "ir/operands.hpp"
#include "ir/scalar_ops.hpp"
#include "ir/sizes.hpp"
#include "ir/tile_ops.hpp"
#include "knap/detail/math_function.hpp"
#include "knap/options.hpp"
#include "knap/scope.hpp"
#include "knap/shape.hpp"

namespace knap::detail {
struct FunctionBody;
}

namespace knap::ir {

inline constexpr Value no_value = -1;
inline constexpr size_t max_operations = 4'000'000;

/// An index into `Module::texts`; 0 is the empty text.
using Text = uint32_t;

struct Op {
  Opcode code = Opcode::constant;
  /// The type of the result, of a slot's value, or of the scalars that an array mostly holds.
  Scalar type = Scalar::none;
  ScalarOp operation = ScalarOp::add;
  Atomic atomic = Atomic::load;
  Shuffle shuffle = Shuffle::index;
  Space space = Space::none;
  Scope scope = Scope::device;
  /// Marks index arithmetic, which cannot overflow if the access that uses the index is in range.
  bool addressing = false;
  bool downward = false;
  /// Marks raw text or a call that has no side effects, or a slot that only carries one value
  /// across a barrier. On a CPU it also marks the main loop over items, whose iterations are
  /// independent.
  bool pure = false;
  /// Marks an optional barrier, or a shared array whose memory may be reused while it is dead.
  bool managed = false;
  /// Marks a slot or a local array that lives across a barrier, and so has a copy for each
  /// subgroup. On raw text, marks a hint about one address (a prefetch), which runs for lane 0
  /// only.
  bool per_subgroup = false;
  /// Marks an operation that the user did not write, which the fingerprint leaves out: one of
  /// knap's own assertions, a loop that `stage_copies` may need, or the loop over a GPU's last
  /// items.
  bool implicit = false;
  /// Marks a store that belongs to a `workgroup::copy`.
  bool staged = false;
  /// Marks a load that only copies bytes, and so may read uninitialised memory.
  bool may_be_unwritten = false;
  /// Marks a shared array of tiles, whose accesses need no optional barrier, or the probe of a box.
  bool self_ordered = false;
  /// Marks a shared array that starts on a multiple of `SlabLayout::alignment`, or on a CPU on a
  /// cache line.
  bool overaligned = false;
  std::memory_order order = std::memory_order_relaxed;
  uint32_t index = 0;
  uint64_t bits = 0;
  Operands args = {};
  /// If set, the operation takes effect only where this value is true. In traced IR the guard is an
  /// access's bounds check, and on a CPU it is the mask of active lanes.
  Value guard = no_value;
  Text name = 0;
  Location location = {};

  Category category() const { return info_of(code).category; }
  bool is(ScalarOp wanted) const { return code == Opcode::compute && operation == wanted; }
  bool is(TileOp wanted) const { return code == Opcode::tile && tile_op() == wanted; }
  TileOp tile_op() const { return static_cast<TileOp>(index); }
  template <class Form>
  Form form() const {
    return std::bit_cast<Form>(bits);
  }
  bool is_arithmetic() const {
    return code == Opcode::compute || code == Opcode::intrinsic || code == Opcode::lookup;
  }
  Intrinsic intrinsic() const { return static_cast<Intrinsic>(index); }
  bool is_half_intrinsic() const {
    return code == Opcode::intrinsic && info_of(intrinsic()).uses_halves;
  }
  bool is_array() const {
    return code == Opcode::allocate || (code == Opcode::parameter && space != Space::none);
  }
  bool is_access() const { return category() == Category::access; }
  bool is_loop() const { return code == Opcode::loop || code == Opcode::for_; }
  bool is_jump() const { return category() == Category::jump; }
  bool opens_region() const { return category() == Category::region; }
  bool closes_region() const { return code == Opcode::else_ || code == Opcode::end; }
  bool is_control_flow() const { return opens_region() || closes_region() || is_jump(); }
  /// The result depends only on the operands and on the item.
  bool is_pure() const {
    return category() == Category::value || category() == Category::position ||
           category() == Category::annotation || (code == Opcode::raw && pure);
  }
  bool is_collective() const { return category() == Category::collective; }
  bool is_subgroup_operation() const {
    return code == Opcode::tile ||
           (is_collective() && (code != Opcode::barrier || scope == Scope::subgroup));
  }
  bool is_wide() const {
    return (code == Opcode::load && index > 1) || (code == Opcode::store && args.size() > 3);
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

/// The extra operands of a traced `for_` whose 64-bit arithmetic might overflow. They describe the
/// same loop by its trip count, in a form that cannot overflow:
///
///     for (k = 0; k < end; k += step) counter = begin + k * unit
///
/// `count_rounds` switches to that form unless `is_unneeded` has folded to true.
struct TripCountForm {
  Value is_unneeded = no_value;
  Value begin = no_value;
  Value end = no_value;
  Value step = no_value;
  Value unit = no_value;
};
inline constexpr uint32_t plain_for_operands = 3;

inline std::optional<TripCountForm> trip_count_form_of(const Op& op) {
  if (op.code != Opcode::for_ || op.args.size() == plain_for_operands) return std::nullopt;
  return TripCountForm{op.args[3], op.args[4], op.args[5], op.args[6], op.args[7]};
}

/// How a field of `Op` takes part in a fingerprint, which must stay the same between releases.
enum class Fingerprinted : uint8_t {
  no,        ///< the field does not change what the user's kernel means
  format_1,  ///< fingerprint.cpp hashes the field in the fixed order of bundle format 1
  if_set,    ///< the field was added later, so it counts only where it differs from its default
};

/// Calls `visit(name, fingerprinted, field...)` with the same field of each of `ops`, for every
/// field except the inputs, the name and the location. Hashing, comparing and printing all use this
/// list. The structured binding stops compiling when `Op` gains a field that is not listed.
template <class Visit, class First, class... Rest>
void for_each_attribute(Visit&& visit, First& op, Rest&... ops) {
  auto& [code, type, operation, atomic, shuffle, space, scope, addressing, downward, pure, managed,
         per_subgroup, implicit, staged, may_be_unwritten, self_ordered, overaligned, order, index,
         bits, args, guard, name, location] = op;
  using enum Fingerprinted;
  visit("code", format_1, code, ops.code...);
  visit("type", format_1, type, ops.type...);
  visit("operation", format_1, operation, ops.operation...);
  visit("atomic", format_1, atomic, ops.atomic...);
  visit("shuffle", format_1, shuffle, ops.shuffle...);
  visit("space", format_1, space, ops.space...);
  visit("scope", format_1, scope, ops.scope...);
  visit("addressing", no, addressing, ops.addressing...);
  visit("downward", format_1, downward, ops.downward...);
  visit("pure", format_1, pure, ops.pure...);
  visit("managed", format_1, managed, ops.managed...);
  visit("per_subgroup", no, per_subgroup, ops.per_subgroup...);
  visit("implicit", no, implicit, ops.implicit...);
  visit("staged", no, staged, ops.staged...);
  visit("may_be_unwritten", no, may_be_unwritten, ops.may_be_unwritten...);
  visit("self_ordered", if_set, self_ordered, ops.self_ordered...);
  visit("overaligned", if_set, overaligned, ops.overaligned...);
  visit("order", format_1, order, ops.order...);
  visit("index", format_1, index, ops.index...);
  visit("bits", format_1, bits, ops.bits...);
}

/// Calls `visit` on each operand and on the guard.
template <class O, class Visit>
void for_each_input(O& op, Visit&& visit) {
  for (auto& arg : op.args) visit(arg);
  if (op.guard != no_value) visit(op.guard);
}

/// Fingerprints hash these numbers, so a new role takes the next free one.
enum class Role : uint8_t {
  value = 0,
  array = 1,
  offset = 2,  // of a view passed to a function; a kernel's arrays start at their first element
  extent = 3,
  outer_stride = 4,
  last_stride = 5,
  launch_count = 6,
  run_length = 7,  // on a CPU, how many items of a row one job takes
  first_job = 8,   // on a CPU, this and `end_job` give the range of jobs that one call runs
  end_job = 9,
};

/// A launch passes one 64-bit word for each parameter. These words come before the user's.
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
  /// Marks an array that the launch provides, which overlaps no other: a `StagingBuffer`, or
  /// `Module::table_bytes`.
  bool is_staging = false;
  /// On a CPU, marks a function's parameter whose argument is the same in all lanes, in every call.
  bool is_uniform = false;
  Text name = 0;
  int word = 0;
  /// For a stride: the bytes in one element of its view.
  int64_t element_size = 0;
  /// What is known about an integer parameter: its range, and how many low bits are zero.
  int64_t lowest = INT64_MIN;
  int64_t highest = INT64_MAX;
  int zero_bits = 0;
};

/// How a call is differentiated, if not by its operations. Only the traced stage has this.
struct Derivative {
  /// Set for one of knap's own functions.
  std::shared_ptr<const detail::FunctionBody> library_body = {};
  /// The functions of the module that are a user's rules for forward mode and for reverse.
  std::array<std::optional<uint32_t>, 2> users_rules = {};
  bool tests_rules = false;

  bool has_users_rule() const { return users_rules[0] || users_rules[1]; }
};

struct Function {
  Text name = 0;
  std::vector<Parameter> parameters = {};
  std::vector<Scalar> results = {};
  std::vector<Op> ops = {};
  bool always_inline = false;
  /// Set if this is one of knap's math functions, so that a pass can treat a call of it as one
  /// operation.
  std::optional<detail::MathFunction> builtin = {};
  Derivative derivative = {};

  const Op& operator[](Value value) const { return ops[static_cast<size_t>(value)]; }
  Op& operator[](Value value) { return ops[static_cast<size_t>(value)]; }
  Value size() const { return static_cast<Value>(ops.size()); }
  Value append(Op op) {
    ops.push_back(std::move(op));
    return size() - 1;
  }
  /// How many views come before the one that is parameter number `parameter`.
  int view_number(uint32_t parameter) const {
    return static_cast<int>(
        std::count_if(parameters.begin(), parameters.begin() + parameter,
                      [](const Parameter& p) { return p.role == Role::array; }));
  }
  /// The same function with no operations.
  Function header() const { return {name, parameters, results, {}, always_inline, builtin}; }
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

/// A condition that each launch must check, because the kernel reshapes an argument: `outer_stride
/// == extent * stride`. Each of the three fields is the index of a launch word.
struct ContiguityCheck {
  int outer_stride;
  int extent;
  int stride;
  Location location;
};

/// Two views that a launch must keep apart, because a pipeline fetches one while its loop writes
/// the other. A kernel's views are numbered in order, from 0.
struct SeparationCheck {
  int fetched;
  int written;
  Location location;
};

/// Scratch memory with the shape of a view argument. A launch passes it as an extra view.
struct StagingBuffer {
  /// The launch word of the argument's address.
  int word;
  int rank;
  int64_t element_size;
  /// If false, only a launch whose views overlap needs the staging buffer.
  bool is_always_needed;
};

struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash&) const = default;
};

/// A kernel and the functions that it calls.
struct Module {
  /// Callees come before their callers, so the kernel is last.
  std::vector<Function> functions = {};
  std::vector<std::string> texts = {""};
  std::vector<Text> declarations = {};
  std::vector<ContiguityCheck> contiguity_checks = {};
  std::vector<SeparationCheck> separation_checks = {};
  /// A bit for each view that the kernel asks `view_is_regular` about.
  uint32_t boxed_views = 0;
  std::vector<StagingBuffer> staging_buffers = {};
  /// If not empty, a launch passes these bytes in device memory, as its last word.
  std::string table_bytes = {};
  LaunchForm form = {};
  Math math = Math::precise;
  int max_registers = 0;
  /// Accesses are checked against their bounds.
  bool checked = false;
  /// Source locations are compiled into the kernel, and so are part of the hash.
  bool debug = false;

  Stage stage = Stage::traced;
  /// In the later stages: the module as it was traced.
  std::shared_ptr<const Module> traced = {};

  /// Distinguishes this module from all others in the process.
  uint32_t serial = 0;
  /// The fingerprint of the module as it was traced.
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
           any_operation([](const Op& op) { return op.code == Opcode::raw; });
  }
  /// Entry `i` of a `lookup`'s table.
  uint64_t table_entry(const Op& lookup, uint64_t i) const {
    const auto size = static_cast<size_t>(size_of(lookup.type));
    uint64_t entry = 0;
    std::memcpy(&entry, &texts[lookup.index][i * size], size);
    return entry;
  }
  Text add_text(std::string text) {
    texts.push_back(std::move(text));
    return static_cast<Text>(texts.size() - 1);
  }
};

}  // namespace knap::ir
