// Range-for loops that run on the device, as in `for (auto i : range(n))`. Leave such a loop with
// `break_()` or `return_()`. A C++ `break` or `return` makes tracing throw an `Error`.
#pragma once

#include <exception>
#include <iterator>
#include <optional>

#include "knap/detail/loops.hpp"
#include "knap/shape.hpp"

namespace knap {

/// A sequence of integers for a device loop, from `range`.
template <std::integral T>
class Range {
 public:
  /// Reads the bounds and the step now, so later changes to those variables do not affect the loop.
  Range(const Var<T>& begin, const Var<T>& end, const Index& step)
      : begin_(detail::copy(begin.knap_ref(), detail::scalar<T>)),
        end_(detail::copy(end.knap_ref(), detail::scalar<T>)),
        step_(detail::copy(step.knap_ref(), detail::Scalar::i64)) {}

  /// The same loop, with `factor` copies of its body in each round of the generated code. Any
  /// number of iterations works. A loop with its own `break_` or `continue_` is not unrolled. The
  /// loop throws unless `factor` is from 1 to 1024.
  Range unrolled(detail::Size factor) const {
    Range range = *this;
    range.factor_ = factor.value;
    return range;
  }

  /// These are for a range-for statement only. The loop variable is a `Var<T>`.
  detail::LoopIterator<Range> begin(detail::Caller here = {}) const {
    detail::at(here);
    return {*this, opened(detail::begin_range(detail::scalar<T>, begin_, end_, step_)), here};
  }
  std::default_sentinel_t end() const { return {}; }

  // For knap's own use.
  detail::ScalarRef knap_begin_parallel(Scope scope) const {
    return opened(detail::begin_parallel_range(scope, detail::scalar<T>, begin_, end_, step_));
  }
  Var<T>& knap_element(detail::ScalarRef counter) const { return detail::bind<T>({counter}); }

 private:
  detail::ScalarRef opened(detail::ScalarRef counter) const {
    if (factor_ != 1) detail::unroll_loop(factor_);
    return counter;
  }

  detail::ScalarRef begin_, end_, step_;
  int64_t factor_ = 1;
};

/// The `Range` of `begin`, `begin + step` and so on, stopping before `end`, in the bounds' common
/// type. The bounds and the step are `Var`s or host integers, and the step may be negative. A loop
/// throws if its step is the constant 0, and has no iterations if its step is 0 at run time.
template <detail::ScalarOperand Begin, detail::ScalarOperand End>
auto range(Begin begin, End end, detail::IndexArgument step, detail::Caller here = {}) {
  using T = typename detail::SameOrCommon<Begin, End>::type;
  static_assert(std::integral<T>, "knap: range takes integers");
  using Counter = std::conditional_t<std::integral<T>, T, int>;
  const auto counter = [&](const auto& bound) {
    detail::at(here);
    return Var<Counter>(
        detail::Adopt(detail::copy(detail::ref_of(bound), detail::scalar<Counter>)));
  };
  return Range<Counter>(counter(begin), counter(end), Index(detail::Adopt(step.ref)));
}

/// The `Range` from `begin` up to, but not including, `end`.
template <detail::ScalarOperand Begin, detail::ScalarOperand End>
auto range(Begin begin, End end, detail::Caller here = {}) {
  return knap::range(begin, end, {1, here}, here);
}

/// The `Range` from 0 up to, but not including, `end`.
template <detail::ScalarOperand End>
auto range(End end, detail::Caller here = {}) {
  return knap::range(detail::Held<End>{}, end, here);
}

/// Divides the iterations of a loop over a `View` or a `Range` among all work-items of the launch,
/// in an unspecified order, as in `for (auto& e : parallel(v))`.
template <detail::Loopable Sequence>
detail::Parallel<Sequence> parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::device);
}

namespace workgroup {

/// Divides a loop's iterations among the work-items of one work-group. The loop throws unless the
/// kernel is launched over `Groups`.
template <detail::Loopable Sequence>
detail::Parallel<Sequence> parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::workgroup);
}

}  // namespace workgroup

namespace subgroup {

/// Divides a loop's iterations among the lanes of one subgroup. The loop throws unless the kernel
/// is launched over `Groups`.
template <detail::Loopable Sequence>
detail::Parallel<Sequence> parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::subgroup);
}

}  // namespace subgroup

}  // namespace knap
