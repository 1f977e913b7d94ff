#include "library/tape/tape_state.hpp"

#include <ranges>

#include "library/tape/launch_action.hpp"
#include "library/tape/rule_action.hpp"
#include "runtime/streams/recording.hpp"

namespace knap::detail {

using namespace library;
using namespace library::tape;

namespace {

/// The tape that sees all this thread's work, and whose watchers therefore have nothing to do.
thread_local const TapeState* in_charge = nullptr;
/// Set while a tape's lambda runs on this thread, even where it is not observed.
thread_local bool is_in_lambda = false;
/// Set while a tape copies what it needs, which does not concern the others.
thread_local bool is_saving = false;

template <class T>
class Scoped {
 public:
  Scoped(T& variable, std::type_identity_t<T> value)
      : variable_(variable), outer_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(outer_); }

 private:
  T& variable_;
  T outer_;
};

uint64_t recording_serial(const DeviceState& device) {
  const RecordingState* recording = runtime::recording_for(device);
  return recording != nullptr ? recording->serial : 0;
}

}  // namespace

TapeState::TapeState(StreamRef where, SourceLocation here)
    : Observer(where.device),
      where_(where),
      here_(here),
      recording_(recording_serial(where.device)) {}

Place TapeState::place_of(const UntypedSpan& span, const Layout& layout, SourceLocation here) {
  if (span.memory != nullptr && &span.memory->device != &device)
    ir::fail(here, "this array is on {}, and the tape is on {}", span.memory->device.name,
             device.name);
  const std::lock_guard lock(mutex_);
  return blocks_.place_of(span, layout, here);
}

void TapeState::record(std::span<const HostArray> inputs, const Work& work) {
  if (is_in_lambda)
    ir::fail(here_, "tapes do not nest; for a second derivative, use grad or jvp inside a kernel");
  if (inputs.empty()) ir::fail(here_, "a tape needs at least one input");
  inputs_.assign(inputs.begin(), inputs.end());
  for (const HostArray& each : inputs) {
    if (!has_floats(*each->layout))
      ir::fail(here_, "input {} of the tape has no floats", &each - inputs.data());
    const Place place = place_of(each->span, *each->layout, here_);
    if (place.block == nullptr) continue;
    place.block->activate(place);
    place.block->inputs.fill(place.bytes());
    watch(place.block);
  }
  {
    const runtime::ObserverScope observed(this);
    const Scoped charge(in_charge, this);
    const Scoped lambda(is_in_lambda, true);
    const auto stop = [](TapeState* tape) {
      const std::lock_guard lock(tape->mutex_);
      tape->is_running_ = false;
    };
    const std::unique_ptr<TapeState, decltype(stop)> until_the_end(this);
    is_running_ = true;
    work();
  }
  StreamState& stream = device.own_stream(where_.stream, here_);
  if (recording_ == 0 && (streams_ & ~stream.bit) != 0)
    device.at(here_,
              [&](runtime::Driver&) { stream.order_after(device.streams.pending_on(streams_)); });
}

void TapeState::watch(const std::shared_ptr<Block>& block) {
  if (block->watcher != nullptr) return;
  block->watcher =
      std::make_shared<runtime::Watcher>([tape = weak_from_this(), watched = std::weak_ptr(block),
                                          self = this](StreamState& stream, bool is_written) {
        if (in_charge == self || is_saving) return;
        const std::shared_ptr<TapeState> alive = tape.lock();
        if (const std::shared_ptr<Block> each = watched.lock(); alive != nullptr && each != nullptr)
          alive->note_outside_use(*each, stream, is_written);
      });
  runtime::watch(*block->memory.lock(), block->watcher);
}

void TapeState::note_outside_use(Block& block, StreamState& stream, bool is_written) {
  const std::lock_guard lock(mutex_);
  if (is_running_ &&
      (!block.active.is_empty() || (is_written && steps_ != nullptr && steps_->has_touched(block))))
    ir::fail(here_,
             "the buffer made at {} matters to this tape, and is used on another thread, where the "
             "tape cannot see it",
             ir::to_string(block.memory.lock()->made));
  // Once a recording has ended, it has all that it needs.
  if (!is_written || (recording_ != 0 && recording_ != recording_serial(device))) return;
  const Scoped saving(is_saving, true);
  const runtime::ObserverScope unseen(nullptr);
  std::optional<runtime::RecordingPause> pause;
  if (recording_ == 0) pause.emplace();
  block.save({device, &stream}, {0, block.size}, here_);
}

