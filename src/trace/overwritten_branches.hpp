// Finds branches whose every result is overwritten before anything reads it. That is what a C++
// `return` in a branch usually leaves behind, since the code after the branch still runs.
#pragma once

#include <map>

#include "trace/recorder.hpp"

namespace knap::tracing {

/// Follows one function while it is traced.
class OverwrittenBranches {
 public:
  /// Starts to watch the branch that has just opened.
  void begin_branch(const Recorder& r);
  void note_operation(const Recorder& r, Value v);
  void note_nested_assignment(const Recorder& r, uint32_t variable);
  void note_read(uint32_t variable) { unread_.erase({no_value, variable}); }
  /// An assignment in the variable's own region.
  void note_assignment(const Recorder& r, uint32_t variable) { write(r, {no_value, variable}); }

  void warn() const;

 private:
  /// An array and the value number of an index, or `no_value` and a variable.
  using Place = std::pair<Value, uint64_t>;

  struct Branch {
    Location location;
    int effects = 0;
    int overwritten = 0;
    Location overwritten_at = {};
  };

  uint64_t value_number(const ir::Op& op);
  void count_effect(const Recorder& r);
  void write(const Recorder& r, Place place);

  /// By region.
  std::map<uint32_t, Branch> branches_;
  /// The places that a branch has written and nothing has read since, with that branch's region.
  std::map<Place, uint32_t> unread_;
  /// Values with equal numbers are equal. A slot has the number of its current contents.
  std::vector<uint64_t> numbers_;
  uint64_t unknown_values_ = 0;
};

}  // namespace knap::tracing
