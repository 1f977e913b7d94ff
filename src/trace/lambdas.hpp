// The lambdas of array calls. Each is traced alone, when it is given, and is later called from
// whichever kernels come to need it.
#pragma once

#include "ir/hash.hpp"
#include "knap/detail/untyped_span.hpp"
#include "trace/recorder.hpp"
#include "trace/references.hpp"

namespace knap::trace {

/// A span that a lambda indexes, or one scalar of a `param` that it reads.
struct Capture {
  const detail::Layout* layout = nullptr;  // of a span's elements; null for a scalar
  detail::UntypedSpan span = {};
  bool is_written = false;
  ScalarRef scalar = {};
  uint32_t first_parameter = 0;
};

struct Lambda {
  /// Its last function takes the lambda's arguments and then the captures.
  ir::Module module;
  ir::Hash hash;
  std::vector<Capture> captures;
  /// It only computes, so it may run on values that are then dropped.
  bool is_speculatable = false;
  /// It writes memory or prints, so it must run exactly once for each element.
  bool has_effect = false;
  /// Roughly how many operations it takes.
  int64_t cost = 0;
  /// knap's own functions, by the numbers of the empty ones that stand for them in `module`.
  std::map<uint32_t, std::pair<detail::SharedFunction, Location>> deferred;
};

std::shared_ptr<const Lambda> trace_lambda(const Target& target,
                                           std::span<const detail::Layout* const> parameters,
                                           const detail::Layout& result, const detail::Apply& apply,
                                           Location here);

/// `captures` stand in this kernel for the lambda's.
Scalars call_lambda(const Lambda& lambda, const Scalars& arguments,
                    std::span<const detail::CallArgument> captures);

/// Whether these operations of a function, or the functions that they call, write memory that
/// outlives them or print.
bool has_effect(const ir::Module& module, const ir::Function& function, Value first = 0);

Scalar type_of_host_parameter(ScalarRef ref);
Value read_host_parameter(Recorder& r, ScalarRef ref);

/// Gives its number in the kernel's module.
uint32_t trace_function(Recorder& caller, const detail::SharedFunction& body,
                        const std::vector<Space>& spaces, const Bindings& bindings);

/// Calls a function of the kernel's module, and gives its results.
Scalars record_call(Recorder& r, uint32_t function, const CallArguments& arguments,
                    bool only_computes = false);

}  // namespace knap::trace
