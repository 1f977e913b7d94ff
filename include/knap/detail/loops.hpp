// How a C++ range-for statement records a device loop.
#pragma once

#include <exception>
#include <iterator>
#include <utility>

#include "knap/detail/aggregate.hpp"

namespace knap::detail {

/// Makes a range-for run its body once, to record it. The iterator is constructed when the device
/// loop opens, and `++` closes that loop. The destructor reports a C++ `break` or `return`.
template <class Sequence>
class LoopIterator {
 public:
  LoopIterator(const Sequence& sequence, ScalarRef counter, SourceLocation here)
      : sequence_(sequence), counter_(counter), here_(here) {
    if (!begin_body(here, true)) ++*this;
  }
  LoopIterator(const LoopIterator&) = delete;
  LoopIterator& operator=(const LoopIterator&) = delete;
  ~LoopIterator() {
    if (open_ && std::uncaught_exceptions() == exceptions_) abandon_loop(here_);
  }

  decltype(auto) operator*() const { return sequence_.knap_element(counter_); }
  bool operator!=(std::default_sentinel_t) const { return open_; }
  void operator++() {
    constexpr bool has_hooks = requires { sequence_.knap_end_round(); };
    if constexpr (has_hooks) sequence_.knap_end_round();
    if (end_body()) return;
    open_ = false;
    end_loop();
    if constexpr (has_hooks) sequence_.knap_end_loop();
  }

 private:
  const Sequence& sequence_;
  ScalarRef counter_;
  SourceLocation here_;
  bool open_ = true;
  int exceptions_ = std::uncaught_exceptions();
};

/// A sequence whose iterations are divided among the work-items of `scope`.
template <class Sequence>
class Parallel {
 public:
  Parallel(Sequence sequence, Scope scope) : sequence_(std::move(sequence)), scope_(scope) {}

  LoopIterator<Sequence> begin(Caller here = {}) const {
    at(here);
    return {sequence_, sequence_.knap_begin_parallel(scope_), here};
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  Sequence sequence_;
  Scope scope_;
};

/// A `Range` or a `View`.
template <class Sequence>
concept Loopable = requires(const Sequence& s) { s.knap_begin_parallel(Scope::device); };

}  // namespace knap::detail
