#pragma once

#include "fuzz/case.hpp"

namespace knap::fuzz {

using detail::ScalarRef;
using detail::Scalars;
using detail::ViewId;

/// Plays a case into the kernel or function being traced, through the same builder that the public
/// templates use. It follows where items may disagree, so as to place barriers only where all
/// arrive.
class Tracer {
 public:
  explicit Tracer(const Case& c) : case_(c) {}

  void trace_kernel();

 private:
  struct Variable {
    ScalarRef ref;
    Scalar type;
    bool is_uniform;
  };
  struct Loop {
    bool is_uniform;
    bool some_have_continued = false;
  };
  struct Element {
    Scalars fields;
    const detail::Layout* layout;
  };

  bool all_arrive() const;
  /// Runs `body` where items may disagree, unless `is_uniform`.
  void nested(bool is_uniform, const std::function<void()>& body);

  // tracer_expressions.cpp. A uniform expression is the same in all items of the group.
  ScalarRef value(const Expression& e, Scalar type, bool uniform = false);
  ScalarRef operand(const Expression& e, size_t i, Scalar type, bool uniform);
  Index below(ScalarRef value, const Index& bound);
  ScalarRef tamed(ScalarRef value) const;
  ScalarRef evaluate(const Expression& e, bool uniform);
  ScalarRef operation(const Expression& e, bool uniform);
  ScalarRef id(uint32_t pick, bool uniform);
  ScalarRef subgroup_value(const Expression& e);
  ScalarRef table_entry(const Expression& e, ScalarRef index);
  Element input_element(const Expression& e, bool uniform);
  Element own_element(uint32_t pick, const Index& k, const Index& last_id);
  static ScalarRef bits_of(ScalarRef value, Scalar type);
  static void join_digest(Var<uint32_t>& digest, ScalarRef value, Scalar type);

  // tracer_statements.cpp.
  void trace_function();
  void play(const std::vector<Statement>& block);
  void play(const Statement& s);
  void declare(ScalarRef value, Scalar type, bool is_uniform = false);
  void copy_run(const Statement& s);
  void loop_body(const Statement& s);
  void range_loop(const Statement& s);
  void while_loop(const Statement& s);
  void jump(const Statement& s);
  void private_atomic(const Statement& s);
  void shared_atomic(const Statement& s, ScalarRef operand);
  void exchange(const Statement& s);
  void leave();

  const Case& case_;
  bool in_function_ = false;
  std::array<ViewId, 2> inputs_;
  std::array<ViewId, 2> outputs_;
  ViewId digests_;
  ViewId counters_;
  ViewId shared_;
  ScalarRef argument_;
  Var<uint32_t> digest_;
  std::shared_ptr<const detail::FunctionBody> function_;

  std::vector<Variable> variables_;
  std::vector<std::pair<ViewId, const detail::Layout*>> locals_;
  std::vector<Loop> loops_;
  int divergent_depth_ = 0;
  bool some_have_returned_ = false;
  bool any_have_returned_ = false;  // perhaps as whole groups
  int branch_depth_ = 0;
};

template <class T>
Var<T> as(ScalarRef ref) {
  return Var<T>(detail::Adopt(detail::copy(ref, detail::scalar<T>)));
}

/// A number below `n` from a pick, which is left ready to give another.
inline int draw(uint32_t& pick, size_t n) {
  return static_cast<int>(std::exchange(pick, pick / n) % n);
}

}  // namespace knap::fuzz
