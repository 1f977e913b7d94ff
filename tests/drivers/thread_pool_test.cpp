#include "drivers/cpu/thread_pool.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <knap/knap.hpp>
#include <latch>
#include <thread>

#include "drivers/cpu/schedule_race.hpp"
#include "platform/control_groups.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

using cpu::ThreadPool;

void run_jobs(int64_t jobs, bool seems_small, const std::function<void(int64_t)>& job) {
  const auto run = [](const void* context, int64_t first, int64_t end) {
    for (; first < end; ++first)
      (*static_cast<const std::function<void(int64_t)>*>(context))(first);
  };
  ThreadPool::get().run({.run = run, .context = &job, .jobs = jobs, .seems_small = seems_small});
}

TEST(ThreadPool, EveryJobOfManyCallersRunsOnce) {
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 40; ++caller) {
    callers.emplace_back([caller] {
      for (int jobs = 1; jobs < 300; jobs += 7) {
        std::vector<int> runs(jobs);
        run_jobs(jobs, caller % 2 == 0, [&](int64_t job) { ++runs[job]; });
        ASSERT_EQ(runs, std::vector(jobs, 1));
      }
    });
  }
}

TEST(ThreadPool, ACallerWhoseJobsHoldEveryThreadBlocksNoOther) {
  const int threads = ThreadPool::get().threads();
  std::latch all_held(threads);
  std::latch released(1);
  const std::jthread holder(
      [&] { run_jobs(threads, false, [&](int64_t) { all_held.count_down(), released.wait(); }); });
  all_held.wait();
  std::atomic<int> done = 0;
  run_jobs(100, false, [&](int64_t) { ++done; });
  released.count_down();
  EXPECT_EQ(done, 100);
}

TEST(ThreadPool, WorkThatOnlySeemedSmallGetsHelp) {
  if (ThreadPool::get().threads() < 2) GTEST_SKIP() << "there is only one core";
  std::latch both(2);
  std::array<std::thread::id, 3> runners;
  run_jobs(3, true, [&](int64_t job) {
    runners[job] = std::this_thread::get_id();
    job == 0 ? std::this_thread::sleep_for(std::chrono::milliseconds(1)) : both.arrive_and_wait();
  });
  EXPECT_EQ(runners[0], std::this_thread::get_id());
  EXPECT_NE(runners[1], runners[2]);
}

TEST(ThreadPool, ItsSizeFollowsTheSettingAndNotAPinnedCaller) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto pin_and_count = [] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    try {
      std::fputs(Device::open("cpu").description().c_str(), stderr);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
    std::_Exit(0);
  };
  const auto exited = testing::ExitedWithCode(0);
  const int64_t cores = std::min<int64_t>(platform::usable_cores(), platform::container_cores());
  for (const auto& [setting, said] :
       {std::pair<std::string, std::string>{"", "^" + std::to_string(cores) + " threads"},
        {"5", "^5 threads"},
        {"0", "KNAP_THREADS is \"0\""},
        {"4x", "not a number from 1 to"}}) {
    const Setting threads("KNAP_THREADS", setting);
    EXPECT_EXIT(pin_and_count(), exited, said);
  }
}

TEST(ScheduleRace, RunsEachJobOnceAndSettlesOnTheFaster) {
  static std::vector<int> runs(4000);
  static int slow_jobs = 0;
  const cpu::ScheduleRace::Entry fast = [](const uint64_t*, int64_t first, int64_t end) {
    for (; first < end; ++first) ++runs[first];
  };
  const cpu::ScheduleRace::Entry slow = [](const uint64_t*, int64_t first, int64_t end) {
    for (; first < end; ++first, ++slow_jobs) ++runs[first];
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  };
  cpu::ScheduleRace(fast, slow, false).run(nullptr, 0, 2000, 5000);
  cpu::ScheduleRace(slow, fast, false).run(nullptr, 2000, 4000, 5000);
  EXPECT_EQ(runs, std::vector(4000, 1));
  EXPECT_GE(slow_jobs, 6);
  EXPECT_LE(slow_jobs, 22);
}

}  // namespace
}  // namespace knap::test
