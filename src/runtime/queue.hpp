// The interface that a back end implements for each stream.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "knap/detail/untyped_span.hpp"

namespace knap::runtime {

using Address = uint64_t;

/// A point in a queue's work.
class QueueEvent {
 public:
  QueueEvent() = default;
  QueueEvent(const QueueEvent&) = delete;
  QueueEvent& operator=(const QueueEvent&) = delete;
  virtual ~QueueEvent() = default;

  virtual bool is_reached() = 0;
  virtual void wait() = 0;
  /// Both events must be timed, on the same queue, and already reached.
  virtual double milliseconds_since(QueueEvent& earlier) = 0;
};

/// Host memory that the device can copy asynchronously.
class PinnedBlock {
 public:
  PinnedBlock() = default;
  PinnedBlock(const PinnedBlock&) = delete;
  PinnedBlock& operator=(const PinnedBlock&) = delete;
  virtual ~PinnedBlock() = default;

  std::byte* data = nullptr;
};

/// A span that is about to be downloaded or copied.
struct Read {
  detail::UntypedSpan span;
  const detail::Layout* layout;
  detail::SourceLocation here;
};

/// An in-order queue of work. Any thread may call it.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// `upload` and `download` block until the copy is done.
  virtual void upload(Address to, const void* from, int64_t bytes) = 0;
  virtual void download(void* to, Address from, int64_t bytes) = 0;
  virtual void upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) = 0;
  virtual void download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) = 0;
  /// The source and the destination must not overlap.
  virtual void copy(Address to, Address from, int64_t bytes) = 0;
  /// `address` is a multiple of 4. The queue may round `bytes` up to a multiple of 4.
  virtual void zero(Address address, int64_t bytes) = 0;

  virtual std::shared_ptr<QueueEvent> record_event(bool is_timed) = 0;
  /// Makes later work wait for an event of the same device.
  virtual void wait_event(QueueEvent& event) = 0;
  virtual void synchronize() = 0;
  /// If the driver `tracks_writes`, reading an element that was never written is a fault.
  virtual void inspect(const Read& /*read*/) {}
  /// Throws a fault that the device itself found in a kernel. Each fault is thrown once.
  virtual void report_fault() {}
  /// Adds `change` to a hold count. While the count is positive, the queue may delay submitting
  /// work that is being timed, so that the host's speed does not affect the measurement.
  virtual void hold(int /*change*/) {}

  /// The handles that `knap::native` returns for a stream.
  virtual std::any handles() { return {}; }
  /// Sends later work to the caller's native stream, or back to the queue's own if `stream` is
  /// null. The work stays in order across the switch.
  virtual void borrow(void* /*stream*/) {}
};

/// Commands that a driver has prepared to run many times. A replay may be destroyed while it runs.
class Replay {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  virtual ~Replay() = default;

  virtual void run(Queue& queue) = 0;
  /// Queues runs for as long as the word at `flag` is not zero, and the word at `faults`, if that
  /// is not null, is zero. Returns false, and queues nothing, if the device cannot test them by
  /// itself.
  virtual bool run_while(Queue& /*queue*/, Address /*flag*/, Address /*faults*/) { return false; }
};

}  // namespace knap::runtime
