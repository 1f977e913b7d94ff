#include "library/tape/following.hpp"

#include "library/tape/tape_state.hpp"

namespace knap::library::tape {
namespace {

class ActiveFinder {
 public:
  ActiveFinder(detail::TapeState& tape, SourceLocation here) : tape_(tape), here_(here) {}

  bool is_in(const tracing::Lambda* lambda) const {
    return lambda != nullptr &&
           std::ranges::any_of(lambda->captures, [&](const tracing::Capture& each) {
             return each.layout != nullptr && is_in(each.span, *each.layout);
           });
  }

  bool is_in(const HostArray& a) {
    if (a == nullptr || !seen_.insert(a.get()).second) return false;
    if (a->kind().is_memory) return is_in(a->span, *a->layout);
    return is_in(a->lambda.get()) ||
           std::ranges::any_of(a->inputs, [&](const HostArray& each) { return is_in(each); });
  }

 private:
  bool is_in(const UntypedSpan& span, const Layout& layout) const {
    const Place place = tape_.place_of(span, layout, here_);
    if (reinterprets_active(place))
      ir::fail(here_,
               "this call takes floats that depend on the tape's inputs as another type, which "
               "would lose their derivative; pass detach(array), or use another buffer");
    return is_active(place);
  }

  detail::TapeState& tape_;
  const SourceLocation here_;
  std::set<const ArrayNode*> seen_;
};

}  // namespace

ModeScope::ModeScope(Mode mode) {
  if (detail::TapeState* tape = current_tape()) outer_ = std::exchange(tape->mode, mode);
}

ModeScope::~ModeScope() {
  if (detail::TapeState* tape = current_tape()) tape->mode = outer_;
}

bool is_following() { return current_tape() != nullptr && current_tape()->mode != Mode::detached; }

bool is_followed(const ArrayCall& call, std::initializer_list<HostArray> arrays,
                 const tracing::Lambda* lambda) {
  if (!is_following() || &current_tape()->device != call.device) return false;
  ActiveFinder finder(*current_tape(), call.options);
  return finder.is_in(lambda) ||
         std::ranges::any_of(arrays, [&](const HostArray& each) { return finder.is_in(each); });
}

HostArray as_operand(const ArrayCall& call, const HostArray& a) {
  return a->kind().is_memory && !Place{nullptr, a->span, a->layout}.overlaps_itself()
             ? a
             : call.evaluated(a);
}

bool has_any_effect(const HostArray& a) {
  std::set<const ArrayNode*> seen;
  for (std::vector pending{a.get()}; !pending.empty();) {
    const ArrayNode* node = pending.back();
    pending.pop_back();
    if (node == nullptr || !seen.insert(node).second) continue;
    if (has_effect(*node)) return true;
    for (const HostArray& each : node->inputs) pending.push_back(each.get());
  }
  return false;
}

void refuse_on_host(SourceLocation here) {
  ir::fail(here,
           "this takes a value that depends on the tape's inputs off the device, which would lose "
           "its derivative; give the call a span for its result, read the value after the tape, or "
           "read detach(array)");
}

void note(const ArrayCall& call, Rule rule) {
  current_tape()->follow_rule({*call.device, call.options.stream}, std::move(rule), {},
                              call.options);
}

}  // namespace knap::library::tape
