// The library is written in knap's own language, over values whose types it does not know.
#pragma once

#include "ir/sizes.hpp"
#include "ir/types.hpp"
#include "knap/knap.hpp"

namespace knap::library {

using detail::Apply;
using detail::Callable;
using detail::Here;
using detail::How;
using detail::Layout;
using detail::Operation;
using detail::Place;
using detail::Scalar;

/// A value of any type. Copying one records nothing: both name the same variables.
using Any = detail::Places;

/// The same variable, with its type.
template <class T>
Var<T> as(Place place) {
  return Var<T>(detail::Adopt(place));
}

Scalar type_of(Place place);
Any pick(const Var<bool>& condition, const Any& yes, const Any& no);
Any from_lane(detail::Shuffle mode, const Any& value, const Var<int>& amount);
Any uniform(const Any& value);
/// The scalars of `value` from number `first` on, as those of `layout`.
Any converted(const Any& value, const Layout& layout, size_t first = 0);
/// `operation` on two values, scalar by scalar.
Apply by_scalar(Operation operation);

inline Any combine(const Apply& op, const Any& a, const Any& b) {
  return op(detail::joined({a, b}));
}

/// A value that may not be there. Even then it is a real one, which an operator can be given.
struct Maybe {
  Any value;
  Place is_there;
};

inline Maybe maybe(Any value, const Var<bool>& is_there) {
  return {std::move(value), Var<bool>(is_there).knap_place()};
}

/// `op(before, value)`, less whichever is not there.
Any after(const Apply& op, const Maybe& before, const Any& value);
Maybe after(const Apply& op, const Maybe& before, const Maybe& value);

/// An operator on values that end in a bool, which says whether they are there.
Apply skipping_absent(const Apply& op);

/// A struct of these scalars. It lasts for ever.
const Layout& layout_for(const std::vector<Scalar>& types);
const Layout& layout_for(const Any& value);
std::vector<Scalar> types_of(const Layout& layout);
bool has_floats(const Layout& layout);

/// A shared array whose barriers and memory knap looks after, or a local one.
class Scratch {
 public:
  Scratch(detail::Space space, const Layout& layout, int64_t size, std::string_view name);

  /// The element itself, and not a copy.
  Any element(detail::IndexArgument i) const {
    return detail::element(view, std::span(&i.place, 1));
  }
  Any load(detail::IndexArgument i) const { return detail::copy(element(i)); }
  void store(detail::IndexArgument i, const Any& value) const {
    detail::assign_each(element(i), value);
  }

  detail::ViewId view;
};

/// A place where the whole group can wait, if it turns out to need to.
void offer_barrier();
Var<int> flat_local_id();
int items_in_group();
Math math_mode();
/// Only for a target that has it. The result has the type of the operands.
Place intrinsic(ir::Intrinsic which, const Any& operands);

/// `Body` as one of knap's own functions. It lasts for ever.
template <auto Body>
const auto& library_function(const char* name,
                             detail::Origin origin = detail::Origin::library_inlined) {
  static const auto* const function =
      new Function<std::remove_pointer_t<decltype(Body)>>(name, Body, origin);
  return *function;
}

using ir::divide_up;

}  // namespace knap::library
