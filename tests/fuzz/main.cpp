#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <thread>

#include "fuzz/case.hpp"
#include "support/test_devices.hpp"

namespace knap::fuzz {
namespace {

struct Plan {
  std::vector<std::string> devices = test::compiled_device_names();
  uint64_t seed = 1;
  uint64_t count = UINT64_MAX;
  double seconds = 0;
  bool keeps_going = false;
  unsigned jobs = std::max(1U, std::thread::hardware_concurrency());
};

/// The seed that each job is on. A kernel may crash or hang any thread, so all of them are
/// suspects.
std::vector<std::atomic<uint64_t>>* running_seeds = nullptr;

void name_suspects(int signal) {
  std::signal(signal, SIG_DFL);
  for (const auto& seed : *running_seeds)
    std::fprintf(stderr, "Signal %d, while running seed %lu\n", signal, seed.load());
  std::raise(signal);
}

void report(uint64_t seed, const std::string& name, const Device& dev) {
  fmt::print("Seed {} fails on {}: {}\nShrinking...\n", seed, name, compare(generate(seed), dev));
  std::fflush(stdout);
  const Case small =
      shrink(generate(seed), [&](const Case& c) { return !compare(c, dev).empty(); });
  fmt::print("{}\n{}\nTo repeat it: scripts/fuzz --device {} --seed {} --count 1\n",
             describe(small, dev), compare(small, dev), name, seed);
  std::fflush(stdout);
}

/// Seeds go to the devices in turn.
bool run(const Plan& plan) {
  std::vector<Device> devices;
  devices.reserve(plan.devices.size());
  for (const std::string& name : plan.devices) devices.push_back(test::open_test_device(name));
  const auto start = std::chrono::steady_clock::now();
  const auto has_time = [&] {
    return plan.seconds == 0 ||
           std::chrono::steady_clock::now() - start < std::chrono::duration<double>(plan.seconds);
  };

  std::atomic<uint64_t> taken = 0;
  std::atomic<uint64_t> agreed = 0;
  std::atomic<bool> failed = false;
  const auto goes_on = [&] { return (plan.keeps_going || !failed) && has_time(); };
  running_seeds = new std::vector<std::atomic<uint64_t>>(plan.jobs);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGINT, SIGTERM})
    std::signal(signal, name_suspects);
  const auto work = [&](std::atomic<uint64_t>& running) {
    for (uint64_t i = taken++; i < plan.count && goes_on(); i = taken++) {
      const uint64_t seed = running = plan.seed + i;
      const size_t d = seed % devices.size();
      if (compare(generate(seed), devices[d]).empty()) {
        ++agreed;
      } else if (!failed.exchange(true) || plan.keeps_going) {
        report(seed, plan.devices[d], devices[d]);
      }
    }
  };
  {
    std::vector<std::jthread> threads(plan.jobs);
    for (size_t j = 0; j < threads.size(); ++j)
      threads[j] = std::jthread(work, std::ref((*running_seeds)[j]));
  }
  fmt::print("{} kernels from seed {} agreed with check, on {}\n", agreed.load(), plan.seed,
             fmt::join(plan.devices, ", "));
  std::fflush(stdout);
  return !failed && agreed > 0;
}

}  // namespace
}  // namespace knap::fuzz

int main(int argc, char** argv) try {
  knap::fuzz::Plan plan;
  CLI::App app(
      "Compares devices with the check device on random kernels, and shrinks the first that "
      "differs.");
  app.add_option("--device", plan.devices, "The devices, or c; by default all that the tests use")
      ->delimiter(',');
  app.add_option("--seed", plan.seed, "The first kernel's seed")->check(CLI::NonNegativeNumber);
  app.add_option("--count", plan.count, "How many kernels")->check(CLI::PositiveNumber);
  app.add_option("--seconds", plan.seconds, "For how long; 600 if there is no count")
      ->check(CLI::PositiveNumber);
  app.add_option("--jobs", plan.jobs, "How many at once")->check(CLI::Range(1, 1024));
  app.add_flag("--keep-going", plan.keeps_going, "Reports every kernel that differs");
  CLI11_PARSE(app, argc, argv);
  if (app.count("--count") == 0 && app.count("--seconds") == 0) plan.seconds = 600;
  return knap::fuzz::run(plan) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fuzz: %s\n", error.what());
  return 2;
}
