#include "vocabulary.hpp"

#include <regex>

#include "files.hpp"

namespace example {
namespace {

/// The file spells each byte as a character of its own. Those that are not visible in Latin-1 are
/// numbered from U+0100.
std::map<std::string, char> spellings_of_bytes() {
  std::map<std::string, char> bytes;
  for (int byte = 0, hidden = 256; byte < 256; ++byte) {
    const bool is_visible = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
    const int code = is_visible ? byte : hidden++;
    bytes[code < 128 ? std::string{static_cast<char>(code)}
                     : std::string{static_cast<char>(0xC0 | code >> 6),
                                   static_cast<char>(0x80 | (code & 63))}] =
        static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

Vocabulary::Vocabulary(const std::filesystem::path& path, int64_t size) : texts_(size) {
  const std::map<std::string, char> bytes = spellings_of_bytes();
  const nlohmann::json tokens = read_json(path);
  for (const auto& [spelling, number] : tokens.items()) {
    if (!number.is_number_unsigned() || number >= size) {
      throw std::runtime_error(path.string() +
                               ": a token's number must be below the vocab_size of " +
                               std::to_string(size));
    }
    std::string text, character;
    for (const char each : spelling) {
      const auto found = bytes.find(character += each);
      if (found == bytes.end()) continue;
      text += found->second;
      character.clear();
    }
    numbers_[text] = number;
    texts_[number] = text;
  }
  for (const auto& [spelling, byte] : bytes) {
    if (!numbers_.contains(std::string{byte}))
      throw std::runtime_error(path.string() + ": there is no token for " + spelling);
  }
}

std::vector<int64_t> Vocabulary::encode(const std::string& text) const {
  // The matcher recurses for each character, so very long runs are cut.
  static const std::regex word(
      R"('(?:[stmd]|re|ve|ll)| ?[A-Za-z]{1,200}| ?\d{1,200}| ?[^\sA-Za-z\d]{1,200}|\s{1,200}(?!\S)|\s)");
  std::string ascii = text;
  std::ranges::replace_if(ascii, [](unsigned char c) { return c > 127; }, 'x');
  std::vector<int64_t> tokens;
  for (std::sregex_iterator i(ascii.begin(), ascii.end(), word), end; i != end; ++i)
    encode_word(std::string_view(text).substr(i->position(), i->length()), tokens);
  return tokens;
}

void Vocabulary::encode_word(std::string_view word, std::vector<int64_t>& tokens) const {
  std::vector<size_t> cuts(word.size() + 1);
  std::iota(cuts.begin(), cuts.end(), 0);
  const auto number = [&](size_t first, size_t end) {
    const auto found = numbers_.find(word.substr(cuts[first], cuts[end] - cuts[first]));
    return found == numbers_.end() ? INT64_MAX : found->second;
  };
  while (cuts.size() > 2) {
    size_t best = 1;
    for (size_t i = 2; i + 1 < cuts.size(); ++i) {
      if (number(i - 1, i + 1) < number(best - 1, best + 1)) best = i;
    }
    if (number(best - 1, best + 1) == INT64_MAX) break;
    cuts.erase(cuts.begin() + static_cast<int64_t>(best));
  }
  for (size_t i = 1; i < cuts.size(); ++i) tokens.push_back(number(i - 1, i));
}

}  // namespace example
