#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <thread>

#include "fuzz/case.hpp"
#include "fuzz/programs.hpp"
#include "support/test_devices.hpp"

namespace knap::fuzz {
namespace {

using RunCase = std::string (*)(const Program&, uint64_t, const Device&);
const std::map<std::string, RunCase> program_kinds{{"chains", run_chain},
                                                   {"groups", run_group_program},
                                                   {"functions", run_function},
                                                   {"grids", run_grid},
                                                   {"algorithms", run_algorithms},
                                                   {"families", run_families},
                                                   {"shapes", run_shapes},
                                                   {"matrices", run_matrices},
                                                   {"fourier", run_fourier},
                                                   {"gradients", run_gradients},
                                                   {"tapes", run_tapes}};

struct Plan {
  std::vector<std::string> kinds{"kernels",  "chains",     "groups",    "functions",
                                 "grids",    "algorithms", "families",  "shapes",
                                 "matrices", "fourier",    "gradients", "tapes"};
  int cases_per_program = 8;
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

/// What a seed has shown: how many cases were right, and the one that was not, made small.
struct Outcome {
  int right_cases;
  std::string failure;
};

Outcome try_kernel(uint64_t seed, const Device& dev) {
  if (compare(generate(seed), dev).empty()) return {1, ""};
  fmt::print("Seed {} fails: {}\nShrinking...\n", seed, compare(generate(seed), dev));
  std::fflush(stdout);
  const Case small =
      shrink(generate(seed), [&](const Case& c) { return !compare(c, dev).empty(); });
  return {0, fmt::format("{}\n{}", describe(small, dev), compare(small, dev))};
}

Outcome try_program(RunCase run_case, uint64_t seed, int cases, const Device& dev) {
  std::mt19937_64 engine(seed);
  Program program{engine(), std::vector<uint64_t>(1 + engine() % 6)};
  for (uint64_t& each : program.steps) each = engine();
  for (int number = 0; number < cases; ++number) {
    const uint64_t data_seed = engine();
    std::string failure = run_case(program, data_seed, dev);
    if (failure.empty()) continue;
    for (auto i = std::ssize(program.steps) - 1; i >= 0; --i) {
      Program shorter = program;
      shorter.steps.erase(shorter.steps.begin() + i);
      const std::string still = run_case(shorter, data_seed, dev);
      if (!still.empty()) std::tie(program, failure) = std::pair(shorter, still);
    }
    return {number, failure};
  }
  return {cases, ""};
}

/// Seeds go to the devices in turn, and then to the kinds.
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
  std::atomic<uint64_t> programs = 0;
  std::atomic<bool> failed = false;
  const auto goes_on = [&] { return (plan.keeps_going || !failed) && has_time(); };
  running_seeds = new std::vector<std::atomic<uint64_t>>(plan.jobs);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGINT, SIGTERM})
    std::signal(signal, name_suspects);
  const auto work = [&](std::atomic<uint64_t>& running) {
    for (uint64_t i = taken++; i < plan.count && goes_on(); i = taken++) {
      const uint64_t seed = running = plan.seed + i;
      const size_t d = seed % devices.size();
      const std::string& kind = plan.kinds[seed / devices.size() % plan.kinds.size()];
      const auto [right_cases, failure] =
          kind == "kernels"
              ? try_kernel(seed, devices[d])
              : try_program(program_kinds.at(kind), seed, plan.cases_per_program, devices[d]);
      agreed += right_cases;
      ++programs;
      if (failure.empty()) continue;
      failed = true;
      fmt::print(
          "{}\nTo repeat it: scripts/fuzz --device {} --kind {} --seed {} --count 1 --cases {}\n",
          failure, plan.devices[d], kind, seed, plan.cases_per_program);
      std::fflush(stdout);
    }
  };
  {
    std::vector<std::jthread> threads(plan.jobs);
    for (size_t j = 0; j < threads.size(); ++j)
      threads[j] = std::jthread(work, std::ref((*running_seeds)[j]));
  }
  fmt::print("{} cases of {} programs ({}) from seed {} were right, on {}\n", agreed.load(),
             programs.load(), fmt::join(plan.kinds, ", "), plan.seed,
             fmt::join(plan.devices, ", "));
  std::fflush(stdout);
  return !failed && agreed > 0;
}

}  // namespace
}  // namespace knap::fuzz

int main(int argc, char** argv) try {
  knap::fuzz::Plan plan;
  CLI::App app("Runs random programs on devices, and shrinks the first that gives a wrong result.");
  app.add_option("--device", plan.devices, "The devices, or c; by default all that the tests use")
      ->delimiter(',');
  app.add_option("--kind", plan.kinds, "What to try; by default all of these")
      ->delimiter(',')
      ->check(CLI::IsMember(plan.kinds));
  app.add_option("--cases", plan.cases_per_program,
                 "How many sizes and sets of data each program gets; a kernel gets one")
      ->check(CLI::PositiveNumber);
  app.add_option("--seed", plan.seed, "The first program's seed")->check(CLI::NonNegativeNumber);
  app.add_option("--count", plan.count, "How many programs")->check(CLI::PositiveNumber);
  app.add_option("--seconds", plan.seconds, "For how long; 600 if there is no count")
      ->check(CLI::PositiveNumber);
  app.add_option("--jobs", plan.jobs, "How many at once")->check(CLI::Range(1, 1024));
  app.add_flag("--keep-going", plan.keeps_going, "Reports every program that fails");
  CLI11_PARSE(app, argc, argv);
  if (app.count("--count") == 0 && app.count("--seconds") == 0) plan.seconds = 600;
  return knap::fuzz::run(plan) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fuzz: %s\n", error.what());
  return 2;
}
