#pragma once

#include "library/values.hpp"

namespace knap::library {

/// The digits of several keys, given their bits. No key may have a higher digit than
/// `RadixKey::last`.
using DigitsOf = std::function<std::vector<Var<int>>(const Scalars& keys)>;

/// Calls `use` with the number and the digit of each key. It asks for a few digits at a time, so
/// that they take few registers.
inline void each_digit(const Scalars& keys, const DigitsOf& digits_of,
                       const std::function<void(int, const Var<int>&)>& use) {
  constexpr int at_a_time = 4;
  for (int k = 0; k < std::ssize(keys);) {
    const auto first = keys.begin() + k;
    for (const Var<int>& digit :
         digits_of({first, first + std::min<int64_t>(at_a_time, keys.end() - first)}))
      use(k++, digit);
  }
}

/// Numbers of a few bits each, several to a register.
class PackedNumbers {
 public:
  /// `zero` must be a 0 that no compiler can see, or it would keep the numbers apart after all.
  PackedNumbers(int bits, int count, const Var<uint32_t>& zero) : bits_(bits) {
    for (int i = 0; i < count; i += per_word()) words_.push_back(zero);
  }

  /// Each number is set at most once.
  void set(int i, const Var<int>& number) {
    words_[i / per_word()] += cast<uint32_t>(number) << shift_of(i);
  }
  Var<int> operator[](int i) const {
    return cast<int>(words_[i / per_word()] >> shift_of(i) & ((1U << bits_) - 1));
  }

 private:
  int per_word() const { return 32 / bits_; }
  int shift_of(int i) const { return i % per_word() * bits_; }

  int bits_;

  std::vector<Var<uint32_t>> words_;
};

}  // namespace knap::library
