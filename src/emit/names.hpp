// Turns any text that a user chose into an identifier that clashes with nothing in any dialect.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace knap::emitter {

class Names {
 public:
  /// Returns an unused identifier like `wanted`, and reserves it until the current scope closes.
  std::string take(std::string_view wanted);
  /// `stem1`, `stem2` and so on.
  std::string numbered(std::string_view stem);
  /// The first of `i`, `j` and `k` that is free.
  std::string counter();
  /// Reserves every word of a user's raw text.
  void avoid_words_in(std::string_view text);

  void open_scope() { scopes_.push_back(in_order_.size()); }
  void close_scope();

 private:
  bool try_take(const std::string& name);

  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> last_number_;
  std::vector<std::string> in_order_;
  std::vector<size_t> scopes_;
};

}  // namespace knap::emitter
