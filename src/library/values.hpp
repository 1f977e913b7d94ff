// Type-erased values. The library is written in knap's own language, over values whose types it
// does not know at compile time.
#pragma once

#include "ir/scalar_ops.hpp"
#include "ir/sizes.hpp"
#include "ir/types.hpp"
#include "knap/knap.hpp"
#include "target/target_info.hpp"

namespace knap::library {

using detail::Apply;
using detail::Callable;
using detail::CallOptions;
using detail::Layout;
using detail::Scalar;
using detail::ScalarOp;
using detail::ScalarRef;
using detail::SourceLocation;

/// A value of any type. Copying a `Scalars` records nothing: both copies name the same variables.
using detail::Scalars;

/// A typed `Var` for the same variable, not a copy.
template <class T>
Var<T> as(ScalarRef ref) {
  return Var<T>(detail::Adopt(ref));
}

/// The first scalar, which is an integer of any type.
inline Index as_index(const Scalars& value) {
  return as<int64_t>(detail::copy(value[0], Scalar::i64));
}

Scalar type_of(ScalarRef ref);
Scalars select_each(const Var<bool>& condition, const Scalars& yes, const Scalars& no);
Scalars shuffle_each(detail::Shuffle mode, const Scalars& value, const Var<int>& amount);
Scalars uniform(const Scalars& value);
/// The scalars of `value` from number `first` on, as those of `layout`.
Scalars converted(const Scalars& value, const Layout& layout, size_t first = 0);
/// `operation` on two values, scalar by scalar.
Apply by_scalar(ScalarOp operation);

inline Scalars combine(const Apply& op, const Scalars& a, const Scalars& b) {
  return op(detail::joined({a, b}));
}

/// The scalars as the arguments of a `Function`.
inline std::vector<detail::CallArgument> by_value(const Scalars& scalars) {
  std::vector<detail::CallArgument> arguments;
  for (const ScalarRef each : scalars) arguments.push_back({.ref = each});
  return arguments;
}

/// An optional value. Even when absent, `value` holds a real value that is safe to give an
/// operator.
struct Maybe {
  Scalars value;
  ScalarRef is_present;
};

inline Maybe maybe(Scalars value, const Var<bool>& is_present) {
  return {std::move(value), Var<bool>(is_present).knap_ref()};
}

/// `op(before, value)`, skipping whichever operand is absent.
Scalars combine_present(const Apply& op, const Maybe& before, const Scalars& value);
Maybe combine_present(const Apply& op, const Maybe& before, const Maybe& value);

/// Lifts `op` to values that end in a bool, which says whether a segment starts within the value.
/// This is the operator of a segmented scan.
Apply restarting(const Apply& op);

/// `operation` as the operator of a reduction or a scan. It must be commutative.
Callable scalar_operator(ScalarOp operation, const Layout& layout);

/// Lifts `op` to values that end in a bool, which says whether the value is present.
Apply skipping_absent(const Apply& op);

/// The layout of a struct of these scalars. The layout is never destroyed.
const Layout& layout_for(const std::vector<Scalar>& types);
const Layout& layout_for(const Scalars& value);
std::vector<Scalar> types_of(const Layout& layout);
bool has_floats(const Layout& layout);
/// The narrowest type that the library uses for positions or counts up to `size`.
inline const Layout& position_layout(int64_t size) {
  return size <= UINT32_MAX ? detail::layout_of<uint32_t>() : detail::layout_of<int64_t>();
}

/// A local array, or a shared array whose barriers and memory reuse knap manages.
class ScratchArray {
 public:
  ScratchArray(detail::Space space, const Layout& layout, int64_t size, std::string_view name);

  /// A reference to the element, not a copy.
  Scalars element(detail::IndexArgument i) const {
    return detail::element(view, std::span(&i.ref, 1));
  }
  Scalars load(detail::IndexArgument i) const { return detail::copy(element(i)); }
  void store(detail::IndexArgument i, const Scalars& value) const {
    detail::assign_each(element(i), value);
  }

  detail::ViewId view;
};

/// Unless `condition` holds, the next wait throws at the user's line. `format` has a `{}` for each
/// value, of which there are at most four.
void require(const Var<bool>& condition, std::string format,
             std::initializer_list<Index> values = {}, std::optional<SourceLocation> where = {});

/// Records a group barrier that `place_barriers` removes unless it is needed.
void optional_barrier();
/// Calls `record`. If `streams`, the stores that it traces become streaming stores, and must all be
/// to global memory.
void with_streaming_stores(bool streams, const std::function<void()>& record);

/// As a loop over `workgroup::parallel(range(count))`, with a 32-bit counter, for a count below
/// 2^30.
void each_item_below(const Var<int>& count, const std::function<void(const Var<int>&)>& use);

Var<int> flat_local_id();
int items_in_group();
Math math_mode();
/// Whether the launch may use wide accesses. It is a constant in each variant of the kernel.
Var<bool> views_are_aligned();
/// The target must have the intrinsic. The result has the type of the operands.
ScalarRef intrinsic(ir::Intrinsic which, const Scalars& operands);

/// A 0 that no compiler can see, given the size of a tile.
inline Var<uint32_t> hidden_zero(const Var<int>& size) { return cast<uint32_t>(size) >> 24; }

/// The high 32 bits of the product.
Var<uint32_t> high_product(const Var<uint32_t>& a, const Var<uint32_t>& b);

/// A divisor that the host knows. A small number is divided by multiplying it with a reciprocal
/// (Granlund and Montgomery, 1994).
struct Divisor {
  /// The members, for passing to a kernel.
  static std::array<int64_t, 3> arguments(int64_t divisor);
  /// `n` must be below 2^31.
  Index divide_small(const Index& n) const {
    return cast<int64_t>(high_product(cast<uint32_t>(n) << 1, cast<uint32_t>(reciprocal)) >>
                         (cast<int>(shift) & 31));
  }

  Index value, reciprocal, shift;
};

/// `Body` as one of knap's own `Function`s. The function is never destroyed.
template <auto Body>
const auto& library_function(const char* name,
                             detail::Origin origin = detail::Origin::library_inlined) {
  static const auto* const function =
      new Function<std::remove_pointer_t<decltype(Body)>>(name, Body, origin);
  return *function;
}

/// The same, once `mark` has changed it. Each type of `Mark` has a function of its own.
template <auto Body, class Mark>
const detail::SharedFunction& marked_function(const char* name, Mark mark) {
  static const auto& body = *new detail::SharedFunction([&] {
    auto marked = std::make_shared<detail::FunctionBody>(*library_function<Body>(name).knap_body());
    mark(*marked);
    return marked;
  }());
  return body;
}

using ir::divide_up;

}  // namespace knap::library
