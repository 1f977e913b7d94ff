// The lambdas of array calls. Each is traced on its own when it is passed to the call, and is later
// called from whichever kernels need it.
#pragma once

#include "ir/hash.hpp"
#include "knap/detail/untyped_span.hpp"
#include "trace/recorder.hpp"
#include "trace/references.hpp"

namespace knap::tracing {

/// A span that a lambda indexes, or one scalar of a `param` that it reads.
struct Capture {
  const detail::Layout* layout = nullptr;  // of a span's elements; null for a scalar
  detail::UntypedSpan span = {};
  bool is_written = false;
  ScalarRef scalar = {};
  uint32_t first_parameter = 0;
};

struct Lambda {
  /// The module's last function takes the lambda's arguments and then the captures.
  ir::Module module;
  ir::Hash hash;
  std::vector<Capture> captures;
  /// The lambda only computes, so it may run on values that are then dropped.
  bool is_speculatable = false;
  /// The lambda writes memory or prints, so it must run exactly once for each element.
  bool has_effect = false;
  /// Roughly how many operations the lambda executes.
  int64_t cost = 0;
  /// knap's own functions, whose tracing is deferred, keyed by the index of their empty stubs in
  /// `module`.
  std::map<uint32_t, std::pair<detail::SharedFunction, Location>> deferred;
};

std::shared_ptr<const Lambda> trace_lambda(const Target& target,
                                           std::span<const detail::Layout* const> parameters,
                                           const detail::Layout& result, const detail::Apply& apply,
                                           Location here);

/// `captures` are this kernel's arguments for the lambda's captures.
Scalars call_lambda(const Lambda& lambda, const Scalars& arguments,
                    std::span<const detail::CallArgument> captures);

/// Whether the operations from `first` on, or the functions that they call, print or write memory
/// other than local arrays.
bool has_effect(const ir::Module& module, const ir::Function& function, Value first = 0);

Scalar type_of_host_parameter(ScalarRef ref);
Value read_host_parameter(Recorder& r, ScalarRef ref);

/// Returns the function's index in the kernel's module.
uint32_t trace_function(Recorder& caller, const detail::SharedFunction& body,
                        const std::vector<Space>& spaces, const Bindings& bindings);

/// Records a call to a function of the kernel's module, and returns its results.
Scalars record_call(Recorder& r, uint32_t function, const CallArguments& arguments,
                    bool only_computes = false);

}  // namespace knap::tracing
