#include "library/policies/families.hpp"

namespace knap::library {
namespace {

// The columns are reduce, scan, filter, runs, radix sort and merge.

constexpr GpuFamily nvidia{"NVIDIA", true, {100, 100, 100, 100, 100, 100}};

// A lane may have 256 registers, but a compute unit has only 64 KiB of shared memory. Tiles of 16
// to 24 KiB let it keep three groups.
constexpr GpuFamily amd{"AMD", false, {100, 50, 50, 50, 50, 50}};

// A thread of 16 lanes has 64 registers for each, a quarter of the others' most.
constexpr GpuFamily intel{"Intel", false, {50, 25, 25, 25, 25, 25}};

// A group has 32 KiB of shared memory, and a lane 128 registers, of which a full core gets
// about 50.
constexpr GpuFamily apple{"Apple", false, {100, 25, 50, 50, 50, 50}};

// Small tiles fit anything, and compile sooner.
constexpr GpuFamily other{"unknown", false, {100, 25, 50, 100, 50, 100}};

}  // namespace

const GpuFamily& family_of(const Target& target) {
  if (target.dialect == Dialect::metal) return apple;
  if (target.dialect == Dialect::interpreted) return nvidia;  // the check device poses as one
  switch (info_of(target).vendor) {
    case Vendor::nvidia: return nvidia;
    case Vendor::amd: return amd;
    case Vendor::intel: return intel;
    case Vendor::apple: return apple;
    case Vendor::unknown:
    case Vendor::lavapipe:
    case Vendor::intel_cpu:
    case Vendor::rusticl:
    case Vendor::pocl: break;
  }
  return other;
}

int tile_percentage(const Target& target, TileKind kind) {
  const auto column = static_cast<size_t>(kind);
  const int tuned = info_of(target).tuned_scales[column];
  return tuned != 0 ? tuned : family_of(target).scales[column];
}

}  // namespace knap::library
