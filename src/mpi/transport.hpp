// Moves arrays between the ranks' devices: directly if MPI accepts device pointers, and otherwise
// through pinned memory.
#pragma once

#include "mpi/cluster.hpp"

namespace knap::detail {

/// The longest MPI message. The limit keeps counts within an `int`, and little memory pinned.
inline constexpr int64_t piece_bytes = 16 << 20;

/// The bytes of a contiguous span.
Span<uint8_t> bytes_of(const UntypedSpan& span);

struct Message {
  /// The other rank. Both ranks must list their messages to each other in the same order.
  int peer;
  Span<uint8_t> bytes;
};

/// Messages that travel at the same time.
struct Phase {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// Holds a roll call, and then moves the messages in order on the side stream. Calls `meanwhile`,
/// which may be empty, once the first messages are in flight.
void transport(ClusterState& cluster, std::span<const Phase> phases,
               std::function<void()> meanwhile, SourceLocation here);

}  // namespace knap::detail
