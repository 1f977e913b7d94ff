// The type-erased interface to the tracer. The public templates check types and then call these
// functions. Each records into the kernel that this thread is tracing, and unless it is `noexcept`
// throws if there is no such kernel.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "knap/detail/layout.hpp"
#include "knap/detail/math_function.hpp"
#include "knap/detail/operation.hpp"
#include "knap/detail/scalar.hpp"
#include "knap/detail/source_location.hpp"
#include "knap/scope.hpp"

namespace knap::detail {

/// Refers to one scalar: a variable, or an element of an array.
struct ScalarRef {
  uint32_t trace = 0;
  uint32_t index = 0;
  SourceLocation made = {};  // for errors, which may come after the trace is gone
  uint64_t bits = 0;         // the value of a `param`, which belongs to no trace
};

/// A value of any type, as one `ScalarRef` for each field of its layout.
using Scalars = std::vector<ScalarRef>;

/// A type-erased function, from the scalars of all its arguments to the scalars of its result.
using Apply = std::function<Scalars(const Scalars&)>;

/// Sets the source line of the operations that are recorded next. Lines inside knap are ignored.
void at(SourceLocation here) noexcept;

// Variables. Each function that returns a `ScalarRef` or `Scalars` makes new variables.

ScalarRef constant(Scalar type, uint64_t bits);
/// The host value at `bytes`, or zero if `bytes` is null.
Scalars constants(const Layout& layout, const void* bytes);
ScalarRef copy(ScalarRef from, Scalar type);
Scalars copy(const Scalars& from);
ScalarRef move(ScalarRef from) noexcept;
void release(ScalarRef ref) noexcept;
void assign(ScalarRef to, ScalarRef from);
void set_name(ScalarRef ref, std::string_view name);
/// Converts the operands to `type` first, except a select's condition.
ScalarRef apply(ScalarOp operation, Scalar type, std::initializer_list<ScalarRef> operands);
/// Compares the true values of a signed and an unsigned integer, which may come in either order.
ScalarRef compare_mixed(ScalarOp comparison, ScalarRef left, ScalarRef right);
ScalarRef reinterpret(ScalarRef from, Scalar type);
/// Refers to whichever of `options` the index selects, for both reads and assignments. This makes
/// no new variable.
ScalarRef choose(const Scalars& options, ScalarRef index);
/// Host storage that lasts as long as the trace.
void* allocate(size_t bytes, size_t alignment);

// Control flow.

/// Identifies the `if` that has just closed, so that an `else` can reopen it.
struct ClosedBranch {
  uint32_t trace;
  uint32_t region;
  size_t progress;
};

void begin_if(ScalarRef condition);
void begin_else();
/// Closes the innermost `depth` branches.
ClosedBranch end_if(int depth);
void reopen_as_else(ClosedBranch branch, int depth);
void warn_if_branch_is_empty();
/// These bracket the body of a branch or loop, and say whether to run it and whether to run it
/// again. It runs exactly once, except when the check device looks for C++ state that it changes.
bool begin_body(SourceLocation here, bool is_loop);
bool end_body();
/// Opens the branch for the right operand of `&&` or `||`, which runs if `left == wanted`.
ScalarRef begin_short_circuit(ScalarRef left, bool wanted);
ScalarRef end_short_circuit(ScalarRef result, ScalarRef right, bool wanted);

void begin_loop();
/// These open a counted loop, and return the loop's counter.
ScalarRef begin_range(Scalar type, ScalarRef begin, ScalarRef end, ScalarRef step);
ScalarRef begin_parallel_range(Scope scope, Scalar type, ScalarRef begin, ScalarRef end,
                               ScalarRef step);
/// Asks for the counted loop that has just opened to be unrolled.
void unroll_loop(int64_t factor);
void end_loop();
/// Reports a device loop that a C++ `break` or `return` has left.
void abandon_loop(SourceLocation loop) noexcept;
void break_unless(ScalarRef condition);
void record_break();
void record_continue();
void record_return(const Scalars& values);

// Views.

/// Identifies a view within a trace.
struct ViewId {
  uint32_t trace = 0;
  uint32_t index = 0;
  SourceLocation made = {};
};

/// The branch or loop in which a `View`, `Pull` or `Push` was declared. Such an object is rebound
/// during tracing, so it may be assigned only there.
struct Declaration {
  uint32_t trace = 0;
  uint32_t region = 0;
  SourceLocation made = {};
};

Declaration declare() noexcept;
void check_assignable(Declaration declaration, std::string_view what);

ViewId new_array(Space space, const Layout& layout, std::span<const int64_t> extents,
                 std::string_view name);
Scalars element(ViewId view, std::span<const ScalarRef> indices);
/// The element at position `flat` in row-major order.
Scalars flat_element(ViewId view, ScalarRef flat);
ScalarRef view_extent(ViewId view, int dimension);
ScalarRef view_size(ViewId view);
ViewId slice_view(ViewId view, ScalarRef begin, ScalarRef end, ScalarRef step);
ViewId tile_view(ViewId view, std::span<const ScalarRef> origin,
                 std::span<const ScalarRef> extents);
ViewId reverse_view(ViewId view);
ViewId transpose_view(ViewId view);
ViewId permute_view(ViewId view, std::span<const int64_t> order);
ViewId fix_dimension(ViewId view, int dimension, ScalarRef index);
ViewId reshape_view(ViewId view, std::span<const ScalarRef> extents);

ScalarRef atomic(Atomic kind, ScalarRef element, std::initializer_list<ScalarRef> operands,
                 std::memory_order order, Scope scope);

// Work-groups and subgroups.

ScalarRef shuffle(Shuffle mode, ScalarRef value, ScalarRef amount);
ScalarRef assume_uniform(ScalarRef value);
/// The number of lanes in this work-item's subgroup, or nothing if every subgroup is full.
std::optional<ScalarRef> partial_lane_count();

// Kernels' parameters, functions and raw text.

/// Sets which of the lambda's parameters the next values and views belong to.
void begin_parameter(int position);
Scalars value_parameter(const Layout& layout);
ViewId view_parameter(const Layout& layout, int rank, bool writable);

/// Makes a host value an argument of the kernel of an array call. This implements `param`.
Scalars host_parameter(const Layout& layout, const void* bytes);
struct UntypedSpan;
/// Makes a span that an array call's lambda has captured an argument of the kernel.
ViewId capture(const UntypedSpan& span, const Layout& layout);

/// A scalar or a view that is passed to a function or to raw text.
struct CallArgument {
  ScalarRef ref = {};
  std::optional<ViewId> view = {};
  /// The callee may assign to the argument.
  bool assigned = false;
  /// The parameter is a C++ reference, so the callee gets the variable or element and not its
  /// value.
  bool is_reference = false;
};

/// Who wrote a function. knap's own functions have no side effects, and are traced in the math mode
/// of the kernel that calls them.
enum class Origin : uint8_t { user, library, library_inlined };

/// The derivative of a function of scalars. Either direction may be missing, since each is the
/// other's transpose.
struct DerivativeRule {
  using Map = std::function<Scalars(const Scalars& arguments, const Scalars& results,
                                    const Scalars& seeds)>;

