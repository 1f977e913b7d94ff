// The loop of `pipeline`, and the rules that let it fetch ahead.
#include "ir/effects.hpp"
#include "library/tiles/ring.hpp"

namespace knap::detail {

using namespace library;
using tracing::Recorder;

class PipelineState {
 public:
  PipelineState(ScalarRef rounds, int stages, BoxesOfRound boxes)
      : r_(Recorder::current()),
        home_(declare()),
        rounds_(as_index({rounds})),
        boxes_(std::move(boxes)) {
    if (stages < 1) r_.fail("a pipeline needs at least one stage, and this one has {}", stages);
    work_together({rounds_});
    start_ = r_.function.size() - 1;
    line_ = r_.kernel.location;

    // Tensor maps must suit every round. Where that follows from the corners' arithmetic, this loop
    // is dead code.
    Var<bool> can_use_maps = true;
    bool is_mappable = true;
    std::vector<int> views;
    for (const auto& round : range(rounds_)) {
      like_ = boxes_of(round);
      for (const BoxRef& each : like_) {
        work_together(operands_of(*each));
        slab_like(each->type, each->shape, each->inner);  // throws if it cannot be one
        if (each->view) fetched_.insert(r_.use(*each->view).array);
        const std::optional<ArgumentBox> argument = ArgumentBox::of(*each);
        is_mappable = is_mappable && argument && argument->is_mappable();
        if (argument && is_mappable) {
          views.push_back(argument->view_number());
          if_(!argument->has_aligned_corner(), [&] { can_use_maps = false; });
        }
      }
    }
    for (const int each : views) can_use_maps = select(view_is_regular(each), can_use_maps, false);
    if (execution_of(target()) == Execution::gpu) {
      ring_.emplace(
          rounds_, stages, like_, [this](const Index& round) { return boxes_of(round); },
          is_mappable ? std::optional(can_use_maps.knap_ref()) : std::nullopt);
    }
  }
  PipelineState(const PipelineState&) = delete;
  PipelineState& operator=(const PipelineState&) = delete;

  // Copies would still be on their way when the group ends.
  ~PipelineState() {
    Recorder* r = Recorder::current_or_null();
    if (loop_ != ir::no_value || r == nullptr || r->id != home_.trace || r->deferred_error ||
        std::uncaught_exceptions() > exceptions_)
      return;
    r->deferred_error =
        Error(ir::to_string(line_) + ": this pipeline is never run; loop over it with a range-for");
  }

  ScalarRef begin_rounds() {
    const Declaration now = declare();
    if (loop_ != ir::no_value || now.trace != home_.trace || now.region != home_.region) {
      Recorder::current().fail(
          "the pipeline made at {} can be run only once, in the branch or loop that made it",
          ir::to_string(line_));
    }
    round_ = begin_range(Scalar::i64, ref_of(0), rounds_.knap_ref(), ref_of(1));
    body_ = r_.region;
    loop_ = r_.regions[body_].opener;
    const Index round = as<int64_t>(round_);
    if (ring_) slabs_ = ring_->acquire(round);
    for (const BoxRef& each : ring_ ? std::vector<BoxRef>() : boxes_of(round))
      slabs_.push_back(std::make_shared<SlabState>(
          SlabState{.type = each->type, .shape = each->shape, .source = each}));
    return round_;
  }

  const std::vector<SlabRef>& begin_round() {
    is_in_round_ = true;
    has_released_ = false;
    outer_hook_ = std::exchange(after_async_product(), [this] {
      if (!ring_ || r_.region != body_ || std::exchange(has_released_, true)) return;
      ring_->release_previous(as<int64_t>(round_));
    });
    return slabs_;
  }

  void end_round() {
    if (!std::exchange(is_in_round_, false)) return;
    after_async_product() = std::move(outer_hook_);
    at(line_);
    if (ring_) ring_->end_round(as<int64_t>(round_), has_released_);
  }

