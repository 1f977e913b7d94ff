// The *log* of a launch: the values that its reverse kernel needs and cannot find again, as 32-bit
// words.
//
// A value from outside any loop has a fixed place for each item. The others go in order to a chain
// of chunks, whose last word is the number of the next. The log's first word counts the chunks
// taken.
#pragma once

#include "library/tape/flat_kernel.hpp"

namespace knap::library::tape {

struct LogFormat {
  static constexpr int64_t chunk = 16;

  bool is_empty() const { return fixed_words == 0 && !has_chains; }
  /// Gives a value a fixed place, and returns its first word.
  int place(Scalar type) {
    return std::exchange(fixed_words, fixed_words + (ir::size_of(type) == 8 ? 2 : 1));
  }
  /// The size of a log in words, if its items take `more` chunks after their first.
  int64_t size(int64_t items, int64_t more) const {
    return (1 + divide_up(fixed_words * items, chunk) + (has_chains ? items + more : 0)) * chunk;
  }

  int fixed_words = 0;
  bool has_chains = false;
};

/// What a kernel knows of its log.
struct LogArguments {
  Value words;
  Value size;
  /// The item's position in the whole launch, and the number of items.
  Value item;
  Value items;
};

/// One item's end of the log. A value without a `place` is the next of the chain.
class LogCursor {
 public:
  LogCursor(Recorder& r, const LogFormat& format, const LogArguments& log);

  void write(Value value, std::optional<int> place) const;
  Value read(Scalar type, std::optional<int> place) const;
  /// Whether all that this item wrote has fitted.
  Value has_fitted() const;
  /// Whether all that any item wrote has.
  Value is_whole() const;

 private:
  Value fixed_index(int word) const;
  Value load(Value index) const;
  void write_word(Value word, std::optional<int> place) const;
  Value read_word(std::optional<int> place) const;

  Recorder& r_;
  const RawOps raw_;
  const LogArguments log_;
  Value first_free_chunk_ = no_value;
  /// A slot with the index of the chain's next word.
  Value next_ = no_value;
};

}  // namespace knap::library::tape
