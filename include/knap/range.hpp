// Range-for loops that run on the device.
#pragma once

#include <exception>
#include <iterator>
#include <optional>

#include "knap/detail/aggregate.hpp"

namespace knap {
namespace detail {

/// Runs a range-for's body once: it is made as the symbolic loop opens, and `++` closes the loop.
template <class Sequence>
class LoopIterator {
 public:
  LoopIterator(const Sequence& sequence, ScalarRef counter, SourceLocation here)
      : sequence_(sequence), counter_(counter), here_(here) {}
  LoopIterator(const LoopIterator&) = delete;
  LoopIterator& operator=(const LoopIterator&) = delete;
  ~LoopIterator() {
    if (open_ && std::uncaught_exceptions() == exceptions_) abandon_loop(here_);
  }

  decltype(auto) operator*() const { return sequence_.knap_element(counter_); }
  bool operator!=(std::default_sentinel_t) const { return open_; }
  void operator++() {
    open_ = false;
    end_loop();
  }

 private:
  const Sequence& sequence_;
  ScalarRef counter_;
  SourceLocation here_;
  bool open_ = true;
  int exceptions_ = std::uncaught_exceptions();
};

/// A sequence whose elements the items of `scope` share out.
template <class Sequence>
class Parallel {
 public:
  Parallel(Sequence sequence, Scope scope) : sequence_(std::move(sequence)), scope_(scope) {}

  LoopIterator<Sequence> begin(SourceLocation here = SourceLocation::current()) const {
    at(here);
    return {sequence_, sequence_.knap_begin_parallel(scope_), here};
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  Sequence sequence_;
  Scope scope_;
};

template <class Sequence>
concept Loopable = requires(const Sequence& s) { s.knap_begin_parallel(Scope::device); };

}  // namespace detail

/// The integers that `range` gives. Its bounds are read when it is made.
template <std::integral T>
class Range {
 public:
  Range(const Var<T>& begin, const Var<T>& end, const Index& step)
      : begin_(detail::copy(begin.knap_ref(), detail::scalar<T>)),
        end_(detail::copy(end.knap_ref(), detail::scalar<T>)),
        step_(detail::copy(step.knap_ref(), detail::Scalar::i64)) {}

  detail::LoopIterator<Range> begin(
      detail::SourceLocation here = detail::SourceLocation::current()) const {
    detail::at(here);
    return {*this, detail::begin_range(detail::scalar<T>, begin_, end_, step_), here};
  }
  std::default_sentinel_t end() const { return {}; }

  detail::ScalarRef knap_begin_parallel(Scope scope) const {
    return detail::begin_parallel_range(scope, detail::scalar<T>, begin_, end_, step_);
  }
  Var<T>& knap_element(detail::ScalarRef counter) const { return detail::bind<T>({counter}); }

 private:
  detail::ScalarRef begin_, end_, step_;
};

/// `begin`, `begin + step` and so on, stopping before `end`, in the bounds' common type. The step
/// may be negative; a symbolic step of 0 gives nothing.
template <detail::ScalarOperand Begin, detail::ScalarOperand End>
auto range(Begin begin, End end, detail::IndexArgument step,
           detail::SourceLocation here = detail::SourceLocation::current()) {
  using T = typename detail::Either<Begin, End>::type;
  static_assert(std::integral<T>, "knap: range takes integers");
  return Range<T>(Var<T>(begin, here), Var<T>(end, here), Index(detail::Adopt(step.ref)));
}

/// `begin` up to `end`.
template <detail::ScalarOperand Begin, detail::ScalarOperand End>
auto range(Begin begin, End end, detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::range(begin, end, {1, here}, here);
}

/// 0 up to `end`.
template <detail::ScalarOperand End>
auto range(End end, detail::SourceLocation here = detail::SourceLocation::current()) {
  return knap::range(detail::Held<End>{}, end, here);
}

/// A loop over a view or a range whose rounds all items of the launch share out, in no set order.
template <detail::Loopable Sequence>
auto parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::device);
}

namespace workgroup {

/// A loop whose rounds the items of one group share out.
template <detail::Loopable Sequence>
auto parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::workgroup);
}

}  // namespace workgroup

namespace subgroup {

/// A loop whose rounds the lanes of one subgroup share out.
template <detail::Loopable Sequence>
auto parallel(const Sequence& sequence) {
  return detail::Parallel(sequence, Scope::subgroup);
}

}  // namespace subgroup
}  // namespace knap
