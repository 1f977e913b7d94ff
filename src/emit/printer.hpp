// The printer for all languages of the C family. A dialect supplies its type names, its hardware
// operations, and the text around a kernel.
#pragma once

#include <array>
#include <memory>
#include <unordered_set>

#include "analysis/integer_range.hpp"
#include "emit/emit.hpp"
#include "emit/expression.hpp"
#include "emit/names.hpp"
#include "emit/nesting.hpp"
#include "emit/parts.hpp"

namespace knap::emitter {

using ir::no_value;
using ir::Op;
using ir::Opcode;
using ir::Scalar;
using ir::ScalarOp;
using ir::Value;

/// What differs between dialects in spelling alone.
struct Spelling {
  /// In the order of `Scalar`.
  std::array<std::string_view, 12> types;
  std::string_view helper_prefix;
  std::string_view function_prefix;
  std::string_view restrict_keyword;
  /// The address-space qualifiers of pointers, in the order of `Space`.
  std::array<std::string_view, 4> spaces = {};
  /// The suffixes of a 64-bit integer literal, a double literal, and a math function for floats.
  std::string_view long_suffix = "ll";
  std::string_view double_suffix = {};
  std::string_view float_function_suffix = "f";
  /// The qualifier that aligns a byte array for the wider members of the structs that it holds.
  std::string_view aligned_bytes = "alignas(8) ";
  /// The qualifiers of a constant array at file scope.
  std::string_view table_prefix = "static const ";
  /// Keywords and built-in names beyond those of C and C++.
  std::string_view reserved_words = {};
  /// Whether the compiler is told that signed overflow wraps.
  bool signed_overflow_wraps = false;
  /// Whether a long function is printed in `Parts`.
  bool splits_functions = false;
};

/// A parameter as the source declares it.
struct DeclaredParameter {
  ir::Parameter parameter;
  std::string type;
  std::string name;
  /// The expression by which the body reads the parameter, if that is not just its name.
  std::string use = {};
};

class Printer {
 public:
  Printer(const Job& job, const Spelling& spelling);
  Printer(const Printer&) = delete;
  Printer& operator=(const Printer&) = delete;
  virtual ~Printer() = default;

  Source print();
  /// Prints `first`'s module and then this one into one file, which is called as `first`'s is.
  Source print_after(Printer& first);

 protected:
  // What a dialect must supply.

  /// The lines before everything else, and the flags that the source is meant to be built with.
  virtual std::string preamble() = 0;
  virtual std::string compiler_flags() const = 0;
  /// The text before the kernel's parameter list, and any text after its body.
  virtual std::string kernel_head() = 0;
  virtual std::string kernel_tail() { return ""; }
  /// The expression for an id, a collective or an atomic.
  virtual Expr target_operation(Value v) = 0;
  virtual Expr reinterpret(Scalar from, Scalar to, const Expr& value) = 0;
  virtual Expr count_bits(ScalarOp operation, Scalar type, const Expr& value) = 0;

  // What a dialect may override.

  virtual void begin_function() {}
  /// The kernel's parameter declarations, and the first lines of its body.
  virtual std::vector<std::string> kernel_parameters();
  virtual void begin_kernel_body() {}
  /// Called before the last statement of a function other than the kernel.
  virtual void before_return() {}
  /// Prints any directives that go before a `for_`.
  virtual void begin_for(Value /*loop*/) {}
  virtual std::string pointer_type(const ir::Parameter& array);
  virtual Expr converted(std::string_view type, const Expr& value) { return cast(type, value); }
  virtual Expr passed_array(Value array, const ir::Parameter& p) { return pointer(array, p.type); }
  /// The element that an access reads or writes, and its address.
  virtual Expr element(Value access);
  virtual Expr address(Value access) { return prefix("&", element(access)); }
  /// A `compute` operation on scalars.
  virtual Expr compute(const Op& computed, Scalar from, std::span<const Expr> operands,
                       bool is_exact);
  /// The test of a loop, on two integers.
  virtual Expr compared(ScalarOp test, Scalar /*type*/, const Expr& a, const Expr& b) {
    return infix(test, a, b);
  }
  virtual Expr expression(Value v);
  virtual void statement(Value v);
  /// The printed type of a value or slot, and of a function's scalar parameter or result.
  virtual std::string type_of(Value v) { return type_name((*function_)[v].type); }
  virtual std::string passed_type(Scalar type) { return type_name(type); }
  virtual std::string parameter_type(const ir::Parameter& p) { return passed_type(p.type); }
  /// A value in the form that `slot` holds. With no slot, the form in which functions pass values.
  virtual Expr stored_in(Value /*slot*/, Value value) { return use(value); }

