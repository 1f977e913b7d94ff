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

#include "knap/detail/here.hpp"
#include "knap/detail/layout.hpp"
#include "knap/detail/operation.hpp"
#include "knap/detail/scalar.hpp"
#include "knap/scope.hpp"

namespace knap::detail {

/// Where one scalar lives: a variable, or an element of an array.
struct Place {
  uint32_t trace = 0;
  uint32_t index = 0;
  Here made = {};     // kept here since the trace may be gone when a misuse is found
  uint64_t bits = 0;  // of a `param`, which belongs to no trace
};

/// A value of any type, as its layout's scalars.
using Places = std::vector<Place>;

/// A user's function, from the scalars of all its arguments to those of its result.
using Apply = std::function<Places(const Places&)>;

/// Notes the user's line for all that is recorded next.
void at(Here here) noexcept;

// Variables. Each function that gives a Place makes a new variable.

Place constant(Scalar type, uint64_t bits);
/// The host value at `bytes`, or zero if that is null.
Places constants(const Layout& layout, const void* bytes);
Place copy(Place from, Scalar type);
Places copy(const Places& from);
Place move(Place from) noexcept;
void release(Place place) noexcept;
void assign(Place to, Place from);
void set_name(Place place, std::string_view name);
/// Converts the operands to `type` first, except a select's condition.
Place apply(Operation operation, Scalar type, std::initializer_list<Place> operands);
Place reinterpret(Place from, Scalar type);
/// Not a new variable: whichever of `options` the index picks when it is read or assigned.
Place choose(const Places& options, Place index);
/// Storage that lasts as long as the trace.
void* allocate(size_t bytes, size_t alignment);

// Control flow.

/// What an `else` needs to find the `if` that has just closed.
struct ClosedBranch {
  uint32_t trace;
  uint32_t region;
  size_t progress;
};

void begin_if(Place condition);
void begin_else();
/// Closes the innermost `depth` branches.
ClosedBranch end_if(int depth);
void reopen_as_else(ClosedBranch branch, int depth);
void warn_if_branch_is_empty();
/// Opens the branch for the right side of `&&`, which runs if `left == wanted`, or of `||`.
Place begin_short_circuit(Place left, bool wanted);
Place end_short_circuit(Place result, Place right, bool wanted);

void begin_loop();
/// Each gives the loop's counter.
Place begin_range(Scalar type, Place begin, Place end, Place step);
Place begin_parallel_range(Scope scope, Scalar type, Place begin, Place end, Place step);
void end_loop();
/// Reports a loop that C++ left before its end.
void abandon_loop(Here loop) noexcept;
void break_unless(Place condition);
void record_break();
void record_continue();
void record_return(const Places& values);

// Views.

struct ViewId {
  uint32_t trace = 0;
  uint32_t index = 0;
  Here made = {};
};

/// Where a C++ object was declared, for those that cannot be assigned symbolically.
struct Declaration {
  uint32_t trace = 0;
  uint32_t region = 0;
  Here made = {};
};

Declaration declare() noexcept;
void check_assignable(Declaration declaration, std::string_view what);

ViewId new_array(Space space, const Layout& layout, std::span<const int64_t> extents,
                 std::string_view name);
Places element(ViewId view, std::span<const Place> indices);
/// The element that is number `flat` in row-major order.
Places flat_element(ViewId view, Place flat);
Place view_extent(ViewId view, int dimension);
Place view_size(ViewId view);
ViewId slice_view(ViewId view, Place begin, Place end, Place step);
ViewId tile_view(ViewId view, std::span<const Place> origin, std::span<const Place> extents);
ViewId reverse_view(ViewId view);
ViewId transpose_view(ViewId view);
ViewId fix_dimension(ViewId view, int dimension, Place index);
ViewId reshape_view(ViewId view, std::span<const Place> extents);

Place atomic(Atomic kind, Place element, std::initializer_list<Place> operands,
             std::memory_order order, Scope scope);

// Groups and subgroups.

Place shuffle(Shuffle mode, Place value, Place amount);
Place assume_uniform(Place value);
/// How many lanes this item's subgroup has, if the last subgroup of a group is not full.
std::optional<Place> partial_lane_count();

// Kernels' parameters, functions and raw text.

/// Says which of the lambda's parameters the next values and views belong to.
void begin_parameter(int position);
Places value_parameter(const Layout& layout);
ViewId view_parameter(const Layout& layout, int rank, bool writable);

/// A host value that the lambda of an array call may use as an argument of its kernel.
Places host_parameter(const Layout& layout, const void* bytes);
struct Window;
/// The same for a span.
ViewId capture(const Window& window, const Layout& layout);

/// A scalar or a view given to a function or to raw text.
struct Passed {
  Place place = {};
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
};
using SharedFunction = std::shared_ptr<const FunctionBody>;

Places call(const SharedFunction& function, std::span<const Passed> arguments);

/// An expression of type `result`, or a statement if that is `none`.
Place raw_text(std::string_view text, Scalar result, bool pure, std::span<const Passed> arguments);

}  // namespace knap::detail
