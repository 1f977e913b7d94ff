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

  // What follows from the nodes below.
  DeviceState* device = nullptr;
  bool is_sparse = false;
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

/// The same elements in an array of rank 1 that is no scatter.
HostArray flat(const HostArray& a, How how);
/// That, with no element dropped.
HostArray dense(const HostArray& a, How how);
HostArray evaluated(const HostArray& a, How how);
HostArray converted(const HostArray& a, const Layout& layout, Here here);
HostArray zipped(const HostArray& a, const HostArray& b, Here here);
HostArray positions(const Call& call, int64_t size);

}  // namespace knap::library
