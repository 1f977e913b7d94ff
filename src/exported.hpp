// A shared build reads this before each source file, and hides all else. So it exports what the
// public headers declare, and those need no macro to say so.
#pragma once

// The public headers name these, and do not define them.
#pragma GCC visibility push(hidden)
namespace knap::detail {
class Arguments;
class ClusterState;
class DeviceState;
class KernelState;
class RecordingState;
class StreamState;
struct Allocation;
struct ArrayNode;
struct BundleState;
struct KernelArrayNode;
struct PinnedMemory;
struct TargetInfo;
}  // namespace knap::detail
namespace knap::runtime {
class QueueEvent;
}
#pragma GCC visibility pop

#pragma GCC visibility push(default)
#include "knap/all.hpp"
#ifdef KNAP_BUILDING_MPI
#include "knap/mpi.hpp"
#endif
#pragma GCC visibility pop
