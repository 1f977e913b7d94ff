// The buffer through which a kernel prints and reports faults, as 32-bit words. A 64-bit value is
// two words, low first.
#pragma once

#include <cstddef>
#include <cstdint>

namespace knap::ir::log {

/// A record is these words, then the launch id in each of three dimensions, then its values.
enum RecordWord : uint8_t {
  operation_word,  // the traced operation's position plus 1; 0 ends the records
  kernel_word,     // this and the next are the launch's tag
  launch_word,
  local_id_word,
  first_id_word,
  first_value_word = first_id_word + 6,
};

/// Set in the operation word of an implicit assertion, which is then numbered among those alone. A
/// bundle's code can outlive the positions that its own release gave to the operations.
inline constexpr uint32_t implicit_mark = 1U << 31;

/// The values of a bounds fault: then come the view's own indices and extents, in pairs.
enum BoundsValue : uint8_t {
  failed_pair,  // of the `bounds` operation; one past them is the whole array
  failed_index,
  failed_extent,
  first_own_value,
};

inline constexpr size_t fault_values = first_own_value + 6;

/// The first fault has a place of its own, so that no amount of printing can crowd it out.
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
