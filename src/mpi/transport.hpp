// Moving arrays between ranks' devices: by their own addresses if MPI takes those, and else through
// pinned memory.
#pragma once

#include "mpi/cluster.hpp"

namespace knap::detail {

/// No message is longer, so that counts fit an `int` and little memory is pinned.
inline constexpr int64_t piece_bytes = 16 << 20;

/// A window that has no gaps.
Span<uint8_t> bytes_of(const UntypedSpan& span);

struct Message {
  /// Another rank, for which the messages are in the same order at both ends.
  int peer;
  Span<uint8_t> bytes;
};

/// Messages that travel at the same time.
struct Phase {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// After a roll call, and in order on the side stream. It calls `meanwhile`, which may be empty,
/// once the first messages are under way.
void transport(ClusterState& cluster, std::span<const Phase> phases,
               std::function<void()> meanwhile, SourceLocation here);

}  // namespace knap::detail
