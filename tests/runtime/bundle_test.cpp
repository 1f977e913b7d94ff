#include <fstream>
#include <knap/knap.hpp>
#include <random>

#include <knap/diff.hpp>
#include <knap/fft.hpp>
#include <knap/matmul.hpp>
#include <knap/tiles.hpp>
#include "compiler/bundle_format.hpp"
#include "compiler/bundle_targets.hpp"
#include "platform/files.hpp"
#include "runtime/devices/discovery.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"
#include "support/present.hpp"
#include "support/setting.hpp"

namespace knap::test {
namespace {

/// stored/version-1.knap has this kernel, so it must not change.
void add_lanes(const Device& dev, const Span<int>& x) {
  static const Kernel kernel{"add_lanes", [](Var<int> factor, View<int> v) {
                               if_(v[item_id()] > 0,
                                   [&] { v[item_id()] += factor * target().subgroup_size; });
                             }};
  dev.launch(kernel, Items{x.size()}, 10, x);
}

void rehearse(const Device& dev) { add_lanes(dev, dev.alloc<int>(100)); }

/// Also on a view that only the variant for any launch can take.
void expect_to_run(const Device& dev) {
  const auto x = dev.upload({1, 0, 2});
  add_lanes(dev, x);
  add_lanes(dev, x.slice(0, 3, 2).reversed());
  const int added = 20 * dev.target().subgroup_size;
  EXPECT_EQ(x.download(), (std::vector{1 + added, 0, 2 + added}));
}

bool is_present(std::string_view backend) {
  return std::ranges::any_of(runtime::enumerate_devices(std::array{backend}),
                             [](const auto& each) { return each.problem.empty(); });
}

/// stored/version-2.knap has this kernel, with a tensor map for sm_90.
std::vector<float> square_of_ones(const Device& dev) {
  static const Kernel kernel{
      "square", [](View<const float16, 2> m, View<float, 2> out) {
        for (auto [i, a] : pipeline(1, 2, [&](const Index&) { return box(m, {0, 0}, {64, 64}); }))
          copy(product(a, a), box(out, {0, 0}, {64, 64}));
      }};
  const auto out = dev.alloc<float>(8, 8);
  dev.launch(kernel, Groups{1, 128}, dev.upload(std::vector(64, float16(1))).reshape(8, 8), out);
  return out.download();
}

class Bundles : public testing::Test {
 public:
  Folder folder;
  std::string path = folder.path / "a b.knap";
  const std::string stored = "runtime/stored/version-1.knap";
};

TEST_F(Bundles, RunWithNoCompilerAndSayWhatTheyLack) {
  write_bundle(path, {"cpu:generic"}, [](const Device& dev) {
    rehearse(dev);
    EXPECT_EQ(sum(iota<int>(dev, int64_t{1} << 40)), 0);
  });
  const Bundle bundle(path);
  const Device dev = bundle.open();
  EXPECT_EQ(dev, bundle.open("cpu"));
  EXPECT_EQ(dev.target().name, "cpu:generic");
  const auto x = dev.zeros<int>(1);
  {
    const Setting none("KNAP_CC", "/no/such/compiler");
    expect_to_run(dev);
    EXPECT_EQ(sum(iota<int>(dev, 1000)), 499'500);
    EXPECT_ERROR_HERE(fill(x, 1), "does not have kernel \"fill\" for cpu:generic", "C compiler");
  }
  testing::internal::CaptureStderr();
  fill(x, 1);
  EXPECT_TRUE(
      mentions(testing::internal::GetCapturedStderr(), {"warning", "\"fill\"", "was compiled"}));
  EXPECT_ERROR_HERE(bundle.open("check"), "no match for check", "cpu:generic");
}

TEST_F(Bundles, HoldTheKernelsOfATape) {
  const auto gradient = [](const Device& dev) {
    const Buffer<float> x = dev.upload({1.0F, 2.0F}), loss = dev.zeros<float>(1);
    return Tape(dev, {x}, [&] { sum(x * reverse(x) * x, loss); }).gradient(loss, x).download();
  };
  write_bundle(path, {"cpu:generic"}, gradient);
  const Setting none("KNAP_CC", "/no/such/compiler");
  EXPECT_EQ(gradient(Bundle(path).open()), (std::vector<float>{8, 5}));
}

TEST_F(Bundles, ForAnotherProcessorAreNotLoaded) {
  write_bundle(path, {"cpu:generic"}, rehearse);
  auto contents = compiler::decode_bundle(platform::read_file(path, 1 << 30));
  for (auto& [key, kernel] : contents[0].kernels) {
    for (compiler::Image& image : kernel.variants) image.bytes.replace(4, 200, 200, '\xF3');
  }
  std::ofstream(path, std::ios::binary) << compiler::encode(contents);
  EXPECT_ERROR_HERE(Bundle(path).open("cpu"), "cpu:generic (for another system)");
}

TEST_F(Bundles, ForVulkanKeepTheirSubgroupsAndSortAnySmallerArray) {
  if (!is_present("vulkan")) GTEST_SKIP() << "there is no Vulkan device";
  const int lanes = Device::open("vulkan").target().subgroup_size;
  if (lanes == 1) GTEST_SKIP() << "the Vulkan device has no subgroups";
  const std::string own = lanes == 32 ? "vulkan" : "vulkan:subgroups_" + std::to_string(lanes);
  write_bundle(path, {own}, [](const Device& dev) { sort(dev.alloc<uint8_t>(100'000)); });
  const Device dev = Bundle(path).open("vulkan");
  EXPECT_EQ(dev.target().subgroup_size, lanes);
  testing::internal::CaptureStderr();
  const auto few = dev.upload<uint8_t>({3, 1, 2});
  sort(few);
  EXPECT_EQ(few.download(), (std::vector<uint8_t>{1, 2, 3}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(BundleTargets, AVulkanDeviceGetsTheTargetWithItsOwnSubgroups) {
  const auto fitness = [](std::string_view name, const Target& device) {
    return present(compiler::BundleTarget::parse(name)).fitness_for(device);
  };
  const Target nvidia = present(compiler::BundleTarget::parse("vulkan:nvidia")).target;
  const Target other = present(compiler::BundleTarget::parse("vulkan:subgroups_32")).target;
  EXPECT_GT(fitness("vulkan:nvidia", nvidia), fitness("vulkan", nvidia));
  EXPECT_GT(fitness("vulkan:subgroups_32", other), fitness("vulkan", other));
  EXPECT_EQ(fitness("vulkan:subgroups_32", nvidia), 0);
  EXPECT_EQ(fitness("vulkan:nvidia", other), 0);
  EXPECT_EQ(fitness("vulkan:subgroups_64", other), 0);
}

TEST_F(Bundles, RunOnEachOtherDeviceThatIsHere) {
  bool has_run = false;
  for (const auto& [backend, target] :
       {std::pair{"vulkan", "vulkan"}, {"opencl+spirv", "spirv"}, {"cuda", "cuda:compute_75"}}) {
    if (!is_present(backend)) continue;
    write_bundle(path, {target}, rehearse);
    testing::internal::CaptureStderr();
    expect_to_run(Bundle(path).open());
    EXPECT_FALSE(mentions(testing::internal::GetCapturedStderr(), {"was compiled"}));
    has_run = true;
  }
  if (!has_run) GTEST_SKIP() << "there is no CUDA, Vulkan or SPIR-V device";
}

TEST_F(Bundles, HaveEveryCandidateOfATuning) {
  const Setting where("KNAP_TUNING_DIR", folder.path / "tuning");
  const auto work = [](const Device& dev) {
    const auto x = dev.zeros<int>(1);
    tune(dev, "store", std::vector{1, 2, 3},
         [&](int k) { dev.launch(Kernel{"store", [k](View<int> v) { v[0] = k; }}, Items{1}, x); });
  };
  write_bundle(path, {"cpu:generic"}, work);
  EXPECT_FALSE(std::filesystem::exists(folder.path / "tuning"));
  const Setting none("KNAP_CC", "/no/such/compiler");
  work(Bundle(path).open("cpu"));
  EXPECT_TRUE(std::filesystem::exists(folder.path / "tuning"));
}

TEST_F(Bundles, VersionOneStillRuns) {
  const Setting none("KNAP_CC", "/no/such/compiler");
  const Bundle bundle(stored);
#ifdef __x86_64__
  expect_to_run(bundle.open("cpu"));
#endif
  testing::internal::CaptureStderr();
  for (const char* backend : {"vulkan", "cuda"}) {
    if (is_present(backend)) expect_to_run(bundle.open(backend));
  }
  EXPECT_FALSE(mentions(testing::internal::GetCapturedStderr(), {"was compiled"}));
}

TEST_F(Bundles, VersionTwoStillRuns) {
  const char* file = "runtime/stored/version-2.knap";
  int maps = 0;
  for (const auto& target : compiler::decode_bundle(platform::read_file(file, 1 << 20))) {
    for (const auto& [key, kernel] : target.kernels) {
      for (const compiler::Image& image : kernel.variants)
        maps += static_cast<int>(
            std::ranges::count_if(image.arguments, [](auto each) { return each.box_form != 0; }));
    }
  }
  EXPECT_EQ(maps, 2);
  const Bundle bundle(file);
  testing::internal::CaptureStderr();
#ifdef __x86_64__
  expect_to_run(bundle.open("cpu"));
#endif
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  // Tiles are the library's code, which a later release may trace differently and compile afresh.
  EXPECT_EQ(square_of_ones(bundle.open()), std::vector(64, 8.0F));
}

TEST_F(Bundles, HoldTilesAndProductsForEachGeneration) {
  const auto work = [](const Device& dev) {
    const auto ones = dev.upload(std::vector(20 * 3000, float16(1))).reshape(20, 3000);
    return std::pair(square_of_ones(dev), evaluate(matmul(ones, ones.transposed())).download());
  };
  std::vector<std::pair<std::string, std::string>> targets{{"cpu", "cpu:generic"}};
  if (is_present("cuda") && Device::open("cuda").target().name == "cuda:sm_90")
    targets.insert(targets.end(), {{"cuda", "cuda:sm_90"}, {"cuda", "cuda:compute_90"}});
  for (const auto& [backend, target] : targets) {
    write_bundle(path, {target}, work);
    testing::internal::CaptureStderr();
    EXPECT_EQ(work(Bundle(path).open(backend)),
              std::pair(std::vector(64, 8.0F), std::vector(400, 3000.0F)));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << target;
  }
}

TEST_F(Bundles, HoldFourierTransformsForAnyBatch) {
  const auto round_trip = [](const Device& dev, int rows) {
    const auto ones = dev.upload(std::vector(rows * 74, 1.0F)).reshape(rows, 74);
    return inverse_real_fft(real_fft(ones), 74).download();
  };
  std::vector<std::pair<std::string, std::string>> targets{{"cpu", "cpu:generic"}};
  if (is_present("cuda")) targets.emplace_back("cuda", "cuda:compute_75");
  for (const auto& [backend, target] : targets) {
    write_bundle(path, {target}, [&](const Device& dev) { round_trip(dev, 3); });
    testing::internal::CaptureStderr();
    for (const float each : round_trip(Bundle(path).open(backend), 21)) ASSERT_NEAR(each, 1, 1e-5);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "") << target;
  }
}

TEST_F(Bundles, AGpuTakesItsOwnMachineCodeAndElseTheLatestPtx) {
  const auto choice_of = [](const char* device) {
    const std::array names{"cuda:compute_75", "cuda:compute_90", "cuda:sm_80",
                           "cuda:sm_90",      "cuda:sm_100",     "vulkan"};
    const auto fitness = [&](const char* name) {
      return present(compiler::BundleTarget::parse(name)).fitness_for(Target::parse(device));
    };
    const char* best = std::ranges::max(names, {}, fitness);
    return std::string(fitness(best) > 0 ? best : "none");
  };
  EXPECT_EQ(choice_of("cuda:sm_90"), "cuda:sm_90");
  EXPECT_EQ(choice_of("cuda:sm_103"), "cuda:sm_100");
  EXPECT_EQ(choice_of("cuda:sm_110"), "cuda:compute_90");
  EXPECT_EQ(choice_of("cuda:sm_86"), "cuda:compute_75");  // it has less shared memory than sm_80
  EXPECT_EQ(choice_of("cuda:sm_70"), "none");
}

TEST_F(Bundles, ABadFileOrTargetIsNamedAndLosesNothing) {
  const std::string whole = platform::read_file(stored, 1 << 20);
  const auto with = [&](const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  };
  EXPECT_ERROR_HERE(Bundle{path}, "No such file");
  EXPECT_ERROR_HERE(Bundle{folder.path}, "Is a directory");
  EXPECT_ERROR_HERE(Bundle{with("a text that is long enough to have a header")}, "not a bundle");
  EXPECT_ERROR_HERE(Bundle{with("")}, "truncated");
  EXPECT_ERROR_HERE(Bundle{with(whole.substr(0, whole.size() - 5))}, "truncated, by 5 bytes");
  EXPECT_ERROR_HERE(Bundle{with(std::string(whole).replace(900, 3, "bad"))}, "corrupt");
  EXPECT_ERROR_HERE(Bundle{with(std::string(whole).replace(8, 1, "\3"))},
                    "newer format, version 3");
  EXPECT_ERROR_HERE(write_bundle(with(whole), {"cuda:90"}, rehearse), "no target \"cuda:90\"");
  EXPECT_ERROR_HERE(write_bundle(path + "/x", {"cpu:generic"}, [](const Device&) {}),
                    "cannot write");
  EXPECT_EQ(platform::read_file(path, 1 << 20), whole);
}

// The checksum is put right again, so that the damage reaches the parser.
TEST_F(Bundles, TheReaderTakesAnyDamage) {
  compiler::BundleContents small = compiler::decode_bundle(platform::read_file(stored, 1 << 20));
  for (auto& target : small) {
    for (compiler::Image& each : target.kernels.begin()->second.variants) each.bytes.resize(8);
  }
  const std::string sound = compiler::encode(small);
  std::mt19937_64 engine(1);
  int refused = 0;
  constexpr int rounds = 20'000;
  for (int round = 0; round < rounds; ++round) {
    std::string body = sound.substr(40);
    for (int k = round % 3; k >= 0; --k) {
      const size_t at = engine() % body.size();
      const auto byte = static_cast<char>(engine() % 2 == 0 ? engine() % 4 : engine());
      body.replace(at, engine() % 8 == 0 ? engine() % 20 : 1, 1, byte);
    }
    compiler::Writer file{sound.substr(0, 16)};
    file.number(body.size());
    file.hash(ir::hash_of_bytes(body));
    try {
      EXPECT_LE(compiler::encode(compiler::decode_bundle(file.bytes + body)).size(),
                40 + body.size());
    } catch (const SystemError& error) {
      ASSERT_TRUE(mentions(error.what(), {"corrupt"}) || mentions(error.what(), {"upgrade knap"}));
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 2);
  EXPECT_LT(refused, rounds);
}

TEST_F(Bundles, WithOneTargetShareADevice) {
  write_bundle(path, {"cpu:generic"}, rehearse);
  const std::string other = folder.path / "other.knap";
  write_bundle(other, {"cpu:generic"}, [](const Device& dev) { iota<int>(dev, 1); });
  const Device dev = Bundle(path).open("cpu");
  EXPECT_EQ(dev, Bundle(path).open("cpu"));
  EXPECT_EQ(dev, Bundle(other).open("cpu"));
  const Setting none("KNAP_CC", "/no/such/compiler");
  expect_to_run(dev);
}

}  // namespace
}  // namespace knap::test
