// A shared build includes this header before each source file, and hides every other symbol. The
// library thus exports what the public headers declare, and those headers need no export macro.
#pragma once

// The public headers declare these types but do not define them, so they stay hidden.
#pragma GCC visibility push(hidden)
namespace knap::detail {
class Arguments;
class ClusterState;
class DeviceState;
class KernelState;
class RecordingState;
class StreamState;
class TapeState;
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
// knap::mpi is a library of its own, and needs this one call besides the public ones.
namespace knap::platform {
void* find_loaded_symbol(const char* symbol);
}
#ifdef KNAP_BUILDING_MPI
#include "knap/mpi.hpp"
#endif
#pragma GCC visibility pop
