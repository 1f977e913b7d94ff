// What a back end implements for each stream.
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
  /// Both are timed, of one queue, and reached.
  virtual double milliseconds_since(QueueEvent& earlier) = 0;
};

/// Host memory that the device can copy while the host goes on.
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

/// Any thread may call it, and what it is asked to do happens in order.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// These two have finished when they return.
  virtual void upload(Address to, const void* from, int64_t bytes) = 0;
  virtual void download(void* to, Address from, int64_t bytes) = 0;
  virtual void upload_later(Address to, const PinnedBlock& from, int64_t offset, int64_t bytes) = 0;
  virtual void download_later(PinnedBlock& to, int64_t offset, Address from, int64_t bytes) = 0;
  /// The two do not overlap.
  virtual void copy(Address to, Address from, int64_t bytes) = 0;
  /// From a multiple of 4, and perhaps on to the next one.
  virtual void zero(Address address, int64_t bytes) = 0;

  virtual std::shared_ptr<QueueEvent> mark(bool is_timed) = 0;
  /// Later work waits for a marker of the same device.
  virtual void await(QueueEvent& event) = 0;
  virtual void synchronize() = 0;
  /// If the driver `tracks_writes`, an element that has not been written is a fault.
  virtual void inspect(const Read& /*read*/) {}
  /// Throws, once, a mistake that the device itself found in a kernel.
  virtual void report_fault() {}
  /// While the changes add up to more than 0, work that is being timed may be held back, so that
  /// the host's pace does not show.
  virtual void hold(int /*change*/) {}

  /// What `knap::native` gives for a stream.
  virtual std::any handles() { return {}; }
  /// Later work goes to the caller's stream, or for null to its own again, and stays in order.
  virtual void borrow(void* /*stream*/) {}
};

/// Commands that a driver has prepared to run many times. It may be dropped while it runs.
class Replay {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  virtual ~Replay() = default;

  virtual void run(Queue& queue) = 0;
};

}  // namespace knap::runtime
