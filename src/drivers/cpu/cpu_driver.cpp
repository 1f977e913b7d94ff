#include "drivers/cpu/cpu_driver.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/image.hpp"
#include "drivers/cpu/c_compiler.hpp"
#include "drivers/cpu/thread_pool.hpp"
#include "emit/cpu/simd_printer.hpp"
#include "passes/lower/lower_launch.hpp"
#include "platform/float_environment.hpp"
#include "runtime/host_driver.hpp"
#include "target/targets.hpp"

namespace knap::cpu {

namespace {

class CpuProgram final : public runtime::Program {
 public:
  CpuProgram(const ir::Module& traced, const compiler::Image& image, const Target& target)
      : library_(load_library(image.bytes)), form_(traced.form), lanes_(target.subgroup_size) {
    const int64_t frame_bytes = image.frame_bytes;
    if (frame_bytes > platform::BigStackThread::stack_bytes / 2) {
      ir::fail_to_fit(
          traced.location,
          "kernel {:?} keeps {} bytes for each group, which is past the CPU's limit of {}; "
          "use smaller groups or less code",
          traced.name(), frame_bytes, platform::BigStackThread::stack_bytes / 2);
    }
    work_.entry = library_.find<ThreadPool::Entry>(image.entry.c_str());
    work_.frame_bytes = frame_bytes;
    work_.one_at_a_time = form_.grouped && traced.any_operation([](const ir::Op& op) {
      return op.code == ir::Opcode::atomic && op.atomic == ir::Atomic::load;
    });
    // An item with no loop or call takes nanoseconds, so a few thousand are not worth splitting
    // among threads.
    const bool is_light = !traced.any_operation(
        [](const ir::Op& op) { return op.is_loop() || op.code == ir::Opcode::call; });
    shortest_run_ = is_light ? 4096 : lanes_;
    info = {lanes_, target.max_group_size, 0, image.shared_bytes};
  }

  void launch(runtime::Queue& /*queue*/, std::span<uint64_t> words) override {
    const platform::DefaultFloatEnvironment defaults;
    ThreadPool& pool = ThreadPool::get();
    ThreadPool::Work work = work_;
    work.words = words.data();
    work.jobs = static_cast<int64_t>(words[ir::count_word] * words[ir::count_word + 1] *
                                     words[ir::count_word + 2]);
    if (!form_.grouped) {
      const auto row = static_cast<int64_t>(words[ir::count_word + form_.rank - 1]);
      const int64_t fair = work.jobs / (int64_t{32} * pool.threads()) / lanes_ * lanes_;
      const int64_t run = std::clamp(fair, shortest_run_, passes::max_run_length);
      words[ir::run_length_word] = static_cast<uint64_t>(run);
      work.jobs = work.jobs / row * ir::divide_up(row, run);
    }
    pool.run(work);
  }

 private:
  platform::SharedLibrary library_;
  ir::LaunchForm form_;
  int lanes_;
  int64_t shortest_run_;
  ThreadPool::Work work_{};
};

class CpuDriver final : public runtime::HostDriver {
 public:
  explicit CpuDriver(Target chosen) {
    target = std::move(chosen);
    description =
        fmt::format("{} threads of {} lanes", ThreadPool::get().threads(), target.subgroup_size);
  }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    return load(module, runtime::cached_image(module, target, variant, toolchain_for(target)));
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const compiler::Image& image) override {
    return std::make_shared<CpuProgram>(module, image, target);
  }
};

}  // namespace

runtime::Toolchain toolchain_for(const Target& target) {
  return {identity_of_c_compiler(), [target](const std::string& text, const ir::Module& lowered) {
            return compile_c(text, emitter::simd_flags(target, lowered));
          }};
}

std::vector<runtime::Candidate> list_devices() {
  return {{std::string(targets::native_cpu_name().substr(std::strlen("cpu:"))),
           runtime::Candidate::Kind::cpu}};
}

std::unique_ptr<runtime::Driver> open_device(const std::string& which) {
  if (which != "generic" && which != "x86-64-v3" && which != "x86-64-v4") {
    throw SystemError("use cpu, cpu:x86-64-v4, cpu:x86-64-v3 or cpu:generic");
  }
  Target target = Target::parse("cpu:" + which);
  if (target.subgroup_size > Target::parse("cpu").subgroup_size) {
    throw SystemError(fmt::format("this processor runs {} at most", targets::native_cpu_name()));
  }
  return std::make_unique<CpuDriver>(std::move(target));
}

}  // namespace knap::cpu