void TapeState::perform(StreamRef where, const std::shared_ptr<Action>& action,
                        const Spans& spans) {
  const runtime::ObserverScope unseen(nullptr);
  std::unique_lock lock(mutex_);
  streams_ |= device.own_stream(where.stream, action->here).bit;
  const auto save = [&](bool is_written) {
    for (const Use& each : action->uses) {
      if (each.place.block != nullptr &&
          ((is_written && each.is_written) || each.place.block->is_exposed()))
        each.place.block->save(where, each.place.bytes(), action->here);
    }
  };
  if (custom_ != nullptr) {
    custom_->add(*action);
    save(true);
    lock.unlock();
    action->run(where, spans, false);
    return;
  }
  const bool will_be_reversed =
      action->is_reversed && (steps_ == nullptr || !action->is_repeatable);
  if (steps_ != nullptr) steps_->prepare(*action);
  Entry entry{action};
  for (const Use& each : action->uses)
    entry.kept.push_back(each.is_kept && will_be_reversed ? each.place.block->keep(each.place)
                                                          : nullptr);
  save(true);
  lock.unlock();
  entry.log = action->run(where, spans, will_be_reversed);
  lock.lock();
  for (const Use& each : action->uses) {
    if (each.is_replaced) each.place.block->active.erase(each.place.bytes());
  }
  for (const Use& each : action->uses) {
    const std::shared_ptr<Block>& block = each.place.block;
    if (block == nullptr || !(action->is_reversed || steps_ != nullptr)) continue;
    watch(block);
    if (action->is_reversed) block->reach = block->reach.hull(each.place.bytes());
    if (each.becomes_active) block->activate(each.place);
  }
  if (steps_ != nullptr) {
    steps_->add(std::move(entry));
    save(false);
  } else if (action->is_reversed) {
    entries_.push_back(std::move(entry));
  }
}

void TapeState::allocated(const UntypedSpan& span) {
  const std::lock_guard lock(mutex_);
  blocks_.note_allocation(span);
}

void TapeState::launch(StreamRef where, runtime::Launch launch) {
  const auto [action, spans] = launch_action(device, std::move(launch), blocks_, mode);
  if (mode != Mode::noting || action->is_reversed) perform(where, action, spans);
}

void TapeState::clear(StreamRef where, const UntypedSpan& span, SourceLocation here) {
  perform(where, clear_action(place_of(span, layout_of<uint8_t>(), here), here), {span});
}

void TapeState::copy(StreamRef where, const UntypedSpan& from, const UntypedSpan& to,
                     const Layout& layout, SourceLocation here) {
  CallOptions options(here);
  options.stream = where.stream;
  copy_array(flat(array_of(from, layout, false), here), array_of(to, layout, true), nullptr,
             options);
}

void TapeState::follow_rule(StreamRef where, Rule rule, const Work& work,
                            const CallOptions& options) {
  const auto [action, spans] = rule_action(std::move(rule), work, blocks_, options);
  perform(where, action, spans);
}

void TapeState::receive(StreamRef where, const UntypedSpan& to, const Layout& layout,
                        const Work& fill, SourceLocation here) {
  follow_rule(where, {.inputs = {}, .outputs = {span_of(to, layout)}, .kept = {}, .backward = {}},
              fill, here);
}

void TapeState::send(const UntypedSpan& from, const Layout& layout, SourceLocation here) {
  const Place place = place_of(from, layout, here);
  if (custom_ != nullptr) custom_->check_read(place);
  if (mode != Mode::detached && (is_active(place) || reinterprets_active(place)))
    refuse_on_host(here);
}

void TapeState::lend(StreamRef where, const UntypedSpan& span, bool is_writable,
                     SourceLocation here) {
  const Place place = place_of(span, layout_of<uint8_t>(), here);
  if (place.block == nullptr) return;
  if (custom_ != nullptr)
    custom_->check_read(place);
  else if (place.block->active.overlaps(place.bytes()) || (is_writable && steps_ != nullptr))
    ir::fail(here,
             "the tape cannot see what another library does with this memory; do that inside "
             "tape.custom, or give it detach(array)");
  const runtime::ObserverScope unseen(nullptr);
  const std::lock_guard lock(mutex_);
  if (is_writable) place.block->save(where, place.bytes(), here);
}