  void end_rounds() {
    check_loop();
    ir::Op expectation{.code = ir::Opcode::tile,
                       .index = static_cast<uint32_t>(TileOp::expect_unwritten),
                       .args = {start_}};
    for (const ir::Value each : fetched_) expectation.args.push_back(each);
    r_.add(std::move(expectation));
    // On a CPU a slab is read where it lies, and nothing may change it until that is over.
    ring_ ? ring_->end_loop() : barrier();
    ring_.reset();
    slabs_.clear();
  }

 private:
  /// Calls the user's lambda, and notes what it reads.
  std::vector<BoxRef> boxes_of(const Index& round) {
    const size_t scalars = r_.scalars.size();
    const Index own = round;
    const ir::Value first = r_.function.size();
    const SourceLocation outer = r_.kernel.location;
    std::vector<BoxRef> boxes = boxes_(own.knap_ref());
    r_.kernel.location = outer;
    std::set<ir::Value> variables;
    for (const ir::Op& op : std::span(r_.function.ops).subspan(first)) {
      if (op.code == ir::Opcode::get) variables.insert(op.args[0]);
      ir::for_each_effect(r_.function, op, [&](ir::Effect effect) {
        if (effect.array != ir::no_value && effect.array < start_) fetched_.insert(effect.array);
      });
    }
    for (const tracing::ScalarState& each : std::span(r_.scalars).subspan(scalars))
      variables.erase(each.slot);
    const auto shape = [](const BoxRef& box) { return std::pair(box->shape, box->inner); };
    if (!like_.empty() &&
        (variables != variables_ || !std::ranges::equal(boxes, like_, {}, shape, shape))) {
      ir::fail(line_,
               "in kernel {:?}: something that this pipeline's lambda reads has changed since "
               "fetching began; "
               "compute the boxes from the round's number alone",
               r_.kernel.definition.name);
    }
    variables_ = std::move(variables);
    return boxes;
  }

  void check_loop() const {
    std::vector<bool> is_loop;
    for (ir::Value v = start_; v < r_.function.size(); ++v) {
      const ir::Op& op = r_.function[v];
      if (op.opens_region() && op.code != ir::Opcode::else_)
        is_loop.push_back(op.is_loop() && v != loop_);
      if (op.code == ir::Opcode::end) is_loop.pop_back();
      const bool leaves = op.code == ir::Opcode::return_ ||
                          (op.is_jump() && std::ranges::count(is_loop, true) == 0);
      if (leaves) {
        ir::fail(op.location,
                 "in kernel {:?}: this would leave the pipeline at {} with copies on their way; "
                 "give it fewer rounds, or put the rest of the round in an if_",
                 r_.kernel.definition.name, ir::to_string(line_));
      }
      if (op.code == ir::Opcode::set && variables_.contains(op.args[0])) {
        ir::fail(op.location,
                 "in kernel {:?}: this changes a variable that the pipeline at {} reads ahead of "
                 "its loop; "
                 "compute the boxes from the round's number alone",
                 r_.kernel.definition.name, ir::to_string(line_));
      }
    }
  }

  Recorder& r_;
  const Declaration home_;
  const int exceptions_ = std::uncaught_exceptions();
  SourceLocation line_;
  const Index rounds_;
  const BoxesOfRound boxes_;
  std::vector<BoxRef> like_;
  /// What the lambda reads: arrays, and the slots of variables that are not its own.
  std::set<ir::Value> fetched_, variables_;
  std::optional<Ring> ring_;
  std::vector<SlabRef> slabs_;
  ir::Value start_ = ir::no_value, loop_ = ir::no_value;
  uint32_t body_ = 0;
  ScalarRef round_;
  bool is_in_round_ = false, has_released_ = false;
  std::function<void()> outer_hook_;
};

std::shared_ptr<PipelineState> start_pipeline(ScalarRef rounds, int stages, BoxesOfRound boxes) {
  return std::make_shared<PipelineState>(rounds, stages, std::move(boxes));
}
ScalarRef begin_rounds(PipelineState& pipeline) { return pipeline.begin_rounds(); }
const std::vector<SlabRef>& begin_round(PipelineState& pipeline) { return pipeline.begin_round(); }
void end_round(PipelineState& pipeline) { pipeline.end_round(); }
void end_rounds(PipelineState& pipeline) { pipeline.end_rounds(); }

}  // namespace knap::detail
