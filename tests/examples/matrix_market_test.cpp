#include "matrix_market.hpp"

#include <fstream>

#include "support/errors.hpp"
#include "support/folder.hpp"

namespace knap::test {
namespace {

class MatrixMarket : public testing::Test {
 public:
  example::SparseMatrix read(const std::string& text) const {
    std::ofstream(path, std::ios::binary) << text;
    return example::read_matrix_market(path);
  }

  std::string refusal_of(const std::string& text) const {
    try {
      read(text);
    } catch (const std::runtime_error& error) {
      return std::string(error.what()).substr(path.size());
    }
    return "it was read";
  }

  Folder folder;
  std::string path = folder.path / "a matrix.mtx";
  std::string real = "%%MatrixMarket matrix coordinate real general\n";
};

TEST_F(MatrixMarket, EntriesAreSortedAndAdded) {
  const auto matrix = read(real + "3 4 4\n3 1 5\n1 4 2.5\n1 2 -1e1\n3 1 +1\n");
  EXPECT_EQ(std::tuple(matrix.rows, matrix.cols, matrix.is_pattern), std::tuple(3, 4, false));
  EXPECT_EQ(matrix.starts, (std::vector{0, 2, 2, 3}));
  EXPECT_EQ(matrix.columns, (std::vector{1, 3, 0}));
  EXPECT_EQ(matrix.values, (std::vector{-10.0, 2.5, 6.0}));
}

TEST_F(MatrixMarket, ATriangleIsMirrored) {
  const auto values_of = [&](const std::string& kind, const std::string& entries) {
    return read("%%MatrixMarket matrix coordinate " + kind + "\n2 2 2\n" + entries).values;
  };
  EXPECT_EQ(values_of("integer symmetric", "1 1 4\n2 1 3\n"), (std::vector{4.0, 3.0, 3.0}));
  EXPECT_EQ(values_of("real skew-symmetric", "1 1 0\n2 1 3\n"), (std::vector{0.0, -3.0, 3.0}));
  EXPECT_EQ(values_of("pattern symmetric", "1 1\n2 1\n"), (std::vector{1.0, 1.0, 1.0}));
}

TEST_F(MatrixMarket, AFileMayBeSavedInAnyUsualWay) {
  const auto matrix = read(
      "\xEF\xBB\xBF%%MatrixMarket Matrix Coordinate REAL General\r\n%\r\n% G\xF6ttingen\r\n\r\n  "
      "2\t2 2 \r\n1 1 1.5E+00\r\n\r\n2 2 .5");
  EXPECT_EQ(matrix.values, (std::vector{1.5, 0.5}));
  EXPECT_EQ(read(real + "1 2 2\n1 1 0.425D+01\n1 2 1e-400\n").values, (std::vector{4.25, 0.0}));
}

TEST_F(MatrixMarket, AMalformedFileGetsItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ":1: the file is empty"},
      {std::string("\x1F\x8B\x08\0\0", 5), ":1: expected a line like"},
      {"%%MatrixMarket matrix array real general\n", ":1: the matrix is \"array\""},
      {"%%MatrixMarket matrix coordinate complex hermitian\n", ":1: the matrix is \"complex\""},
      {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", ":2: a symmetric matrix cannot"},
      {real + "% only this\n", ":2: the file ends before its sizes"},
      {real + "2 2\n", ":2: expected the numbers of rows"},
      {real + "99999999999 2 1\n", ":2: the number of rows is"},
      {real + "2 2 500000000\n1 1 1\n", ":3: the file ends after 1 of its 500000000"},
      {real + "2 2 1\n1 1 1\n2 2 1\n", ":4: there are more than the 1 entries"},
      {real + "2 2 1\n\n0 1 1\n", ":4: the row is \"0\""},
      {real + "2 2 1\n1 3 1\n", ":3: the column is \"3\""},
      {real + "2 2 1\n1 1 1,5\n", ":3: the value is \"1,5\""},
      {real + "2 2 1\n1 1 nan\n", ":3: the value is \"nan\""},
      {real + "2 2 1\n1 1 +-1\n", ":3: the value is \"+-1\""},
      {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n1 2\n",
       ":4: a symmetric file lists one triangle"},
      {real + "2 2 1\n1 1\n", ":3: expected a row, a column and a value"},
      {real + std::string(1 << 20, '1'), ":2: the line is longer"}};
  for (const auto& [text, expected] : cases) EXPECT_TRUE(mentions(refusal_of(text), {expected}));
  EXPECT_THROW(example::read_matrix_market(folder.path), std::system_error);
  EXPECT_THROW(example::read_matrix_market(path + "s"), std::system_error);
}

}  // namespace
}  // namespace knap::test
