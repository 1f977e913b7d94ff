// A random kernel and its launch, as plain data. A node names what it uses by a number that is
// taken modulo whatever is in scope, and one that is not legal where it stands does something
// simpler. So any part can be cut out and the rest is still well typed and free of races.
#pragma once

#include <knap/knap.hpp>
#include <string>
#include <vector>

namespace knap::fuzz {

using detail::Scalar;

struct Expression {
  enum class Kind : uint8_t {
    constant,
    argument,
    id,
    variable,
    input,
    own,
    local,  // leaves, but for an index
    operation,
    comparison,
    select,
    lazy_select,
    logic,
    reinterpret,
    choice,
    subgroup,
    call,
  };
  Kind kind = Kind::constant;
  /// What it computes in; the result is converted to whatever its user needs.
  Scalar type = Scalar::i32;
  uint32_t pick = 0;
  std::vector<Expression> operands = {};
};

struct Statement {
  enum class Kind : uint8_t {
    declare,
    assign,
    store,
    copy_run,
    branch,
    private_atomic,
    shared_atomic,  // a simple kernel's
    local,
    range,
    while_loop,
    jump,
    exchange,
    parallel,
  };
  Kind kind = Kind::declare;
  uint32_t pick = 0;
  std::array<Expression, 3> operands = {};
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};

/// A view argument: its element type, and how it lies in its buffer.
struct Array {
  const detail::Layout* layout;
  int offset = 0;
  int step = 1;
  bool transposed = false;
};

/// Items may read all of the inputs, which overlap if their types agree. Each item owns `run`
/// neighbouring elements of every output.
struct Case {
  bool grouped = false;
  Extents count{1};
  Extents group_size{1};
  int run = 1;
  std::array<Array, 2> inputs{};
  std::array<Array, 2> outputs{};
  /// The second output is the first one again.
  bool outputs_alias = false;
  /// An unused argument is huge, so that the launch is not small.
  bool large = false;
  bool checked = false;
  bool keeps_digest = true;
  /// For a device without exact floats: no division, square root or fma, and nothing `tiny`.
  bool tame = false;
  uint64_t data_seed = 0;
  std::vector<Statement> function;
  std::vector<Statement> kernel;

  int64_t items(int d) const { return count[d] * group_size[d]; }
  int64_t input_size() const { return 4 * items(count.rank - 1) + 8; }
};

inline constexpr int counter_count = 12;
inline constexpr float tiny = 1e-30F;

Case generate(uint64_t seed);
/// One of a type's awkward values, or a small one, as its bits.
uint64_t edge_value(Scalar type, uint64_t pick);

/// The kernel's lambda. Its arguments are the inputs, the outputs, each item's digest of its
/// variables, the counters, the unused view and a number.
void trace(const Case& c);

/// Empty if the device and the check device leave the same memory; else what differed.
std::string compare(Case c, const Device& dev);
std::string describe(Case c, const Device& dev);

/// The smallest case found, by cutting parts out, of which `fails` still holds.
Case shrink(Case c, const std::function<bool(const Case&)>& fails);

}  // namespace knap::fuzz
