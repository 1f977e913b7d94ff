#pragma once

#include <charconv>
#include <stdexcept>
#include <string>

namespace example {

/// An argument of the program that says `what`.
inline int whole_number(const std::string& text, const std::string& what, int least, int most) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && *end == '\0' && value >= least && value <= most) return value;
  throw std::invalid_argument(what + " must be a whole number from " + std::to_string(least) +
                              " to " + std::to_string(most) + ", and is \"" + text + '"');
}

}  // namespace example
