#pragma once

#include "analysis/strides.hpp"
#include "emit/cpu/c_printer.hpp"
#include "emit/cpu/instructions.hpp"

namespace knap::emitter {

/// The flags that GCC and Clang need.
std::vector<std::string> simd_flags(const Target& target, const ir::Module& lowered);

/// Prints C with the vector extensions of GCC and Clang, for IR whose divergent control flow has
/// already been converted to masks.
///
/// A value that is uniform, or has a constant stride across the lanes, is a scalar that holds lane
/// 0's value. Any other value is a vector. Narrow types use 32-bit lanes, and a bool's lanes are
/// all ones or zero. A 64-bit type is a struct of two registers, because compilers split wider
/// vectors badly.
class SimdPrinter final : public CPrinter {
 public:
  explicit SimdPrinter(const Job& job);

 private:
  /// A parameter of a lane loop.
  struct Operand {
    Scalar type;
    bool is_vector;
  };

  std::string preamble() override;
  std::string compiler_flags() const override;
  std::string kernel_head() override;
  std::string kernel_tail() override;
  Expr target_operation(Value v) override;
  void begin_function() override;
  Expr expression(Value v) override;
  void statement(Value v) override;
  std::string type_of(Value v) override;
  std::string passed_type(Scalar type) override { return vector_type(type); }
  Expr stored_in(Value slot, Value value) override;

  bool is_vector(Value v) const { return !strides_[v]; }
  bool is_masked(const Op& guarded) const {
    return guarded.guard != no_value && is_vector(guarded.guard);
  }
  /// A value as a vector, whatever form it is kept in.
  Expr vector(Value v);
  Expr vector_compute(const Op& computed);
  /// Applies `format`, a format string over the operands, to the register or to each of a pair.
  Expr by_registers(const Op& computed, std::string_view format);
  std::string whole_register_form(const Op& computed) const;
  Expr intrinsic(const Op& intrinsic);
  Expr by_lane_loop(const Op& computed, Scalar from);

  // In simd_accesses.cpp.
  /// The address of lane 0's element, for an access to `vectors` whole vectors.
  Expr dense_address(Value v, int vectors);
  Expr access(Value v);
  void lane_by_lane(Value v);

  // In simd_rows.cpp. A row is the neighbouring scalars that one lane reads or writes at once.
  void access_wide(Value v);
  std::string rows_type(Scalar type, int count);
  std::string transposition(Scalar type, int count, bool is_load);
  std::string dense_rows(Scalar type, int count, bool is_load);
  std::string scattered_rows(Scalar type, int count, bool is_load, Scalar index);

  // In simd_helpers.cpp. Each function declares a type or a helper, and returns its name.
  std::string vector_type(Scalar type);
  std::string lanes_type(Scalar type);
  std::string lane_bits();
  std::string splat(Scalar type);
  std::string ramp(Scalar type);
  std::string blend(Scalar type);
  std::string lane_of(Scalar type);
  std::string shuffle(Scalar type);
  std::string float16_conversion(bool widens);
  std::string high_product();
  /// Declares a function whose lane `l` is `lane_value`, an expression over the operands `a`, `b`
  /// and `c`.
  std::string lane_loop(std::string name, Scalar result, std::span<const Operand> operands,
                        std::string_view lane_value);
  std::string load(Scalar type, bool masked);
  std::string store(Scalar type, bool masked);
  std::string streaming_store(Scalar type);
  std::string strided(Scalar type, bool is_load);
  std::string gather(Scalar type, Scalar index, bool masked);
  std::string scatter(Scalar type, Scalar index, bool masked);

  const int lanes_;
  const Instructions instructions_ = instructions_of(info_of(job_.target).isa);
  ir::PerValue<analysis::Stride> strides_;
  /// The stride of each value from one group to the next.
  ir::PerValue<analysis::Stride> group_strides_;
};

}  // namespace knap::emitter
