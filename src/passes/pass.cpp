#include "passes/pass.hpp"

#include <chrono>

#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "platform/environment.hpp"

namespace knap::passes {

void run_passes(std::span<const Pass> passes, PassContext& context, ir::Stage stage,
                std::string* log) {
  using Clock = std::chrono::steady_clock;
  const bool verifies_each = platform::environment_flag("KNAP_VERIFY");
  if (verifies_each) ir::verify(context.module);
  for (const Pass& pass : passes) {
    if (pass.is_needed != nullptr && !pass.is_needed(context)) continue;
    const Clock::time_point start = Clock::now();
    pass.run(context);
    const std::chrono::duration<double, std::milli> taken = Clock::now() - start;
    if (log != nullptr)
      *log += fmt::format("after {}, {:.3f} ms\n{}\n", pass.name, taken.count(),
                          ir::to_string(context.module));
    try {
      if (verifies_each) ir::verify(context.module, stage);
    } catch (const Error& error) {
      throw Error(fmt::format("{}, after the pass {}", error.what(), pass.name));
    }
  }
  context.module.stage = stage;
  ir::verify(context.module);
}

}  // namespace knap::passes
