// Arrays whose size stays on the device, so that one step can feed the next while the host does not
// wait. `knap/knap.hpp` does not include this header.
#pragma once

#include "knap/detail/resident.hpp"

namespace knap {

namespace detail {

HostArray first_elements(const HostArray& a, const HostArray& count, SourceLocation here);
void run_for_each(const HostArray& a, const Apply& body, CallOptions options);
/// Claims a position, and returns it. If there is room, `value` is stored there.
Index append(ViewId elements, ViewId count, const Scalars& value, SourceLocation here);
/// As `copy` with a count, but it never waits.
void refill(const HostArray& a, const Destination& to);

}  // namespace detail

/// The first `count[0]` elements of `a`, or all of them if there are fewer, as a lazy push array.
/// The count is read when the array is run.
template <detail::HostPull A, detail::HostPull Count>
  requires detail::IndexArray<Count>
LazyPush<detail::ElementOf<A>> take(const A& a, const Count& count, detail::Caller here = {}) {
  return LazyPush<detail::ElementOf<A>>(
      detail::first_elements(detail::erased(a), detail::erased(count), here));
}

/// Calls `body` once with each element, in no particular order, and does not wait. This is a launch
/// whose size may be known only on the device. `body` works on the spans, queues and maps that it
/// captures.
template <detail::OnHost A, class Body>
void for_each(const A& a, Body body, detail::CallOptions options = {}) {
  using namespace detail;
  using T = ElementOf<A>;
  static_assert(holds<std::invocable<Body&, const Var<T>&>>,
                "knap: for_each passes each element as a const Var; to change an array, capture it "
                "and use for_each on iota");
  run_for_each(
      erased(a),
      [&](const Scalars& element) {
        const Var<T> value = adopt<T>(copy(element));
        if constexpr (std::invocable<Body&, const Var<T>&>) body(value);
        return Scalars{};
      },
      options);
}

/// An array of a fixed capacity, to which work-items append. A kernel takes it as a parameter of
/// this same type, and the lambda of an array call captures it. Copies refer to the same queue. The
/// order of the elements that one launch appends differs from run to run.
template <detail::Storable T>
class Queue {
 public:
  /// An empty queue. Throws unless `capacity` is from 0 to 2^30, or if memory runs out.
  Queue(const Device& dev, detail::Size capacity)
      : elements_{dev.zeros<T>({detail::checked_capacity(capacity, "Queue"), capacity.here})},
        count_{dev.zeros<int>({1, capacity.here})} {}

  // In a kernel.

  /// Appends `value`, and returns its position. If the queue is full, the next wait throws.
  Index push(const detail::VarArgument<T>& value, detail::Caller here = {}) const {
    return detail::append(elements_.view(here).knap_id(), count_.view(here).knap_id(),
                          detail::scalars_of(value), here);
  }

  /// The elements, as in `for (auto e : parallel(queue.view()))`. The same launch must not push.
  View<T> view(detail::Caller here = {}) const {
    const View<T> all = elements_.view(here);
    return all.slice(0, clamp(count_.view(here)[0], 0, all.size()));
  }

  // On the host. Only `size` and `download` wait.

  /// The most elements that the queue can hold.
  int64_t capacity() const { return elements_.span.size(); }
  /// The number of elements.
  int64_t size(detail::Caller here = {}) const {
    detail::check_on_host("size() of a Queue; write view().size()", here);
    return std::clamp<int64_t>(count_.span.read({0, here}), 0, capacity());
  }
  /// The same number on the device, as for `Recording::replay_while`.
  Span<int> count() const { return count_.span; }
  /// The elements, as a lazy array for any array call.
  LazyPush<T> elements(detail::Caller here = {}) const {
    return knap::take(elements_.span, count_.span, here);
  }
  /// Waits, and returns the elements.
  std::vector<T> download(detail::Caller here = {}) const {
    return elements_.span.slice({0, here}, size(here)).download(here);
  }

  /// Replaces the elements by those of any array, such as a `filter`. If they do not fit, the next
  /// wait throws.
  template <detail::OnHost A>
  void assign(const A& a, detail::CallOptions options = {}) const {
    using namespace detail;
    refill(erased(a), {destination<ElementOf<A>>(elements_.span), erased(count_.span),
                       &layout_of<T>(), options});
  }
  /// Queues work that sets the size to zero.
  void clear(detail::CallOptions options = {}) const { knap::fill(count_.span, 0, options); }

  // For knap's own use.
  static Queue knap_parameter() {
    return {detail::Resident<T>::parameter(), detail::Resident<int>::parameter()};
  }
  void knap_pass(detail::Arguments& arguments) const {
    elements_.pass(arguments);
    count_.pass(arguments);
  }

 private:
  Queue(detail::Resident<T> elements, detail::Resident<int> count)
      : elements_(std::move(elements)), count_(std::move(count)) {}

  detail::Resident<T> elements_;
  detail::Resident<int> count_;
};

}  // namespace knap
