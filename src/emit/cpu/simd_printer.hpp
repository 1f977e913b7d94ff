#pragma once

#include "analysis/lane_patterns.hpp"
#include "emit/cpu/c_printer.hpp"
#include "emit/cpu/instructions.hpp"

namespace knap::emitter {

/// The flags that GCC and Clang need.
std::vector<std::string> simd_flags(const Target& target, const ir::Module& lowered);

/// One file with both of a kernel's schedules.
Source print_simd(const Job& job);

/// The name of the scalar schedule's function.
inline std::string scalar_entry(const std::string& entry) { return entry + "_scalar"; }

/// Prints C with the vector extensions of GCC and Clang, for IR whose divergent control flow has
/// already been converted to masks.
///
/// A value that is uniform, or has a stride across the lanes, is a scalar that holds lane 0's
/// value. A stride that is known only at run time is a second scalar. Any other value is a vector.
/// Narrow types use 32-bit lanes, and a bool's lanes are all ones or zero. A 64-bit type is a
/// struct of two registers, because compilers split wider vectors badly.
///
/// In the scalar schedule, whose target has one lane, every value is a scalar.
class SimdPrinter final : public CPrinter {
 public:
  /// For the scalar schedule, `in_lanes` is the other schedule's printer.
  SimdPrinter(const Job& job, const SimdPrinter* in_lanes);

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
  void begin_for(Value loop) override;
  Expr expression(Value v) override;
  void statement(Value v) override;
  std::string type_of(Value v) override;
  std::string passed_type(Scalar type) override {
    return is_scalar() ? type_name(type) : vector_type(type);
  }
  std::string parameter_type(const ir::Parameter& p) override {
    return p.is_uniform ? type_name(p.type) : passed_type(p.type);
  }
  Expr stored_in(Value slot, Value value) override;

  bool is_scalar() const { return in_lanes_ != nullptr; }
  std::string loop_helper_macro() const;
  bool is_vector(Value v) const { return !strides_[v] && !has_run_time_stride_[v]; }
  Expr stride_of(Value v);
  Expr derived_stride(const Op& computed);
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
  /// `legalise` leaves these only for the floats of a scalar schedule.
  std::string scalar_min_or_max(const Op& choice);
  Expr by_lane_loop(const Op& computed, Scalar from);

  // In simd_accesses.cpp.
  /// The address of lane 0's element, for an access to `vectors` whole vectors.
  Expr dense_address(Value v, int vectors);
  Expr access(Value v);
  Expr look_up(const Op& lookup);
  void lane_by_lane(Value v);

  // In simd_rows.cpp. A row is the neighbouring scalars that one lane reads or writes at once.
  void access_wide(Value v);
  /// A faster form of `general`, a load of `count` scalars for each lane, if its index has a
  /// pattern.
  Expr with_pattern(Value v, int count, const Expr& general);
  std::string patterned_load(Scalar type, int count, const analysis::LanePattern& pattern);
  std::string rows_type(Scalar type, int count);
  std::string transposition(Scalar type, int count, bool is_load);
  std::string dense_rows(Scalar type, int count, bool is_load);
  std::string backward_rows(Scalar type, int count);
  std::string reversal(Scalar type);
  std::string scattered_rows(Scalar type, int count, bool is_load, Scalar index);

  // In simd_helpers.cpp. Each function declares a type or a helper, and returns its name.
  /// As `helper`, for one with a loop. A kernel with many calls of such helpers does not inline
  /// them.
  std::string loop_helper(std::string name, std::string_view result, std::string_view rest);
  /// Whether a helper is declared. If it has a loop, this counts a call of it.
  bool reuse(const std::string& name);
  std::string vector_type(Scalar type);
  /// `format` is an instruction's, over a pointer, a mask and a value that all hold 32-bit
  /// integers.
  std::string masked_move(std::string_view format, std::string_view value);
  std::string lanes_type(Scalar type);
  std::string lane_bits();
  std::string splat(Scalar type);
  std::string ramp(Scalar type);
  std::string blend(Scalar type);
  std::string wide_comparison(ScalarOp operation, Scalar type);
  /// An expression with each lane of one half of `words` twice, to match 64-bit lanes.
  std::string doubled_half(std::string_view words, int half) const;
  std::string lane_of(Scalar type);
  std::string shuffle(Scalar type);
  std::string float16_conversion(bool widens);
  std::string high_product();
  std::string rsqrt_estimate();
  /// Declares a function whose lane `l` is `lane_value`, an expression over the operands `a`, `b`
  /// and `c`.
  std::string lane_loop(std::string name, Scalar result, std::span<const Operand> operands,
                        std::string_view lane_value);
  std::string load(Scalar type, bool masked);
  std::string store(Scalar type, bool masked);
  std::string streaming_store(Scalar type);
  std::string strided(Scalar type, bool is_load);
  std::string spaced(Scalar type, bool is_load, bool masked);
  std::string gather(Scalar type, Scalar index, bool masked);
  std::string scatter(Scalar type, Scalar index, bool masked);

  const SimdPrinter* const in_lanes_;
  /// The width of the processor's vectors, in either schedule.
  const int lanes_;
  const Instructions instructions_ = instructions_of(info_of(job_.target).isa);
  Value main_loop_end_ = no_value;
  std::unordered_set<std::string> loop_helpers_;
  int loop_helper_calls_ = 0;
  std::unique_ptr<const analysis::LanePatterns> patterns_;
  ir::PerValue<analysis::Stride> strides_;
  ir::PerValue<bool> has_run_time_stride_;
  std::unordered_map<Value, std::string> stride_names_;
  /// The stride of each value from one group to the next.
  ir::PerValue<analysis::Stride> group_strides_;
};

}  // namespace knap::emitter
