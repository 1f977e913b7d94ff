// A lazy array on the host is a graph of nodes, whose leaves are spans. Each kind of node is one
// class, which holds all that the library knows about that kind.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "knap/detail/library.hpp"
#include "library/unlisted.hpp"
#include "library/values.hpp"
#include "trace/lambdas.hpp"

namespace knap::library {

using detail::ArrayNode;
using detail::HostArray;
using detail::UntypedSpan;

class ArrayCall;
class KernelPlan;
class NodeArguments;
class NodeReader;

/// An element inside a kernel. A filter does not move elements; it marks those that it drops.
struct Element {
  Scalars value;
  /// Absent if the element is certainly kept.
  std::optional<ScalarRef> is_kept = {};
};
using Elements = std::vector<Element>;

inline Var<bool> is_kept(const Element& element) {
  return element.is_kept ? as<bool>(*element.is_kept) : Var<bool>(true);
}

/// An `Index` for each dimension.
using Position = std::vector<ScalarRef>;

/// A set of seams between neighbouring dimensions. Bit `d` is the seam between `d` and `d + 1`.
using Seams = uint32_t;

constexpr Seams all_seams(int rank) { return (1U << (rank - 1)) - 1; }

/// The properties of a kind of node. Each default is the answer that is always safe.
struct NodeKind {
  /// Used in error messages.
  std::string_view name;
  /// The node is memory: its `span` has an address and strides.
  bool is_memory = false;
  /// Element `i` depends only on element `i` of each input, and stays at position `i`.
  bool is_elementwise = false;
  /// The shape is that of the last input, and changes when that input is replaced.
  bool takes_shape_of_input = false;
  /// Reshaping the node is the same as reshaping its inputs: all of them if it is elementwise, and
  /// otherwise the last.
  bool reshapes_through = false;
  bool drops_elements = false;
  /// The node has every element, even if an input drops some.
  bool keeps_all_elements = false;
  /// No kernel can read the node, so `stored` has to compute it first.
  bool must_be_stored = false;
  /// The last input is an *epilogue*: an elementwise graph on top of one `accumulator` node, which
  /// the node's own kernel computes. Elementwise steps on the result can move into it.
  bool has_epilogue = false;
  /// The node's own kernel can store elements that are not plain numbers.
  bool stores_any_layout = false;
  /// Inputs that drop elements must be stored before the node can be read.
  bool needs_dense_inputs = false;
};

}  // namespace knap::library

struct knap::detail::ArrayNode {
  ArrayNode() = default;
  ArrayNode(const ArrayNode&) = default;
  ArrayNode& operator=(const ArrayNode&) = delete;
  virtual ~ArrayNode() = default;

  virtual const library::NodeKind& kind() const = 0;
  virtual std::shared_ptr<ArrayNode> clone() const = 0;

  /// Adds to the plan the node's own kernel arguments, and whatever else determines its code. The
  /// plan itself adds the kind, the layout, the lambda and the inputs.
  virtual void add_to(library::KernelPlan& /*plan*/, bool /*is_output*/) const {}

  // These functions trace code into a kernel.

  /// The elements at all of the reader's positions.
  virtual library::Elements read(library::NodeReader& reader) const = 0;
  /// Only for a node that `is_writable`, or that flattens one.
  virtual void write(const library::KernelPlan& plan, const library::Position& position,
                     const Scalars& value) const;
  /// If the node is memory: the view of its last dimensions at the position `prefix`, unless it is
  /// broadcast along one of them.
  virtual std::optional<ViewId> view_at(const library::NodeArguments& /*arguments*/,
                                        const library::Position& /*prefix*/) const {
    return std::nullopt;
  }
  /// On a CPU, prefetches the memory that lies `bytes_ahead` past element `i`.
  virtual void prefetch(const library::KernelPlan& /*plan*/, bool /*is_output*/, const Index& /*i*/,
                        int /*bytes_ahead*/) const {}

  /// The node's dimension along which the memory below `input` is most nearly contiguous, if any.
  virtual std::optional<int> fastest_along(const ArrayNode& input) const;

  /// The same step on other inputs, whose sizes may differ from those of the old ones.
  virtual HostArray with_inputs(std::vector<HostArray> others, SourceLocation here) const;
  /// The same array for a destination of `size` elements, or null if that changes nothing.
  virtual HostArray sized_for(int64_t size, SourceLocation here) const;

