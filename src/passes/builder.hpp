// How a pass builds a function. Whatever it adds is folded and merged with an equal operation on
// the way in, so no pass leaves work of that kind for the next.
#pragma once

#include <optional>

#include "analysis/aliasing.hpp"
#include "analysis/integer_range.hpp"
#include "ir/ir.hpp"
#include "ir/regions.hpp"

namespace knap::passes {

using ir::Function;
using ir::no_value;
using ir::Op;
using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Value;
using namespace analysis;

/// An integer as `base + constant`. A constant has no base.
struct Offset {
  Value base;
  int64_t constant;
};
Offset split_offset(const Function& function, Value value);

class Builder {
 public:
  Builder(Function header, size_t expected_size);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  /// Gives a value equal to `op`'s, which may be an earlier one.
  Value add(Op op);

  Value constant(Scalar type, uint64_t bits);
  Value integer(Scalar type, int64_t value);
  Value unary(ScalarOp operation, Value a);
  Value binary(ScalarOp operation, Value a, Value b, bool addressing = false);
  /// With a constant of `a`'s type.
  Value with_constant(ScalarOp operation, Value a, int64_t b, bool addressing = false);
  Value select(Value condition, Value yes, Value no);
  Value convert(Value value, Scalar type);
  Value bit_cast(Value value, Scalar type);
  Value slot(Value initial, ir::Text name = 0);
  Value get(Value slot);
  void set(Value slot, Value value);
  void begin_if(Value condition) { add({.code = Opcode::if_, .args = {condition}}); }
  void end() { add({.code = Opcode::end}); }
  /// `if (condition) jump;`
  void jump_if(Value condition, Opcode jump);
  /// Names a computed value that has no name yet.
  void suggest_name(Value value, ir::Text name);
  /// A new parameter of the function.
  Value parameter(const ir::Parameter& parameter);

  /// The reference lasts until the next addition.
  const Op& operator[](Value value) const { return function_[value]; }
  const Function& function() const { return function_; }
  Scalar type_of(Value value) const { return function_[value].type; }
  IntegerRange integer_range(Value value) const { return ranges_[value]; }
  const RangeTable& ranges() const { return ranges_; }
  std::optional<uint64_t> bits(Value value) const;

  /// A number for the region being built, and whether an earlier one still encloses it.
  size_t region() const { return scopes_.back(); }
  bool is_open(size_t region) const { return open_[region]; }

  Function finish() { return std::move(function_); }

  /// Given to operations that come with none.
  ir::Location location;

 private:
  /// A pure operation in the hash table. It can be reused while its region is open.
  struct Available {
    Value value = no_value;
    uint32_t hash = 0;
    uint32_t region = 0;
  };

  Value append(Op op, IntegerRange range);
  Available& find(const Op& op, uint32_t hash);
  void grow_table();

  Function function_;
  RangeTable ranges_;
  std::vector<Available> table_;
  size_t table_entries_ = 0;
  std::vector<uint32_t> scopes_{0};
  std::vector<bool> open_{true};
};

/// A builder that copies from a source function.
class Rewriter : public Builder {
 public:
  explicit Rewriter(const Function& from) : Rewriter(from, from.header()) {}
  Rewriter(const Function& from, Function header)
      : Builder(std::move(header), from.ops.size()), source(from), map(from, no_value) {}

  /// The source's operation, with its inputs replaced by what they became.
  Op mapped(Value old);
  void copy(Value old) { map[old] = add(mapped(old)); }

  const Function& source;
  ir::PerValue<Value> map;
};

}  // namespace knap::passes
