// The tracer's state, which records the operations of a running C++ lambda as IR.
#pragma once

#include <any>
#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <vector>

#include "ir/ir.hpp"
#include "knap/detail/builder.hpp"
#include "trace/trace.hpp"

namespace knap::tracing {

using detail::ScalarRef;
using detail::Scalars;
using ir::Location;
using ir::max_operations;
using ir::no_value;
using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Space;
using ir::Value;

inline constexpr size_t max_nesting = 200;

/// A branch or a loop body, or the whole function, which is number 0.
struct Region {
  uint32_t parent = 0;
  Value opener = no_value;
  bool is_loop = false;
  bool is_open = true;
  Location location = {};
};

/// What a `ScalarRef` stands for.
struct ScalarState {
  enum class Kind : uint8_t { variable, element, choice };

  Kind kind = Kind::variable;
  Scalar type = Scalar::none;
  bool assigned_inside = false;  // assigned in a region nested inside its own
  uint32_t region = 0;
  ir::Text name = 0;
  // A variable is just `value` until a nested region uses it. It then gets a slot at `declared_at`.
  Value value = no_value;
  Value slot = no_value;
  Value declared_at = 0;
  // An element is `array[value]`. A choice is `choices[array][value]`.
  Value array = no_value;
  Value bounds = no_value;
  bool is_listed = true;
  // The variable that this one was last moved to, while that variable may still take over the slot.
  std::optional<uint32_t> moved_to = {};
  uint32_t moved_in_epoch = 0;
};

/// Index `i` of a view is index `first + i * step` of a parent view, whose extent also bounds it.
struct ParentBound {
  Value first;
  Value step;
  Value extent;
};

struct Dimension {
  Value extent;
  Value stride;
  std::vector<ParentBound> limits = {};
};

/// The offset and strides count elements.
struct ViewState {
  Value array;
  const detail::Layout* layout;
  Value offset;
  std::vector<Dimension> dimensions;
  /// (index, extent) pairs that every access must also check, such as the `i` of `row(i)`.
  ir::Operands conditions = {};
  uint32_t region = 0;
};

/// How one scalar argument reaches a function's parameter.
struct Binding {
  enum class Kind : uint8_t {
    variable,  // copied in, and out again if it is assigned
    alias,     // an alias of variable number `count`
    element,   // followed by `count` operands of its bounds check
    choice,    // chooses among the next `count` bindings
  };

  Kind kind = Kind::variable;
  bool is_assigned = false;
  Space space = Space::none;
  Scalar array_type = Scalar::none;
  uint32_t count = 0;
  uint32_t rank = 0;

  auto operator<=>(const Binding&) const = default;
};
using Bindings = std::vector<Binding>;

struct Lambda;
class FunctionProbe;
struct TraceProbe;

/// The `ScalarRef::trace` of the scalars that `param` makes on the host.
inline constexpr uint32_t host_trace = UINT32_MAX;

/// What the recorders of a kernel and of its functions share.
struct KernelTrace {
  using FunctionKey = std::tuple<detail::SharedFunction, std::vector<Space>, Bindings>;

  const Definition& definition;
  const Target& target;
  ir::Module module = {};
  /// Each traced function's index in the module. The index is empty while tracing is in progress.
  std::map<FunctionKey, std::optional<uint32_t>> functions = {};

  std::map<const Lambda*, uint32_t> imported = {};
  Location location = {};
  /// Set when tracing the lambda of an array call, whose math mode is not yet known.
  Lambda* lambda = nullptr;
  /// The source lines whose arrays must be stored before use. If a trace adds a line, the kernel is
  /// traced again.
  std::set<std::string> must_store = {};
  /// Whether tiles are laid out as cooperative matrices, and whether a product has asked for that.
  /// If only the second is set, the kernel is traced again.
  bool has_cooperative_tiles = false;
  bool wants_cooperative_tiles = false;
  /// The texts that hold constant tables.
  std::vector<ir::Text> tables = {};
  /// Set on the check device; see host_state.hpp.
  TraceProbe* probe = nullptr;
};

/// Whether a line is the user's, and not one of knap's or of the standard library's.
bool is_users(Location where);
/// Prints a warning, unless this process has printed the same one.
void warn_once(Location where, std::string_view text);

/// Records one function. While a `Recorder` exists, this thread's operations are recorded into it.
class Recorder {
 public:
  Recorder(KernelTrace& kernel, const std::string& name);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Throws if this thread is tracing nothing, or if a destructor found a mistake.
  static Recorder& current();
  static Recorder* current_or_null() noexcept;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) const {
    ir::fail(kernel.location, "in kernel {:?}: {}", kernel.definition.name,
             fmt::format(text, std::forward<Args>(args)...));
  }

