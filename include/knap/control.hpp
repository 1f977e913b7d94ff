// Branches, while loops and jumps that run on the device. A C++ `if` or `while` runs during tracing
// instead. range.hpp has the counted loops.
//
// Each lambda is called during tracing, to record its code. A `Var` that is declared in a
// branch or loop must not be used after it. That mistake throws an `Error`, as does any call
// outside a kernel.
#pragma once

#include <concepts>

#include "knap/aggregates.hpp"
#include "knap/detail/select.hpp"

namespace knap {

/// The result of `if_`, on which `else_if_` or `else_` may be called. Both throw unless they
/// directly follow their `if_`.
class Branch {
 public:
  /// Runs `body` on the work-items for which no earlier condition held and `test()` is true. `test`
  /// is a lambda, because only those work-items may evaluate it.
  template <class Test, class Body>
  Branch else_if_(Test&& test, Body&& body, detail::Caller here = {}) && {
    static_assert(std::invocable<Test>,
                  "knap: else_if_ takes its condition as a lambda: [&] { return condition; }");
    detail::at(here);
    detail::reopen_as_else(closed_, depth_);
    if constexpr (std::invocable<Test>) {
      return Branch(detail::Condition(test(), here), body, depth_ + 1);
    } else {
      return *this;
    }
  }

  /// Runs `body` on the work-items for which no condition held.
  template <class Body>
  void else_(Body&& body, detail::Caller here = {}) && {
    detail::at(here);
    detail::reopen_as_else(closed_, depth_);
    run(body, here);
    detail::end_if(depth_);
  }

 private:
  template <class Body>
  friend Branch if_(detail::Condition condition, Body&& body);

  template <class Body>
  Branch(detail::Condition condition, Body& body, int depth) : depth_(depth) {
    detail::begin_if(condition.ref);
    if (run(body, condition.location)) detail::warn_if_branch_is_empty();
    closed_ = detail::end_if(depth);
  }

  template <class Body>
  static bool run(Body& body, detail::SourceLocation here) {
    static_assert(std::invocable<Body&>, "knap: a branch takes its body as a lambda: [&] { ... }");
    if constexpr (std::invocable<Body&>) {
      static_assert(
          std::is_void_v<std::invoke_result_t<Body&>>,
          "knap: a C++ return leaves only the branch's lambda; use select for a value, or "
          "return_(value) in a Function");
      const bool runs = detail::begin_body(here, false);
      if (runs) body();
      detail::end_body();
      return runs;
    } else {
      return false;
    }
  }

  detail::ClosedBranch closed_{};
  int depth_;
};

/// Runs `body` on the work-items for which `condition` is true. `body` must return nothing.
template <class Body>
Branch if_(detail::Condition condition, Body&& body) {
  return Branch(condition, body, 1);
}

/// Runs `body` for as long as the lambda `test` returns true.
template <class Test, class Body>
void while_(Test&& test, Body&& body, detail::Caller here = {}) {
  static_assert(std::invocable<Test>,
                "knap: while_ takes its condition as a lambda: [&] { return condition; }");
  static_assert(std::invocable<Body>, "knap: while_ takes its body as a lambda: [&] { ... }");
  if constexpr (std::invocable<Test> && std::invocable<Body>) {
    detail::at(here);
    detail::begin_loop();
    const bool runs = detail::begin_body(here, true);
    do {
      if (!runs) continue;
      detail::break_unless(detail::Condition(test(), here).ref);
      body();
    } while (detail::end_body());
    detail::end_loop();
  }
}

/// Leaves the innermost `while_` or device range-for loop. Throws outside such a loop.
inline void break_(detail::Caller here = {}) {
  detail::at(here);
  detail::record_break();
}

/// Starts the next iteration of the innermost device loop. Throws outside such a loop.
inline void continue_(detail::Caller here = {}) {
  detail::at(here);
  detail::record_continue();
}

/// Returns from the enclosing `Function`, or else ends this work-item. Throws in a `Function` that
/// returns a value.
inline void return_(detail::Caller here = {}) {
  detail::at(here);
  detail::record_return({});
}

/// Returns `value` from the enclosing `Function`. Throws in a kernel, or if `value` does not suit
/// the return type.
template <class V>
  requires detail::Storable<detail::Held<V>>
void return_(V value, detail::Caller here = {}) {
  detail::at(here);
  detail::record_return(detail::scalars_of(value));
}

/// `condition ? yes : no`, as a `Var`. An arm that is a lambda runs only if it is chosen, while any
/// other arm is always evaluated. The arms must have the same type, or both be numbers.
template <class Yes, class No>
auto select(detail::Condition condition, Yes yes, No no);

/// If nothing is a `Var`, the result is a host value, so that one template can serve both sides.
template <detail::HostNumber Test, class Yes, class No>
  requires(!detail::AnySymbolic<detail::ArmType<Yes>, detail::ArmType<No>>)
constexpr auto select(Test condition, Yes yes, No no) {
  using T = typename detail::Selection<detail::ArmType<Yes>, detail::ArmType<No>>::type;
  return condition ? static_cast<T>(detail::evaluate_arm(yes))
                   : static_cast<T>(detail::evaluate_arm(no));
}

/// With a vector of conditions, such as `a < b`, each element is chosen apart.
template <detail::VecOperand Tests, detail::Operand Yes, detail::Operand No>
auto select(Tests conditions, Yes yes, No no) {
  return detail::by_element([](const auto&... each) { return knap::select(each...); }, conditions,
                            yes, no);
}

// Implementation. Nothing below this line is part of the interface.

template <class Yes, class No>
auto select(detail::Condition condition, Yes yes, No no) {
  using namespace detail;
  using A = ArmType<Yes>;
  using B = ArmType<No>;
  using T = typename Selection<A, B>::type;
  if constexpr (!Selection<A, B>::is_valid) {
    return yes;
  } else if constexpr (std::invocable<const Yes&> || std::invocable<const No&>) {
    Result<T, A, B> result(Adopt(constants(layout_of<T>(), nullptr)));
    begin_if(condition.ref);
    result = Var<T>(evaluate_arm(yes));
    begin_else();
    result = Var<T>(evaluate_arm(no));
    end_if(1);
    return result;
  } else {
    Scalars chosen = scalars_of(yes);
    const Scalars others = scalars_of(no);
    for (size_t i = 0; i < chosen.size(); ++i) {
      chosen[i] = apply(ScalarOp::select, layout_of<T>().fields[i].type,
                        {condition.ref, chosen[i], others[i]});
    }
    return Result<T, A, B>(Adopt(chosen));
  }
}

}  // namespace knap
