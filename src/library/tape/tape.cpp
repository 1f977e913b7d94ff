// The calls of knap/detail/tape.hpp.
#include "knap/detail/tape.hpp"

#include "library/tape/tape_state.hpp"

namespace knap::detail {

using namespace library;

std::shared_ptr<TapeState> new_tape(StreamRef where, SourceLocation here) {
  return std::make_shared<TapeState>(where, here);
}

void run_on_tape(TapeState& tape, const std::vector<HostArray>& inputs,
                 const std::function<void()>& work) {
  tape.record(inputs, work);
}

void run_steps(TapeState& tape, int64_t count, const std::function<void(int64_t)>& step,
               SourceLocation here) {
  tape.steps(count, step, here);
}

void run_custom(TapeState& tape, const std::vector<HostArray>& inputs,
                const std::vector<HostArray>& outputs, const std::function<void()>& forwards,
                ErasedBackwards backwards, SourceLocation here) {
  auto backward = [backwards = std::move(backwards)](const tape::Backward& given) {
    std::vector<UntypedSpan> spans;
    for (const std::vector<HostArray>* list : {&given.kept, &given.gradients}) {
      for (const HostArray& each : *list)
        spans.push_back(each->kind().is_memory ? each->span : evaluate_array(each, given.options));
    }
    return backwards(spans);
  };
  tape.custom({inputs, outputs, inputs, std::move(backward)}, forwards, here);
}

std::vector<UntypedSpan> gradients_on_tape(TapeState& tape, const HostArray& output,
                                           const HostArray& cotangent,
                                           const std::vector<HostArray>& inputs,
                                           SourceLocation here) {
  if (cotangent != nullptr) return tape.pull_back({output}, {cotangent}, inputs, true, here);
  if (output->size() != 1)
    ir::fail(here,
             "a gradient is of one float, and this loss has {} elements; sum them on the tape, or "
             "use vjp",
             describe_shape(output));
  const auto one = [&](const Scalars&) {
    return Scalars{copy(ref_of(1.0F), output->layout->fields[0].type)};
  };
  return tape.pull_back(
      {output},
      {generated(tape.device, extents_of(output), output->span.rank, {one, output->layout}, here)},
      inputs, true, here);
}

std::vector<UntypedSpan> gradients_of_outputs(TapeState& tape,
                                              const std::vector<HostArray>& outputs,
                                              const std::vector<HostArray>& cotangents,
                                              const std::vector<HostArray>& inputs,
                                              SourceLocation here) {
  return tape.pull_back(outputs, cotangents, inputs, false, here);
}

UntypedSpan detached_array(const HostArray& a, CallOptions options) {
  // Only the result is constant, and not what a lambda stores elsewhere.
  const HostArray source = tape::is_following() && tape::has_any_effect(a)
                               ? span_of(evaluate_array(a, options), *a->layout)
                               : a;
  const tape::ModeScope detached(tape::Mode::detached);
  return evaluate_array(source, options);
}

}  // namespace knap::detail
