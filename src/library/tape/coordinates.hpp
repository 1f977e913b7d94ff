// Recovers the position in a view from the index of an access.
#pragma once

#include "library/tape/flat_kernel.hpp"

namespace knap::library::tape {

/// A sum of terms. Each is a sorted product of values that are not taken apart, with a coefficient.
using Polynomial = std::map<Values, int64_t>;

/// An access to the scalar at `offset` bytes in the element at `position`.
struct ElementAccess {
  std::vector<Polynomial> position;
  int64_t offset = 0;
};

/// `scale * item_id(dimension) + rest + constant`, where `rest` is the same for the whole launch.
struct Progression {
  int dimension;
  int64_t scale;
  Polynomial rest;
  int64_t constant;

  bool is_id() const { return scale == 1 && rest.empty() && constant == 0; }
};

class Coordinates {
 public:
  explicit Coordinates(const FlatKernel& kernel);

  /// `array` is the view's number among the parameters.
  std::optional<ElementAccess> of(const Op& access, uint32_t array, const Layout& layout) const;
  std::optional<Progression> progression_of(const Polynomial& coordinate) const;

 private:
  std::optional<Polynomial> expanded(const Op& op) const;
  bool is_invariant(const Polynomial& p) const;

  const FlatKernel& kernel_;
  /// Values that are computed in the same way from the same things have the same number.
  ir::PerValue<Value> numbers_;
  ir::PerValue<bool> is_invariant_;
  ir::PerValue<Polynomial> polynomials_;
};

}  // namespace knap::library::tape
