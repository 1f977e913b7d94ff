#include "compiler/disk_cache.hpp"

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <knap/knap.hpp>

#include "runtime/launch/compile_ahead.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

namespace fs = std::filesystem;

class DiskCache : public testing::Test {
 public:
  struct Request {
    int stored = 1;
    Options options = {};
    std::string target = "cuda:sm_90";
    std::string compiler = "first";
    passes::Variant variant = {};
    size_t size = 5000;
  };

  /// Whether the cache had it. Either way, the bytes must be those of this request.
  static bool hits(const Request& asked) {
    const Kernel kernel{"same name", [&](View<int> x) { x[0] = asked.stored; }, asked.options};
    const Target target = Target::parse(asked.target);
    std::string bytes(asked.size, static_cast<char>(asked.stored));
    bool was_there = true;
    const auto compile = [&](const std::string&, const ir::Module&) {
      was_there = false;
      return bytes;
    };
    const auto& module = kernel.knap_state().module_for(target, {}, {});
    EXPECT_EQ(
        runtime::cached_image(*module, target, asked.variant, {asked.compiler, compile}).bytes,
        bytes);
    return was_there;
  }

  /// As the disk fills up, a write either fails or kills the process.
  [[noreturn]] static void write_past_a_limit(bool is_killed) {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, is_killed ? SIG_DFL : SIG_IGN);
    std::_Exit(hits({}) || hits({}) ? 1 : 0);
  }

  Folder folder;
  Setting where{"KNAP_CACHE_DIR", folder.path};
  Setting on{"KNAP_CACHE_LIMIT", "1"};
};

TEST_F(DiskCache, AllThatDecidesTheBinaryIsInTheKeyAndTheOrderIsNot) {
  std::vector<Request> all{{},
                           {.stored = 2},
                           {.options = {.math = Math::fast}},
                           {.options = {.max_registers = 32}},
                           {.options = {.checked = true}},
                           {.target = "cuda:sm_80"},
                           {.target = "cpu:x86-64-v3"},
                           {.target = "cpu:x86-64-v4"},
                           {.compiler = "second"},
                           {.variant = {.disjoint = true}}};
  for (const Request& each : all) EXPECT_FALSE(hits(each));
  std::ranges::reverse(all);
  for (const Request& each : all) EXPECT_TRUE(hits(each));
  for (const fs::path& each : folder.files())
    EXPECT_EQ(fs::status(each).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DiskCache, ADamagedEntryIsRebuilt) {
  hits({.stored = 2});
  const fs::path other = folder.path / "other";
  fs::rename(folder.files()[0], other);
  hits({});
  const fs::path entry = std::ranges::min(folder.files());
  const std::vector<std::function<void()>> damages{
      [&] { fs::resize_file(entry, 0); }, [&] { fs::resize_file(entry, 2000); },
      [&] { std::fstream(entry).seekp(3000) << 'x'; },
      [&] { fs::copy_file(other, entry, fs::copy_options::overwrite_existing); }};
  for (const auto& damage : damages) {
    damage();
    EXPECT_FALSE(hits({}));
    EXPECT_TRUE(hits({}));
  }
}

TEST_F(DiskCache, AProcessKilledInAWriteLeavesNoEntry) {
  EXPECT_EXIT(write_past_a_limit(true), testing::KilledBySignal(SIGXFSZ), "");
  ASSERT_EQ(folder.files().size(), 1);
  const fs::path draft = folder.files()[0];
  EXPECT_EQ(fs::file_size(draft), 1000);
  EXPECT_FALSE(hits({}));
  EXPECT_TRUE(hits({}));
  fs::last_write_time(draft, fs::file_time_type::clock::now() - std::chrono::hours(2));
  EXPECT_EQ(compiler::disk_cache::trim(INT64_MAX).kernels, 1);
  EXPECT_FALSE(fs::exists(draft));
}

TEST_F(DiskCache, AFullDiskWarnsOnce) {
  EXPECT_EXIT(write_past_a_limit(false), testing::ExitedWithCode(0),
              "^knap: warning: [^\n]*cannot write[^\n]*\n$");
  EXPECT_TRUE(folder.files().empty());
}

TEST_F(DiskCache, AFolderThatCannotBeMadeOrTrustedWarnsOnce) {
  const auto expect_warning = [](const std::string& cause) {
    EXPECT_EXIT(std::_Exit(hits({}) || hits({}) ? 1 : 0), testing::ExitedWithCode(0),
                "^knap: warning: [^\n]*" + cause + "[^\n]*\n$");
  };
  hits({});
  fs::permissions(folder.path, fs::perms::others_write, fs::perm_options::add);
  expect_warning("other users can write");
  const Setting read_only("KNAP_CACHE_DIR", "/proc/knap");
  expect_warning("cannot make /proc/knap");
  const Setting wrong("KNAP_CACHE_LIMIT", "1G");
  expect_warning("KNAP_CACHE_LIMIT is \"1G\"");
}

TEST_F(DiskCache, TheLeastRecentlyUsedGoPastTheLimitAndOtherFilesStay) {
  std::ofstream(folder.path / "notes.kernel") << "mine";
  for (int i = 1; i <= 12; ++i) {
    EXPECT_FALSE(hits({.stored = i, .size = 200'000}));
    for (const fs::path& each : folder.files())
      fs::last_write_time(each, fs::last_write_time(each) - std::chrono::seconds(1));
    EXPECT_TRUE(hits({.stored = 1, .size = 200'000}));
  }
  EXPECT_LE(compiler::disk_cache::trim(INT64_MAX).bytes, 1 << 20);
  EXPECT_TRUE(hits({.stored = 12, .size = 200'000}));
  EXPECT_EQ(compiler::disk_cache::trim(0).kernels, 0);
  EXPECT_EQ(folder.files(), std::vector{folder.path / "notes.kernel"});
}

TEST(CompilingAhead, BuildsOnOtherThreadsAndLeavesErrorsToTheLaunch) {
  const Device dev = Device::open("cpu");
  const auto x = dev.zeros<int>(1);
  std::vector<Kernel<void(View<int>)>> kernels;
  for (int i = 0; i < 4; ++i)
    kernels.emplace_back("ahead", [i](View<int> v) { v[0] = 10 * v[0] + i; });
  const Kernel wrong{"wrong", [] { raw_statement("not C"); }};
  for (const auto& each : kernels) dev.compile_ahead(each, Items{1});
  dev.compile_ahead(wrong, Items{1});
  runtime::finish_compiling_ahead();
  EXPECT_TRUE(
      mentions(error_of([&] { dev.launch(wrong, Items{1}); }), {"rejected kernel \"wrong\""}));
  const Setting none("KNAP_CC", "/no/such/compiler");
  for (const auto& each : kernels) dev.launch(each, Items{1}, x);
  EXPECT_EQ(x.read(0), 123);
}

}  // namespace
}  // namespace knap::test
