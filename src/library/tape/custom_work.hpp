// The work that a custom rule queues as it runs forwards. The tape does not reverse it, but checks
// it against what the rule names.
#pragma once

#include "library/tape/action.hpp"

namespace knap::library::tape {

class CustomWork {
 public:
  CustomWork(const std::vector<Place>& inputs, const std::vector<Place>& outputs,
             SourceLocation here);

  /// Returns whether the place may depend on the tape's inputs. Throws if it does so past the rule.
  bool check_read(const Place& place) const;
  /// Must be called before the action runs.
  void add(const Action& action);
  /// What it has written besides the outputs, in memory that is still there.
  std::vector<Use> strays() const;

 private:
  using Memory = std::map<std::shared_ptr<Block>, Ranges<>>;

  /// `tainted_` is what may have been computed from active inputs.
  Memory named_, outputs_, tainted_;
  std::vector<Use> strays_;
  const SourceLocation here_;
};

}  // namespace knap::library::tape
