#include "tape.hpp"

#include <knap/diff.hpp>

#include "call.hpp"

namespace knap::python {
namespace {

using detail::HostArray;

class CallOnTape {
 public:
  /// Calls `function`, which returns nothing, an array or a tuple of arrays.
  CallOnTape(const nb::list& inputs, const nb::callable& function) {
    const std::shared_ptr<Call> call = Call::join();
    for (const nb::handle each : inputs)
      inputs_.push_back(call->take_array(each, "that needs a gradient"));
    stream_ = call->chosen_device().main_stream();
    state_ = detail::new_tape({stream_->device().knap_state(), &stream_->knap_state()}, here());
    call->is_on_tape = true;
    nb::object returned;
    const auto run = [&] { returned = function(); };
    inputs_.empty() ? run() : detail::run_on_tape(*state_, nodes_of(inputs_), run);
    for (const nb::handle each : nb::isinstance<nb::tuple>(returned) ? returned
                                 : returned.is_none()                ? nb::tuple()
                                                                     : nb::make_tuple(returned)) {
      if (!nb::isinstance<Exported>(each))
        throw nb::type_error("a differentiable function may return only arrays");
      outputs_.push_back(nb::cast<const Exported&>(each).array);
      results.append(each);
    }
    for (const Call::Argument& each : call->arguments()) {
      if (!each.is_written) continue;
      outputs_.push_back(each.array);
      written.append(each.object);
    }
  }

  /// There is a cotangent, or None, for each result and then for each array that was written.
  nb::list gradients(const nb::list& given) const {
    const std::shared_ptr<Call> call = Call::join();
    std::vector<Array> outputs, cotangents;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (given[i].is_none()) continue;
      outputs.push_back(outputs_[i]);
      cotangents.push_back(call->take_array(given[i], "that is a gradient"));
    }
    std::vector<detail::UntypedSpan> spans;
    {
      const nb::gil_scoped_release unlocked;
      spans = detail::gradients_of_outputs(*state_, nodes_of(outputs), nodes_of(cotangents),
                                           nodes_of(inputs_), here());
    }
    nb::list all;
    for (size_t i = 0; i < spans.size(); ++i)
      all.append(Exported{{spans[i], inputs_[i].type, inputs_[i].is_scalar}});
    return all;
  }

  nb::list results, written;

 private:
  static detail::SourceLocation here() { return detail::SourceLocation::current(); }

  static std::vector<HostArray> nodes_of(const std::vector<Array>& arrays) {
    std::vector<HostArray> nodes;
    for (const Array& each : arrays) nodes.push_back(each.node());
    return nodes;
  }

  std::vector<Array> inputs_, outputs_;
  std::optional<Stream> stream_;
  std::shared_ptr<detail::TapeState> state_;
};

}  // namespace

void bind_tape(nb::module_& module) {
  nb::class_<CallOnTape>(module, "Tape")
      .def(nb::init<nb::list, nb::callable>())
      .def_ro("results", &CallOnTape::results)
      .def("take_written", [](CallOnTape& self) { return std::exchange(self.written, nb::list()); })
      .def("gradients", &CallOnTape::gradients);
}

}  // namespace knap::python
