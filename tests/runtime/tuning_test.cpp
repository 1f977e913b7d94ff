#include <fstream>
#include <knap/knap.hpp>

#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

class Tuning : public testing::Test {
 public:
  /// A candidate is a group's size and a number of rounds.
  using Candidate = std::pair<int, int>;

  Candidate winner_of(const std::vector<Candidate>& candidates, const Device& on) {
    tried.clear();
    const Buffer<int> x = on.upload({1, 2, 3});
    const Pinned<int> host = on.pinned<int>(3);
    const Candidate best = tune(on, "spin", candidates, [&](const Candidate& each) {
      tried.push_back(each);
      const Kernel spin{"spin", [rounds = each.second](View<int> v) {
                          const Shared<int> room(rounds < 0 ? 1 << 22 : 1);
                          if_(item_id() == 0, [&] {
                            room[0] = 3;
                            for (auto i : range(rounds)) v[1] = v[1] * room[0] + i;
                          });
                        }};
      on.launch(spin, Groups{1, each.first}, x);
      on.main_stream().download(x, host);
    });
    EXPECT_EQ(x.download(), (std::vector{1, 2, 3}));
    EXPECT_EQ(host[1], 0);
    return best;
  }

  Device dev = Device::open("check");
  std::vector<Candidate> tried;
  Folder folder;
  Setting where{"KNAP_TUNING_DIR", folder.path};
};

TEST_F(Tuning, PicksTheFastestThatFitsAndRemembersItForTheDevice) {
  const std::vector<Candidate> all{{1, 20'000}, {4096, 1}, {1, -1}, {1, 5}, {2, 10'000}};
  for (const Device& each : {dev, Device::open()}) {
    EXPECT_EQ(winner_of(all, each), all[3]);
    EXPECT_EQ(tried, all);
    EXPECT_EQ(winner_of(all, each), all[3]);
    EXPECT_EQ(tried, std::vector{all[3]});
  }
  for (const auto& file : folder.files()) std::ofstream(file) << "{\"version\": 1, \"winner\": \"";
  EXPECT_EQ(winner_of(all, dev), all[3]);
  EXPECT_EQ(tried, all);
}

// The stored winner is the slower one, so it cannot have come from timing.
TEST_F(Tuning, AResultOfVersionOneIsStillFound) {
  std::filesystem::copy("runtime/stored/tuning-1", folder.path);
  EXPECT_EQ(winner_of({{1, 5}, {1, 20'000}}, dev), Candidate(1, 20'000));
}

TEST_F(Tuning, MistakesAreNotTakenForBadFits) {
  EXPECT_TRUE(
      mentions(error_of([&] { winner_of({{4096, 1}}, dev); }), {"no candidate", "groups of 4096"}));
  const auto x = dev.upload({1});
  const Kernel wild{"wild", [](View<int> v, Var<int> i) { v[i] = ++v[0]; }};
  const auto launch_at = [&](int i) { dev.launch(wild, Items{1}, x, i); };
  EXPECT_TRUE(mentions(error_of([&] { tune(dev, "wild", std::vector{0, 1}, launch_at); }),
                       {"out of range"}));
  EXPECT_EQ(x.read(0), 1);
  EXPECT_ERROR_HERE(tune(dev, "none", std::vector<int>{}, launch_at), "at least one");
}

TEST_F(Tuning, LeavesWhatItsLambdaWrapsOrKeepsWhole) {
  const Kernel grow{"grow", [](View<int> v) { v[item_id()] += 1; }};
  for (const char* when : {"measuring", "remembering"}) {
    std::vector<int> mine{1, 2, 3};
    Buffer<int> uploaded;
    Buffer<int> computed;
    tune(dev, "keeps", std::vector{1, 2}, [&](int) {
      dev.launch(grow, Items{3}, native::wrap(dev, mine.data(), 3));
      if (uploaded.size() == 0) {
        uploaded = dev.upload({4, 5, 6});
        computed = inclusive_scan(uploaded);
      }
      dev.launch(grow, Items{3}, uploaded);
    });
    EXPECT_EQ(mine, (std::vector{1, 2, 3})) << when;
    EXPECT_EQ(uploaded.download(), (std::vector{4, 5, 6})) << when;
    EXPECT_EQ(computed.download(), (std::vector{4, 9, 15})) << when;
  }
}

}  // namespace
}  // namespace knap::test