  /// From the tangents of the inputs to those of the results, and from cotangents back.
  Map jvp = {};
  Map vjp = {};
  /// The inputs are the first so many arguments. Any others only tell the rule what it needs.
  size_t inputs = SIZE_MAX;
};

enum RuleDirection : uint8_t { jvp_rule, vjp_rule };

/// A type-erased `Function`.
struct FunctionBody {
  std::string name;
  const Layout* result;  // null for void
  /// Creates the parameters in order, runs the lambda and records its return.
  std::function<void()> trace;
  Origin origin = Origin::user;
  std::optional<MathFunction> builtin = {};
  /// One of knap's own rules.
  std::optional<DerivativeRule> rule = {};
  /// A user's rules, by `RuleDirection`. Each takes the arguments and then the seeds.
  std::array<std::shared_ptr<const FunctionBody>, 2> users_rules = {};
  /// Whether the check device compares them with differences.
  bool tests_rules = true;
};
using SharedFunction = std::shared_ptr<const FunctionBody>;

Scalars call(const SharedFunction& function, std::span<const CallArgument> arguments);

/// Records an expression of type `result`, or a statement if `result` is `none`.
ScalarRef raw_text(std::string_view text, Scalar result, bool pure,
                   std::span<const CallArgument> arguments);

}  // namespace knap::detail
