#pragma once

#include "emit/printer.hpp"

namespace knap::emitter {

/// Plain sequential C11.
class CPrinter : public Printer {
 public:
  explicit CPrinter(const Job& job) : CPrinter(job, false) {}

 protected:
  /// `is_for_gcc` allows the extensions and flags of GCC and Clang.
  CPrinter(const Job& job, bool is_for_gcc);

  std::string preamble() override;
  std::string compiler_flags() const override;
  std::string kernel_head() override;
  Expr target_operation(Value v) override;
  Expr reinterpret(Scalar from, Scalar to, const Expr& value) override;
  Expr count_bits(ScalarOp operation, Scalar type, const Expr& value) override;

  void statement(Value v) override {
    op(v).code == Opcode::tile ? print_product(v) : Printer::statement(v);
  }
  void print_product(Value v);

  /// Declares a function that does one atomic update through the pointer `p`, with operands `a` and
  /// `b`. If `concurrent` is false, no other thread can access the element, and plain accesses do.
  std::string atomic_helper(const Op& atomic, bool concurrent);
  Expr atomic(Value v, bool concurrent);

 private:
  std::string updated_value(const Op& atomic);
};

}  // namespace knap::emitter
