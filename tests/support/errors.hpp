#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <knap/error.hpp>
#include <source_location>
#include <string>

namespace knap::test {

/// "file:line" of the last line above the caller that ends in the comment `// tag`.
inline std::string line_tagged(const std::string& tag,
                               std::source_location caller = std::source_location::current()) {
  std::ifstream file(caller.file_name());
  uint32_t found = 0;
  std::string text;
  for (uint32_t line = 1; line <= caller.line() && std::getline(file, text); ++line) {
    if (text.ends_with("// " + tag)) found = line;
  }
  return std::string(caller.file_name()) + ":" +
         (found == 0 ? "no line is tagged " + tag : std::to_string(found));
}

/// The text of the `Error` that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline testing::AssertionResult mentions(const std::string& text,
                                         std::initializer_list<std::string> parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
  }
  return testing::AssertionSuccess();
}

}  // namespace knap::test

/// The statement throws an error that begins with the statement's own line and has all the parts.
#define EXPECT_ERROR_HERE(statement, ...)         \
  EXPECT_TRUE(::knap::test::mentions(             \
      ::knap::test::error_of([&] { statement; }), \
      {__FILE__ ":" + std::to_string(std::source_location::current().line()) + ":", __VA_ARGS__}))
