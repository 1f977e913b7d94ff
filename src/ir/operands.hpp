#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>

namespace knap::ir {

using Value = int32_t;

/// An operation's operands, as a small vector. Nearly all operations have at most three operands,
/// and need no heap allocation.
class Operands {
 public:
  Operands() = default;
  Operands(std::initializer_list<Value> values) { append(values); }
  Operands(const Operands& other) { append(other); }
  Operands(Operands&& other) noexcept
      : count_(std::exchange(other.count_, 0)), few_(other.few_), many_(std::move(other.many_)) {}
  ~Operands() = default;
  Operands& operator=(Operands other) noexcept {
    count_ = other.count_;
    few_ = other.few_;
    many_ = std::move(other.many_);
    return *this;
  }

  size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  Value* begin() { return many_ ? many_.get() : few_.data(); }
  const Value* begin() const { return many_ ? many_.get() : few_.data(); }
  Value* end() { return begin() + count_; }
  const Value* end() const { return begin() + count_; }
  Value& operator[](size_t i) { return begin()[i]; }
  Value operator[](size_t i) const { return begin()[i]; }
  Value& back() { return begin()[count_ - 1]; }
  Value back() const { return begin()[count_ - 1]; }
  bool operator==(const Operands& other) const { return std::ranges::equal(*this, other); }

  void push_back(Value value) {
    // The capacity grows to 3, 7, 15 and so on.
    if (count_ >= few_.size() && std::has_single_bit(count_ + 1)) {
      auto larger = std::make_unique<Value[]>(2 * size() + 1);
      std::copy(begin(), end(), larger.get());
      many_ = std::move(larger);
    }
    begin()[count_++] = value;
  }
  void append(std::span<const Value> values) {
    for (const Value value : values) push_back(value);
  }
  void append(std::initializer_list<Value> values) { append(std::span(values)); }
  void truncate(uint32_t count) { count_ = count; }

 private:
  uint32_t count_ = 0;
  std::array<Value, 3> few_{};
  std::unique_ptr<Value[]> many_;
};

}  // namespace knap::ir
