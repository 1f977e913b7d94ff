// A whole array on the host is a graph of these, whose leaves are spans. All but a scatter are read
// as pull arrays are: a filter only marks the elements that it drops.
#pragma once

#include "ir/sizes.hpp"
#include "library/values.hpp"
#include "runtime/memory.hpp"
#include "trace/lambdas.hpp"

struct knap::detail::ArrayNode {
  enum class Kind : uint8_t {
    span,
    generate,
    transform,
    regroup,
    slice,
    flatten,
    gather,
    concat,
    interleave,
    filter,
    mask,  // the first input, less the elements for which the second is false
    scatter
  };

  Kind kind;
  const Layout* layout;
  /// Only a span's has memory and strides. With a filter below, it counts dropped elements too.
  Window window;
  std::vector<HostArray> inputs = {};
  std::shared_ptr<const trace::Lambda> lambda = {};
  /// Where a slice or a regrouping starts, and a slice's step.
  int64_t first = 0;
  int64_t step = 1;
  bool is_writable = false;
  /// A scatter that is as large as its destination.
  bool is_open_ended = false;

  /// A regrouping that passes unlisted bytes on.
  bool keeps_unlisted = false;
  /// For a step that can fail when it is run: the user's line.
  std::optional<Here> location = {};

  // What follows from the nodes below.
  DeviceState* device = nullptr;
  bool is_sparse = false;
  /// It or a node below must be stored before a kernel can read it; see `Materialiser`.
  bool needs_storing = false;
  /// It could as well have been made from arrays of rank 1.
  bool is_flat = true;
  int depth = 0;
  /// The operations for one element, and the most bytes that it takes from one span.
  int64_t cost = 0;
  int64_t widest_element = 1;

  int64_t size() const { return window.size(); }
};

namespace knap::library {

using detail::ArrayNode;
using detail::HostArray;
using detail::Window;

/// Where an array call runs, in which mode, and the user's line.
struct Call {
  /// Throws unless the arrays, of which any may be null, are on one device.
  Call(std::initializer_list<HostArray> arrays, How asked);

  const Target& target() const { return Device(*device).target(); }
  bool is_on_gpu() const { return target().knap_traits.execution == detail::Execution::gpu; }
  HostArray allocate(const Layout& layout, Extents shape, bool zeroed = false) const;
  std::shared_ptr<const trace::Lambda> trace(std::initializer_list<const Layout*> parameters,
                                             const Layout& result, const Apply& apply) const;
  std::shared_ptr<const trace::Lambda> trace(const Callable& op) const;

  detail::DeviceState* device = nullptr;
  How how;
};

Extents extents_of(const HostArray& a);
std::string describe_shape(const HostArray& a);

/// Unlike `array_of`, it has only the unlisted bytes that `layout` has.
HostArray span_of(const Window& window, const Layout& layout);
/// The same step on other inputs, whose sizes may differ from the old ones'.
HostArray rebuilt(const ArrayNode& node, std::vector<HostArray> inputs, Here here);
/// The same elements in an array of rank 1.
HostArray flat(const HostArray& a, Here here);
/// That, with no element dropped.
HostArray dense(const HostArray& a, How how);
HostArray evaluated(const HostArray& a, How how);
/// With exactly the scalars of `layout`, which has no unlisted ones.
HostArray converted(const HostArray& a, const Layout& layout, Here here);
/// All their scalars side by side, listed or not.
HostArray zipped(const HostArray& a, const HostArray& b, Here here);
/// Scalars from number `first` on, listed or not, as elements of `layout`.
HostArray taken_from(const HostArray& a, size_t first, const Layout& layout, Here here);
HostArray positions(const Call& call, int64_t size);
HostArray masked(const HostArray& a, const HostArray& flags, Here here);
/// For indices that are known to be in range.
HostArray gathered_unchecked(const HostArray& values, const HostArray& indices, Here here);

}  // namespace knap::library