  // These functions are for a kind that `must_be_stored`. The node's inputs are readable by then.

  /// Computes the elements, and returns an array that kernels can read.
  virtual HostArray stored(const library::ArrayCall& call) const;
  /// Writes the elements to `out`, which has as many, and leaves any holes as they are.
  virtual void push(const library::ArrayCall& call, const HostArray& out) const;

  int64_t size() const { return span.size(); }
  /// Whether the node can be flattened without index arithmetic.
  bool is_flat() const { return (library::all_seams(span.rank) & ~free_seams) == 0; }

  const Layout* layout = nullptr;
  /// The shape, which counts dropped elements too.
  UntypedSpan span;
  std::vector<HostArray> inputs;
  std::shared_ptr<const tracing::Lambda> lambda;
  bool is_writable = false;
  DeviceState* device = nullptr;

  // `finished` derives the rest from the inputs.

  /// Some elements may be dropped.
  bool is_sparse = false;
  /// This node or one below it must be stored before a kernel can read it; see
  /// `ArrayCall::readable`.
  bool needs_storing = false;
  /// The node is stored before another reads it, because fusing it would repeat too much code.
  bool is_cut = false;
  /// The seams that can be closed without index arithmetic: in the whole graph, and in some part.
  library::Seams free_seams = 0;
  library::Seams partly_free_seams = 0;
  /// If the kept elements are known to be the first few: an array of one element with their number.
  HostArray prefix_length;
  /// The dimension along which the memory below is most nearly contiguous.
  int fastest_dimension = 0;
  int depth = 0;
  /// Roughly how many operations compute one element.
  int64_t cost = 0;
  /// The largest element of any span below, in bytes.
  int64_t widest_element = 1;
  /// The size of the largest span below, in bytes, where a broadcast element counts once.
  int64_t largest_span = 0;
};

namespace knap::library {

/// The base of a kind of node. `Derived` must have a `static constexpr NodeKind properties`.
template <class Derived>
struct Node : ArrayNode {
  const NodeKind& kind() const final { return Derived::properties; }
  std::shared_ptr<ArrayNode> clone() const final {
    return std::make_shared<Derived>(static_cast<const Derived&>(*this));
  }
};

/// Creates a node. The caller fills in its own fields, and then passes the node to `finished`.
template <class Derived>
std::shared_ptr<Derived> new_node(const Layout& layout, Extents shape,
                                  std::vector<HostArray> inputs = {}) {
  auto node = std::make_shared<Derived>();
  node->layout = &layout;
  node->span = {.memory = nullptr, .rank = shape.rank, .extents = shape.sizes};
  node->inputs = std::move(inputs);
  return node;
}

/// Derives the node's remaining fields. Throws if its inputs are on different devices, or if the
/// node exceeds the limit on size or on depth.
HostArray finished(std::shared_ptr<ArrayNode> node, SourceLocation here);

/// Sets `device` to `other` unless `other` is null. Throws if `device` is already another device.
void note_device(detail::DeviceState*& device, detail::DeviceState* other, SourceLocation here);

/// Returns the shape that all the arrays have, or throws if they differ.
Extents common_shape(std::span<const HostArray> arrays, SourceLocation here);
Extents extents_of(const HostArray& a);
std::string describe(const Extents& shape);
inline std::string describe_shape(const HostArray& a) { return describe(extents_of(a)); }
/// Throws if an extent is negative, or if their product would overflow.
void check_extents(const Extents& shape, SourceLocation here);

inline bool has_effect(const ArrayNode& node) {
  return node.lambda != nullptr && node.lambda->has_effect;
}

/// Whether the kernel of a kind that `must_be_stored` can store such elements.
inline bool can_store(const NodeKind& kind, const Layout& layout) {
  return kind.stores_any_layout
             ? layout.whole == nullptr
             : layout.fields.size() == 1 && layout.size == ir::size_of(layout.fields[0].type);
}

/// Reshaping copies the node, and a copy would repeat a side effect or a stored step.
inline bool can_reshape_through(const ArrayNode& node) {
  return node.kind().reshapes_through && !has_effect(node) && !node.is_cut;
}

/// The inputs that have the shape of a node that `reshapes_through`.
template <class Inputs>
auto shaped_inputs(const NodeKind& kind, Inputs& inputs) {
  return kind.is_elementwise ? std::span(inputs) : std::span(inputs).last(1);
}

}  // namespace knap::library
