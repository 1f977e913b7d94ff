#include "drivers/cpu/cpu_program.hpp"

#include <algorithm>

#include "drivers/cpu/c_compiler.hpp"
#include "drivers/cpu/schedule_race.hpp"
#include "drivers/cpu/thread_pool.hpp"
#include "emit/cpu/simd_printer.hpp"
#include "passes/lower/lower_launch.hpp"
#include "platform/float_environment.hpp"

namespace knap::cpu {
namespace {

class CpuProgram final : public runtime::Program {
 public:
  CpuProgram(const ir::Module& traced, const compiler::Image& image, const Target& target)
      : library_(platform::SharedLibrary::from_bytes(image.bytes)),
        race_(
            library_.find<ScheduleRace::Entry>(image.entry.c_str()),
            library_.find_optional<ScheduleRace::Entry>(emitter::scalar_entry(image.entry).c_str()),
            info_of(target).has_miniature_policies),
        form_(traced.form),
        along_(form_.rank - 1 - image.variant.merged),
        lanes_(target.subgroup_size * image.items_per_thread),
        frame_bytes_(image.frame_bytes),
        waits_for_groups_(form_.grouped && traced.any_operation([](const ir::Op& op) {
          return op.code == ir::Opcode::atomic && op.atomic == ir::Atomic::load;
        })) {
    // An item with no loop or call takes nanoseconds, so a job needs a few thousand of them.
    const bool is_light = !traced.any_operation(
        [](const ir::Op& op) { return op.is_loop() || op.code == ir::Opcode::call; });
    shortest_run_ = is_light ? 4096 : lanes_;
    info = {target.subgroup_size, target.max_group_size, 0, image.shared_bytes};
  }

  void launch(runtime::Queue& /*queue*/, std::span<uint64_t> words) override {
    constexpr int64_t safe_on_any_stack = 16 << 10;
    if (frame_bytes_ <= safe_on_any_stack || 4 * frame_bytes_ <= platform::stack_left())
      return run(words);
    const platform::BigStackThread stand_in([&] { run(words); });
  }

 private:
  struct Launch {
    ScheduleRace& race;
    const uint64_t* words;
    double items_per_job;
  };

  void run(std::span<uint64_t> words) {
    const platform::DefaultFloatEnvironment defaults;
    ThreadPool& pool = ThreadPool::get();
    const auto product = [&](int first, int end) {
      uint64_t all = 1;
      for (int d = first; d < end; ++d) all *= words[ir::count_word + d];
      return static_cast<int64_t>(all);
    };
    const auto items = static_cast<double>(product(0, form_.rank) * form_.items_per_group());
    int64_t jobs = product(0, along_ + 1);
    if (!form_.grouped) {
      const int64_t fair = jobs / (int64_t{32} * pool.threads());
      const int64_t shortest = shortest_run_ / product(along_ + 1, form_.rank);
      const int64_t run = std::clamp<int64_t>(std::max(fair, shortest) / lanes_ * lanes_, lanes_,
                                              passes::max_run_length);
      words[ir::run_length_word] = static_cast<uint64_t>(run);
      jobs = product(0, along_) * ir::divide_up(product(along_, along_ + 1), run);
    }
    const Launch launch{race_, words.data(), items / static_cast<double>(jobs)};
    const auto run_jobs = [](const void* context, int64_t first, int64_t end) {
      const Launch& own = *static_cast<const Launch*>(context);
      own.race.run(own.words, first, end, own.items_per_job);
    };
    const Nanoseconds time = pool.run(
        {.run = run_jobs,
         .context = &launch,
         .jobs = jobs,
         .one_at_a_time = waits_for_groups_,
         .seems_small = Nanoseconds(items * item_nanoseconds_.load(std::memory_order_relaxed)) <
                        ThreadPool::worth_sharing});
    item_nanoseconds_.store(time.count() / items, std::memory_order_relaxed);
  }

  using Nanoseconds = std::chrono::duration<double, std::nano>;

  const platform::SharedLibrary library_;
  ScheduleRace race_;
  const ir::LaunchForm form_;
  /// The dimension that a run of items goes along.
  const int along_;
  /// How many items run side by side.
  const int lanes_;
  const int64_t frame_bytes_;
  const bool waits_for_groups_;
  int64_t shortest_run_;
  /// What an item took in the latest launch.
  std::atomic<double> item_nanoseconds_ = 1e9;
};

}  // namespace

std::shared_ptr<runtime::Program> load_program(const ir::Module& traced,
                                               const compiler::Image& image, const Target& target) {
  if (image.frame_bytes > platform::BigStackThread::stack_bytes / 2) {
    ir::fail_to_fit(
        traced.location,
        "kernel {:?} keeps {} bytes for each group, which is past the CPU's limit of {}; "
        "use smaller groups or less code",
        traced.name(), image.frame_bytes, platform::BigStackThread::stack_bytes / 2);
  }
  return std::make_shared<CpuProgram>(traced, image, target);
}

}  // namespace knap::cpu
