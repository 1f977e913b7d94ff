// The layout of the log: the buffer of 32-bit words through which a kernel prints and reports
// faults. A 64-bit value takes two words, low word first.
#pragma once

#include <cstddef>
#include <cstdint>

namespace knap::ir::log {

/// A record is these words, then the launch id in each of three dimensions, then its values.
enum RecordWord : uint8_t {
  operation_word,  // the traced operation's position plus 1; 0 ends the records
  kernel_word,     // this word and the next are the launch's tag
  launch_word,
  local_id_word,
  first_id_word,
  first_value_word = first_id_word + 6,
};

/// Set in the operation word of an implicit assertion. The other bits hold its index among the
/// implicit assertions, because its position in the IR could differ in a later release that loads a
/// bundle's code.
inline constexpr uint32_t implicit_mark = 1U << 31;

/// The values of a bounds fault. The view's own (index, extent) pairs start at `first_own_value`.
enum BoundsValue : uint8_t {
  failed_pair,  // among the pairs of `bounds`; one past the last means the whole array
  failed_index,
  failed_extent,
  first_own_value,
};

/// A view of a higher rank than 3 has no room for all its pairs.
inline constexpr size_t fault_values = first_own_value + 6;

/// The words of the log. The first fault has reserved space, so printing cannot crowd it out.
enum Word : uint8_t {
  fault_count,
  printed_words,
  lost_prints,
  first_fault,
  first_print = first_fault + int{first_value_word} + 2 * fault_values,
};

inline constexpr int64_t print_capacity = 1 << 20;
inline constexpr int64_t total_words = first_print + print_capacity;

}  // namespace knap::ir::log
