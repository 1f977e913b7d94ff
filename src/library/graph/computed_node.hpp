#pragma once

#include "library/graph/output.hpp"
#include "library/graph/reader.hpp"

namespace knap::library {

/// A node that has kernels of its own, which `push` launches. Other kernels read what it has
/// stored.
template <class Derived>
struct ComputedNode : Node<Derived> {
  Elements read(NodeReader& /*reader*/) const override {
    ir::internal_error("the result of {} was not stored", this->kind().name);
  }
  std::optional<int> fastest_along(const ArrayNode& /*input*/) const override {
    return std::nullopt;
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
