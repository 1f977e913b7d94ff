// A `Tape`. While its lambda runs, it does the thread's work in the runtime's place.
#pragma once

#include <mutex>

#include "library/tape/custom_work.hpp"
#include "library/tape/following.hpp"
#include "library/tape/steps.hpp"

namespace knap::detail {

class TapeState final : public runtime::Observer, public std::enable_shared_from_this<TapeState> {
 public:
  using Place = library::tape::Place;
  using Rule = library::tape::Rule;

  TapeState(StreamRef where, SourceLocation here);

  void record(std::span<const HostArray> inputs, const Work& work);
  void steps(int64_t count, const std::function<void(int64_t)>& step, SourceLocation here);
  /// As `rule_action`.
  void follow_rule(StreamRef where, Rule rule, const Work& work, const CallOptions& options);
  void custom(Rule rule, const Work& work, SourceLocation here);
  std::vector<UntypedSpan> pull_back(const std::vector<HostArray>& outputs,
                                     const std::vector<HostArray>& cotangents,
                                     std::span<const HostArray> inputs, bool needs_each_input,
                                     SourceLocation here);

  Place place_of(const UntypedSpan& span, const Layout& layout, SourceLocation here);

  void allocated(const UntypedSpan& span) override;
  void launch(StreamRef where, runtime::Launch launch) override;
  void clear(StreamRef where, const UntypedSpan& span, SourceLocation here) override;
  void copy(StreamRef where, const UntypedSpan& from, const UntypedSpan& to, const Layout& layout,
            SourceLocation here) override;
  void receive(StreamRef where, const UntypedSpan& to, const Layout& layout, const Work& fill,
               SourceLocation here) override;
  void send(const UntypedSpan& from, const Layout& layout, SourceLocation here) override;
  void lend(StreamRef where, const UntypedSpan& span, bool is_writable,
            SourceLocation here) override;

  library::tape::Mode mode = library::tape::Mode::following;

 private:
  using Block = library::tape::Block;

  void perform(StreamRef where, const std::shared_ptr<library::tape::Action>& action,
               const library::tape::Spans& spans);
  void watch(const std::shared_ptr<Block>& block);
  /// For work that the tape does not see: another thread's, or any after the lambda.
  void note_outside_use(Block& block, StreamState& stream, bool is_written);
  void check_running(std::string_view what, SourceLocation here) const;

  const StreamRef where_;
  const SourceLocation here_;
  /// The serial number of the recording that the tape is part of, or 0.
  const uint64_t recording_;
  /// Watchers may run on any thread.
  std::recursive_mutex mutex_;
  library::tape::Blocks blocks_;
  std::vector<HostArray> inputs_;
  std::vector<library::tape::Entry> entries_;
  std::shared_ptr<library::tape::Steps> steps_;
  bool is_running_ = false;
  /// The bits of the streams that the lambda has used.
  uint64_t streams_ = 0;
  /// Set while a custom rule runs forwards.
  library::tape::CustomWork* custom_ = nullptr;
};

}  // namespace knap::detail

namespace knap::library::tape {

/// The tape whose lambda this thread is running, or null.
inline detail::TapeState* current_tape() {
  return static_cast<detail::TapeState*>(runtime::current_observer());
}

}  // namespace knap::library::tape
