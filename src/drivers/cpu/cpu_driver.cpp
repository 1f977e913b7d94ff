#include "drivers/cpu/cpu_driver.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/image.hpp"
#include "drivers/cpu/c_compiler.hpp"
#include "drivers/cpu/cpu_program.hpp"
#include "drivers/cpu/thread_pool.hpp"
#include "emit/cpu/simd_printer.hpp"
#include "runtime/host_driver.hpp"
#include "target/targets.hpp"

namespace knap::cpu {

namespace {

class CpuDriver final : public runtime::HostDriver {
 public:
  explicit CpuDriver(Target chosen) {
    target = std::move(chosen);
    description =
        fmt::format("{} threads of {} lanes", ThreadPool::get().threads(), target.subgroup_size);
  }

  int host_threads() const override { return ThreadPool::get().threads(); }

  std::shared_ptr<runtime::Program> build(const ir::Module& module,
                                          const passes::Variant& variant) override {
    return load(module, runtime::cached_image(module, target, variant, toolchain_for(target)));
  }

  std::shared_ptr<runtime::Program> load(const ir::Module& module,
                                         const compiler::Image& image) override {
    return load_program(module, image, target);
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
  // NOLINTNEXTLINE(readability-qualified-auto): the iterator need not be a pointer
  const auto row = std::ranges::find(cpu_isas, "cpu:" + which, &CpuIsa::target_name);
  if (row == cpu_isas.end())
    throw SystemError("use cpu, cpu:x86-64-v4, cpu:x86-64-v3, cpu:aarch64 or cpu:generic");
  if (!targets::runs_here(row->isa))
    throw SystemError(fmt::format("this processor runs {} at most", targets::native_cpu_name()));
  Target target = Target::parse(row->target_name);
  if (row->isa == Isa::x86_64_v4 && targets::has_amx())
    edit_info(target).features.matrix_unit = MatrixUnit::amx;
  return std::make_unique<CpuDriver>(std::move(target));
}

}  // namespace knap::cpu