  // What a dialect can use.

  const Op& op(Value v) const { return (*function_)[v]; }
  bool is_split() const { return parts_->any; }
  bool in_kernel() const { return function_ == &module_.kernel(); }
  std::string type_name(Scalar type) const {
    return std::string(spelling_.types[static_cast<size_t>(type)]);
  }
  /// A value's name, or its whole expression if it is nested.
  Expr use(Value v);
  Expr constant(Scalar type, uint64_t bits);
  /// `array`, as a pointer to scalars of `type`.
  Expr pointer(Value array, Scalar type);
  bool is_writable(Value array) const;
  std::string raw_text(const Op& raw, std::span<const Expr> arguments) const;
  /// Declares a `lookup`'s table, and returns its name.
  std::string table(const Op& lookup);
  /// Adds `text` at file scope, once for each name, and returns the name.
  std::string declare_once(std::string name, std::string_view text);
  bool is_declared(const std::string& name) const { return declared_.contains(name); }
  /// As `declare_once`, for a small function. `rest` starts at the parameter list.
  std::string helper(std::string name, std::string_view result, std::string_view rest);

  /// Text that goes before the function being printed.
  void declare_before(std::string_view text) { before_function_ += text; }
  void line(std::string_view text);
  void open_block(std::string_view head);
  void close_block();
  /// Chooses and records a value's identifier.
  const std::string& name_value(Value v, std::string_view stem = "t");
  /// `const T name = value;`, or the bare expression if nothing uses it.
  void define(Value v, const Expr& value);
  /// The names of the results of a call or of raw text.
  std::vector<std::string>& results_of(Value v) { return result_names_[v]; }

  const Job job_;
  const ir::Module& module_;
  const ir::Function* function_ = nullptr;
  Source source_;

  Names names_;
  std::unique_ptr<const Nesting> nesting_;
  analysis::RangeTable ranges_;
  /// The kernel's parameters that are in its signature.
  std::vector<DeclaredParameter> signature_;
  const Spelling spelling_;

 private:
  std::string header_comment() const;
  void print_module();
  void print_function(const ir::Function& function);
  std::vector<std::string> declare_parameters();
  void print_body();
  /// Returns the new member's name, as an expression.
  std::string add_to_frame(const std::string& type, std::string_view dimensions);
  /// If another part uses a value, stores it in the frame, where all later code reads it.
  void copy_to_frame(Value v);
  /// Declares a slot or an array, in the frame if several parts use it. Returns what goes before an
  /// initial value.
  std::string declare_storage(Value v, std::string_view stem, const std::string& type,
                              const std::string& dimensions);

  Expr arithmetic(const Op& computed, Scalar from, std::span<const Expr> operands, bool is_exact);
  Expr slot_name(Value slot) const;

  /// Each of these returns the last operation that it printed.
  Value print_from(Value v);
  Value print_if(Value v);
  Value print_else(Value v);
  Value print_loop(Value v);
  void print_for(Value v);
  void print_assignment(const std::string& place, Value value, const std::string& text);
  void print_call(Value v);
  void print_raw(Value v);
  std::string jump_text(Value v);
  Value next_statement(Value v) const;
  bool is_lone_jump(Value branch) const;

  std::unique_ptr<const ir::Regions> regions_;
  ir::PerValue<std::string> value_names_;
  std::unique_ptr<const Parts> parts_;
  std::string frame_;
  std::vector<std::string> frame_members_;
  ir::PerValue<std::string> frame_names_;
  ir::PerValue<bool> joins_outer_else_;
  std::unordered_map<Value, std::vector<std::string>> result_names_;
  std::vector<std::string> function_names_;
  std::vector<std::string> parameter_names_;
  std::unordered_set<std::string> declared_;
  std::string helpers_;
  std::string before_function_;
  std::string body_;
  ir::Location location_;
  int depth_ = 0;
  bool in_phase_ = false;
};

}  // namespace knap::emitter
