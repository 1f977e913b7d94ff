// This process, and the programs that it runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace knap::platform {

/// A count that is higher in the child of a `fork`, which must not report its parent's work again.
int fork_count();

/// Makes the process end with a failing status, once its own exit handlers have run.
void fail_at_exit();

/// Runs the three functions around each `fork`: before it, then in the parent or in the child.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

int64_t process_id();

/// Whether standard error is a terminal, where someone may be watching for progress.
bool errors_go_to_terminal();

/// The path that running `name` would use, or an empty string if there is no such program.
std::string find_program(const std::string& name);

/// Runs a command without a shell, writes its output to the file `log`, and returns whether it
/// succeeded. Throws a `SystemError` if the command cannot be started.
bool run_program(std::vector<std::string> command, const std::string& log);

}  // namespace knap::platform
