#pragma once

#include <string>
#include <vector>

namespace example {

/// Row `i` has the entries from `starts[i]` to before `starts[i + 1]`, by increasing column.
struct SparseMatrix {
  int rows = 0;
  int cols = 0;
  /// The file gave no values, so each is 1.
  bool is_pattern = false;
  std::vector<int> starts;
  std::vector<int> columns;
  std::vector<double> values;
};

struct Entry {
  int row;
  int col;
  double value;
};

/// Entries at the same place are added.
SparseMatrix compress(int rows, int cols, std::vector<Entry> entries);

/// Reads a Matrix Market file in coordinate form: real, integer or pattern, and general, symmetric
/// or skew-symmetric. It has at most 2^28 rows or columns, and 2^29 entries. Errors give the line.
SparseMatrix read_matrix_market(const std::string& path);

}  // namespace example
