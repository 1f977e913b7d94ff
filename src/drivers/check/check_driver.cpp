// The check device: an interpreter of the IR as it was traced, which reports what is undefined.
#include "drivers/check/check_driver.hpp"

#include <mutex>

#include "drivers/check/interpreter.hpp"
#include "ir/targets.hpp"
#include "passes/limits.hpp"
#include "passes/lower_reports.hpp"
#include "runtime/dump.hpp"
#include "runtime/host_driver.hpp"

namespace knap::check {

using runtime::Address;

namespace {

class CheckDriver final : public runtime::HostDriver {
 public:
  explicit CheckDriver(int subgroup_size) {
    target = ir::check_target(subgroup_size);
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
                                          const passes::Variant&) override;

  /// The first fault waits here, as it would on a device that runs behind the host.
  void throw_fault() {
    const std::lock_guard lock(mutex_);
    if (const std::optional<Error> fault = std::exchange(fault_, std::nullopt)) throw Error(*fault);
  }

  void run(const Script& script, std::span<const uint64_t> words) {
    const std::lock_guard lock(mutex_);
    try {
      Interpreter(script, target.subgroup_size, words, [this](Address address) {
        return block_at(address);
      }).run();
    } catch (const Error& fault) {
      if (!fault_) fault_ = fault;
    }
  }

  void assume_written(Address address, int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (Block* block = block_at(address))
      block->set_written(std::bit_cast<std::byte*>(address) - block->data(), bytes);
  }

 private:
  Block* block_at(Address address) {
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) return nullptr;
    auto& [start, block] = *std::prev(after);
    return address < start + block.bytes() ? &block : nullptr;
  }

  std::mutex mutex_;
  std::map<Address, Block> blocks_;
  std::optional<Error> fault_;
};

class CheckQueue final : public runtime::HostQueue {
 public:
  explicit CheckQueue(CheckDriver& driver) : driver_(driver) {}

  void upload(Address to, const void* from, int64_t bytes) override {
    HostQueue::upload(to, from, bytes);
    driver_.assume_written(to, bytes);
  }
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
      : driver_(driver), script_(std::move(module)) {
    info = {driver.target.subgroup_size, driver.target.max_group_size, 0,
            passes::shared_bytes(script_.kernel)};
  }

  void launch(runtime::Queue& /*queue*/, std::span<uint64_t> words) override {
    driver_.run(script_, words);
  }

 private:
  CheckDriver& driver_;
  Script script_;
};

std::shared_ptr<runtime::Program> CheckDriver::build(const ir::Module& module,
                                                     const passes::Variant&) {
  ir::Module runnable = module;
  runnable.checked = false;  // the interpreter does that itself
  passes::lower_reports(runnable);
  runtime::dump(module);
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
  throw runtime::DriverError("its subgroup size is 1, 2, 4, 8, 16, 32 or 64, as in check:16");
}

}  // namespace knap::check
