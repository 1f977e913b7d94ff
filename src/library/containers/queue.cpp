// Arrays whose size stays on the device: `take`, `for_each` and `Queue`.
#include "knap/queue.hpp"

#include "library/algorithms/filter.hpp"
#include "library/graph/kernel_plan.hpp"
#include "library/graph/results.hpp"
#include "library/policies/policies.hpp"
#include "trace/recorder.hpp"

namespace knap::library {
namespace {

void visit_element(const Array& in, const Apply& body) {
  const Element element = in.read({{item_id().knap_ref()}})[0];
  if_(is_kept(element), [&] { body(listed_part(element.value, in.layout())); });
}

/// The launch does not grow with the capacity, so a short queue costs little.
void visit_prefix(const Array& in, const Array& length, const Apply& body, const Index& size) {
  for (const auto& i : parallel(range(min(as_index(length.load(0)), size))))
    body(listed_part(in.load(i), in.layout()));
}

}  // namespace
}  // namespace knap::library

namespace knap::detail {

using namespace library;

int64_t checked_capacity(Size capacity, std::string_view container) {
  if (capacity.value < 0 || capacity.value > 1 << 30)
    ir::fail(capacity.here, "a {} cannot have a capacity of {}; it must be from 0 to 2^30",
             container, capacity.value);
  return capacity.value;
}

void check_on_host(std::string_view member, SourceLocation here) {
  if (tracing::Recorder::current_or_null() != nullptr)
    ir::fail(here, "only the host can call {}", member);
}

HostArray first_elements(const HostArray& a, const HostArray& count, SourceLocation here) {
  if (count->size() != 1)
    ir::fail(here, "the count of take has {} elements, and not 1", count->size());
  return truncated(a, flat(count, here), here);
}

void run_for_each(const HostArray& a, const Apply& body, CallOptions options) {
  const ArrayCall call({a}, options);
  const auto lambda =
      call.trace({&with_no_unlisted(*a->layout)}, layout_for(std::vector<Scalar>()), body);
  const HostArray in = call.safe_from(*lambda, flat(call.readable(a), options));
  if (in->prefix_length == nullptr)
    return launch(call, differentiable("for_each", Items{in->size()}), visit_element, In{in},
                  lambda);
  launch(call, differentiable("for_each", looping_launch(call.target(), in->size())), visit_prefix,
         In{in}, In{in->prefix_length}, lambda, in->size());
}

// A push that finds no room takes its claim back, so that the count cannot wrap.
Index append(ViewId elements, ViewId count, const Scalars& value, SourceLocation here) {
  at(here);
  const View<int> counter(count, here);
  const Index capacity = as<int64_t>(view_size(elements));
  Index position = atomic_add(counter[0], 1);
  const Var<bool> has_room = cast<uint64_t>(position) < cast<uint64_t>(capacity);
  require(has_room, "pushes to a full Queue, whose capacity is {}", {capacity}, here);
  if_(has_room, [&] {
    assign_each(element(elements, std::array{position.knap_ref()}), value);
  }).else_([&] { atomic_sub(counter[0], 1); });
  return position;
}

void refill(const HostArray& a, const Destination& to) {
  const ArrayCall call({a, to.out, to.count}, to.options);
  const HostArray in = flat(call.readable(a), call.options);
  const int64_t size = in->size();
  const HostArray kept =
      in->is_sparse ? in : truncated(in, host_value(layout_of<int64_t>(), &size), call.options);
  write_counted(
      call, to, {in->layout}, size, {{in}},
      [&](const HostArray& out, const HostArray& count) { compact(call, kept, out, count); });
}

}  // namespace knap::detail
