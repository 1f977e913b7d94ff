#pragma once

#include <span>

#include "ir/regions.hpp"

namespace knap::check {

/// The active items of a group, in ascending order.
using Lanes = std::span<const uint16_t>;

/// A kernel made ready to interpret. A register holds one value for each item of a group.
struct PreparedKernel {
  using Compute = void (*)(Lanes lanes, uint64_t* result, const uint64_t* a, const uint64_t* b,
                           const uint64_t* c);

  explicit PreparedKernel(ir::Module traced);
  PreparedKernel(const PreparedKernel&) = delete;
  PreparedKernel& operator=(const PreparedKernel&) = delete;
  ~PreparedKernel() = default;

  const ir::Module module;
  const ir::Function& kernel;
  const ir::Regions regions;
  /// Values share a register if their live ranges do not overlap.
  ir::PerValue<uint32_t> register_of;
  uint32_t register_count = 0;
  ir::PerValue<Compute> compute;
  /// For each array: the size of the smallest scalar accessed, and whether any access writes.
  ir::PerValue<int> smallest_scalar;
  ir::PerValue<bool> is_written;

 private:
  void assign_registers();
};

}  // namespace knap::check
