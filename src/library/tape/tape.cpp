// The calls of knap/detail/tape.hpp.
#include "knap/detail/tape.hpp"

#include "library/tape/tape_state.hpp"

namespace knap::detail {

using namespace library;

std::shared_ptr<TapeState> new_tape(StreamRef where, SourceLocation here) {
  return std::make_shared<TapeState>(where, here);
}

void run_on_tape(TapeState& tape, std::initializer_list<TapeInput> inputs,
                 const std::function<void()>& work) {
  std::vector<HostArray> arrays;
  for (const TapeInput& each : inputs) arrays.push_back(each.array);
  tape.record(arrays, work);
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
  if (cotangent != nullptr) return tape.pull_back(output, cotangent, inputs, here);
  if (output->size() != 1)
    ir::fail(here,
             "a gradient is of one float, and this loss has {} elements; sum them on the tape, or "
             "use vjp",
             describe_shape(output));
  const auto one = [&](const Scalars&) {
    return Scalars{copy(ref_of(1.0F), output->layout->fields[0].type)};
  };
  return tape.pull_back(
      output,
      generated(tape.device, extents_of(output), output->span.rank, {one, output->layout}, here),
      inputs, here);
}

UntypedSpan detached_array(const HostArray& a, CallOptions options) {
  const tape::ModeScope detached(tape::Mode::detached);
  return evaluate_array(a, options);
}

}  // namespace knap::detail
