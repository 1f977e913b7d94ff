#pragma once

#include <map>
#include "emit/printer.hpp"

namespace knap::emitter {

/// How a dialect spells a GPU's hardware operations. Each field is a format string, whose arguments
/// its comment lists.
struct GpuSpelling {
  std::string_view group_id;  // the axis as a letter, and as a number
  std::string_view local_id;
  std::string_view barrier;
  std::string_view subgroup_barrier;
  std::string_view any;     // the condition
  std::string_view ballot;  // the condition
  /// In the order of `Shuffle`. Each takes the value and the amount. Only the first is required.
  std::array<std::string_view, 4> shuffles;
  /// Vector types without their length, for i32, u32, i64, u64, f32 and f64.
  std::array<std::string_view, 6> vector_stems;
  std::string_view make_vector;  // the type and the values
  /// In the order of `Intrinsic`, for a target without PTX.
  std::array<std::string_view, 8> intrinsics = {};
  /// For PTX: a pointer to shared memory, as a 32-bit address.
  std::string_view shared_address = {};
};

/// The base class of the printers for GPU dialects.
class GpuPrinter : public Printer {
 protected:
  GpuPrinter(const Job& job, const Spelling& spelling, const GpuSpelling& gpu)
      : Printer(job, spelling), gpu_(gpu) {}

  /// `arguments` are the element's address and then the operands.
  virtual Expr atomic(Value v, std::vector<Expr> arguments) = 0;
  /// The declaration of a shared array. By default it is a part of `shared_memory`.
  virtual std::string declare_shared(const Op& array, const std::string& name);
  /// An lvalue of type `vector` for the consecutive scalars that start at the access's element.
  virtual std::string wide_element(Value access, const std::string& vector);

  /// Prints an `Opcode::tile`, by default as PTX.
  virtual void tile_operation(Value v);

  /// Declares the shared arrays. Some dialects allow that only at the top of a kernel.
  void begin_kernel_body() override;
  void before_return() override;
  Expr element(Value access) override;
  Expr target_operation(Value v) override;
  void statement(Value v) override;

  /// An atomic helper's parameters: `p`, and then `a` and `b` if the atomic needs them.
  std::string atomic_parameters(const Op& atomic);
  /// An atomic helper's name, which encodes everything that its body may depend on.
  std::string atomic_name(const Op& atomic) const;
  /// A helper that makes an atomic update in PTX. `address` is the assembly operand for `p`.
  std::string ptx_atomic(Value v, std::string_view address);
  /// Whether the update is a `red` instruction, which returns no value.
  bool is_ptx_reduction(Value atomic) const;
  /// The members of a struct that holds all arguments, which the body reads through `block`.
  std::string argument_block(std::string_view block);

  ir::Space space_of(const Op& access) const { return op(access.args[0]).space; }
  bool uses(bool (*test)(const Op&)) const;
  /// Declares the variables for a tile operation's results, from `initial` if that is not empty.
  const std::vector<std::string>& declare_results(Value v, Scalar type, size_t count,
                                                  std::span<const Value> initial = {});

  /// The names of the kernel's tensor maps, by the view's launch word and the `BoxForm`.
  std::map<std::pair<int, uint64_t>, std::string> tensor_maps_;

 private:
  void access_wide(Value v);
  Expr ptx_intrinsic(const Op& intrinsic);

  // ptx_tiles.cpp
  std::string shared_place(const Op& tile, size_t first);
  void ptx_multiply(Value v);
  void ptx_multiply_slabs(Value v);
  void ptx_box(const Op& copy);

  const GpuSpelling& gpu_;
};

}  // namespace knap::emitter
