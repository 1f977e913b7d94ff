#pragma once

#include "emit/printer.hpp"

namespace knap::emitter {

/// NVRTC's and nvcc's flags.
std::vector<std::string> cuda_flags(const ir::Module& lowered);

/// CUDA C++ that needs no headers.
class CudaPrinter final : public Printer {
 public:
  explicit CudaPrinter(const Job& job);

 private:
  std::string preamble() override;
  std::string compiler_flags() const override;
  std::string kernel_head() override;
  Expr hardware(Value v) override;
  Expr reinterpret(Scalar from, Scalar to, const Expr& value) override;
  Expr count_bits(Operation operation, Scalar type, const Expr& value) override;
  void statement(Value v) override;

  void declare_shared(Value v);
  void access_wide(Value v);
  Expr atomic(Value v);
  std::string ptx_atomic(const Op& atomic, ir::Space space);

  bool shared_is_dynamic_;
};

}  // namespace knap::emitter
