#include "library/tape/rule_action.hpp"

#include "runtime/memory/memory.hpp"

namespace knap::library::tape {
namespace {

/// Its uses are the inputs, the outputs, and what is kept.
class RuleAction final : public Action {
 public:
  RuleAction(Rule rule, std::function<void()> work, Blocks& blocks, const CallOptions& options,
             Spans& spans)
      : Action(options),
        options_(options),
        inputs_(rule.inputs.size()),
        outputs_(rule.outputs.size()),
        backward_(std::move(rule.backward)),
        work_(std::move(work)) {
    for (const std::vector<HostArray>* list : {&rule.inputs, &rule.outputs, &rule.kept}) {
      for (const HostArray& each : *list) {
        Use& use = uses.emplace_back(Use{blocks.place_of(each->span, *each->layout, here)});
        use.was_active = is_active(use.place);
        spans.push_back(each->span);
        if (reinterprets_active(use.place))
          ir::fail(here,
                   "this takes floats that depend on the tape's inputs as another type, which "
                   "would lose their derivative; use another buffer");
      }
    }
    const bool has_active_input =
        std::ranges::any_of(std::span(uses).first(inputs_), &Use::was_active);
    if (!has_active_input) backward_ = {};
    for (Use& each : std::span(uses).subspan(inputs_, outputs_)) {
      if (each.place.block == nullptr) continue;
      each.is_written = work_ != nullptr;
      each.is_replaced = each.place.is_dense();
      each.becomes_active = has_active_input && has_floats(*each.place.layout);
      is_reversed = is_reversed || each.was_active || each.becomes_active;
    }
    for (Use& each : std::span(uses).subspan(inputs_ + outputs_))
      each.is_kept = has_active_input && each.place.block != nullptr;
    is_repeatable = work_ == nullptr;
  }

  UntypedSpan run(StreamRef /*where*/, const Spans& /*spans*/,
                  bool /*will_be_reversed*/) const override {
    if (work_ != nullptr) std::exchange(work_, {})();
    return {};
  }

  void reverse(Adjoints& adjoints, const Spans& kept, const UntypedSpan& /*log*/) const override {
    const auto inputs = std::span(uses).first(inputs_),
               outputs = std::span(uses).subspan(inputs_, outputs_);
    if (std::ranges::none_of(outputs, [&](const Use& each) { return adjoints.has(each.place); }))
      return;
    Backward given{{}, {}, {}, adjoints.on_stream(options_)};
    std::vector<const Place*> to_zero;
    for (const Use& each : outputs) {
      const Place& place = each.place;
      const bool is_in_place =
          backward_ != nullptr && std::ranges::any_of(inputs, [&](const Use& input) {
            return input.place.overlaps(place);
          });
      if (!is_in_place) to_zero.push_back(&place);
      if (backward_ != nullptr)
        given.gradients.push_back(is_in_place
                                      ? span_of(adjoints.take(place, options_), *place.layout)
                                      : adjoints.read(place, options_));
    }
    for (const Use& each : inputs) given.is_wanted.push_back(each.was_active);
    for (size_t i = inputs_ + outputs_; i < uses.size(); ++i)
      given.kept.push_back(span_of(kept[i], *uses[i].place.layout, false));
    const std::vector<HostArray> shares =
        backward_ != nullptr ? backward_(given) : std::vector<HostArray>();
    for (size_t i = 0; i < shares.size(); ++i) {
      if (!inputs[i].was_active) continue;
      if (extents_of(shares[i]) != inputs[i].place.shape.shape())
        ir::fail(here, "the rule gives a gradient of {} for input {}, which has {} elements",
                 describe_shape(shares[i]), i, describe(inputs[i].place.shape.shape()));
      adjoints.add(inputs[i].place, shares[i], options_);
    }
    for (const Place* each : to_zero) adjoints.zero(*each, options_);
  }

 private:
  const CallOptions options_;
  const size_t inputs_, outputs_;
  std::function<std::vector<HostArray>(const Backward&)> backward_;
  /// It may refer to the caller's variables, so it is dropped when it has run.
  mutable std::function<void()> work_;
};

class ClearAction final : public Action {
 public:
  ClearAction(const Place& place, SourceLocation line) : Action(line) {
    is_reversed = place.block->active.overlaps(place.bytes());
    uses.push_back(
        {.place = place, .is_written = true, .is_replaced = true, .was_active = is_reversed});
  }

  UntypedSpan run(StreamRef where, const Spans& spans, bool /*will_be_reversed*/) const override {
    const runtime::ObserverScope unseen(nullptr);
    detail::clear(where, spans[0], here);
    return {};
  }

  void reverse(Adjoints& adjoints, const Spans& /*kept*/,
               const UntypedSpan& /*log*/) const override {
    adjoints.drop(uses[0].place);
  }
};

class StrayAction final : public Action {
 public:
  StrayAction(const std::vector<Use>& writes, SourceLocation line) : Action(line) {
    uses = writes;
    is_reversed = std::ranges::any_of(
        uses, [](const Use& each) { return each.was_active || each.becomes_active; });
    is_repeatable = false;
  }

  UntypedSpan run(StreamRef /*where*/, const Spans& /*spans*/,
                  bool /*will_be_reversed*/) const override {
    return {};
  }

  void reverse(Adjoints& adjoints, const Spans& /*kept*/,
               const UntypedSpan& /*log*/) const override {
    for (const Use& each : uses) {
      if ((each.was_active || each.becomes_active) && adjoints.has(each.place))
        ir::fail(here,
                 "the output depends on memory that this custom rule writes, and does not name as "
                 "one of its outputs");
    }
  }
};

}  // namespace

std::pair<std::shared_ptr<Action>, Spans> rule_action(Rule rule, std::function<void()> work,
                                                      Blocks& blocks, const CallOptions& options) {
  Spans spans;
  auto action =
      std::make_shared<RuleAction>(std::move(rule), std::move(work), blocks, options, spans);
  return {std::move(action), std::move(spans)};
}

std::shared_ptr<Action> stray_action(const std::vector<Use>& writes, SourceLocation here) {
  return std::make_shared<StrayAction>(writes, here);
}

std::shared_ptr<Action> clear_action(const Place& place, SourceLocation here) {
  return std::make_shared<ClearAction>(place, here);
}

}  // namespace knap::library::tape
