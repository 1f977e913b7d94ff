// The type-erased interface to the tracer. The public templates check types and call these.
// Every function records into the kernel that this thread is tracing, and throws if there is none.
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

/// Where one scalar lives: a variable, or an element of an array.
struct ScalarRef {
  uint32_t trace = 0;
  uint32_t index = 0;
  SourceLocation made = {};  // kept here since the trace may be gone when a misuse is found
  uint64_t bits = 0;         // of a `param`, which belongs to no trace
};

/// A value of any type, as its layout's scalars.
using Scalars = std::vector<ScalarRef>;

/// A user's function, from the scalars of all its arguments to those of its result.
using Apply = std::function<Scalars(const Scalars&)>;

/// Notes the user's line for all that is recorded next.
void at(SourceLocation here) noexcept;

// Variables. Each function that gives a Place makes a new variable.

ScalarRef constant(Scalar type, uint64_t bits);
/// The host value at `bytes`, or zero if that is null.
Scalars constants(const Layout& layout, const void* bytes);
ScalarRef copy(ScalarRef from, Scalar type);
Scalars copy(const Scalars& from);
ScalarRef move(ScalarRef from) noexcept;
void release(ScalarRef ref) noexcept;
void assign(ScalarRef to, ScalarRef from);
void set_name(ScalarRef ref, std::string_view name);
/// Converts the operands to `type` first, except a select's condition.
ScalarRef apply(ScalarOp operation, Scalar type, std::initializer_list<ScalarRef> operands);
ScalarRef reinterpret(ScalarRef from, Scalar type);
/// Not a new variable: whichever of `options` the index picks when it is read or assigned.
ScalarRef choose(const Scalars& options, ScalarRef index);
/// Storage that lasts as long as the trace.
void* allocate(size_t bytes, size_t alignment);

// Control flow.

/// What an `else` needs to find the `if` that has just closed.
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
/// Opens the branch for the right side of `&&`, which runs if `left == wanted`, or of `||`.
ScalarRef begin_short_circuit(ScalarRef left, bool wanted);
ScalarRef end_short_circuit(ScalarRef result, ScalarRef right, bool wanted);

void begin_loop();
/// Each gives the loop's counter.
ScalarRef begin_range(Scalar type, ScalarRef begin, ScalarRef end, ScalarRef step);
ScalarRef begin_parallel_range(Scope scope, Scalar type, ScalarRef begin, ScalarRef end,
                               ScalarRef step);
void end_loop();
/// Reports a loop that C++ left before its end.
void abandon_loop(SourceLocation loop) noexcept;
void break_unless(ScalarRef condition);
void record_break();
void record_continue();
void record_return(const Scalars& values);

// Views.

struct ViewId {
  uint32_t trace = 0;
  uint32_t index = 0;
  SourceLocation made = {};
};

/// Where a C++ object was declared, for those that cannot be assigned symbolically.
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
/// The element that is number `flat` in row-major order.
Scalars flat_element(ViewId view, ScalarRef flat);
ScalarRef view_extent(ViewId view, int dimension);
ScalarRef view_size(ViewId view);
ViewId slice_view(ViewId view, ScalarRef begin, ScalarRef end, ScalarRef step);
ViewId tile_view(ViewId view, std::span<const ScalarRef> origin,
                 std::span<const ScalarRef> extents);
ViewId reverse_view(ViewId view);
ViewId transpose_view(ViewId view);
ViewId fix_dimension(ViewId view, int dimension, ScalarRef index);
ViewId reshape_view(ViewId view, std::span<const ScalarRef> extents);

ScalarRef atomic(Atomic kind, ScalarRef element, std::initializer_list<ScalarRef> operands,
                 std::memory_order order, Scope scope);

// Groups and subgroups.

ScalarRef shuffle(Shuffle mode, ScalarRef value, ScalarRef amount);
ScalarRef assume_uniform(ScalarRef value);
/// How many lanes this item's subgroup has, if the last subgroup of a group is not full.
std::optional<ScalarRef> partial_lane_count();

// Kernels' parameters, functions and raw text.

/// Says which of the lambda's parameters the next values and views belong to.
void begin_parameter(int position);
Scalars value_parameter(const Layout& layout);
ViewId view_parameter(const Layout& layout, int rank, bool writable);

/// A host value that the lambda of an array call may use as an argument of its kernel.
Scalars host_parameter(const Layout& layout, const void* bytes);
struct UntypedSpan;
/// The same for a span.
ViewId capture(const UntypedSpan& span, const Layout& layout);

/// A scalar or a view given to a function or to raw text.
struct CallArgument {
  ScalarRef ref = {};
  std::optional<ViewId> view = {};
  bool assigned = false;
  /// The parameter is a C++ reference, so the place itself is meant and not its present value.
  bool is_reference = false;
};

/// knap's own functions only compute, and are traced in the math mode of the kernel that they end
/// up in.
enum class Origin : uint8_t { user, library, library_inlined };

struct FunctionBody {
  std::string name;
  const Layout* result;  // null for void
  /// Makes the parameters in order, runs the lambda and records its return.
  std::function<void()> trace;
  Origin origin = Origin::user;
  std::optional<MathFunction> builtin = {};
};
using SharedFunction = std::shared_ptr<const FunctionBody>;

Scalars call(const SharedFunction& function, std::span<const CallArgument> arguments);

/// An expression of type `result`, or a statement if that is `none`.
ScalarRef raw_text(std::string_view text, Scalar result, bool pure,
                   std::span<const CallArgument> arguments);

}  // namespace knap::detail
