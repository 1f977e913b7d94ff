// How the array calls work with a tape. A call's own kernels are seldom differentiable, so it runs
// them *detached*. It then *notes* a plain kernel with the same meaning, which is only ever
// reversed, or gives a rule.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library::tape {

enum class Mode : uint8_t {
  following,
  detached,  ///< what launches write is constant
  noting,    ///< launches are reversed, but do not run
};

/// Sets the mode of this thread's tape, if it has one.
class ModeScope {
 public:
  explicit ModeScope(Mode mode);
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;
  ~ModeScope();

 private:
  Mode outer_ = Mode::following;
};

/// Whether a tape follows this thread's work, and is not detached.
bool is_following();
/// Whether, besides, some of these may depend on the tape's inputs. Null is ignored.
bool is_followed(const ArrayCall& call, std::initializer_list<HostArray> arrays,
                 const tracing::Lambda* lambda = nullptr);

/// What a rule gets. The gradients are those of its outputs.
struct Backward {
  std::vector<HostArray> kept;
  std::vector<HostArray> gradients;
  /// For each input.
  std::vector<bool> is_wanted;
  CallOptions options;
};

/// All the arrays are spans.
struct Rule {
  std::vector<HostArray> inputs;
  std::vector<HostArray> outputs;
  /// The tape keeps their present contents.
  std::vector<HostArray> kept;
  /// Returns the gradient of each input that is wanted. That of a real number may be complex, and
  /// its real part is then taken.
  std::function<std::vector<HostArray>(const Backward&)> backward;
};

/// The elements of a readable array as a span that a rule can take: `a` itself, or else a copy.
HostArray as_operand(const ArrayCall& call, const HostArray& a);

/// Whether a lambda in the graph writes memory or prints.
bool has_any_effect(const HostArray& a);

/// Throws that a value which depends on the tape's inputs may not go to the host.
[[noreturn]] void refuse_on_host(SourceLocation here);

/// For outputs that detached work has just written.
void note(const ArrayCall& call, Rule rule);

}  // namespace knap::library::tape
