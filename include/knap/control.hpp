// Branches, while loops and jumps that run on the device.
#pragma once

#include <concepts>

#include "knap/aggregates.hpp"

namespace knap {

/// What `if_` returns, for `else_if_` and `else_` to follow at once.
class Branch {
 public:
  /// The condition is a lambda, since it must run only if the earlier ones were false.
  template <class Test, std::invocable Body>
  Branch else_if_(Test&& test, Body&& body,
                  detail::SourceLocation here = detail::SourceLocation::current()) && {
    static_assert(std::invocable<Test>,
                  "knap: else_if_ takes its condition as a lambda: [&] { return condition; }");
    detail::at(here);
    detail::reopen_as_else(closed_, depth_);
    return Branch(detail::Condition(test(), here), body, depth_ + 1);
  }

  /// Runs `body` on the items for which no condition held.
  template <std::invocable Body>
  void else_(Body&& body, detail::SourceLocation here = detail::SourceLocation::current()) && {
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

/// Runs `body` on the items for which the condition holds.
template <std::invocable Body>
Branch if_(detail::Condition condition, Body&& body) {
  return Branch(condition, body, 1);
}

/// Runs `body` for as long as the lambda `test` gives true.
template <class Test, std::invocable Body>
void while_(Test&& test, Body&& body,
            detail::SourceLocation here = detail::SourceLocation::current()) {
  static_assert(std::invocable<Test>,
                "knap: while_ takes its condition as a lambda: [&] { return condition; }");
  detail::at(here);
  detail::begin_loop();
  detail::break_unless(detail::Condition(test(), here).ref);
  body();
  detail::end_loop();
}

/// Leaves the innermost symbolic loop.
inline void break_(detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  detail::record_break();
}

/// Goes on to the next round of the innermost symbolic loop.
inline void continue_(detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  detail::record_continue();
}

/// Leaves the `Function` that it is in, or else ends the item.
inline void return_(detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  detail::record_return({});
}

/// Leaves a `Function` with a value.
template <class V>
  requires detail::Storable<detail::Held<V>>
void return_(V value, detail::SourceLocation here = detail::SourceLocation::current()) {
  detail::at(here);
  detail::record_return(detail::scalars_of(value));
}

namespace detail {

template <class Arm>
decltype(auto) evaluate_arm(const Arm& arm) {
  if constexpr (std::invocable<const Arm&>) {
    return arm();
  } else {
    return arm;
  }
}

template <class Arm>
using ArmType = std::remove_cvref_t<decltype(evaluate_arm(std::declval<const Arm&>()))>;

}  // namespace detail

/// `condition ? yes : no`. An arm given as a lambda runs only if it is chosen.
template <class Yes, class No>
auto select(detail::Condition condition, Yes yes, No no) {
  using namespace detail;
  using A = ArmType<Yes>;
  using B = ArmType<No>;
  static_assert(std::same_as<Held<A>, Held<B>> || (ScalarOperand<A> && ScalarOperand<B>),
                "knap: the arms of select have different types");
  using T = typename Either<A, B>::type;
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
