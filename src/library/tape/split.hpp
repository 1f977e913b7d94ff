// Splits each access of a kernel in two. Its value comes from memory that reversing leaves alone,
// or from the log. Its derivative goes through a *twin* of the array, in a load or a store that is
// only ever reversed. What remains is a function of one item, which reverse mode can run again at
// will.
#pragma once

#include "library/tape/accesses.hpp"
#include "library/tape/log.hpp"

namespace knap::library::tape {

/// The derivatives of an array's scalars of one type.
struct Twin {
  /// The array in the flat kernel, and the twin in the program.
  Value array;
  Value parameter;
  Scalar type;
};

/// The parameters of a split kernel that follow the kernel's own. The twins come last.
enum SplitParameter : uint8_t {
  log_words,
  log_size,
  log_item,
  log_items,
  /// For independent items, which the reverse kernel may arrange otherwise.
  first_id,
  first_count = first_id + detail::max_launch_rank,
  first_twin = first_count + detail::max_launch_rank,
};

/// Which accesses are logged, each with its place.
using Logged = std::map<Value, std::optional<int>>;

struct SplitKernel {
  /// A load of a twin is marked `pure` if a whole subgroup makes it together, at one index.
  Program program;
  std::vector<Twin> twins;
  /// For each access that is not logged and would have to be: the constant that stands for its
  /// value.
  std::map<Value, Value> stand_ins;
  /// For each access to a twin: the flat kernel's access.
  std::map<Value, Value> origins;
};

/// What both rewritings of a kernel start from.
struct KernelFacts {
  const ir::Module& traced;
  const LaunchTraits& traits;
  const FlatKernel& kernel;
  const Accesses& accesses;
  const LogFormat& log;
  const Logged& logged;
};

/// `r` must be a scratch recorder.
SplitKernel split(Recorder& r, const KernelFacts& facts);

/// Declares the kernel's own parameters, and returns them.
Values declare_parameters(Recorder& r, const ir::Module& traced, bool may_write);
/// Declares a view of words.
LogArguments declare_log(Recorder& r, bool may_write);

Index size_parameter(Recorder& r, std::string name);

/// The program of a split kernel, whose arguments are those of the launch, with the rest for one
/// item.
Program for_item(Recorder& r, Program program, const LogArguments& log,
                 const std::vector<Index>& ids, const std::vector<Index>& counts);

/// Why a launch is logging.
enum class Attempt : uint8_t { first, repeated, recorded };

/// Records the kernel with its logging. It also takes the log, and an `Attempt` as an `int`.
void record_logging_kernel(Recorder& r, const KernelFacts& facts);

}  // namespace knap::library::tape
