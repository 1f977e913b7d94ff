#pragma once

#include "library/graph/output.hpp"
#include "library/graph/reader.hpp"
#include "library/tape/node_rules.hpp"

namespace knap::library {

/// A node that has kernels of its own. Other kernels read what it has stored. `Derived` has two
/// functions: `compute(call, out)` launches the kernels for a node that is not empty, and
/// `gradients` is as a `tape::NodeRule`.
template <class Derived>
struct ComputedNode : Node<Derived> {
  /// Its gradients do not depend on its operands.
  static constexpr bool is_linear = false;

  Elements read(NodeReader& /*reader*/) const override {
    ir::internal_error("the result of {} was not stored", this->kind().name);
  }
  std::optional<int> fastest_along(const ArrayNode& /*input*/) const override {
    return std::nullopt;
  }

  void push(const ArrayCall& call, const HostArray& out) const override {
    if (this->size() == 0) return;
    const auto& self = static_cast<const Derived&>(*this);
    if (!tape::is_following() || !tape::is_followed(call, {this->clone(), out}))
      return self.compute(call, out);
    tape::push_by_rule(
        call, *this, out, Derived::is_linear,
        [](const ArrayNode& node, const ArrayCall& back, const tape::Backward& from) {
          return static_cast<const Derived&>(node).gradients(back, from);
        });
  }

  HostArray stored(const ArrayCall& call) const override {
    HostArray out = call.allocate(*this->layout, this->span.shape());
    this->push(call, out);
    return out;
  }

  /// The destination with the node's shape, or null unless it is one span that can take that.
  HostArray shaped_destination(const HostArray& out, SourceLocation here) const {
    if (!out->kind().is_memory || !can_store(this->kind(), *out->layout)) return nullptr;
    if (out->span.rank == this->span.rank) return out;
    return out->span.spacing() ? span_of(out->span.reshape(this->span.shape(), here), *out->layout)
                               : nullptr;
  }
};

}  // namespace knap::library
