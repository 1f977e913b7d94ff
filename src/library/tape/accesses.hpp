// How a kernel uses its views and shared arrays, which decides how each access is reversed.
#pragma once

#include <set>

#include "analysis/uniformity.hpp"
#include "library/tape/coordinates.hpp"

namespace knap::library::tape {

/// One scalar of the elements of a view.
struct FieldUse {
  Scalar type;
  /// One of its accesses, which stands for all.
  Value first_access;
  bool is_loaded = false;
  bool is_stored = false;
  /// Each item stores it before any load, whatever path it takes.
  bool is_replaced = false;
};

struct ArrayUse {
  /// The number of the view, or -1 for a shared array.
  int view = -1;
  Values accesses = {};
  Values writes = {};
  /// No two items touch the same element.
  bool is_exclusive = false;
  /// Each item touches only the element at its id. The kernel then keeps that element in variables.
  bool is_own = false;
  /// For such a view: its scalars, by offset.
  std::map<int64_t, FieldUse> fields = {};
};

/// How the reverse kernel gets the value that a load or an atomic gave.
enum class Source : uint8_t {
  memory,  ///< from a view as it was before the launch, or a shared array that is filled again
  log,     ///< the forward kernel has to write it down
};

class Accesses {
 public:
  Accesses(const Recorder& r, const FlatKernel& kernel, const LaunchTraits& traits,
           bool is_checked);

  /// Whether `v` is an access to a view or a shared array.
  bool is_visible(Value v) const { return f_[v].is_access() && arrays.contains(f_[v].args[0]); }
  const ArrayUse& array_of(Value access) const { return arrays.at(f_[access].args[0]); }
  bool is_in_loop(Value v) const { return outermost_loop_[v] != no_value; }
  /// Whether anything in the range writes the array, or a view that overlaps it.
  bool is_written_in(Value array, Value begin, Value end) const;

  /// By the operation that is the array.
  std::map<Value, ArrayUse> arrays;
  /// For an access to a view: the scalar's offset in its element, or -1 if that is not known.
  ir::PerValue<int64_t> offsets;
  ir::PerValue<Source> sources;
  /// For a load: the outermost statement before which its derivative can be added, or else the load
  /// itself.
  ir::PerValue<Value> homes;
  /// For a value: the items that agree on it. For any operation: those that reach it together.
  ir::PerValue<analysis::Uniform> agreement, company;

 private:
  void describe_view(ArrayUse& use, const Coordinates& coordinates, bool is_reshaped);
  Source source_of(Value load) const;
  bool can_be_filled_again(Value load) const;
  void find_uniformity(const Recorder& r);
  void find_homes(bool is_checked);
  Value statement_around(Value v) const;

  const FlatKernel& kernel_;
  const ir::Function& f_;
  const LaunchTraits traits_;
  const ir::Regions regions_;
  ir::PerValue<Value> outermost_loop_;
  Values barriers_;
  /// By array and offset: the first place from which a write may have happened.
  std::map<std::pair<Value, int64_t>, Value> first_writes_;
};

}  // namespace knap::library::tape
