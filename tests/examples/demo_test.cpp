// The demo program, run as a user runs it.
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <filesystem>
#include <sstream>

#include "support/errors.hpp"

namespace knap::test {
namespace {

class Demo : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// What it printed, then "exit" and its status.
  std::string run(const std::string& arguments) const {
    const int status = std::system(
        ("cd '" + folder_ + "' && '" KNAP_DEMO "' " + arguments + " >log 2>&1").c_str());
    return (std::ostringstream() << std::ifstream(path("log")).rdbuf()).str() + "exit " +
           std::to_string(WEXITSTATUS(status));
  }

  /// Dark on the left and bright on the right.
  static std::vector<uint8_t> two_halves(int width, int height, int channels) {
    std::vector<uint8_t> bytes(static_cast<size_t>(width) * height * channels);
    for (int i = 0; i < std::ssize(bytes); ++i)
      bytes[i] = i / channels % width > width / 2 ? 255 : 0;
    return bytes;
  }

  void expect_one_edge(const std::string& name, int width, int height) const {
    std::array<int, 3> shape{};
    uint8_t* pixels = stbi_load(path(name).c_str(), &shape[0], &shape[1], &shape[2], 0);
    ASSERT_EQ(shape, (std::array{width, height, 1}));
    EXPECT_LT(pixels[0] + pixels[width * height - 1], 16);
    EXPECT_EQ(pixels[width / 2], width > 1 ? 255 : 0);
    stbi_image_free(pixels);
  }

 private:
  std::string folder_ = testing::TempDir() + "knap-demo-XXXXXX";
};

TEST_F(Demo, DrawsTheMandelbrotSet) {
  EXPECT_TRUE(mentions(run(""), {" ms on ", " ms as a plain C++ loop", "identical", "exit 0"}));
  EXPECT_EQ(stbi_info(path("mandelbrot.png").c_str(), nullptr, nullptr, nullptr), 1);
}

TEST_F(Demo, FindsEdgesInEachKindOfPicture) {
  for (const auto [width, height, channels] :
       {std::array{37, 19, 1}, {33, 1, 2}, {1, 1, 3}, {65, 9, 4}}) {
    stbi_write_png(path("my photo.png").c_str(), width, height, channels,
                   two_halves(width, height, channels).data(), 0);
    EXPECT_TRUE(mentions(run("'my photo.png'"), {"identical", "exit 0"}));
    expect_one_edge("my photo-edges.png", width, height);
  }
  stbi_write_jpg(path("photo.jpg").c_str(), 51, 23, 3, two_halves(51, 23, 3).data(), 95);
  EXPECT_TRUE(mentions(run("photo.jpg out.png"), {"exit 0"}));
  expect_one_edge("out.png", 51, 23);
}

TEST_F(Demo, SaysWhyAFileCannotBeUsed) {
  stbi_write_png(path("good.png").c_str(), 99, 99, 3, two_halves(99, 99, 3).data(), 0);
  std::filesystem::copy(path("good.png"), path("cut.png"));
  std::filesystem::resize_file(path("cut.png"), 100);
  std::ofstream(path("empty.png")).flush();
  std::ofstream(path("text.jpg")) << "not a picture";
  EXPECT_TRUE(mentions(run("missing.png"), {"missing.png", "No such file", "exit 1"}));
  EXPECT_TRUE(mentions(run("."), {"Is a directory", "exit 1"}));
  EXPECT_TRUE(mentions(run("empty.png"), {"is empty", "exit 1"}));
  EXPECT_TRUE(mentions(run("text.jpg"), {"not a whole PNG or JPEG", "exit 1"}));
  EXPECT_TRUE(mentions(run("cut.png"), {"not a whole PNG or JPEG", "exit 1"}));
  EXPECT_TRUE(mentions(run("good.png ./good.png"), {"would destroy", "exit 1"}));
  EXPECT_TRUE(
      mentions(run("good.png nowhere/out.png"), {"cannot write nowhere/out.png", "exit 1"}));
}

}  // namespace
}  // namespace knap::test
