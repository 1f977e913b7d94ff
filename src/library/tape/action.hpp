// One piece of work on a tape. It names its memory by places, so it can be done again in other
// memory.
#pragma once

#include "library/tape/adjoints.hpp"

namespace knap::library::tape {

struct Use {
  Place place;
  /// What the work does to the contents.
  bool is_read = false;
  bool is_written = false;
  /// It writes every byte of the place's range.
  bool is_replaced = false;
  /// Reversing reads the contents as they were before.
  bool is_kept = false;
  /// The place may have depended on the tape's inputs before the work, and may after it.
  bool was_active = false;
  bool becomes_active = false;
};

/// One for each use.
using Spans = std::vector<UntypedSpan>;

class Action {
 public:
  explicit Action(SourceLocation line) : here(line) {}
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  virtual ~Action() = default;

  /// Queues the work. If it `will_be_reversed`, this returns the log that `reverse` needs.
  virtual UntypedSpan run(StreamRef where, const Spans& spans, bool will_be_reversed) const = 0;
  /// Only the kept spans have memory.
  virtual void reverse(Adjoints& adjoints, const Spans& kept, const UntypedSpan& log) const = 0;

  const SourceLocation here;
  std::vector<Use> uses;
  /// It can change a gradient.
  bool is_reversed = false;
  bool is_repeatable = true;
};

/// An action that has run, with what it takes to reverse it.
struct Entry {
  void reverse(Adjoints& adjoints) const {
    Spans spans;
    for (size_t i = 0; i < action->uses.size(); ++i) {
      const Place& place = action->uses[i].place;
      spans.push_back(kept[i] != nullptr ? restored(adjoints.where, *kept[i], place, action->here)
                                         : place.shape);
    }
    action->reverse(adjoints, spans, log);
    // Nothing earlier can use these gradients.
    for (const Use& each : action->uses) {
      if (each.becomes_active && !each.was_active) adjoints.drop(each.place);
    }
  }

  std::shared_ptr<const Action> action;
  std::vector<std::shared_ptr<const Contents>> kept = {};
  UntypedSpan log = {};
};

}  // namespace knap::library::tape
