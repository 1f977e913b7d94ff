#include "matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <numeric>
#include <optional>

namespace example {
namespace {

/// A file as lines of lower-case words.
class Lines {
 public:
  explicit Lines(const std::string& path) : path_(path), file_(path) {
    if (file_) file_.peek();  // a folder opens, and fails only now
    if (file_.fail())
      throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  }

  /// The next that is not blank. Gives false at the end.
  bool next() {
    for (words.clear(); words.empty();) {
      if (file_.peek() == EOF) return false;
      ++number_;
      if (!file_.getline(text_.data(), std::ssize(text_)))
        fail("the line is longer than {} bytes", text_.size() - 1);
      const std::string_view line(text_.data(), file_.gcount() - (file_.eof() ? 0 : 1));
      std::ranges::transform(line, text_.begin(), [](unsigned char c) { return std::tolower(c); });
      for (size_t end = 0, begin = 0;
           (begin = line.find_first_not_of(" \t\r", end)) != line.npos;) {
        end = line.find_first_of(" \t\r", begin);
        words.push_back(line.substr(begin, end - begin));
      }
    }
    return true;
  }

  /// The same, past comments. It must have this many words.
  bool next_with(size_t count, std::string_view what) {
    while (next()) {
      if (words[0].starts_with('%')) continue;
      if (words.size() != count) fail("expected {}, and found {} words", what, words.size());
      return true;
    }
    return false;
  }

  int whole(size_t i, std::string_view what, int least, int most) const {
    const std::string_view word = words[i].substr(words[i].starts_with('+') ? 1 : 0);
    int value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end() || value < least || value > most)
      fail("{} is {:?}, which is not a whole number from {} to {}", what, words[i].substr(0, 40),
           least, most);
    return value;
  }

  double real(size_t i) const {
    std::string word(words[i]);
    std::ranges::replace(word, 'd', 'e');  // as Fortran writes an exponent
    char* end = nullptr;
    const double value = std::strtod(word.c_str(), &end);
    if (end != word.data() + word.size() || !std::isfinite(value) || word.find('x') != word.npos)
      fail("the value is {:?}, which is not a finite number", words[i].substr(0, 40));
    return value;
  }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) const {
    throw std::runtime_error(fmt::format("{}:{}: {}", path_, std::max<int64_t>(number_, 1),
                                         fmt::format(text, std::forward<Args>(args)...)));
  }

  std::vector<std::string_view> words;

 private:
  std::string path_;
  std::ifstream file_;
  std::string text_ = std::string(1 << 16, '\0');
  int64_t number_ = 0;
};

struct Banner {
  bool is_pattern;
  /// What an entry is multiplied by across the diagonal, or 0 if it is not repeated there.
  int mirror;
};

Banner read_banner(Lines& lines) {
  if (!lines.next()) lines.fail("the file is empty");
  std::vector<std::string_view>& words = lines.words;
  if (words[0].starts_with("\xEF\xBB\xBF")) words[0].remove_prefix(3);
  if (words[0] != "%%matrixmarket" || words.size() != 5 || words[1] != "matrix") {
    lines.fail(
        "expected a line like \"%%MatrixMarket matrix coordinate real general\", in plain text "
        "that is neither compressed nor UTF-16");
  }
  const auto choice = [&](size_t i, std::initializer_list<std::string_view> known) {
    const auto* found = std::ranges::find(known, words[i]);
    if (found == known.end())
      lines.fail("the matrix is {:?}, and must be {}", words[i].substr(0, 40),
                 fmt::join(known, " or "));
    return static_cast<int>(found - known.begin());
  };
  choice(2, {"coordinate"});
  return {choice(3, {"real", "integer", "pattern"}) == 2,
          choice(4, {"skew-symmetric", "general", "symmetric"}) - 1};
}

}  // namespace

SparseMatrix compress(int rows, int cols, std::vector<Entry> entries) {
  std::ranges::stable_sort(entries, {},
                           [](const Entry& each) { return std::pair(each.row, each.col); });
  SparseMatrix matrix{rows, cols, false, std::vector<int>(rows + 1), {}, {}};
  for (const Entry& each : entries) {
    if (matrix.starts[each.row + 1] > 0 && matrix.columns.back() == each.col) {
      matrix.values.back() += each.value;
      continue;
    }
    ++matrix.starts[each.row + 1];
    matrix.columns.push_back(each.col);
    matrix.values.push_back(each.value);
  }
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  return matrix;
}

SparseMatrix read_matrix_market(const std::string& path) {
  Lines lines(path);
  const auto [is_pattern, mirror] = read_banner(lines);
  if (!lines.next_with(3, "the numbers of rows, columns and entries"))
    lines.fail("the file ends before its sizes");
  const int rows = lines.whole(0, "the number of rows", 0, 1 << 28);
  const int cols = lines.whole(1, "the number of columns", 0, 1 << 28);
  const int count = lines.whole(2, "the number of entries", 0, 1 << 29);
  if (mirror != 0 && rows != cols) lines.fail("a symmetric matrix cannot be {} by {}", rows, cols);

  std::vector<Entry> entries;
  int found = 0;
  std::optional<bool> is_lower;
  while (lines.next_with(is_pattern ? 2 : 3,
                         is_pattern ? "a row and a column" : "a row, a column and a value")) {
    if (++found > count)
      lines.fail("there are more than the {} entries that the file announces", count);
    const Entry entry{lines.whole(0, "the row", 1, rows) - 1,
                      lines.whole(1, "the column", 1, cols) - 1, is_pattern ? 1 : lines.real(2)};
    entries.push_back(entry);
    if (mirror == 0 || entry.row == entry.col) continue;
    if (is_lower.value_or(entry.row > entry.col) != (entry.row > entry.col))
      lines.fail("a symmetric file lists one triangle, and this entry is in the other");
    is_lower = entry.row > entry.col;
    entries.push_back({entry.col, entry.row, mirror * entry.value});
  }
  if (found < count) lines.fail("the file ends after {} of its {} entries", found, count);
  SparseMatrix matrix = compress(rows, cols, std::move(entries));
  matrix.is_pattern = is_pattern;
  return matrix;
}

}  // namespace example
