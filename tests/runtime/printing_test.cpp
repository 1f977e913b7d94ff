#include <iomanip>
#include <knap/linalg.hpp>
#include <sstream>

#include "support/conformance.hpp"

namespace knap::test {
namespace {

std::string printed(const auto&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

TEST(Printing, ArraysLookAsInNumpy) {
  const Device dev = Device::open("check");
  const auto x = dev.upload(counting<int>(2000));
  EXPECT_EQ(printed(x.slice(8, 11), x.slice(0, 0), Span<int, 2>()), "[ 8  9 10][][]");
  EXPECT_EQ(printed(x), "[   0    1    2 ... 1997 1998 1999]");
  EXPECT_EQ(printed(x.slice(0, 4).reshape(2, 2).transposed()), "[[0 2]\n [1 3]]");
  EXPECT_EQ(printed(x.slice(0, 4).reshape(2, 1, 2)), "[[[0 1]]\n\n [[2 3]]]");
  EXPECT_EQ(
      printed(x.reshape(1000, 2)),
      "[[   0    1]\n [   2    3]\n [   4    5]\n ...\n [1994 1995]\n [1996 1997]\n [1998 1999]]");
  EXPECT_EQ(printed(x.slice(100, 120)),
            "[100 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117\n 118 119]");
  EXPECT_EQ(printed(filter(x, [](auto v) { return v < 2; })), "[0 1]");
}

TEST(Printing, ElementsOfEveryKind) {
  const Device dev = Device::open("check");
  EXPECT_EQ(printed(dev.upload<uint8_t>({65}), std::boolalpha, dev.upload({true, false})),
            "[65][ true false]");
  EXPECT_EQ(printed(std::setprecision(2), dev.upload({float16(0.333F)})), "[0.33]");
  EXPECT_EQ(printed(dev.upload({std::pair(1, 2.5)})), "[(1, 2.5)]");
  EXPECT_EQ(printed(Vec2f{1, 2}, Mat2f{1, 2, 3, 4}), "[1 2][[1 2]\n [3 4]]");
}

}  // namespace
}  // namespace knap::test
