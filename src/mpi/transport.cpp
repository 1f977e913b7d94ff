#include "mpi/transport.hpp"

#include "knap/native.hpp"

namespace knap::detail {
namespace {

struct Piece {
  bool is_sent;
  int peer;
  Span<uint8_t> bytes;
  /// The address that is given to MPI.
  uint8_t* address = nullptr;
  Pinned<uint8_t> staged = {};
};

/// One piece of each message of a phase.
using Round = std::vector<Piece>;

std::vector<Round> rounds_of(std::span<const Phase> phases) {
  std::vector<Round> rounds;
  for (const Phase& phase : phases) {
    const size_t first = rounds.size();
    const auto cut = [&](const Message& message, bool is_sent) {
      const int64_t size = message.bytes.size();
      for (int64_t done = 0; done < size; done += piece_bytes) {
        const size_t round = first + done / piece_bytes;
        if (round == rounds.size()) rounds.emplace_back();
        rounds[round].push_back(
            {is_sent, message.peer, message.bytes.slice(done, std::min(done + piece_bytes, size))});
      }
    };
    for (const Message& each : phase.receives) cut(each, false);
    for (const Message& each : phase.sends) cut(each, true);
  }
  return rounds;
}

void assign_addresses(ClusterState& cluster, Round& round, SourceLocation here) {
  if (cluster.takes_device_pointers) {
    for (Piece& each : round)
      each.address = native::pointer(each.bytes, {cluster.side_stream(), here});
    return;
  }
  int64_t used = 0;
  for (const Piece& each : round) used += each.bytes.size();
  const Pinned<uint8_t>& staging = cluster.staging(used, here);
  for (Piece& each : round) {
    each.staged = staging.slice(used - each.bytes.size(), used);
    each.address = each.staged.data();
    used -= each.bytes.size();
  }
}

}  // namespace

Span<uint8_t> bytes_of(const UntypedSpan& span) {
  return Span<uint8_t>({.memory = span.memory,
                        .byte_offset = span.byte_offset,
                        .extents = {span.size() * span.element_size}});
}

void transport(ClusterState& cluster, std::span<const Phase> phases,
               std::function<void()> meanwhile, SourceLocation here) {
  std::vector<Round> rounds = rounds_of(phases);
  for (Round& round : rounds) assign_addresses(cluster, round, here);
  cluster.roll_call(0, here);

  // The peers now expect every message, so a failure is rethrown only after all have been
  // exchanged.
  std::exception_ptr failure;
  const auto attempt = [&](const auto& work) {
    try {
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  const Stream& stream = cluster.side_stream();
  const auto stage = [&](const Round& round, bool is_sent) {
    for (const Piece& each : round) {
      if (cluster.takes_device_pointers || each.is_sent != is_sent) continue;
      is_sent ? stream.download(each.bytes, each.staged, here)
              : stream.upload(each.staged, each.bytes, here);
    }
  };
  for (const Round& round : rounds) {
    attempt([&] {
      stage(round, true);
      stream.synchronize(here);
    });
    std::vector<MPI_Request> requests(round.size());
    for (size_t i = 0; const Piece& each : round) {
      const auto size = static_cast<int>(each.bytes.size());
      MPI_Request* request = &requests[i++];
      check_mpi(each.is_sent
                    ? MPI_Isend(each.address, size, MPI_BYTE, each.peer, 0, cluster.ranks, request)
                    : MPI_Irecv(each.address, size, MPI_BYTE, each.peer, 0, cluster.ranks, request),
                here);
    }
    if (meanwhile) attempt(std::exchange(meanwhile, nullptr));
    std::vector<MPI_Status> statuses(requests.size());
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), statuses.data()),
              here);
    attempt([&] { stage(round, false); });
  }
  if (meanwhile) attempt(meanwhile);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace knap::detail
