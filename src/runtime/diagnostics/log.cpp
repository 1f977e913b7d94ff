#include "runtime/diagnostics/log.hpp"

#include <algorithm>
#include <cstdio>

#include "ir/log_layout.hpp"
#include "ir/print_format.hpp"
#include "platform/process.hpp"
#include "runtime/diagnostics/faults.hpp"

namespace knap::runtime {

namespace layout = ir::log;

namespace {

constexpr int64_t word_bytes = 4;

/// The operation that a record's operation word refers to, or null if there is none.
const ir::Op* operation_named(const ir::Function& kernel, uint32_t word) {
  if (word < layout::implicit_mark)
    return word - 1 < kernel.ops.size() ? &kernel.ops[word - 1] : nullptr;
  for (const ir::Op& op : kernel.ops) {
    if (op.code == ir::Opcode::assertion && op.implicit && word-- == layout::implicit_mark)
      return &op;
  }
  return nullptr;
}

/// A program may have closed standard output, so a failure is ignored.
void write_out(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

struct Record {
  Record(std::span<const uint32_t> words, const LoggedModules& modules) {
    const auto refuse_unless = [](bool is_sound) {
      if (!is_sound)
        throw SystemError(
            "a kernel has written over the device's log; look for an index that is out of range");
    };
    refuse_unless(words.size() >= layout::first_value_word &&
                  modules.contains(words[layout::kernel_word]));
    module = modules.at(words[layout::kernel_word]).get();
    op = operation_named(module->kernel(), words[layout::operation_word]);
    refuse_unless(op != nullptr);
    const size_t count = op->guard != ir::no_value
                             ? layout::fault_values
                             : op->args.size() - (op->code == ir::Opcode::assertion ? 1 : 0);
    length = layout::first_value_word + 2 * count;
    refuse_unless(length <= words.size());

    const auto value_at = [&](size_t word) {
      return words[word] | uint64_t{words[word + 1]} << 32;
    };
    launch = words[layout::launch_word];
    item.local_id = static_cast<int>(words[layout::local_id_word]);
    for (int d = 0; d < module->form.rank; ++d)
      item.launch_id[d] = static_cast<int64_t>(value_at(layout::first_id_word + 2 * d));
    for (size_t i = 0; i < count; ++i) values.push_back(value_at(layout::first_value_word + 2 * i));
  }

  const ir::Module* module;
  const ir::Op* op;
  size_t length;
  uint32_t launch;
  ItemId item;
  std::vector<uint64_t> values;
};

void write_prints(std::span<const uint32_t> words, const LoggedModules& modules) {
  std::vector<Record> records;
  for (; !words.empty() && words[0] != 0; words = words.subspan(records.back().length))
    records.emplace_back(words, modules);
  std::ranges::stable_sort(records, {},
                           [](const Record& r) { return std::pair(r.launch, r.item); });
  for (const Record& r : records) {
    try {
      write_out(ir::format_print(*r.module, r.module->kernel(), *r.op, r.values));
    } catch (const fmt::format_error& error) {  // a width or precision taken from a value
      write_out(fmt::format("{}: print failed: {}\n", ir::to_string(r.op->location), error.what()));
    }
  }
  std::fflush(stdout);
}

Error describe_fault(const Record& first, uint32_t count) {
  const std::string& text =
      first.module->texts[first.op->code == ir::Opcode::assertion ? first.op->index : 0];
  if (first.op->implicit) {
    const auto value = [&](size_t i) {
      return i < first.values.size() ? static_cast<int64_t>(first.values[i]) : 0;
    };
    return Error(fmt::format(
        "{}: in kernel {:?}: {}", ir::to_string(first.op->location), first.module->name(),
        fmt::format(fmt::runtime(text), value(0), value(1), value(2), value(3))));
  }
  std::string what =
      first.op->code == ir::Opcode::assertion
          ? "failed an assertion" + (text.empty() ? "" : ": " + text)
          : describe_out_of_range(*first.module, *first.op,
                                  std::vector<int64_t>(first.values.begin(), first.values.end()));
  if (count > 1)
    what += fmt::format("\n  {}{} more since the last wait", count >= INT32_MAX ? "at least " : "",
                        count - 1);
  return fault_at(*first.module, *first.op, first.item, what);
}

}  // namespace

void Log::forget_parents_work() {
  if (std::exchange(forks_, platform::fork_count()) == platform::fork_count() || modules_.empty())
    return;
  modules_.clear();
  queue_.zero(address_, layout::first_print * word_bytes);
}

void Log::fill_in(const ir::Module& module, std::span<uint64_t> words) {
  forget_parents_work();
  if (address_ == 0) {
    address_ = driver_.allocate(layout::total_words * word_bytes);
    if (address_ == 0)
      throw SystemError(
          "out of memory for the log that print, assert_ and checked kernels write to");
    queue_.zero(address_, layout::first_print * word_bytes);
  }
  words[ir::log_word] = address_;
  words[ir::log_tag_word] = uint64_t{launches_++} << 32 | module.serial;
}

void Log::launch(Program& program, const std::shared_ptr<const ir::Module>& module,
                 std::span<uint64_t> words) {
  const std::lock_guard lock(mutex_);
  fill_in(*module, words);
  modules_[module->serial] = module;
  program.launch(queue_, words);
}

void Log::bind(const ir::Module& module, std::span<uint64_t> words) {
  const std::lock_guard lock(mutex_);
  fill_in(module, words);
}

void Log::replay(std::span<const std::shared_ptr<const ir::Module>> modules,
                 const std::function<void()>& queue_work) {
  const std::lock_guard lock(mutex_);
  for (const auto& each : modules) modules_[each->serial] = each;
  queue_work();
}

std::optional<Error> Log::drain() {
  const std::lock_guard lock(mutex_);
  forget_parents_work();
  if (modules_.empty()) return std::nullopt;
  const auto modules = std::exchange(modules_, {});
  launches_ = 0;
  std::array<uint32_t, layout::first_print> head{};
  queue_.download(head.data(), address_, sizeof(head));
  queue_.zero(address_, sizeof(head));

  std::vector<uint32_t> printed(
      std::min<size_t>(head[layout::printed_words], layout::print_capacity));
  if (!printed.empty())
    queue_.download(printed.data(), address_ + sizeof(head), std::ssize(printed) * word_bytes);
  write_prints(printed, modules);
  if (head[layout::lost_prints] > 0) {
    ir::warn(
        "knap: {} more lines were printed than fit the log's {} MiB; print less, or wait "
        "more often\n",
        head[layout::lost_prints], layout::print_capacity * word_bytes >> 20);
  }
  if (head[layout::fault_count] == 0) return std::nullopt;
  return describe_fault(Record(std::span(head).subspan(layout::first_fault), modules),
                        head[layout::fault_count]);
}

}  // namespace knap::runtime
