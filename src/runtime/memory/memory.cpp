#include "runtime/memory/memory.hpp"

#include <algorithm>

#include "runtime/streams/command.hpp"
#include "runtime/streams/recording.hpp"

namespace knap::detail {

namespace {

UntypedSpan new_array(StreamRef where, int64_t element_size, Extents extents, bool is_scratch,
                      SourceLocation here) {
  DeviceState& device = where.device;
  StreamState& stream = device.own_stream(where.stream, here);
  UntypedSpan span{.memory = nullptr,
                   .element_size = element_size,
                   .rank = extents.rank,
                   .extents = extents.sizes};
  const auto shape = [&] {
    return fmt::to_string(fmt::join(std::span(extents.sizes).first(extents.rank), " x "));
  };
  int64_t reach = element_size;  // the size in bytes, counting an extent of 0 as 1
  for (int d = extents.rank - 1; d >= 0; --d) {
    span.strides[d] = reach / element_size;
    if (extents[d] < 0) ir::fail(here, "an array cannot have the extents {}", shape());
    if (__builtin_mul_overflow(reach, std::max<int64_t>(extents[d], 1), &reach) ||
        reach > ir::size_limit) {
      ir::fail(here, "out of memory on {}: an array of {} elements is past the limit of 2^47 bytes",
               device.name, shape());
    }
  }

  const int64_t bytes = span.size() * element_size;
  RecordingState* recording = bytes > 0 ? runtime::recording_for(device) : nullptr;
  if (recording != nullptr && is_scratch) span.memory = recording->reusable_block(bytes);
  runtime::Observer* observer = runtime::observer_for(device);
  if (span.memory != nullptr) {
    if (observer != nullptr) observer->allocated(span);
    return span;
  }
  device.at(here, [&](runtime::Driver& driver) {
    if (bytes > driver.max_allocation_bytes) {
      ir::fail(here,
               "out of memory on {}: {} bytes were asked for, and its allocation limit is {}; use "
               "several buffers",
               device.name, bytes, driver.max_allocation_bytes);
    }
    const auto block =
        bytes == 0 ? runtime::Pool::Block{} : device.pool.allocate(bytes, stream.bit);
    if (bytes > 0 && block.address == 0) {
      ir::fail(
          here,
          "out of memory on {}: {} bytes were asked for, and knap's buffers hold {} of its {}; "
          "drop some, or work in parts",
          device.name, bytes, device.pool.used_bytes(), driver.memory_bytes);
    }
    span.memory = std::make_shared<Allocation>(device, block, bytes, here);
    span.memory->element_size = element_size;
  });
  if (recording != nullptr) recording->note_new(span.memory);
  if (observer != nullptr) observer->allocated(span);
  return span;
}

}  // namespace

UntypedSpan allocate(StreamRef where, int64_t element_size, Extents extents, bool zeroed,
                     SourceLocation here) {
  UntypedSpan span = new_array(where, element_size, extents, false, here);
  if (!zeroed) return span;
  const runtime::RecordingPause pause(span);
  clear(where, span, here);
  return span;
}

UntypedSpan allocate_scratch(StreamRef where, int64_t element_size, Extents extents,
                             SourceLocation here) {
  return new_array(where, element_size, extents, true, here);
}

UntypedSpan upload_constants(DeviceState& device, std::string_view bytes, SourceLocation here) {
  if (bytes.empty()) return {};
  const runtime::RecordingPause pause;
  const runtime::ObserverScope unseen(nullptr);
  const UntypedSpan span = allocate(device, 1, bytes.size(), false, here);
  upload(span, layout_of<uint8_t>(), bytes.data(), span.size(), here);
  return published(span);
}

void unrecorded(const std::function<void()>& queue_work) {
  const runtime::RecordingPause pause;
  const runtime::ObserverScope unseen(nullptr);
  queue_work();
}

EpochWords epoch_words(StreamRef where, int64_t count, SourceLocation here) {
  constexpr int64_t kept_words = 1 << 14;
  constexpr uint32_t last_epoch = (1 << 30) - 1;
  StreamState& stream = where.device.own_stream(where.stream, here);
  auto& [mutex, words, latest] = stream.epochs;
  const std::lock_guard lock(mutex);
  // A replay would repeat its epoch, and the owner of a native stream may capture it for replay
  // too.
  const runtime::Observer* observer = runtime::observer_for(where.device);
  const bool may_reuse = count <= kept_words && (observer == nullptr || !observer->repeats_work) &&
                         !stream.is_borrowed && runtime::recording_for(where.device) == nullptr;
  if (may_reuse && words.memory == nullptr) {
    // The stream keeps this memory for ever, so it is not the pool's.
    const runtime::Address address = where.device.at(
        here, [](runtime::Driver& driver) { return driver.allocate(8 * kept_words); });
    if (address != 0) {
      words = {.memory = std::make_shared<Allocation>(
                   where.device, runtime::Pool::Block{address, {}}, 8 * kept_words, here),
               .element_size = 8,
               .extents = {kept_words}};
    }
  }
  if (!may_reuse || words.memory == nullptr) {
    const UntypedSpan fresh = allocate_scratch(where, 8, count, here);
    clear(where, fresh, here);
    return {fresh, 1};
  }
  if (latest % last_epoch == 0) clear(where, words, here);
  latest = latest % last_epoch + 1;
  return {words, latest};
}

UntypedSpan published(UntypedSpan span) {
  Allocation* memory = span.memory.get();
  if (memory != nullptr && memory->users != 0)
    memory->earlier = memory->device.streams.pending_on(memory->users);
  return span;
}

DeviceState* device_of(const UntypedSpan& span) {
  return span.memory == nullptr ? nullptr : &span.memory->device;
}

DeviceState& UntypedSpan::device(SourceLocation here) const {
  if (memory == nullptr)
    ir::fail(here,
             "this span is on no device, since it was never given memory or has been moved from");
  return memory->device;
}

int64_t memory_of(const DeviceState& device) { return device.driver->memory_bytes; }

DeviceState* device_of(const StreamState& stream) { return &stream.device; }

uint64_t address_of(const UntypedSpan& span) {
  if (span.memory == nullptr) return 0;
  return span.memory->address + static_cast<uint64_t>(span.byte_offset);
}

bool may_overlap(const UntypedSpan& a, const UntypedSpan& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const auto starts_before_end = [](const UntypedSpan& one, const UntypedSpan& other) {
    return one.memory->address + one.bytes().first < other.memory->address + other.bytes().second;
  };
  return starts_before_end(a, b) && starts_before_end(b, a);
}

bool is_regular(const UntypedSpan& span) {
  const auto is_whole_chunks = [&](int64_t elements) {
    const int64_t bytes = elements * span.element_size;
    return bytes > 0 && bytes < int64_t{1} << 40 && bytes % ir::wide_bytes == 0;
  };
  const int last = span.rank - 1;
  for (int d = 0; d <= last; ++d) {
    if (span.extents[d] == 0 || span.extents[d] > ir::small_limit) return false;
    if (span.extents[d] > 1 &&
        !(d == last ? span.strides[d] == 1 : is_whole_chunks(span.strides[d])))
      return false;
  }
  return is_whole_chunks(span.extents[last]) && address_of(span) % ir::wide_bytes == 0;
}

int host_threads(const DeviceState& device) { return device.driver->host_threads(); }

int processors_of(const DeviceState& device) { return device.driver->processors; }

bool is_stand_in(const DeviceState& device) { return device.driver->is_compile_only; }

void check_stream(StreamRef where, SourceLocation here) {
  where.device.own_stream(where.stream, here);
}

void copy_bytes(StreamRef where, const UntypedSpan& from, const UntypedSpan& to,
                SourceLocation here) {
  if (to.size() == 0) return;
  StreamState& stream = where.device.own_stream(where.stream, here);
  where.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, from.memory, false);
    runtime::note_use(stream, to.memory, true);
    runtime::submit(stream, {runtime::Command::Kind::copy, address_of(to), address_of(from),
                             to.size() * to.element_size});
  });
}

void clear(StreamRef where, const UntypedSpan& span, SourceLocation here) {
  if (span.size() == 0) return;
  if (runtime::Observer* observer = runtime::observer_for(where.device))
    return observer->clear(where, span, here);
  StreamState& stream = where.device.own_stream(where.stream, here);
  where.device.at(here, [&](runtime::Driver&) {
    runtime::note_use(stream, span.memory, true);
    runtime::submit(stream, {.kind = runtime::Command::Kind::zero,
                             .to = address_of(span),
                             .bytes = span.size() * span.element_size});
  });
}

}  // namespace knap::detail