void TapeState::check_running(std::string_view what, SourceLocation here) const {
  if (current_tape() != this || custom_ != nullptr)
    ir::fail(here, "tape.{} must be called from the lambda of that tape", what);
}

void TapeState::custom(Rule rule, const Work& work, SourceLocation here) {
  check_running("custom", here);
  const auto places_of = [&](const std::vector<HostArray>& arrays) {
    std::vector<Place> places;
    for (const HostArray& each : arrays)
      places.push_back(place_of(each->span, *each->layout, here));
    return places;
  };
  CustomWork queued(places_of(rule.inputs), places_of(rule.outputs), here);
  follow_rule(
      where_, std::move(rule),
      [&] {
        const runtime::ObserverScope observed(this);
        const ModeScope detached(Mode::detached);
        const Scoped checked(custom_, &queued);
        work();
      },
      here);
  perform(where_, stray_action(queued.strays(), here), {});
}

void TapeState::steps(int64_t count, const std::function<void(int64_t)>& step,
                      SourceLocation here) {
  check_running("steps", here);
  if (count < 0) ir::fail(here, "a tape cannot take {} steps", count);
  const bool is_outermost = steps_ == nullptr;
  const Scoped repeating(repeats_work, true);
  if (is_outermost) steps_ = std::make_shared<Steps>(here, blocks_.births());
  // The steps that have run stay on the tape, even if one throws.
  const auto finish = [&](TapeState*) {
    if (!is_outermost) return;
    steps_->finish();
    entries_.push_back({std::exchange(steps_, nullptr)});
  };
  const std::unique_ptr<TapeState, decltype(finish)> until_the_end(this, finish);
  for (int64_t i = 0; i < count; ++i) {
    step(i);
    steps_->end_step();
  }
}

std::vector<UntypedSpan> TapeState::pull_back(const std::vector<HostArray>& outputs,
                                              const std::vector<HostArray>& cotangents,
                                              std::span<const HostArray> inputs,
                                              bool needs_each_input, SourceLocation here) {
  if (is_in_lambda)
    ir::fail(here, "a gradient cannot be taken inside a tape's lambda; take it afterwards");
  if (recording_ != recording_serial(device))
    ir::fail(here, "a tape and its gradient must be in the same recording, or both outside any");

  std::vector<Place> wanted;
  for (const HostArray& each : inputs) {
    const Place& place = wanted.emplace_back(place_of(each->span, *each->layout, here));
    if (place.block != nullptr &&
        (!has_floats(*place.layout) || !place.block->inputs.gaps(place.bytes()).empty()))
      ir::fail(here, "the buffer made at {} is not one of the inputs of the tape at {}",
               ir::to_string(each->span.memory->made), ir::to_string(here_));
  }
  Adjoints adjoints(where_);
  const CallOptions options = adjoints.on_stream(here);
  bool has_output = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (extents_of(cotangents[i]) != extents_of(outputs[i]))
      ir::fail(here, "the output has {} elements, and its cotangent has {}",
               describe_shape(outputs[i]), describe_shape(cotangents[i]));
    const Place end = place_of(outputs[i]->span, *outputs[i]->layout, here);
    has_output = has_output || end.block != nullptr;
    if (is_active(end)) adjoints.seed(end, cotangents[i], options);
  }
  for (const Entry& each : entries_ | std::views::reverse) each.reverse(adjoints);
  const bool may_be_zero =
      !has_output || blocks_.has_seen_empty_array() ||
      (!needs_each_input &&
       std::ranges::any_of(wanted, [&](const Place& each) { return adjoints.has(each); }));
  std::vector<UntypedSpan> gradients;
  for (const Place& each : wanted) {
    if (each.block != nullptr && !may_be_zero && !adjoints.has(each))
      ir::fail(
          here,
          "the output does not depend on the input that was made at {}, except through integers, "
          "comparisons or detach; check that the tape's lambda computes the one from the other",
          ir::to_string(each.block->memory.lock()->made));
    const bool is_last_in_block = std::ranges::count(std::span(wanted).subspan(gradients.size()),
                                                     each.block, &Place::block) == 1;
    gradients.push_back(is_last_in_block ? adjoints.take(each, options)
                                         : evaluate_array(adjoints.read(each, options), options));
  }
  return gradients;
}

}  // namespace knap::detail
