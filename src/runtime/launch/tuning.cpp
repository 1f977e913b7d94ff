// Times candidates on a device, and remembers the winner in a file.
#include "knap/tune.hpp"

#include "platform/process.hpp"
#include "runtime/launch/tuning_record.hpp"
#include "runtime/streams/recording.hpp"

namespace knap::detail {
namespace {

using runtime::Command;

/// A backup of the memory that a recording writes, except new memory that had no contents before.
class Backup {
 public:
  Backup(const RecordingState& recording, SourceLocation here)
      : stream_(recording.device.main_stream()) {
    for (const auto& [memory, is_written] : recording.memory) {
      if (!is_written || recording.is_new(memory) || memory->bytes == 0) continue;
      pairs_.emplace_back(memory, allocate(stream_.device, 1, memory->bytes, false, here).memory);
    }
    for (const auto& [own, kept] : pairs_) copy(kept, own);
  }

  void restore() const {
    for (const auto& [own, kept] : pairs_) copy(own, kept);
  }

 private:
  using Memory = std::shared_ptr<Allocation>;

  void copy(const Memory& to, const Memory& from) const {
    runtime::note_use(stream_, to, true);
    runtime::note_use(stream_, from, false);
    runtime::submit(stream_, {Command::Kind::copy, to->address, from->address, to->bytes});
  }

  StreamState& stream_;
  std::vector<std::pair<Memory, Memory>> pairs_;
};

/// Runs a recording on the user's data, and restores the data afterwards.
class Trial {
 public:
  Trial(RecordingState& recording, SourceLocation here)
      : recording_(recording), backup_(recording, here), here_(here) {
    std::erase_if(recording.commands,
                  [](const Command& each) { return each.kind == Command::Kind::download; });
    recording.prepare();
  }

  /// Returns the time in milliseconds.
  double run() const {
    try {
      const auto taken =
          Device(recording_.device)
              .time([&] { recording_.replay(recording_.device.main_stream()); }, here_);
      backup_.restore();
      return taken.count();
    } catch (const Error&) {
      backup_.restore();
      throw;
    }
  }

 private:
  RecordingState& recording_;
  Backup backup_;
  SourceLocation here_;
};

/// Whether the user has kept a new buffer, such as one from `evaluate`, that only a run can fill.
bool fills_a_kept_buffer(const RecordingState& recording) {
  return std::ranges::any_of(recording.memory, [&](const auto& each) {
    return each.second && each.first.use_count() > 1 && recording.is_new(each.first);
  });
}

}  // namespace

size_t tune(DeviceState& device, const std::string& name, const Layout& layout,
            std::span<const void* const> candidates, const std::function<void(size_t)>& queue_work,
            SourceLocation here) {
  if (candidates.empty()) ir::fail(here, "tuning {:?} needs at least one candidate", name);
  const runtime::TuningRecord stored_result(*device.driver, name, layout, candidates);
  std::string last_refusal;
  const auto record = [&](size_t candidate) -> std::unique_ptr<RecordingState> {
    try {
      return std::make_unique<RecordingState>(
          device, RecordingState::Purpose::tuning, [&] { queue_work(candidate); }, here);
    } catch (const ir::DoesNotFit& refusal) {
      last_refusal = refusal.what();
      return nullptr;
    }
  };
  if (device.driver->is_compile_only) {  // a bundle needs every candidate that could win
    size_t first_to_fit = 0;
    for (size_t i = candidates.size(); i-- > 0;)
      first_to_fit = record(i) != nullptr ? i : first_to_fit;
    return first_to_fit;
  }
  const std::optional<size_t> known = stored_result.recall();
  if (const auto recording = known ? record(*known) : nullptr; known && recording != nullptr) {
    if (fills_a_kept_buffer(*recording)) {
      Device(device).synchronize(here);
      device.at(here, [&](runtime::Driver&) { Trial(*recording, here).run(); });
      device.wait(device.main_stream().bit, here);
    }
    return *known;
  }

  Device(device).synchronize(here);
  std::vector<double> times;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const std::unique_ptr<RecordingState> recording = record(i);
    times.push_back(recording == nullptr ? INFINITY : device.at(here, [&](runtime::Driver&) {
      const Trial trial(*recording, here);
      return runtime::median_milliseconds([&] { return trial.run(); });
    }));
    if (!platform::errors_go_to_terminal()) continue;
    ir::warn("knap: tuning {:?}, {} of {}: {} {}\n", name, i + 1, candidates.size(),
             stored_result.label(i),
             recording == nullptr ? "does not fit" : fmt::format("takes {:.4g} ms", times[i]));
  }
  device.wait(device.main_stream().bit, here);
  const auto winner = static_cast<size_t>(std::ranges::min_element(times) - times.begin());
  if (std::isinf(times[winner]))
    ir::fail(here, "no candidate for {:?} fits {}; the last was refused so:\n{}", name, device.name,
             last_refusal);
  try {
    stored_result.store(winner, times);
  } catch (const SystemError& error) {
    ir::warn("knap: warning: a tuning result is not kept: {}; set KNAP_TUNING_DIR\n", error.what());
  }
  return winner;
}

}  // namespace knap::detail
