// Devices, spans and launches: what is refused, and what is cached.
#include <sys/wait.h>

#include <filesystem>
#include <knap/knap.hpp>

#include "support/errors.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

auto store(int value) {
  return Kernel{"store", [=](View<int> x) { x[0] = value; }};
}

TEST(Devices, AreOpenedByName) {
  EXPECT_EQ(Device::open("cpu"), Device::open(Device::open("cpu").name()));
  EXPECT_ERROR_HERE(Device::open("tpu"), "\"tpu\"", "cpu");
  EXPECT_ERROR_HERE(Device::open("cpu:z80"), "cpu:generic");
  EXPECT_ERROR_HERE(Device::open("cuda:99"), "cuda");
  EXPECT_ERROR_HERE(Target::parse("cuda:sm_90x"), "\"cuda:sm_90x\"");
  const Setting unset("KNAP_DEVICE", "");
  EXPECT_EQ(Device::open(), devices()[0]);
  const Setting chosen("KNAP_DEVICE", "cpu:generic");
  EXPECT_EQ(Device::open().name(), "cpu:generic");
}

TEST(Devices, TheCpuWorksInTheChildOfAFork) {
  const auto total = [] { return sum(iota(Device::open("cpu"), 1 << 20)); };
  const int64_t expected = total();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(total() == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Spans, RefuseWhatIsOutOfRange) {
  const auto m = Device::open("cpu").upload(std::vector(12, 1)).reshape(3, 4);
  EXPECT_ERROR_HERE(m.slice(1, 4), "from 1 to 4", "extent of 3");
  EXPECT_ERROR_HERE(m.slice(2, 1), "from 2 to 1");
  EXPECT_ERROR_HERE(m.slice(-1, 1), "from -1");
  EXPECT_ERROR_HERE(m.slice(0, 1, 0), "step");
  EXPECT_ERROR_HERE(m.row(3), "index 3", "3 x 4");
  EXPECT_ERROR_HERE(m.tile({2, 0}, {2, 2}), "2 x 2 at (2, 0)");
  EXPECT_ERROR_HERE(m.reshape(5, 2), "3 x 4", "5 x 2");
  EXPECT_ERROR_HERE(m.transposed().reshape(12), "evenly spaced");
  EXPECT_ERROR_HERE(m.read(12), "index 12");
  EXPECT_ERROR_HERE(m.extent(2), "dimension 2");
  EXPECT_ERROR_HERE(m.upload({7, 7}), "2 elements", "12");
  EXPECT_ERROR_HERE(Device::open("cpu").alloc<int>(2, -1), "2 x -1");
  EXPECT_EQ(m.slice(0, 3, INT64_MAX).download(), std::vector(4, 1));
}

TEST(Buffers, AreEmptyOnceMovedFrom) {
  std::array<Buffer<int>, 2> buffers{Device::open("cpu").upload({1, 2})};
  buffers[1] = std::move(buffers[0]);
  EXPECT_EQ(buffers[0].size(), 0);
  EXPECT_EQ(buffers[1].download(), (std::vector{1, 2}));
}

TEST(Launches, RefuseBadShapesAndArguments) {
  const Device dev = Device::open("cpu");
  const Kernel k{"k", [](Var<int8_t> v, View<int, 2> m) { m.reshape(m.size())[0] = v; }};
  const auto m = dev.zeros<int>(2, 3);
  EXPECT_ERROR_HERE(dev.launch(k, Items{-1}, 1, m), "negative");
  EXPECT_ERROR_HERE(dev.launch(k, Items{1 << 30, 1 << 30}, 1, m), "2^46");
  EXPECT_ERROR_HERE(dev.launch(k, Groups{1, 0}, 1, m), "groups of 0");
  EXPECT_ERROR_HERE(dev.launch(k, Groups{{1, 1}, 4}, 1, m), "number of dimensions");
  EXPECT_ERROR_HERE(dev.launch(k, Items{1}, 200, m), "does not fit", "i8");
  EXPECT_ERROR_HERE(dev.launch(k, Items{1}, 1, m.transposed()), "reshapes an argument");
  EXPECT_ERROR_HERE(Kernel("k", [] {}, {.max_registers = 2}), "24 to 255");
  dev.launch(k, Items{1}, 5, m);
  EXPECT_EQ(m.read(0), 5);
}

TEST(Compiling, WithoutACompilerIsAnErrorThatLeavesNoMark) {
  const Device dev = Device::open("cpu");
  const auto x = dev.zeros<int>(1);
  const auto kernel = store(11);
  {
    const Setting none("KNAP_CC", "no such compiler; true");
    EXPECT_ERROR_HERE(dev.launch(kernel, Items{1}, x), "C compiler", "KNAP_CC");
  }
  {
    const Setting nowhere("TMPDIR", "/no/such/folder");
    EXPECT_ERROR_HERE(dev.launch(kernel, Items{1}, x), "TMPDIR");
  }
  dev.launch(kernel, Items{1}, x);
  EXPECT_EQ(x.read(0), 11);
}

TEST(Compiling, HappensOnceForEachBodyOnADevice) {
  const Device dev = Device::open("cpu");
  const auto x = dev.zeros<int>(1);
  dev.compile(store(21), Items{1});
  const Setting none("KNAP_CC", "/no/such/compiler");
  dev.launch(store(21), Items{1}, x);
  EXPECT_EQ(x.read(0), 21);
  EXPECT_ERROR_HERE(dev.launch(store(22), Items{1}, x), "C compiler");
  EXPECT_ERROR_HERE(Device::open("cpu").launch(store(21), Groups{1, 1}, x), "C compiler");
}

TEST(Compiling, LeavesNothingInAnOddlyNamedFolder) {
  const std::filesystem::path folder =
      testing::TempDir() + "knap 'a\" $(b); -o " + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  const Setting odd("TMPDIR", folder);
  const auto x = Device::open("cpu").zeros<int>(1);
  Device::open("cpu").launch(store(31), Items{1}, x);
  EXPECT_EQ(x.read(0), 31);
  EXPECT_TRUE(std::filesystem::remove(folder));
}

TEST(Memory, AFreedBlockIsReused) {
  const Device dev = Device::open("cpu");
  dev.upload(std::vector(100'000, 77));
  EXPECT_EQ(dev.alloc<int>(99'999).read(0), 77);
  EXPECT_EQ(dev.zeros<int>(99'999).read(0), 0);
}

/// Made before knap's own state, so destroyed after anything of knap's that is.
struct LateUser {
  LateUser() = default;
  LateUser(const LateUser&) = delete;
  LateUser& operator=(const LateUser&) = delete;
  ~LateUser() {
    try {
      Device::open("cpu").launch(store(41), Items{1}, on_cpu);
    } catch (const Error&) {
      std::abort();
    }
  }
  Buffer<int> on_cpu;
  Buffer<int> on_best;
  Kernel<void(View<int>)> kernel = store(42);
};

[[noreturn]] void exit_with_work_queued() {
  static LateUser late;
  late.on_cpu = Device::open("cpu").zeros<int>(1);
  late.on_best = Device::open().zeros<int>(1);
  Device::open().launch(late.kernel, Items{1}, late.on_best);
  std::exit(0);
}

TEST(Lifetime, GlobalsOutliveMainInSilence) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_queued(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace knap::test
