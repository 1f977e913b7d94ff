// `Tape::steps`. Its actions keep nothing as they first run. Going back, they run again in scratch
// memory, from checkpoints, and each step keeps what it needs just before it is reversed.
#pragma once

#include "library/tape/action.hpp"

namespace knap::library::tape {

class Steps final : public Action {
 public:
  /// `births` is how many blocks the tape has seen allocated.
  Steps(SourceLocation line, int64_t births) : Action(line), births_(births) { is_reversed = true; }

  /// These must be called before an action runs, and after. The entry of one that is repeatable has
  /// kept nothing.
  void prepare(const Action& action);
  void add(Entry entry);
  void end_step();
  /// Whether some step has read or written the block.
  bool has_touched(const Block& block) const { return touched_.contains(&block); }
  void finish();

  UntypedSpan run(StreamRef /*where*/, const Spans& /*spans*/,
                  bool /*will_be_reversed*/) const override {
    return {};
  }
  void reverse(Adjoints& adjoints, const Spans& kept, const UntypedSpan& log) const override;

 private:
  friend class Rerun;

  /// A range of a block that no use crosses.
  struct Piece {
    const Block* block;
    Bytes range;
    /// Parts of what it held before the first step.
    std::vector<std::shared_ptr<const Contents>> first = {};
  };

  struct PieceUse {
    size_t piece = SIZE_MAX;
    /// Whether anything will read what the piece holds before the action, and after it.
    bool is_needed_before = false;
    bool is_needed_after = false;
    /// What an action that is not repeatable wrote.
    std::shared_ptr<const Contents> result = {};
  };

  struct Done {
    Entry entry;
    std::vector<PieceUse> uses;
  };

  struct Touched {
    Ranges<> seen;
    std::vector<std::shared_ptr<const Contents>> first;
  };

  void find_pieces();
  void find_needs();

  const int64_t births_;
  std::vector<Done> done_;
  /// Where each step begins in `done_`, and where the last ends.
  std::vector<size_t> starts_{0};
  std::map<const Block*, Touched> touched_;
  std::vector<Piece> pieces_;
};

}  // namespace knap::library::tape
