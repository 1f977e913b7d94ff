// Lazy arrays whose elements the library computes. Unlike a lambda, a formula is traced only when
// its kernel is, so making one costs a call almost nothing.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

class Formula;

struct FormulaParts {
  /// The arrays must be readable.
  std::vector<HostArray> inputs = {};
  /// These are arguments of the kernel.
  std::vector<int64_t> sizes = {};
  /// These are fixed when the kernel is traced.
  std::vector<int> constants = {};
  std::shared_ptr<const tracing::Lambda> lambda = {};
};

/// The code of `body` may depend only on the target, the layouts and the constants.
HostArray formula_array(const ArrayCall& call, const Layout& layout, const Extents& shape,
                        Scalars (*body)(const Formula&), FormulaParts parts);

/// What a formula's body sees of one element.
class Formula {
 public:
  Formula(const ArrayNode& node, const std::vector<int>& constants, NodeReader& reader,
          size_t number)
      : node_(node), constants_(constants), reader_(reader), number_(number) {}

  /// The element's position in one dimension.
  Index index(int dimension = 0) const;
  /// The element of an input that has the same position.
  const Element& own(size_t input) const;
  Scalars load(size_t input, const Position& position) const;
  Scalars load(size_t input, detail::IndexArgument i) const { return load(input, Position{i.ref}); }
  const Layout& layout_of(size_t input) const { return *node_.inputs[input]->layout; }
  Index size(size_t n) const;
  int constant(size_t n) const { return constants_[n]; }
  Apply lambda() const;

 private:
  const ArrayNode& node_;
  const std::vector<int>& constants_;
  NodeReader& reader_;
  size_t number_;
};

}  // namespace knap::library
