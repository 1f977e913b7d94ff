// Scatter, the only node that pushes its elements to their positions, and so cannot be read.
#include "library/graph/nodes.hpp"
#include "library/graph/output.hpp"
#include "library/graph/reader.hpp"
#include "library/tape/following.hpp"

namespace knap::library {
namespace {

template <class Body>
void if_in_range(const Array& indices, const Index& out_size, Body body) {
  const Index to = as<int64_t>(indices.load(item_id())[0]);
  if_(cast<uint64_t>(to) < cast<uint64_t>(out_size), [&] { body(to); });
}

void scatter_words(const Array& values, const Array& indices, const Array& out,
                   const Index& out_size) {
  if_in_range(indices, out_size, [&](const Index& to) {
    detail::atomic(ir::Atomic::store, out.element(to)[0], {values.load(item_id())[0]},
                   std::memory_order_relaxed, Scope::device);
  });
}

void claim(const Array& indices, const Array& winners, const Index& out_size) {
  if_in_range(indices, out_size, [&](const Index& to) {
    detail::atomic(ir::Atomic::max, winners.element(to)[0], {(item_id() + 1).knap_ref()},
                   std::memory_order_relaxed, Scope::device);
  });
}

void scatter_winners(const Array& values, const Array& indices, const Array& winners,
                     const Array& out, const Index& out_size) {
  if_in_range(indices, out_size, [&](const Index& to) {
    const Index winner = as_index(winners.load(to));
    if_(winner == item_id() + 1, [&] { out.store(to, values.load(item_id())); });
  });
}

/// The inputs are the values and their indices.
struct ScatterNode final : Node<ScatterNode> {
  static constexpr NodeKind properties{.name = "scatter", .must_be_stored = true};

  Elements read(NodeReader& /*reader*/) const override {
    ir::internal_error("a scatter was not stored");
  }

  HostArray sized_for(int64_t size, SourceLocation /*here*/) const override {
    if (!takes_size_of_destination) return nullptr;
    const std::shared_ptr<ArrayNode> node = clone();
    node->span.extents[0] = size;
    return node;
  }

  HostArray stored(const ArrayCall& call) const override {
    HostArray out = call.allocate(*layout, size(), true);
    push(call, out);
    return out;
  }

  // Where indices repeat, plain stores could leave a torn mixture of several values. So a value of
  // one word is stored atomically. For any other value, the items first agree on a winner.
  void push(const ArrayCall& call, const HostArray& shaped) const override {
    const HostArray out = flat(shaped, call.options);
    const HostArray values = safe_to_read(call, inputs[0], out);
    const HostArray indices = safe_to_read(call, inputs[1], out);
    const Items items{values->size()};
    const int bytes =
        out->layout->fields.size() == 1 ? ir::size_of(out->layout->fields[0].type) : 0;
    if (out->kind().is_memory && (bytes == 4 || (bytes == 8 && call.target().has_64_bit_atomics)) &&
        !tape::is_followed(call, {values, indices, out}))
      return launch(call, {"scatter", items}, scatter_words, In{values}, In{indices}, Out{out},
                    out->size());
    const HostArray winners = call.allocate(
        layout_for({values->size() < UINT32_MAX ? Scalar::u32 : Scalar::u64}), out->size(), true);
    launch(call, differentiable("claim", items), claim, In{indices}, Out{winners}, out->size());
    launch(call, differentiable("scatter_winners", items), scatter_winners, In{values}, In{indices},
           In{winners}, Out{out}, out->size());
  }

  bool takes_size_of_destination = false;
};

}  // namespace

}  // namespace knap::library

namespace knap::detail {

using namespace library;

HostArray scattered(const HostArray& values, const HostArray& indices, std::optional<int64_t> size,
                    SourceLocation here) {
  common_shape(std::array{values, indices}, here);
  if (size.value_or(0) < 0) ir::fail(here, "an array's size cannot be negative");
  const auto node = new_node<ScatterNode>(
      *values->layout, size.value_or(values->size()),
      {flat(values, here), converted(flat(indices, here), layout_of<int64_t>(), here)});
  node->takes_size_of_destination = !size;
  return finished(node, here);
}

}  // namespace knap::detail
