// Ways to put knap's advice in the compiler's first error.
#pragma once

#include <cstddef>

/// Ends the declaration of a function that only a mistake calls. The compiler then reports `advice`
/// at the line of the call.
#define KNAP_DETAIL_MISTAKE(advice) __attribute__((unavailable("knap: " advice)))

namespace knap::detail {

/// Wraps a concept in a `static_assert`, so that Clang does not bury the message in its reasons.
template <bool Satisfied>
inline constexpr bool holds = Satisfied;

/// Takes an argument that a mistaken call ignores.
struct Ignored {
  Ignored() = default;
  Ignored(const auto&);
};

/// Text as a template argument, which a compiler shows when it mentions the type.
template <size_t N>
struct Note {
  consteval Note(const char (&given)[N]) {
    for (size_t i = 0; i < N; ++i) text[i] = given[i];
  }
  char text[N]{};
};

}  // namespace knap::detail
