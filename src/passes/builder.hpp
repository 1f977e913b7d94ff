// The IR builder that passes use. It applies constant folding and common-subexpression elimination
// to each operation as it is added, so no pass leaves that work for the next.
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

  /// Adds `op` and returns its value, which may be an earlier, equivalent value.
  Value add(Op op);

  Value constant(Scalar type, uint64_t bits);
  Value integer(Scalar type, int64_t value);
  Value unary(ScalarOp operation, Value a);
  Value binary(ScalarOp operation, Value a, Value b, bool addressing = false);
  /// As `binary`, where `b` becomes a constant of `a`'s type.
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
  /// Adds a parameter to the function.
  Value parameter(const ir::Parameter& parameter);

  /// The reference is valid until the next operation is added.
  const Op& operator[](Value value) const { return function_[value]; }
  const Function& function() const { return function_; }
  Scalar type_of(Value value) const { return function_[value].type; }
  IntegerRange integer_range(Value value) const { return ranges_[value]; }
  const RangeTable& ranges() const { return ranges_; }
  std::optional<uint64_t> bits(Value value) const;

  /// `region` identifies the region being built. `is_open` tells whether a region that was
  /// identified earlier still encloses the insertion point.
  size_t region() const { return scopes_.back(); }
  bool is_open(size_t region) const { return open_[region]; }

  Function finish() { return std::move(function_); }

  /// The location for added operations that have none of their own.
  ir::Location location;

 private:
  /// An available expression: a pure operation that can be reused while its region is open.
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

  /// The source's operation, with its inputs replaced by their values in the new function.
  Op mapped(Value old);
  void copy(Value old) { map[old] = add(mapped(old)); }

  const Function& source;
  ir::PerValue<Value> map;
};

}  // namespace knap::passes
