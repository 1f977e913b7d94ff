// Before every transfer the ranks hold a roll call, an all-gather in which each says that it is
// ready. A rank that fails between two roll calls reports the failure at the next, so no rank is
// left waiting for its data.
#pragma once

#include "ir/errors.hpp"
#include "knap/mpi.hpp"
#include "knap/stream.hpp"

namespace knap::detail {

class ClusterState {
 public:
  ClusterState(MPI_Comm given, SourceLocation here);
  ClusterState(const ClusterState&) = delete;
  ClusterState& operator=(const ClusterState&) = delete;
  ~ClusterState();

  void use(const Device& chosen, SourceLocation here);
  /// Runs this rank's part of a call, and ends with a roll call.
  void run(std::string call, const std::function<void()>& work, SourceLocation here);
  /// All-gathers `number`. Throws on every rank if one rank has failed or is in another call.
  std::vector<int64_t> roll_call(int64_t number, SourceLocation here);

  const Device& device() const { return own_->device; }
  Stream stream_of(CallOptions options) const;
  /// For copies that overlap that stream's work.
  const Stream& side_stream() const { return own_->side_stream; }
  /// At least `bytes` of pinned memory, which copies on the side stream may still be reading.
  const Pinned<uint8_t>& staging(int64_t bytes, SourceLocation here);

  MPI_Comm ranks = MPI_COMM_NULL;
  int rank = 0;
  int size = 1;
  /// The device finishes a launch before the call returns.
  bool is_synchronous = false;
  bool takes_device_pointers = false;
  /// Set while the user's work that overlaps an exchange is running.
  bool is_mid_exchange = false;

 private:
  enum class Status : uint8_t { ready, failed, gone };

  struct Answer {
    int64_t status;
    int64_t call;
    int64_t number;
  };

  struct OwnDevice {
    Device device;
    Stream side_stream;
    Pinned<uint8_t> staging;
  };

  /// Answers roll calls until all ranks have left.
  void leave();
  std::vector<Answer> answer(Status status, int64_t number, SourceLocation here) const;
  /// Describes what went wrong, or returns an empty string. Every rank must call this, passing the
  /// text of its own failure if it has one.
  std::string describe_failure(const std::vector<Answer>& answers, const std::string& failure,
                               SourceLocation here) const;
  std::string text_of(int owner, std::string text, SourceLocation here) const;

  std::unique_ptr<OwnDevice> own_;
  int attribute_ = MPI_KEYVAL_INVALID;
  std::string call_;
  /// An error that all ranks already know about, and that so needs no further roll call.
  std::exception_ptr shared_error_;
};

/// Throws on an MPI error, which MPI returns only if the user's communicator asks for that.
void check_mpi(int result, SourceLocation here);

}  // namespace knap::detail