  Value add(ir::Op op);
  /// Records one of knap's own assertions. If it fails, the next wait throws `format`, filled in
  /// with `values`.
  void require(Value condition, std::string format, const ir::Operands& values);
  /// Records a bounds check for an index that reaches no memory.
  void check_index(Value index, int64_t size);
  Value constant(Scalar type, uint64_t bits);
  Value integer(int64_t value, Scalar type = Scalar::i64);
  Value compute(ScalarOp operation, ir::Operands operands);
  Value convert(Value value, Scalar type);
  Scalar type_of(Value value) const { return function[value].type; }
  std::optional<int64_t> known(Value value) const;

  ScalarRef new_scalar(ScalarState state);
  ScalarRef new_variable(Value value);
  /// Checks that `ref` may be used here, and returns its state.
  ScalarState& use(ScalarRef ref);
  Value read(ScalarRef ref);
  Value read(ScalarRef ref, Scalar type) { return convert(read(ref), type); }
  void write(ScalarRef ref, Value value);

  detail::ViewId new_view(ViewState view);
  const ViewState& use(detail::ViewId view);

  /// Records an `if_`, `else_` or loop and enters it.
  Value open(ir::Op opener);
  /// Leaves the innermost region, and records an `end` if `record_end` is set.
  void close(bool record_end = true);
  /// A count that grows whenever anything is recorded.
  size_t progress() const { return function.ops.size() + scalars.size() + views.size(); }

  /// Whether this function, or one of the callers that are being traced, has the body `wanted`.
  bool is_within(const detail::FunctionBody& wanted) const {
    return body == &wanted ||
           (outer_ != nullptr && &outer_->kernel == &kernel && outer_->is_within(wanted));
  }

  ir::Function finish();

  KernelTrace& kernel;
  const uint32_t id;
  ir::Function function;
  std::vector<Region> regions{Region{}};
  uint32_t region = 0;
  size_t depth = 0;
  /// Changes whenever a region opens or closes.
  uint32_t epoch = 0;
  std::vector<ScalarState> scalars;
  std::vector<Scalars> choices;
  std::vector<ViewState> views;
  /// For each `Shared` array that `workgroup::copy` has filled: the layout that includes the
  /// unlisted bytes which the copy put there.
  std::map<Value, const detail::Layout*> copied_layouts;
  std::pmr::monotonic_buffer_resource arena;
  /// A user's error that was found where throwing is not allowed, such as in a destructor.
  std::optional<Error> deferred_error;

  /// For a `Function`: its body, the address spaces of the view parameters that are still to be
  /// declared, how its scalars are passed, and which of those scalars are variables.
  const detail::FunctionBody* body = nullptr;
  std::span<const Space> view_spaces;
  std::span<const Binding> bindings;
  Scalars variable_parameters;
  /// The assigned variable parameters, which each return copies back to the caller.
  Scalars outputs;
  /// While this is set, moving a parameter keeps its `ScalarRef`, so that it still refers to the
  /// caller's scalar when it reaches the lambda.
  bool is_making_parameters = false;
  /// Set when recording the lambda of an array call.
  Lambda* lambda = nullptr;
  /// The base name for the next parameters.
  std::string parameter_name;
  /// Set if the kernel has a `TraceProbe`.
  FunctionProbe* probe = nullptr;
  /// The tile library's own state.
  std::any tiles;

 private:
  void check_usable(std::string_view what, uint32_t trace, Location made) const;
  void check_open(std::string_view what, uint32_t home, Location made) const;
  Value slot_of(ScalarState& variable);

  Recorder* outer_;
};

}  // namespace knap::tracing
