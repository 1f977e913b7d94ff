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
};

}  // namespace knap::library
