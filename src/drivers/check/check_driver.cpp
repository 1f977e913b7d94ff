// The check device: an interpreter of the unoptimised IR, which reports undefined behaviour.
#include "drivers/check/check_driver.hpp"

#include <mutex>

#include "compiler/dump.hpp"
#include "drivers/check/interpreter.hpp"
#include "passes/lower/lower_reports.hpp"
#include "passes/lower/lower_trip_counts.hpp"
#include "passes/prepare/check_limits.hpp"
#include "platform/float_environment.hpp"
#include "platform/process.hpp"
#include "runtime/devices/device_state.hpp"
#include "runtime/host_driver.hpp"
#include "target/targets.hpp"

namespace knap::check {

using runtime::Address;

namespace {

class CheckDriver final : public runtime::HostDriver {
 public:
  explicit CheckDriver(int subgroup_size) {
    target = targets::check_target(subgroup_size);
    tracks_writes = true;
    description = "an interpreter that finds races and bad accesses";
  }

  Address allocate(int64_t bytes) override {
    const Address address = HostDriver::allocate(bytes);
    const std::lock_guard lock(mutex_);
    if (address != 0) blocks_.try_emplace(address, std::bit_cast<std::byte*>(address), bytes);
    return address;
  }

  void release(Address address, int64_t bytes) noexcept override {
    const std::lock_guard lock(mutex_);
    blocks_.erase(address);
    HostDriver::release(address, bytes);
  }

  void reuse(Address address, int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    blocks_.at(address).forget(0, bytes);
  }

  std::unique_ptr<runtime::Queue> make_queue() override;

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override;

  /// The first fault is kept until this call, as it would be on an asynchronous device.
  void throw_fault() {
    const std::lock_guard lock(mutex_);
    const std::optional<Error> fault = std::exchange(fault_, std::nullopt);
    if (fault && forks_at_fault_ == platform::fork_count()) throw Error(*fault);
  }

  void run(const PreparedKernel& prepared, std::span<const uint64_t> words) {
    const std::lock_guard lock(mutex_);
    const platform::DefaultFloatEnvironment defaults;
    try {
      Interpreter(prepared, target, words, [this](Address address) {
        return block_at(address);
      }).run();
    } catch (const Error& fault) {
      keep(fault);
    }
  }

  void assume_written(Address address, int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (Block* block = block_at(address))
      block->set_written(std::bit_cast<std::byte*>(address) - block->data(), bytes);
  }

  void check_written(const runtime::Read& read) {
    const std::lock_guard lock(mutex_);
    const detail::UntypedSpan& span = read.span;
    const Block* block = block_at(span.memory->address);
    if (block == nullptr) return;  // foreign memory counts as written
    const int64_t origin = std::bit_cast<std::byte*>(span.memory->address) - block->data();
    const int last = span.rank - 1;
    for (int64_t flat = 0, size = span.size(); flat < size;) {
      const int64_t row = origin + span.element(flat, read.here).byte_offset;
      for (int64_t k = 0; k < span.extents[last]; ++k, ++flat) {
        const int64_t element = row + k * span.strides[last] * span.element_size;
        const auto is_written = [&](const detail::Field& field) {
          return block->is_written(element + field.offset);
        };
        if (std::ranges::all_of(read.layout->fields, is_written)) continue;
        return keep(
            Error(fmt::format("{}: this copies element {} of an array that was made at {}, which "
                              "has never been written; slice it, or make it with zeros",
                              ir::to_string(read.here), flat, ir::to_string(span.memory->made))));
      }
    }
  }

  /// Copies the shadow bits, so that a copy of uninitialised memory is uninitialised too.
  void copy_shadow(Address to, Address from, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    Block* destination = block_at(to);
    const Block* source = block_at(from);
    for (int64_t i = 0; destination != nullptr && i < bytes; ++i) {
      destination->mark(std::bit_cast<std::byte*>(to) - destination->data() + i,
                        source == nullptr || source->is_written(std::bit_cast<std::byte*>(from) -
                                                                source->data() + i));
    }
  }

 private:
  void keep(const Error& fault) {
    if (fault_ && forks_at_fault_ == platform::fork_count()) return;
    fault_ = fault;
    forks_at_fault_ = platform::fork_count();
  }

  Block* block_at(Address address) {
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) return nullptr;
    auto& [start, block] = *std::prev(after);
    return address < start + block.bytes() ? &block : nullptr;
  }

  std::mutex mutex_;
  std::map<Address, Block> blocks_;
  std::optional<Error> fault_;
  int forks_at_fault_ = 0;
};

class CheckQueue final : public runtime::HostQueue {
 public:
  explicit CheckQueue(CheckDriver& driver) : driver_(driver) {}

  void upload(Address to, const void* from, int64_t bytes) override {
    HostQueue::upload(to, from, bytes);
    driver_.assume_written(to, bytes);
  }
  void copy(Address to, Address from, int64_t bytes) override {
    HostQueue::upload(to, std::bit_cast<const void*>(from), bytes);
    driver_.copy_shadow(to, from, bytes);
  }

  void inspect(const runtime::Read& read) override { driver_.check_written(read); }

  void zero(Address address, int64_t bytes) override {
    HostQueue::zero(address, bytes);
    driver_.assume_written(address, bytes);
  }
  void report_fault() override { driver_.throw_fault(); }

 private:
  CheckDriver& driver_;
};

std::unique_ptr<runtime::Queue> CheckDriver::make_queue() {
  return std::make_unique<CheckQueue>(*this);
}

class CheckProgram final : public runtime::Program {
 public:
  CheckProgram(CheckDriver& driver, ir::Module module)
      : driver_(driver), prepared_(std::move(module)) {
    info = {driver.target.subgroup_size, driver.target.max_group_size, 0,
            passes::shared_bytes(prepared_.kernel)};
  }

  void launch(runtime::Queue& /*queue*/, std::span<uint64_t> words) override {
    driver_.run(prepared_, words);
  }

 private:
  CheckDriver& driver_;
  PreparedKernel prepared_;
};

std::shared_ptr<runtime::Program> CheckDriver::build(const ir::Module& module,
                                                     const passes::Variant& variant) {
  ir::Module runnable = module;
  for (ir::Op& op : runnable.kernel().ops) {
    if (const std::optional<bool> answer = variant.answer_to(op))
      op = {.type = ir::Scalar::boolean, .bits = *answer ? 1U : 0U};
  }
  runnable.checked = false;  // the interpreter checks bounds itself
  passes::lower_reports(runnable);
  passes::lower_trip_counts(runnable);
  compiler::dump_traced(module);
  return std::make_shared<CheckProgram>(*this, std::move(runnable));
}

}  // namespace

std::vector<runtime::Candidate> list_devices() {
  return {{"32", runtime::Candidate::Kind::interpreter}};
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  for (int width = 1; width <= 64; width *= 2) {
    if (which == std::to_string(width)) return std::make_unique<CheckDriver>(width);
  }
  throw SystemError("its subgroup size is 1, 2, 4, 8, 16, 32 or 64, as in check:16");
}

}  // namespace knap::check
