// Branches, while loops and jumps that run on the device. A C++ `if` or `while` runs during tracing
// instead. range.hpp has the counted loops.
//
// Each lambda is called once, during tracing, to record its code. A `Var` that is declared in a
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
  template <class Test, std::invocable Body>
  Branch else_if_(Test&& test, Body&& body, detail::Caller here = {}) && {
    static_assert(std::invocable<Test>,
                  "knap: else_if_ takes its condition as a lambda: [&] { return condition; }");
    detail::at(here);
    detail::reopen_as_else(closed_, depth_);
    return Branch(detail::Condition(test(), here), body, depth_ + 1);
  }

  /// Runs `body` on the work-items for which no condition held.
  template <std::invocable Body>
  void else_(Body&& body, detail::Caller here = {}) && {
    detail::at(here);
    detail::reopen_as_else(closed_, depth_);
    run(body);
    detail::end_if(depth_);
  }

 private:
  template <std::invocable Body>
  friend Branch if_(detail::Condition condition, Body&& body);

  template <class Body>
  Branch(detail::Condition condition, Body& body, int depth) : depth_(depth) {
    detail::begin_if(condition.ref);
    run(body);
    detail::warn_if_branch_is_empty();
    closed_ = detail::end_if(depth);
  }

  template <class Body>
  static void run(Body& body) {
    static_assert(std::is_void_v<std::invoke_result_t<Body&>>,
                  "knap: a C++ return leaves only the branch's lambda; use select for a value, or "
                  "return_(value) in a Function");
    body();
  }

  detail::ClosedBranch closed_{};
  int depth_;
};

/// Runs `body` on the work-items for which `condition` is true. `body` must return nothing.
template <std::invocable Body>
Branch if_(detail::Condition condition, Body&& body) {
  return Branch(condition, body, 1);
}

/// Runs `body` for as long as the lambda `test` returns true.
template <class Test, std::invocable Body>
void while_(Test&& test, Body&& body, detail::Caller here = {}) {
  static_assert(std::invocable<Test>,
                "knap: while_ takes its condition as a lambda: [&] { return condition; }");
  detail::at(here);
  detail::begin_loop();
  detail::break_unless(detail::Condition(test(), here).ref);
  body();
  detail::end_loop();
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

// Implementation. Nothing below this line is part of the interface.

template <class Yes, class No>
auto select(detail::Condition condition, Yes yes, No no) {
  using namespace detail;
  using A = ArmType<Yes>;
  using B = ArmType<No>;
  static_assert(std::same_as<Held<A>, Held<B>> || (ScalarOperand<A> && ScalarOperand<B>),
                "knap: the arms of select have different types");
  using T = typename SameOrCommon<A, B>::type;
  if constexpr (std::invocable<const Yes&> || std::invocable<const No&>) {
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
