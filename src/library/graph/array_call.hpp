#pragma once

#include <map>

#include "library/graph/nodes.hpp"

namespace knap::library {

/// One array call in progress: its device, math mode and stream, and the user's line. Every
/// algorithm starts by making an `ArrayCall`. If an algorithm calls another, the inner call takes
/// the outermost call's options and shares its stored arrays, so no option can be lost on the way.
class ArrayCall {
 public:
  /// Throws unless all the arrays are on one device. Null arrays are ignored.
  ArrayCall(std::span<const HostArray> arrays, CallOptions asked);
  ArrayCall(std::initializer_list<HostArray> arrays, CallOptions asked)
      : ArrayCall(std::span(arrays), asked) {}
  ArrayCall(const ArrayCall&) = delete;
  ArrayCall& operator=(const ArrayCall&) = delete;
  ~ArrayCall();

  /// The same call, for work that must not go to the caller's stream. It makes no array calls.
  ArrayCall on_main_stream() const;

  const Target& target() const { return Device(*device).target(); }
  bool is_on_gpu() const { return execution_of(target()) == Execution::gpu; }

  HostArray allocate(const Layout& layout, Extents shape, bool zeroed = false) const;

  std::shared_ptr<const tracing::Lambda> trace(std::initializer_list<const Layout*> parameters,
                                               const Layout& result, const Apply& apply) const;
  /// Reuses an earlier trace if `f` has a `type`.
  std::shared_ptr<const tracing::Lambda> trace(std::span<const Layout* const> parameters,
                                               const Callable& f) const;
  /// Traces a binary operator on the type `op.result`.
  std::shared_ptr<const tracing::Lambda> trace(const Callable& op) const;

  /// Stores the elements in a new array. For a filter, this waits for their number.
  HostArray evaluated(const HostArray& a) const;
  /// The elements in a readable array of rank 1 that drops none. Null stays null.
  HostArray dense(const HostArray& a) const;

  // A kernel may read an element several times: in several passes, and in place of elements past
  // the end. Some steps do not allow that, such as a scatter or a lambda with a side effect, so a
  // call materialises those steps first. These functions are defined in materialise.cpp.

  /// The same elements, in an array that any kernel can read. Null stays null.
  HostArray readable(const HostArray& a) const;
  /// Stores every element. A filter's dropped elements keep their positions, so the host need not
  /// wait for a count.
  HostArray stored_in_place(const HostArray& a) const;
  /// `input`, or a copy if `lambda` writes memory that `input` reads for another element.
  HostArray safe_from(const tracing::Lambda& lambda, const HostArray& input) const;
  /// As `readable`, for `copy`, which runs the last step itself. `room` is the destination's size.
  HostArray copyable(const HostArray& a, std::optional<int64_t> room) const;

  detail::DeviceState* device = nullptr;
  const CallOptions options;

 private:
  ArrayCall(const ArrayCall& outer, CallOptions own)
      : device(outer.device), options(own), outermost_(outer.outermost_) {}

  const ArrayCall& outermost_;
  /// In the outermost call: the result of each stored step, so that a shared step runs only once.
  mutable std::map<HostArray, HostArray> stored_;
};

}  // namespace knap::library
