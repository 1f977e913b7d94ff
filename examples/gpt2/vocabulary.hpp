// GPT-2's byte-pair encoding. A token's number is also the rank of the merge that makes it, so
// vocab.json is all that is needed.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace example {

class Vocabulary {
 public:
  Vocabulary(const std::filesystem::path& path, int64_t size);

  /// Every character outside ASCII counts as a letter, so next to such punctuation the tokens may
  /// differ from OpenAI's. They still spell the same text.
  std::vector<int64_t> encode(const std::string& text) const;
  const std::string& text_of(int64_t token) const { return texts_[token]; }
  bool ends_text(int64_t token) const { return texts_[token] == "<|endoftext|>"; }

 private:
  void encode_word(std::string_view word, std::vector<int64_t>& tokens) const;

  std::vector<std::string> texts_;
  std::map<std::string, int64_t, std::less<>> numbers_;
};

}  // namespace example
